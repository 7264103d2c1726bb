//! Things that a detector can see, and how a speaker tells two apart.

use serde::{Deserialize, Serialize};

use super::rules::{Match, Sentence};
use crate::MAX_CHARACTERS;

/// In English, whatever the language of the sentence.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Thing {
    pub kind: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub colour: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    /// Of those that a question listed, counted from 1.
    Nth(usize),
    Nearest,
    Farthest,
    Left,
    Right,
    /// The one that was seen at this point of the map.
    At([f64; 2]),
}

impl Thing {
    /// Reads a detector's label, such as `person`, `red cup` or `cup_red`.
    pub fn labelled(label: &str) -> Option<Self> {
        Self::of(&Sentence::new(label, None, None).whole("label")?)
    }

    pub(super) fn of(found: &Match) -> Option<Self> {
        Some(Self { kind: found.get("kind")?.into(), colour: found.get("colour").map(Into::into) })
    }

    /// "A cup" covers a red one. "A red cup" does not cover one of unknown colour.
    pub fn covers(&self, seen: &Self) -> bool {
        self.kind == seen.kind && (self.colour.is_none() || self.colour == seen.colour)
    }
}

impl Choice {
    /// Reads an answer to "which one?".
    pub fn read(text: &str) -> Option<Self> {
        text.chars().nth(MAX_CHARACTERS).is_none().then_some(())?;
        let found = Sentence::new(text, None, None).whole("choice")?;
        let counted = found.numbers.first().filter(|nth| nth.fract() == 0.0 && **nth >= 1.0);
        let nth = found.get("nth").and_then(|nth| nth.parse().ok());
        Self::of(&found).or(nth.or(counted.map(|nth| *nth as usize)).map(Self::Nth))
    }

    pub(super) fn of(found: &Match) -> Option<Self> {
        Some(match found.get("pick")? {
            "nearest" => Self::Nearest,
            "farthest" => Self::Farthest,
            "left" => Self::Left,
            _ => Self::Right,
        })
    }
}
