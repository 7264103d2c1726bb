//! The six execution modes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

/// Ordered by how close to hardware each comes: no envelope may exceed its body's mode.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE", try_from = "String")]
#[schemars(!try_from)]
pub enum Mode {
    #[default]
    Fixture,
    DryRun,
    Replay,
    Simulation,
    Shadow,
    Real,
}

impl Mode {
    pub const ALL: [Self; 6] =
        [Self::Fixture, Self::DryRun, Self::Replay, Self::Simulation, Self::Shadow, Self::Real];

    /// Whether an action in this mode needs the body to itself.
    pub fn touches_body(self) -> bool {
        self >= Self::Simulation
    }

    pub fn moves_body(self) -> bool {
        matches!(self, Self::Simulation | Self::Real)
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Mode {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.to_ascii_uppercase().replace('-', "_");
        Self::ALL.into_iter().find(|mode| mode.to_string() == name).ok_or_else(|| {
            let known = Self::ALL.map(|mode| mode.to_string()).join(", ");
            format!("unknown mode {text:?}, expected one of {known}")
        })
    }
}

impl TryFrom<String> for Mode {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
