//! Finds every phrase that starts at a position, in time that does not depend on how many phrases there are.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::atoms::Atom;

/// An atom, reduced to what phrases are compared by.
pub(crate) type Key = u64;

pub(crate) fn key(atom: &Atom) -> Key {
    let mut hasher = DefaultHasher::new();
    match atom {
        Atom::Han(c) | Atom::Sign(c) => return Key::from(*c),
        Atom::Word(word) => word.hash(&mut hasher),
        Atom::Number(value) => value.to_bits().hash(&mut hasher),
    }
    hasher.finish()
}

/// A node and a key, without the padding that would make the lexicon half as large again.
type Edge = (u32, [u8; size_of::<Key>()]);

#[derive(Debug)]
pub(crate) struct Trie<T> {
    edges: HashMap<Edge, u32, foldhash::fast::RandomState>,
    values: Vec<Option<T>>,
}

impl<T> Trie<T> {
    pub fn new() -> Self {
        Trie { edges: HashMap::default(), values: vec![None] }
    }

    pub fn slot(&mut self, phrase: impl IntoIterator<Item = Key>) -> &mut Option<T> {
        let mut node = 0;
        for key in phrase {
            node = *self.edges.entry((node, key.to_ne_bytes())).or_insert_with(|| {
                self.values.push(None);
                self.values.len() as u32 - 1
            });
        }
        &mut self.values[node as usize]
    }

    /// The phrases that `keys` starts with and their lengths, shortest first.
    pub fn prefixes(
        &self,
        keys: impl IntoIterator<Item = Key>,
    ) -> impl Iterator<Item = (usize, &T)> {
        let nodes = keys.into_iter().scan(0, |node, key| {
            *node = *self.edges.get(&(*node, key.to_ne_bytes()))?;
            Some(*node)
        });
        nodes
            .enumerate()
            .filter_map(|(i, node)| Some((i + 1, self.values[node as usize].as_ref()?)))
    }
}
