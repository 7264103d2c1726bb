//! The rules of `lexicon/errands.txt`, each with the atoms that it can open with.

use std::array;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use foldhash::fast::FixedState;

use crate::text::atoms;
use crate::text::lexicon::lines;
use crate::text::trie::{Key, key};

const SLOTS: [&str; 4] = ["number", "place", "body", "target"];

type Rules = HashMap<&'static str, Arc<Choice>, FixedState>;

pub(super) enum Node {
    Atom(Key),
    /// In brackets, or another rule.
    Choice(Arc<Choice>),
    /// Filled from the sentence.
    Slot(&'static str),
    Mark(&'static str, &'static str),
}

pub(super) struct Choice {
    pub ways: Vec<(Opening, Vec<Node>)>,
    pub opening: Opening,
}

/// How a match can begin. Nearly every try at a rule fails on this alone.
#[derive(Default)]
pub(super) struct Opening {
    /// One [`bit`] for each atom. A list would cost a read from memory, which is cold.
    atoms: [u64; 4],
    slots: [bool; SLOTS.len()],
    pub with_nothing: bool,
}

fn bit(atom: Key) -> (usize, u64) {
    (atom as usize / 64 % 4, 1 << (atom % 64))
}

pub(super) static RULES: LazyLock<Rules> = LazyLock::new(|| {
    let mut rules = Rules::default();
    for (name, _) in LINES.iter() {
        rule(name, &mut rules);
    }
    rules
});

static LINES: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
    let lines = lines(include_str!("../../../lexicon/errands.txt"));
    lines.map(|line| line.split_once(" = ").expect("a rule is `name = choices`")).collect()
});

/// Reads a rule when it is first named. None may lead back to itself.
fn rule(name: &'static str, read: &mut Rules) -> Arc<Choice> {
    if !read.contains_key(name) {
        let own = LINES.iter().filter(|line| line.0 == name);
        let ways: Vec<_> = own.flat_map(|&(_, mut text)| ways(&mut text, read)).collect();
        assert!(!ways.is_empty(), "there is no rule {name}");
        read.insert(name, Choice::of(ways));
    }
    read[name].clone()
}

pub(crate) fn load() {
    LazyLock::force(&RULES);
}

pub(crate) fn keys(text: &str) -> Vec<Key> {
    atoms::split(text).iter().map(|(atom, _)| key(atom)).collect()
}

/// Reads up to the closing bracket, or the end.
fn ways(text: &mut &'static str, read: &mut Rules) -> Vec<Vec<Node>> {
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
            Some('<') => nodes.push(match up_to('>') {
                name if SLOTS.contains(&name) => Node::Slot(name),
                name => Node::Choice(rule(name, read)),
            }),
            Some('{') => {
                let (name, value) = up_to('}').split_once('=').expect("a mark is `name=value`");
                nodes.push(Node::Mark(name, value));
            }
            Some('(') => nodes.push(Node::Choice(Choice::of(ways(text, read)))),
            Some('|') => all.push(std::mem::take(&mut nodes)),
            _ => break,
        }
    }
    all.push(nodes);
    all
}

impl Choice {
    fn of(ways: Vec<Vec<Node>>) -> Arc<Self> {
        let ways: Vec<_> = ways.into_iter().map(|nodes| (Opening::of(&nodes), nodes)).collect();
        let mut opening = Opening::default();
        for (own, _) in &ways {
            opening.add(own);
            opening.with_nothing |= own.with_nothing;
        }
        Arc::new(Self { ways, opening })
    }
}

impl Opening {
    fn of(nodes: &[Node]) -> Self {
        let mut opening = Self::default();
        for node in nodes {
            match node {
                Node::Mark(..) => continue,
                Node::Atom(atom) => {
                    let (word, bit) = bit(*atom);
                    opening.atoms[word] |= bit;
                }
                Node::Slot(slot) => {
                    opening.slots = array::from_fn(|at| opening.slots[at] || SLOTS[at] == *slot)
                }
                Node::Choice(choice) => {
                    opening.add(&choice.opening);
                    if choice.opening.with_nothing {
                        continue;
                    }
                }
            }
            return opening;
        }
        Self { with_nothing: true, ..opening }
    }

    fn add(&mut self, other: &Self) {
        self.atoms = array::from_fn(|at| self.atoms[at] | other.atoms[at]);
        self.slots = array::from_fn(|at| self.slots[at] || other.slots[at]);
    }

    /// May be true of other atoms too.
    pub fn may_have(&self, atom: Key) -> bool {
        let (word, bit) = bit(atom);
        self.atoms[word] & bit != 0
    }

    pub fn slots(&self) -> impl Iterator<Item = &'static str> {
        SLOTS.into_iter().zip(self.slots).filter_map(|(slot, opens)| opens.then_some(slot))
    }
}
