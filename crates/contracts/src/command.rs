//! What an accepted envelope asks of a body, with every default filled in.

use crate::Pose;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum Command {
    /// Reach a pose in the map frame by any route.
    Navigate { target: Pose, speed_mps: f64 },
    /// Drive straight; negative is backward.
    Move { distance_m: f64, drive: Drive },
    /// Turn on the spot; positive is left.
    Turn { angle_rad: f64, drive: Drive },
}

/// The bounds on velocity commands sent straight to a base.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Drive {
    pub speed_mps: f64,
    pub turn_radps: f64,
    pub accel_mps2: f64,
    pub turn_accel_radps2: f64,
    pub wheel_speed_mps: f64,
}

impl Command {
    /// Whether both ask for the same end, at whatever speed.
    pub fn same_aim(self, other: Self) -> bool {
        match (self, other) {
            (Self::Navigate { target: a, .. }, Self::Navigate { target: b, .. }) => a == b,
            (Self::Move { distance_m: a, .. }, Self::Move { distance_m: b, .. })
            | (Self::Turn { angle_rad: a, .. }, Self::Turn { angle_rad: b, .. }) => a == b,
            _ => false,
        }
    }

    /// How fast the body may travel. `None` for a command that takes it nowhere.
    pub fn speed_mps(self) -> Option<f64> {
        match self {
            Self::Navigate { speed_mps, .. }
            | Self::Move { drive: Drive { speed_mps, .. }, .. } => Some(speed_mps),
            Self::Turn { .. } => None,
        }
    }

    /// Where a body that starts at `start` should end.
    pub fn end_from(self, start: Pose) -> Pose {
        match self {
            Self::Navigate { target, .. } => target,
            Self::Move { distance_m, .. } => start.compose(Pose::new(distance_m, 0.0, 0.0)),
            Self::Turn { angle_rad, .. } => start.compose(Pose::new(0.0, 0.0, angle_rad)),
        }
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Navigate { target, speed_mps } => {
                write!(f, "navigate to {target} at up to {speed_mps} m/s")
            }
            Self::Move { distance_m, drive } => {
                let way = if distance_m < 0.0 { "backward" } else { "forward" };
                write!(f, "move {} m {way} at up to {} m/s", distance_m.abs(), drive.speed_mps)
            }
            Self::Turn { angle_rad, drive } => {
                let way = if angle_rad < 0.0 { "right" } else { "left" };
                let degrees = angle_rad.abs().to_degrees();
                write!(f, "turn {degrees:.1}° {way} at up to {} rad/s", drive.turn_radps)
            }
        }
    }
}
