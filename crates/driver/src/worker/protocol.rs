//! What a worker says: one JSON object a line. See docs/workers.md.

use contracts::{ArmRehearsal, ClaimedOutcome, Moment};
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;

pub(super) const VERSION: u32 = 1;

/// There is no field for a verdict.
#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub(super) enum Said {
    State(State),
    Rehearsed {
        id: String,
        rehearsal: ArmRehearsal,
    },
    Ended {
        id: String,
        outcome: ClaimedOutcome,
        #[serde(default)]
        message: String,
    },
}

#[derive(Deserialize)]
pub(super) struct State {
    /// The number of the `look` that this answers, which shows what it was measured after.
    pub look: u64,
    #[serde(skip)]
    pub asked: Moment,
    pub at_rest: bool,
    /// The id of the command under way.
    pub running: Option<String>,
    pub remaining: Option<f64>,
    #[serde(default)]
    pub simulated: bool,
    /// The worker stops the body by itself when the looks stop coming.
    #[serde(default)]
    pub deadman: bool,
    #[serde(default)]
    pub readings: BTreeMap<String, Value>,
}

impl Said {
    /// An odd line reads as `None`, and harms nothing.
    pub fn parse(line: &[u8]) -> Option<Self> {
        serde_json::from_value(contracts::parse_strict_json(line).ok()?).ok()
    }
}

impl State {
    pub fn is_settled(&self) -> bool {
        self.at_rest && self.running.is_none()
    }
}
