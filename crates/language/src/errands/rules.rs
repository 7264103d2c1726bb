//! Matches the rules of `lexicon/errands.txt` against a sentence's atoms.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::cast::Cast;
use crate::places::Places;
use crate::text::atoms::{self, Atom, Spanned};
use crate::text::lexicon::lines;
use crate::text::trie::{Key, key};

type Choices = Vec<Vec<Node>>;

enum Node {
    Atom(Key),
    Choice(Choices),
    /// Another rule, or a slot that the sentence fills.
    Rule(&'static str),
    Mark(&'static str, &'static str),
}

static RULES: LazyLock<HashMap<&str, Choices>> = LazyLock::new(|| {
    let mut rules = HashMap::<_, Choices>::new();
    for line in lines(include_str!("../../lexicon/errands.txt")) {
        let (name, mut text) = line.split_once(" = ").expect("a rule is `name = choices`");
        rules.entry(name).or_default().extend(choices(&mut text));
    }
    rules
});

pub(crate) fn load() {
    LazyLock::force(&RULES);
}

/// Reads up to the closing bracket, or the end.
fn choices(text: &mut &'static str) -> Choices {
    let (mut all, mut nodes) = (Vec::new(), Vec::new());
    loop {
        let (words, rest) =
            text.split_at(text.find(['(', ')', '|', '<', '{']).unwrap_or(text.len()));
        nodes.extend(keys(words).into_iter().map(Node::Atom));
        *text = rest.get(1..).unwrap_or_default();
        let mut up_to = |end| {
            let (inside, after) = text.split_once(end).expect("a rule closes what it opens");
            *text = after;
            inside
        };
        match rest.chars().next() {
            Some('<') => nodes.push(Node::Rule(up_to('>'))),
            Some('{') => {
                let (name, value) = up_to('}').split_once('=').expect("a mark is `name=value`");
                nodes.push(Node::Mark(name, value));
            }
            Some('(') => nodes.push(Node::Choice(choices(text))),
            Some('|') => all.push(std::mem::take(&mut nodes)),
            _ => break,
        }
    }
    all.push(nodes);
    all
}

pub(super) fn keys(text: &str) -> Vec<Key> {
    atoms::split(text).iter().map(|(atom, _)| key(atom)).collect()
}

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
        self.walk(&[Node::Rule(rule)], Match { end: at, ..Match::default() }, &mut found);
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

    fn walk(&self, nodes: &[Node], mut so_far: Match<'a>, found: &mut Vec<Match<'a>>) {
        let Some((node, rest)) = nodes.split_first() else { return found.push(so_far) };
        let mut next = Vec::new();
        let choices = match node {
            Node::Atom(wanted) if self.keys.get(so_far.end) != Some(wanted) => return,
            Node::Atom(_) => {
                return self.walk(rest, Match { end: so_far.end + 1, ..so_far }, found);
            }
            Node::Mark(name, value) => {
                so_far.marks.push((name, value));
                return self.walk(rest, so_far, found);
            }
            Node::Choice(choices) => &choices[..],
            Node::Rule(name) => RULES.get(name).map_or_else(
                || {
                    next = self.fill(name, &so_far);
                    &[][..]
                },
                |choices| &choices[..],
            ),
        };
        choices.iter().for_each(|choice| self.walk(choice, so_far.clone(), &mut next));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_that_is_named_exists() {
        fn check(choices: &Choices) {
            for node in choices.iter().flatten() {
                match node {
                    Node::Choice(inner) => check(inner),
                    Node::Rule("number" | "place" | "body" | "target") => {}
                    Node::Rule(name) => assert!(RULES.contains_key(name), "{name}"),
                    Node::Atom(_) | Node::Mark(..) => {}
                }
            }
        }
        RULES.values().for_each(check);
    }
}
