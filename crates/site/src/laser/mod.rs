//! The laser as a second witness: holds a believed pose against what the laser sees.
//!
//! A sweep becomes evenly spaced echoes (`outline`). Lattices of poses around the belief (`reach`,
//! `coarse`) give rivals, each of which is slid onto the walls (`refine`) and weighed beam by beam
//! (`evidence`). They meet in a `contest`, from which `verdict` and `search` draw their answers.
//!
//! Everything here is a pure function of the map, the sweeps and the belief.

mod coarse;
mod contest;
mod evidence;
mod outline;
mod plan;
mod reach;
mod refine;
mod search;
mod verdict;

use crate::Map;
use contracts::Pose;
use plan::Plan;

/// A belief this close to the truth is sound.
pub const NEAR_M: f64 = 0.3;
/// The same, for its heading.
pub const NEAR_RAD: f64 = 0.25;
/// Sweeps after this many are ignored, which bounds the work.
pub const MOST_SWEEPS: usize = 8;

/// One scan, flattened onto the floor, in the frame of the pose that is being tested.
#[derive(Debug, Clone, PartialEq)]
pub struct Sweep {
    /// Where the beams start.
    pub origin: [f32; 2],
    /// Where they ended, in beam order (either direction). Beams with no echo are left out.
    pub echoes: Vec<[f32; 2]>,
}

/// What the laser says about a believed pose.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Finding {
    /// The robot is at this pose, which is within [`NEAR_M`] and [`NEAR_RAD`] of the belief.
    Confirmed(Pose),
    /// The belief cannot be right. The true pose is given if the laser is sure of it.
    Contradicted(Option<Pose>),
    /// The sweeps neither pin the pose nor rule the belief out.
    CannotTell,
}

/// Tests a belief, in a time and with memory that do not grow with the map.
///
/// `sweeps[0]` is the newest. Any others were taken over the last metres and are placed by
/// odometry. They are asked only when the newest fits the map but cannot tell. An estimate that
/// rests on one of them carries the odometry's error in the direction that the newest leaves open.
pub fn locate(map: &Map, sweeps: &[Sweep], believed: Pose) -> Finding {
    if ![believed.x, believed.y, believed.yaw].iter().all(|value| value.is_finite()) {
        return Finding::CannotTell;
    }
    let (origin, sweeps) = (map.grid().origin, &sweeps[..sweeps.len().min(MOST_SWEEPS)]);
    match verdict::judge(Plan::of(map), sweeps, origin.relative(believed)) {
        Finding::Confirmed(pose) => Finding::Confirmed(origin.compose(pose)),
        Finding::Contradicted(pose) => Finding::Contradicted(pose.map(|at| origin.compose(at))),
        Finding::CannotTell => Finding::CannotTell,
    }
}

/// For a robot that is lost: searches the whole map, at every heading.
/// None unless one pose fits clearly better than all others.
///
/// The work is bounded: it is also None if the free floor touches more than 200 squares of 6.4 m.
pub fn search(map: &Map, sweeps: &[Sweep]) -> Option<Pose> {
    let found = search::everywhere(map, &sweeps[..sweeps.len().min(MOST_SWEEPS)])?;
    Some(map.grid().origin.compose(found))
}

/// Whether two poses count as the same place.
fn is_near(a: Pose, b: Pose) -> bool {
    a.distance_to(b) <= NEAR_M && a.turn_to(b).abs() <= NEAR_RAD
}
