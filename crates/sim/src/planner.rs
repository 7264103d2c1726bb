//! Nav2's global planner: its costmap, its error codes and its habit of moving goals.

use contracts::Pose;
use site::{Fit, Map, Zones};

pub const ROBOT_RADIUS_M: f64 = 0.22;
/// How far a blocked goal may be moved.
const GOAL_TOLERANCE_M: f64 = 0.5;

pub const GOAL_OUTSIDE_MAP: u16 = 204;
const START_OUTSIDE_MAP: u16 = 203;
pub const NO_VALID_PATH: u16 = 208;

/// The map with the keep-out zones drawn in, if there are zones. The laser does not see them.
pub struct Costmap(Option<Map>);

impl Costmap {
    pub fn new(map: &Map, zones: &Zones) -> Self {
        Self((!zones.is_empty()).then(|| map.with_keep_out(zones)))
    }

    /// A robot that stands in a zone goes by the plain map, so that it can leave.
    pub fn seen_from<'a>(&'a self, at: Pose, map: &'a Map) -> &'a Map {
        let outside = |costmap: &&Map| costmap.fit(at.x, at.y, 0.0) == Fit::Fits;
        self.0.as_ref().filter(outside).unwrap_or(map)
    }
}

/// Poses from start to goal, or Nav2's error code. A goal where the robot does
/// not fit is moved without a word, as Nav2 does.
pub fn plan(map: &Map, start: Pose, goal: Pose) -> Result<Vec<Pose>, u16> {
    if !map.contains(start.x, start.y) {
        return Err(START_OUTSIDE_MAP);
    }
    let end = match map.fit(goal.x, goal.y, ROBOT_RADIUS_M) {
        Fit::Fits => goal,
        Fit::OffMap => return Err(GOAL_OUTSIDE_MAP),
        _ => map
            .nearest_fit(goal, ROBOT_RADIUS_M)
            .filter(|moved| moved.distance_to(goal) <= GOAL_TOLERANCE_M)
            .ok_or(NO_VALID_PATH)?,
    };
    map.route(start, end, ROBOT_RADIUS_M).ok_or(NO_VALID_PATH)
}
