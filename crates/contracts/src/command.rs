//! What an accepted envelope asks of a body, with every default filled in.

use crate::{Pose, canonical_hash, canonical_json};
use arrayvec::ArrayString;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::fmt;

pub const MAX_CAPABILITY_ID: usize = 64;
const MAX_SHOWN_ARGUMENTS: usize = 128;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum Command {
    /// Reach a pose in the map frame by any route.
    Navigate { target: Pose, speed_mps: f64 },
    /// Drive straight; negative is backward.
    Move { distance_m: f64, drive: Drive },
    /// Turn on the spot; positive is left.
    Turn { angle_rad: f64, drive: Drive },
    /// Bring an arm's tool to a point in the frame of its base.
    Reach { target: [f64; 3], payload_kg: f64 },
    /// Whatever a pack declares for this capability.
    Perform {
        #[schemars(with = "String")]
        capability: ArrayString<MAX_CAPABILITY_ID>,
        /// As canonical JSON. If that is long: its start, and a hash of the whole.
        #[schemars(with = "String")]
        arguments: ArrayString<MAX_SHOWN_ARGUMENTS>,
        /// Set if the capability moves the base.
        speed_mps: Option<f64>,
    },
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
    pub fn perform(capability: &str, arguments: &Value, speed_mps: Option<f64>) -> Self {
        let mut shown = canonical_json(arguments);
        if shown.len() > MAX_SHOWN_ARGUMENTS {
            let ending = format!("… #{:.32}", canonical_hash(arguments));
            shown.truncate(shown.floor_char_boundary(MAX_SHOWN_ARGUMENTS - ending.len()));
            shown += &ending;
        }
        Self::Perform {
            capability: ArrayString::from(capability).unwrap_or_default(),
            arguments: ArrayString::from(&shown).unwrap_or_default(),
            speed_mps,
        }
    }

    /// Whether both ask for the same end, at whatever speed.
    pub fn same_aim(self, other: Self) -> bool {
        match (self, other) {
            (Self::Navigate { target: a, .. }, Self::Navigate { target: b, .. }) => a == b,
            (Self::Move { distance_m: a, .. }, Self::Move { distance_m: b, .. })
            | (Self::Turn { angle_rad: a, .. }, Self::Turn { angle_rad: b, .. }) => a == b,
            (
                Self::Perform { capability, arguments, .. },
                Self::Perform { capability: other_capability, arguments: other_arguments, .. },
            ) => (capability, arguments) == (other_capability, other_arguments),
            _ => self == other,
        }
    }

    /// How fast the body may travel. `None` for a command that takes it nowhere.
    pub fn speed_mps(self) -> Option<f64> {
        match self {
            Self::Navigate { speed_mps, .. }
            | Self::Move { drive: Drive { speed_mps, .. }, .. } => Some(speed_mps),
            Self::Perform { speed_mps, .. } => speed_mps,
            Self::Turn { .. } | Self::Reach { .. } => None,
        }
    }

    /// Whether it drives or turns a base.
    pub fn moves_base(self) -> bool {
        self.speed_mps().is_some() || matches!(self, Self::Turn { .. })
    }

    /// Where a body that starts at `start` should end. Of a pack's command, that is not known.
    pub fn end_from(self, start: Pose) -> Pose {
        match self {
            Self::Navigate { target, .. } => target,
            Self::Move { distance_m, .. } => start.compose(Pose::new(distance_m, 0.0, 0.0)),
            Self::Turn { angle_rad, .. } => start.compose(Pose::new(0.0, 0.0, angle_rad)),
            Self::Reach { .. } | Self::Perform { .. } => start,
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
            Self::Reach { target: [x, y, z], payload_kg } => {
                write!(f, "reach to ({x}, {y}, {z}), carrying {payload_kg} kg")
            }
            Self::Perform { capability, arguments, speed_mps } => {
                write!(f, "perform {capability} with {arguments}")?;
                speed_mps.map_or(Ok(()), |mps| write!(f, ", driving at up to {mps} m/s"))
            }
        }
    }
}
