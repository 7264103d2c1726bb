//! Who answers to which name, as the grammar hears it.

use crate::{Place, Places, spoken};
use contracts::{Problem, code};
use language::{Grammar, MAX_NAME_CHARACTERS, NameFault, NameKey, PlaceNames};
use std::collections::{HashMap, HashSet};

pub struct Names<'a> {
    places: &'a Places,
    grammar: Grammar,
    /// Owners by the file's own rule of sameness, and by the grammar's for places just added.
    by_sound: HashMap<String, String>,
    added: HashMap<NameKey, String>,
    ids: HashSet<String>,
}

impl<'a> Names<'a> {
    pub fn of(places: &'a Places) -> Self {
        let named = |place: &Place| PlaceNames { id: place.id.clone(), names: place.names.clone() };
        let sounds = |place: &'a Place| place.names.iter().map(|it| (spoken(it), place.id.clone()));
        Self {
            places,
            grammar: Grammar::new(places.iter().map(named)),
            by_sound: places.iter().flat_map(sounds).collect(),
            added: HashMap::new(),
            ids: places.iter().map(|place| place.id.clone()).collect(),
        }
    }

    /// The id of the place that this name would be taken for.
    pub fn owner(&self, name: &str) -> Option<String> {
        let listed =
            self.by_sound.get(&spoken(name)).or_else(|| self.added.get(&NameKey::of(name)));
        listed.cloned().or_else(|| self.grammar.called(name).into_iter().next())
    }

    pub fn find(&self, id_or_name: &str) -> Result<&'a Place, Problem> {
        let by_name = || self.places.get(&self.owner(id_or_name)?);
        self.places.get(id_or_name).or_else(by_name).ok_or_else(|| {
            code::NOT_FOUND.because(format!("there is no place called {id_or_name:?}"))
        })
    }

    /// Whether the name is free, or that of the place with the id `own`.
    pub fn check(&self, name: &str, own: Option<&str>) -> Result<(), Problem> {
        if let Some(owner) = self.owner(name).filter(|owner| Some(owner.as_str()) != own) {
            let message = format!("{name:?} would be taken for the place {owner:?}");
            return Err(code::PLACE_NAME_TAKEN.because(message));
        }
        language::check_name(name).map_err(|fault| {
            code::PLACE_NAME_UNUSABLE.because(match fault {
                NameFault::Stop => format!("{name:?} stops the robot, so it cannot name a place"),
                NameFault::Unsayable => {
                    format!("\"go to {name}\" would not be understood as a trip to a place")
                }
                NameFault::TooLong => {
                    format!("a name has {MAX_NAME_CHARACTERS} characters at most")
                }
            })
        })
    }

    /// Takes these checked names for a new place, and returns its id.
    pub fn claim(&mut self, names: &[String]) -> String {
        let words = names[0].split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let plain = words.collect::<Vec<_>>().join("_").to_lowercase();
        // An id is a name too, so it must not mean anything that the name does not.
        let stem = if NameKey::of(&plain) == NameKey::of(&names[0]) { &plain } else { &names[0] };
        let numbered = (2..).map(|number| format!("{stem}_{number}"));
        let id = [stem.clone()].into_iter().chain(numbered).find(|id| !self.ids.contains(id));
        let id = id.expect("the numbers do not run out");
        self.ids.insert(id.clone());
        self.give(&id, names);
        id
    }

    pub fn give(&mut self, id: &str, names: &[String]) {
        for name in names {
            self.by_sound.insert(spoken(name), id.into());
            self.added.insert(NameKey::of(name), id.into());
        }
    }
}

pub fn same(a: &str, b: &str) -> bool {
    spoken(a) == spoken(b) || NameKey::of(a) == NameKey::of(b)
}
