//! The sites that come with the product.

use crate::Map;
use contracts::Pose;
use serde::{Deserialize, Serialize};
use std::str::FromStr;

/// The text of the built-in arena's `semantic-places.toml`.
pub const DEFAULT_PLACES: &str = include_str!("../../../semantic-places.toml");

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Bundled {
    #[default]
    Arena,
    Office,
}

impl Bundled {
    pub const ALL: [Self; 2] = [Self::Arena, Self::Office];

    pub fn name(self) -> &'static str {
        match self {
            Self::Arena => "arena",
            Self::Office => "office",
        }
    }

    pub fn map(self) -> Map {
        match self {
            Self::Arena => Map::arena(),
            Self::Office => crate::office::draw(),
        }
    }

    /// The text of its `semantic-places.toml`.
    pub fn places(self) -> &'static str {
        match self {
            Self::Arena => DEFAULT_PLACES,
            Self::Office => include_str!("../office/places.toml"),
        }
    }

    /// The text of its `zones.toml`.
    pub fn zones(self) -> Option<&'static str> {
        (self == Self::Office).then_some(include_str!("../office/zones.toml"))
    }

    pub fn spawn(self) -> Pose {
        self.place("spawn")
    }

    /// One of the places that every bundled site has.
    pub fn place(self, id: &str) -> Pose {
        self.entry(id).try_into().expect("a place has a pose")
    }

    pub(crate) fn entry(self, id: &str) -> toml::Value {
        let file: toml::Table = self.places().parse().expect("the bundled places parse");
        file["places"][id].clone()
    }
}

impl FromStr for Bundled {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|site| site.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| format!("expected {}", Self::ALL.map(Self::name).join(" or ")))
    }
}
