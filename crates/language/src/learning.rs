//! What a person may teach the grammar, and the evaluation set that has the last word on it.

use crate::corpus::{self, Case, Expect, Outcome, judge};
use crate::text::atoms::{self, Atom};
use crate::text::tokens::{tokenise, words_in};
use crate::text::word::{STOPS, words};
use crate::{Context, Grammar, PlaceNames, Reading, check_name};

/// Why something cannot be learned.
#[derive(Debug, Clone, PartialEq)]
pub enum Objection {
    /// A learned phrase counts only where the grammar has no reading, so it would never be used.
    AlreadyUnderstood,
    HoldsAStop,
    HoldsANegation,
    UnusableName,
    /// This sentence of the evaluation set would be read wrongly.
    Misreads(String),
}

/// Equal for sentences that differ only in case, spacing, script or a closing full stop.
pub fn normal_form(text: &str) -> String {
    let mut atoms = atoms::split(text);
    while atoms.pop_if(|(atom, _)| *atom == Atom::Sign(';')).is_some() {}
    let spell = |(atom, _)| match atom {
        Atom::Han(c) | Atom::Sign(c) => c.to_string(),
        Atom::Word(word) => word,
        Atom::Number(value) => value.to_string(),
    };
    atoms.into_iter().map(spell).collect::<Vec<_>>().join(" ")
}

impl Grammar {
    /// Whether `text` may come to mean `reading`.
    pub fn vet_phrase(&self, text: &str, reading: &Reading) -> Result<(), Objection> {
        let said = words_in(&tokenise(text, None));
        if !matches!(reading, Reading::Stop { .. }) && said.any(STOPS) {
            return Err(Objection::HoldsAStop);
        }
        if matches!(reading, Reading::Plan(_)) && said.any(words![Not, No, Skip, Retract]) {
            return Err(Objection::HoldsANegation);
        }
        if !self.understand(text, &Context::default()).is_unread() {
            return Err(Objection::AlreadyUnderstood);
        }
        // A phrase changes the reading of no other sentence.
        let form = normal_form(text);
        let mut same = corpus::evaluation_set().filter(|case| normal_form(&case.text) == form);
        same.try_for_each(|case| passes(&case, &reading.expect()))
    }
}

/// Whether the place with this id may get one more name.
pub fn vet_alias(place: &str, name: &str) -> Result<(), Objection> {
    check_name(name).map_err(|_| Objection::UnusableName)?;
    let mut places = corpus::evaluation_places();
    let before = Grammar::new(places.clone());
    // The set's own site has the name, so its labels already take it for a place.
    if !before.called(name).is_empty() {
        return Ok(());
    }
    match places.iter_mut().find(|known| known.id == place) {
        Some(known) => known.names.push(name.into()),
        None => places.push(PlaceNames { id: place.into(), names: vec![name.into()] }),
    }
    let (after, form) = (Grammar::new(places), normal_form(name));
    let names_it = |case: &Case| {
        case.history.iter().chain([&case.text]).any(|said| normal_form(said).contains(&form))
    };
    for case in corpus::evaluation_set().filter(names_it) {
        // Such a label says "no motion" only because no place had that name.
        if !matches!(before.read_case(&case), Reading::Ask(_)) {
            passes(&case, &after.read_case(&case).expect())?;
        }
    }
    Ok(())
}

fn passes(case: &Case, got: &Expect) -> Result<(), Objection> {
    match case.expect.as_ref().map(|expected| judge(expected, got)) {
        Some(Outcome::WrongMotion | Outcome::MissedStop) => {
            Err(Objection::Misreads(case.text.clone()))
        }
        _ => Ok(()),
    }
}
