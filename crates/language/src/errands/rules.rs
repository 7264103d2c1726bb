//! Matches the rules of `lexicon/errands.txt` against a sentence's atoms.

mod book;

pub(crate) use book::{keys, load};

use super::cast::Cast;
use crate::places::Places;
use crate::text::atoms::{self, Atom, Spanned};
use crate::text::trie::{Key, key};
use book::{Choice, Node, Opening, RULES};

/// One way in which a rule matches.
#[derive(Debug, Clone, Default)]
pub(super) struct Match<'a> {
    pub end: usize,
    pub numbers: Vec<f64>,
    marks: Vec<(&'static str, &'a str)>,
}

impl<'a> Match<'a> {
    pub fn all(&self, name: &'static str) -> impl Iterator<Item = &'a str> {
        self.marks.iter().filter(move |mark| mark.0 == name).map(|mark| mark.1)
    }

    pub fn get(&self, name: &'static str) -> Option<&'a str> {
        self.all(name).next()
    }

    pub fn has(&self, name: &'static str) -> bool {
        self.get(name).is_some()
    }
}

pub(super) struct Sentence<'a> {
    text: &'a str,
    atoms: Vec<Spanned>,
    keys: Vec<Key>,
    places: Option<&'a Places>,
    cast: Option<&'a Cast>,
}

impl<'a> Sentence<'a> {
    pub fn new(text: &'a str, places: Option<&'a Places>, cast: Option<&'a Cast>) -> Self {
        let atoms = atoms::split(text);
        let keys = atoms.iter().map(|(atom, _)| key(atom)).collect();
        Self { text, atoms, keys, places, cast }
    }

    pub fn len(&self) -> usize {
        self.atoms.len()
    }

    /// The characters of the atoms from `from` up to `to`.
    pub fn spelling(&self, from: usize, to: usize) -> String {
        let start = |at: usize| self.atoms.get(at).map_or(usize::MAX, |(_, span)| span.start);
        self.text.chars().take(start(to)).skip(start(from)).collect()
    }

    pub fn is_sign(&self, at: usize, sign: char) -> bool {
        self.atoms.get(at).is_some_and(|(atom, _)| *atom == Atom::Sign(sign))
    }

    pub fn matches(&self, rule: &'static str, at: usize) -> Vec<Match<'a>> {
        let mut found = Vec::new();
        self.choose(&RULES[rule], &Match { end: at, ..Match::default() }, &mut found);
        found
    }

    /// Of equally long matches, the first in the rule.
    pub fn longest(&self, rule: &'static str, at: usize) -> Option<Match<'a>> {
        self.matches(rule, at).into_iter().rev().max_by_key(|found| found.end)
    }

    /// Where a run of these rules that starts at `at` ends, at `limit` at the latest.
    pub fn skip(&self, rules: &[&'static str], mut at: usize, limit: usize) -> usize {
        let next = |at| {
            let ends = rules.iter().flat_map(|rule| self.matches(rule, at)).map(|found| found.end);
            ends.filter(|end| *end > at && *end <= limit).max()
        };
        while let Some(end) = next(at) {
            at = end;
        }
        at
    }

    /// A match that leaves nothing of the sentence but padding and a question mark.
    pub fn whole(&self, rule: &'static str) -> Option<Match<'a>> {
        let rest = |at| self.skip(&["padding", "link"], at, self.len());
        let ends = |at| at == self.len() || self.is_sign(at, '?') && at + 1 == self.len();
        let mut found = [0, rest(0)].into_iter().flat_map(|at| self.matches(rule, at));
        found.find(|found| ends(rest(found.end)))
    }

    /// False only if no match can begin so at `at`.
    fn opens(&self, opening: &Opening, at: usize) -> bool {
        let fills = |slot| !self.fill(slot, &Match { end: at, ..Match::default() }).is_empty();
        opening.with_nothing
            || self.keys.get(at).is_some_and(|next| opening.may_have(*next))
            || opening.slots().any(fills)
    }

    fn choose(&self, choice: &Choice, so_far: &Match<'a>, found: &mut Vec<Match<'a>>) {
        if self.opens(&choice.opening, so_far.end) {
            for (_, nodes) in choice.ways.iter().filter(|way| self.opens(&way.0, so_far.end)) {
                self.walk(nodes, so_far.clone(), found);
            }
        }
    }

    fn walk(&self, nodes: &[Node], mut so_far: Match<'a>, found: &mut Vec<Match<'a>>) {
        let Some((node, rest)) = nodes.split_first() else { return found.push(so_far) };
        let mut next = Vec::new();
        match node {
            Node::Atom(wanted) if self.keys.get(so_far.end) != Some(wanted) => return,
            Node::Atom(_) => {
                return self.walk(rest, Match { end: so_far.end + 1, ..so_far }, found);
            }
            Node::Mark(name, value) => {
                so_far.marks.push((name, value));
                return self.walk(rest, so_far, found);
            }
            Node::Choice(choice) => self.choose(choice, &so_far, &mut next),
            Node::Slot(slot) => next = self.fill(slot, &so_far),
        }
        next.into_iter().for_each(|so_far| self.walk(rest, so_far, found));
    }

    fn fill(&self, slot: &'static str, so_far: &Match<'a>) -> Vec<Match<'a>> {
        let rest = &self.keys[so_far.end..];
        let names: Vec<(usize, &str)> = match (slot, self.cast, self.places) {
            ("number", ..) => return Vec::from_iter(self.number(so_far.clone())),
            ("body", Some(cast), _) => cast.bodies.starting(rest).collect(),
            ("target", Some(cast), _) => cast.targets.starting(rest).collect(),
            ("place", _, Some(places)) => places.only_owners(rest).collect(),
            _ => Vec::new(),
        };
        let named = |(length, id)| {
            let mut found = Match { end: so_far.end + length, ..so_far.clone() };
            found.marks.push((slot, id));
            if slot == "body" && self.cast.is_some_and(|it| it.arms.iter().any(|arm| arm == id)) {
                found.marks.push(("role", "arm"));
            }
            found
        };
        names.into_iter().map(named).collect()
    }

    fn number(&self, mut so_far: Match<'a>) -> Option<Match<'a>> {
        let negative = match &self.atoms.get(so_far.end)?.0 {
            Atom::Sign('-') | Atom::Han('负') => true,
            Atom::Word(word) => word == "minus" || word == "negative",
            _ => false,
        };
        so_far.end += 1 + usize::from(negative);
        let Atom::Number(value) = self.atoms.get(so_far.end - 1)?.0 else { return None };
        so_far.numbers.push(if negative { -value } else { value });
        value.is_finite().then_some(so_far)
    }
}
