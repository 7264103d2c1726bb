//! The controller: pure pursuit along a path, then a turn on the spot.

use crate::body::{BODY_RADIUS_M, Velocity};
use contracts::Pose;
use site::Map;

pub const XY_TOLERANCE_M: f64 = 0.25;
pub const YAW_TOLERANCE_RAD: f64 = 0.25;
const TURN_RPS: f64 = 1.0;
/// With the path further off the nose than this, the robot turns before it drives.
const TURN_FIRST_RAD: f64 = 0.6;
const PATIENCE_S: f64 = 10.0;
const PROGRESS_M: f64 = 0.05;

pub enum Progress {
    Drive(Velocity),
    Arrived,
    Stalled,
}

pub struct Follower {
    path: Vec<Pose>,
    /// For each pose of the path, the length that follows it.
    left_m: Vec<f64>,
    nearest: usize,
    /// Once set it stays, so the last turn is never broken off.
    within_reach: bool,
    last_progress: Pose,
    stalled_s: f64,
}

impl Follower {
    /// `path` is not empty.
    pub fn new(path: Vec<Pose>) -> Self {
        let mut left_m = vec![0.0; path.len()];
        for i in (1..path.len()).rev() {
            left_m[i - 1] = left_m[i] + path[i - 1].distance_to(path[i]);
        }
        Self {
            last_progress: path[0],
            path,
            left_m,
            nearest: 0,
            within_reach: false,
            stalled_s: 0.0,
        }
    }

    pub fn path_left(&self) -> &[Pose] {
        &self.path[self.nearest..]
    }

    pub fn distance_left_m(&self) -> f64 {
        self.left_m[self.nearest]
    }

    pub fn steer(&mut self, pose: Pose, top_speed_mps: f64, dt_s: f64, map: &Map) -> Progress {
        self.stalled_s += dt_s;
        if pose.distance_to(self.last_progress) > PROGRESS_M {
            (self.last_progress, self.stalled_s) = (pose, 0.0);
        } else if self.stalled_s > PATIENCE_S {
            return Progress::Stalled;
        }
        let turn =
            |angle_rad: f64| Progress::Drive(Velocity::new(0.0, TURN_RPS.copysign(angle_rad)));
        let end = self.path[self.path.len() - 1];
        self.within_reach |= pose.distance_to(end) <= XY_TOLERANCE_M;
        if self.within_reach {
            let error_rad = pose.turn_to(end);
            return if error_rad.abs() <= YAW_TOLERANCE_RAD {
                Progress::Arrived
            } else {
                turn(error_rad)
            };
        }

        while matches!(self.path_left(), [here, next, ..] if pose.distance_to(*next) <= pose.distance_to(*here))
        {
            self.nearest += 1;
        }
        // A short look ahead cuts no corners where there is no room to.
        let room_m = map.clearance_up_to(pose.x, pose.y, 0.45) - BODY_RADIUS_M;
        let look_m = (1.6 * room_m).max(0.07);
        let carrot = self.path_left().iter().find(|point| pose.distance_to(**point) >= look_m);
        let carrot = pose.relative(*carrot.unwrap_or(&end));
        let bearing_rad = carrot.y.atan2(carrot.x);
        if bearing_rad.abs() > TURN_FIRST_RAD {
            return turn(bearing_rad);
        }
        let curvature = 2.0 * carrot.y / (carrot.x.powi(2) + carrot.y.powi(2));
        let approach_mps = 0.1 + 1.5 * (pose.distance_to(end) - XY_TOLERANCE_M);
        let speed_mps =
            top_speed_mps.min(approach_mps).min(2.0 * look_m).min(TURN_RPS / curvature.abs());
        Progress::Drive(Velocity::new(speed_mps, speed_mps * curvature))
    }
}
