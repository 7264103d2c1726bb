//! Named points for an arm. Like places, they only name what the gate then checks.

use language::{Lang, PlaceNames};
use serde::Deserialize;
use std::collections::BTreeMap;

#[derive(Debug, Clone, Deserialize)]
pub struct Targets(BTreeMap<String, Target>);

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Target {
    #[serde(default)]
    names: Vec<String>,
    at: [f64; 3],
}

impl Default for Targets {
    fn default() -> Self {
        toml::from_str(include_str!("targets.toml")).expect("the built-in targets parse")
    }
}

impl Targets {
    /// The target's name in this language, and where it is.
    pub fn get<'a>(&'a self, id: &'a str, lang: Lang) -> Option<(&'a str, [f64; 3])> {
        let Target { names, at } = self.0.get(id)?;
        Some((crate::wording::name_in(lang, names, id), *at))
    }

    pub fn names(&self) -> impl Iterator<Item = PlaceNames> {
        self.0.iter().map(|(id, it)| PlaceNames { id: id.clone(), names: it.names.clone() })
    }
}
