//! What the speaker asked the robot to do, before any limit, policy or approval.

use serde::{Deserialize, Serialize};

use crate::{Choice, Thing};

/// Steps to carry out in order. Never empty when it comes from the grammar.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// For every step that has no speed of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub speed: Option<Speed>,
    /// A correction ("instead", "停，改去…"): it may replace the running mission.
    #[serde(default)]
    pub replaces: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum Step {
    Goto {
        place: String,
    },
    /// Map frame, metres and radians.
    GotoPose {
        x: f64,
        y: f64,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        yaw: Option<f64>,
    },
    Move {
        /// Forward is positive. `None` when the speaker gave no distance.
        distance_m: Option<f64>,
        direction: MoveDirection,
        #[serde(flatten)]
        manner: Manner,
    },
    Turn {
        /// Left and `Either` are positive. `None` when the speaker gave no angle.
        angle_deg: Option<f64>,
        direction: TurnDirection,
        #[serde(flatten)]
        manner: Manner,
    },
    Wait {
        seconds: f64,
    },
    /// To where the last mission began, when the words alone cannot name it. After other steps of the same plan
    /// ("go to the door and come back"), that mission is this one.
    Return,
    /// Onto the dock, to charge. `place` is the charger.
    Dock {
        place: String,
    },
    Undock,
    /// For one thing, or for whatever there is.
    Look {
        thing: Option<Thing>,
    },
    /// Looks for the thing, and drives to a pose beside it.
    Approach {
        thing: Thing,
        choice: Option<Choice>,
    },
    Reach {
        target: Aim,
        payload_kg: Option<f64>,
    },
    /// The steps from here to the next `If` run only if the look before the first `If` came out this way.
    If {
        thing: Thing,
        seen: bool,
    },
    /// The steps that follow are for this body, or for whichever can do them.
    By {
        body: Option<String>,
    },
}

/// Where an arm is to reach.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Aim {
    /// Metres from the arm's base.
    Point([f64; 3]),
    /// A target's id.
    Named(String),
}

impl Step {
    /// The step as the grammar of trips and the corpus format know it. A look is nothing to either.
    pub(crate) fn as_trip(&self) -> Option<Step> {
        match self {
            Step::Dock { place } => Some(Step::Goto { place: place.clone() }),
            Step::Look { .. } | Step::By { .. } => None,
            step => Some(step.clone()),
        }
    }
}

/// What was said about a move or a turn besides its amount.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Manner {
    /// "Forward for 3 seconds". Never given together with an amount.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// "A little", as against no amount at all.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub a_little: bool,
    /// Overrides the plan's speed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub speed: Option<Speed>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MoveDirection {
    Forward,
    Backward,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TurnDirection {
    Left,
    Right,
    Either,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Speed {
    Slow,
    Fast,
    Mps(f64),
    RadPerS(f64),
}
