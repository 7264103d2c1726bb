//! The site's place names, indexed by spelling and by sound.

use serde::{Deserialize, Serialize};

use crate::text::atoms::{self, Atom, Spanned};
use crate::text::lexicon::lines;
use crate::text::spelling::{Vocabulary, sound};
use crate::text::trie::{Key, Trie, key};

/// The most places that a question offers.
const MAX_CANDIDATES: usize = 8;
/// The most atoms of a name that is matched by sound.
const MAX_SOUNDED_ATOMS: usize = 12;

/// A place and what people call it. The id is a name too, unless another place is called that.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PlaceNames {
    pub id: String,
    pub names: Vec<String>,
}

/// The places that share a name.
type Owners = Vec<u32>;

#[derive(Debug)]
pub(crate) struct Places {
    ids: Vec<String>,
    spelled: Trie<Owners>,
    sounded: Trie<Owners>,
    names: Vec<(Box<[Key]>, u32)>,
    pub vocabulary: Vocabulary,
}

impl Places {
    pub fn new(all: impl IntoIterator<Item = PlaceNames>) -> Places {
        let (spelled, sounded, vocabulary) = (Trie::new(), Trie::new(), Vocabulary::default());
        let mut places =
            Places { ids: Vec::new(), spelled, sounded, names: Vec::new(), vocabulary };
        for (place, owner) in all.into_iter().zip(0..) {
            place.names.iter().for_each(|name| places.add(name, owner));
            places.ids.push(place.id);
        }
        for (id, owner) in places.ids.clone().iter().zip(0..) {
            if places.owners(id).is_empty() {
                places.add(id, owner);
            }
        }
        for group in lines(include_str!("../lexicon/synonyms.txt")) {
            let mut owners: Owners =
                group.split(',').flat_map(|name| places.owners(name)).collect();
            owners.dedup();
            if let [owner] = owners[..] {
                group.split(',').for_each(|name| places.add(name, owner));
            }
        }
        places
    }

    fn add(&mut self, name: &str, owner: u32) {
        let atoms = atoms::split(name);
        let keys: Box<[Key]> = atoms.iter().map(|(atom, _)| key(atom)).collect();
        atoms.iter().for_each(|(atom, _)| self.vocabulary.learn(atom));
        let own = |slot: &mut Option<Owners>| {
            let owners = slot.get_or_insert_default();
            if owners.len() < MAX_CANDIDATES && !owners.contains(&owner) {
                owners.push(owner);
            }
        };
        own(self.spelled.slot(keys.iter().copied()));
        for blurred in [false, true] {
            own(self.sounded.slot(atoms.iter().flat_map(|(atom, _)| sound(atom, blurred))));
        }
        self.names.push((keys, owner));
    }

    fn owners(&self, name: &str) -> Owners {
        let keys = keys(name);
        self.spelled(&keys)
            .find(|&(length, _)| length == keys.len())
            .map_or(Vec::new(), |(_, owners)| owners.to_vec())
    }

    pub fn ids(&self, owners: &[u32]) -> Vec<String> {
        owners.iter().map(|&owner| self.ids[owner as usize].clone()).collect()
    }

    /// The ids of the places called exactly this.
    pub fn called(&self, name: &str) -> Vec<String> {
        self.ids(&self.owners(name))
    }

    /// The names that `keys` starts with and their lengths.
    pub fn spelled(&self, keys: &[Key]) -> impl Iterator<Item = (usize, &[u32])> {
        self.spelled.prefixes(keys.iter().copied()).map(|(length, owners)| (length, &owners[..]))
    }

    /// As [`Places::spelled`], for the names that only one place has, with its id.
    pub fn only_owners<'a>(&'a self, keys: &[Key]) -> impl Iterator<Item = (usize, &'a str)> {
        let only = self.spelled(keys).filter(|(_, owners)| owners.len() == 1);
        only.map(|(length, owners)| (length, self.ids[owners[0] as usize].as_str()))
    }

    /// The names that sound like the start of `atoms`, and how many atoms each takes.
    pub fn sounded(&self, atoms: &[Spanned], blurred: bool) -> Vec<(usize, &[u32])> {
        let mut ends = Vec::new();
        let sounds = atoms.iter().take(MAX_SOUNDED_ATOMS).flat_map(|(atom, _)| {
            let sound = sound(atom, blurred);
            ends.push(ends.last().unwrap_or(&0) + sound.len());
            sound
        });
        let found: Vec<_> = self.sounded.prefixes(sounds).collect();
        let length = |letters| ends.iter().position(|&end| end == letters).map(|i| i + 1);
        // One syllable sounds like too many other things.
        let telling = |&length: &usize| length > 1 || matches!(atoms[0].0, Atom::Word(_));
        found
            .into_iter()
            .filter_map(|(letters, owners)| Some((length(letters).filter(telling)?, &owners[..])))
            .collect()
    }

    /// Places to offer for a name that is not theirs: those that hold it, or else differ from it in one atom.
    pub fn resembling(&self, heard: &str) -> Vec<String> {
        let heard = keys(heard);
        let differs_once = |name: &[Key]| {
            name.len() == heard.len()
                && name.len() > 1
                && name.iter().zip(&heard).filter(|(a, b)| a != b).count() == 1
        };
        let mut owners = self.matching(|name| holds(name, &heard));
        if owners.is_empty() {
            owners = self.matching(differs_once);
        }
        self.ids(&owners)
    }

    /// Whether one of the place's names holds `part`.
    pub fn name_holds(&self, id: &str, part: &str) -> bool {
        let part = keys(part);
        let owner = self.owner(id);
        self.names.iter().any(|(name, other)| Some(*other) == owner && holds(name, &part))
    }

    /// The place whose name is that of `id` with another ending: "B" beside "meeting room A".
    pub fn sibling(&self, id: &str, part: &str) -> Option<String> {
        let (part, owner) = (keys(part), self.owner(id));
        let own =
            self.names.iter().filter(|(_, other)| Some(*other) == owner).map(|(name, _)| name);
        let mut variants =
            own.filter(|name| name.len() > part.len() && !part.is_empty()).flat_map(|name| {
                [
                    [&name[..name.len() - part.len()], &part].concat(),
                    [&part, &name[part.len()..]].concat(),
                ]
            });
        variants.find_map(|name| match self.spelled(&name).last() {
            Some((length, owners @ [_])) if length == name.len() => self.ids(owners).pop(),
            _ => None,
        })
    }

    fn owner(&self, id: &str) -> Option<u32> {
        self.ids.iter().position(|other| other == id).map(|i| i as u32)
    }

    fn matching(&self, test: impl Fn(&[Key]) -> bool) -> Owners {
        let mut owners = Vec::new();
        for (name, owner) in &self.names {
            if test(name) && !owners.contains(owner) {
                owners.push(*owner);
                if owners.len() == MAX_CANDIDATES {
                    break;
                }
            }
        }
        owners
    }
}

pub(crate) fn keys(name: &str) -> Vec<Key> {
    atoms::split(name).iter().map(|(atom, _)| key(atom)).collect()
}

fn holds(name: &[Key], part: &[Key]) -> bool {
    !part.is_empty() && name.windows(part.len()).any(|window| window == part)
}
