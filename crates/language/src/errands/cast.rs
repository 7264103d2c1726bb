//! The names of bodies, and of an arm's targets.

use super::rules::{Sentence, keys};
use crate::text::tokens::{tokenise, words_in};
use crate::text::trie::Key;
use crate::text::word::STOPS;
use crate::{MAX_CHARACTERS, PlaceNames};

/// Who can be spoken to, and what an arm can be sent to by name. An id is a name too.
#[derive(Debug, Default)]
pub struct Cast {
    pub(super) bodies: Names,
    pub(super) targets: Names,
    /// The ids of the bodies that are arms, for which "go to" is a reach.
    pub(super) arms: Vec<String>,
}

#[derive(Debug, Default)]
pub(super) struct Names(Vec<(Vec<Key>, String)>);

impl Cast {
    pub fn new(
        bodies: impl IntoIterator<Item = PlaceNames>,
        arms: Vec<String>,
        targets: impl IntoIterator<Item = PlaceNames>,
    ) -> Self {
        Self { bodies: Names::new(bodies), targets: Names::new(targets), arms }
    }

    /// The body whose name is all that `text` says, as in an answer to "which robot?".
    pub fn named(&self, text: &str) -> Option<String> {
        text.chars().nth(MAX_CHARACTERS).is_none().then_some(())?;
        Some(Sentence::new(text, None, Some(self)).whole("named")?.get("body")?.into())
    }
}

impl Names {
    /// A name that two share means neither, and none may hide a stop.
    fn new(all: impl IntoIterator<Item = PlaceNames>) -> Self {
        let mut names = Vec::new();
        for PlaceNames { id, names: given } in all {
            let usable = |name: &&String| !words_in(&tokenise(name, None)).any(STOPS);
            let given = given.iter().chain([&id]).filter(usable);
            names.extend(given.map(|name| (keys(name), id.clone())));
        }
        let is_clear = |(name, id): &&(Vec<Key>, String)| {
            !name.is_empty() && names.iter().all(|other| other.0 != *name || other.1 == *id)
        };
        Self(names.iter().filter(is_clear).cloned().collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The lengths and ids of the names that `keys` starts with.
    pub fn starting<'a>(&'a self, keys: &[Key]) -> impl Iterator<Item = (usize, &'a str)> {
        let found = self.0.iter().filter(|(name, _)| keys.starts_with(name));
        found.map(|(name, id)| (name.len(), id.as_str()))
    }
}
