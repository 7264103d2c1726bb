//! Dispatch to a robot and observe what it does. Nothing here judges success.
//!
//! A [`Driver`] is one body's side of the rosbridge protocol, as a state machine with no socket
//! and no clock. Its shell keeps one connection open for each [`Lane`]. A [`WorkerDriver`] is
//! the same for a body that a worker process runs.

mod base;
mod brake;
mod declared;
mod delay;
mod detections;
mod driver;
mod executor;
mod heartbeat;
mod laser;
mod map_feed;
mod nav2_errors;
mod navigate;
mod odometry;
mod probe;
mod readings;
mod rehearsal;
mod run;
mod senses;
mod speed_limit;
mod stops;
mod stretch;
mod tf;
mod wire;
mod wiring;
mod worker;

pub use driver::Driver;
pub use laser::sweep_of;
pub use wire::{Lane, Output};
pub use wiring::{VelocityType, Wiring};
pub use worker::{WorkerDriver, WorkerOutput};

use contracts::Pose;
use rosbridge::msg;

pub fn planar(pose: msg::Pose) -> Pose {
    Pose::new(pose.position.x, pose.position.y, pose.orientation.yaw())
}

/// With a zero stamp, which to TF means the latest.
fn stamped(frame: &str, pose: Pose) -> msg::PoseStamped<'_> {
    let header = msg::Header { frame_id: frame.into(), ..Default::default() };
    msg::PoseStamped { header, pose: msg::Pose::planar(pose.x, pose.y, pose.yaw) }
}

const fn millis(ms: u64) -> std::time::Duration {
    std::time::Duration::from_millis(ms)
}
