//! What a fact can be about.

use contracts::Pose;
use serde::{Deserialize, Serialize};

/// Goals are sent, not measured, so those of one place agree closely.
pub(crate) const SAME_GOAL_M: f64 = 0.05;
/// Two arrivals at one place can rest a tolerance to either side of it.
pub(crate) const SAME_START_M: f64 = 0.6;
pub(crate) const SAME_SPOT_M: f64 = 1.0;

/// Its poses are those of the first experience that was filed under it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Topic {
    TripTime { from: Pose, to: Pose, speed_mps: f64 },
    Pace { speed_mps: f64 },
    Place { pose: Pose },
    Trouble { spot: Pose },
    Sighting { label: String },
}

pub(crate) const PLACE: &str = "place";
pub(crate) const SIGHTING: &str = "sighting";

impl Topic {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::TripTime { .. } => "trip_time",
            Self::Pace { .. } => "pace",
            Self::Place { .. } => PLACE,
            Self::Trouble { .. } => "trouble",
            Self::Sighting { .. } => SIGHTING,
        }
    }

    /// Where a topic that is the same as this one must lie, and within how many metres.
    pub fn vicinity(&self) -> Option<(Pose, f64)> {
        match *self {
            Self::TripTime { to: pose, .. } | Self::Place { pose } => Some((pose, SAME_GOAL_M)),
            Self::Trouble { spot } => Some((spot, SAME_SPOT_M)),
            Self::Pace { .. } | Self::Sighting { .. } => None,
        }
    }

    /// For two topics of one kind in one vicinity.
    pub fn agrees_with(&self, other: &Self) -> bool {
        match (self, other) {
            (
                Self::TripTime { from, speed_mps, .. },
                Self::TripTime { from: start, speed_mps: speed, .. },
            ) => speed_mps == speed && from.distance_to(*start) <= SAME_START_M,
            _ => true,
        }
    }
}
