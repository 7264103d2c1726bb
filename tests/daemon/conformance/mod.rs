//! What we rely on from rosbridge, Nav2 and the deadman, and the chat on top of them.
//!
//! Each case runs on the built-in simulator in three bridge profiles, or, where
//! `ROSCLAW_CONFORMANCE_URL` is set, on the simulated robot behind that rosbridge.

mod chat;
mod wire;

use crate::support::*;
use contracts::Pose;
use rosbridge::{Incoming, msg, op};
use serde_json::{Value, json};
use std::sync::{Mutex, PoisonError};

const NAVIGATE: &str = "/navigate_to_pose";
const CENTER: [f64; 3] = [-0.6, 0.5, 0.0];
/// The end of the straight lane from spawn. On a way between the pillars, Nav2 can get stuck.
const LANE_END: [f64; 3] = [0.3, -0.55, 0.0];
/// By the robot's own stamps.
const STILL_FOR_S: f64 = 1.0;

pub struct Robot {
    url: String,
}

/// On the built-in simulator, time runs `speed` times as fast.
fn on_each_robot(speed: &str, case: impl Fn(&Robot) + Sync) {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    if let Ok(url) = std::env::var("ROSCLAW_CONFORMANCE_URL") {
        let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
        let robot = Robot { url };
        // The cases send goals with no gate in between, so hardware must never get them.
        robot.first("/clock", "rosgraph_msgs/msg/Clock");
        assert_eq!(robot.parameter("/bt_navigator", "use_sim_time")["bool_value"], true);
        robot.peer().call(&format!("{NAVIGATE}/_action/cancel_goal"), json!({}));
        robot.rest();
        return case(&robot);
    }
    std::thread::scope(|scope| {
        for bridge in ["2.7.1", "2.1.0", "2.1.0-threaded"] {
            let case = &case;
            let run = move || {
                let simulator = Simulator::start(&["--bridge", bridge, "--sim-speed", speed]);
                case(&Robot { url: simulator.url().into() });
            };
            std::thread::Builder::new().name(bridge.into()).spawn_scoped(scope, run).unwrap();
        }
    });
}

fn pose([x, y, yaw]: [f64; 3]) -> Pose {
    Pose::new(x, y, yaw)
}

impl Robot {
    fn peer(&self) -> Peer {
        Peer::connect(&self.url)
    }

    fn subscribed(&self, topic: &str, message_type: &str) -> Peer {
        let mut peer = self.peer();
        peer.send(op::subscribe(topic, message_type));
        peer
    }

    fn first(&self, topic: &str, message_type: &str) -> Value {
        self.subscribed(topic, message_type).next(|frame| frame["topic"] == topic)["msg"].take()
    }

    fn parameter(&self, node: &str, name: &str) -> Value {
        let service = format!("{node}/get_parameters");
        self.peer().call(&service, json!({"names": [name]}))["values"][0].take()
    }

    /// Follows the pose on the map, by TF alone, until `enough` gives an answer for a stamped one.
    fn follow<T>(&self, mut enough: impl FnMut(f64, Pose) -> Option<T>) -> T {
        let mut peer = self.subscribed("/tf", "tf2_msgs/msg/TFMessage");
        let (mut odom, until) = (None, std::time::Instant::now() + PATIENCE);
        loop {
            assert!(std::time::Instant::now() < until, "gave up following the robot");
            let text = peer.next(|frame| frame["topic"] == "/tf").to_string();
            let Some(Incoming::Publish { message, .. }) = Incoming::parse(&text) else { continue };
            for link in message.read::<msg::TfMessage>().unwrap().transforms {
                let offset = driver::planar(link.transform);
                if link.header.frame_id == "map" {
                    odom = Some(offset);
                } else if let Some(odom) = odom.filter(|_| link.header.frame_id == "odom")
                    && let Some(answer) = enough(link.header.stamp.seconds(), odom.compose(offset))
                {
                    return answer;
                }
            }
        }
    }

    /// Where the robot comes to rest.
    fn rest(&self) -> Pose {
        let mut since: Option<(f64, Pose)> = None;
        self.follow(|stamp_s, now| {
            let still = |at: Pose| at.distance_to(now) < 0.002 && at.turn_to(now).abs() < 0.005;
            let (began_s, _) =
                *since.insert(since.filter(|(_, at)| still(*at)).unwrap_or((stamp_s, now)));
            (stamp_s - began_s >= STILL_FOR_S).then_some(now)
        })
    }

    fn wait_until_away_from(&self, start: Pose) {
        self.follow(|_, now| (now.distance_to(start) > 0.1).then_some(()));
    }

    /// Where the robot rests, and the farther of two places, by name and pose.
    fn far_place(&self) -> (Pose, &'static str, Pose) {
        let here = self.rest();
        match here.distance_to(pose(SPAWN)) > here.distance_to(pose(LANE_END)) {
            true => (here, "起点", pose(SPAWN)),
            false => (here, "通道口", pose(LANE_END)),
        }
    }
}
