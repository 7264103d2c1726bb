//! The words of both languages, read from the files under `lexicon/`.
//!
//! A heading such as `[Turn Angle=180]` gives the terminals that the entries below it stand for. Commas separate
//! entries, and `(a|b|)` in an entry offers a choice.

use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use super::atoms;
use super::spelling::Vocabulary;
use super::trie::{Key, Trie, key};
use super::word::Word;

const FILES: &[&str] = &[
    include_str!("../../lexicon/motion.txt"),
    include_str!("../../lexicon/amounts.txt"),
    include_str!("../../lexicon/discourse.txt"),
    include_str!("../../lexicon/stops.txt"),
    include_str!("../../lexicon/remarks.txt"),
    include_str!("../../lexicon/hedges.txt"),
    include_str!("../../lexicon/not-commands.txt"),
];

pub(crate) static LEXICON: LazyLock<Lexicon> = LazyLock::new(Lexicon::read);

pub(crate) type Sense = (Word, f64);

pub(crate) struct Lexicon {
    phrases: Trie<u16>,
    headings: Vec<Vec<Sense>>,
    pub vocabulary: Vocabulary,
}

impl Lexicon {
    fn read() -> Lexicon {
        let mut lexicon = Lexicon {
            phrases: Trie::new(),
            headings: Vec::new(),
            vocabulary: Vocabulary::default(),
        };
        for line in FILES.iter().copied().flat_map(lines) {
            match line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
                Some(heading) => lexicon.headings.push(heading.split(' ').map(sense).collect()),
                None => line.split(',').for_each(|entry| lexicon.add(entry)),
            }
        }
        for (signs, word) in [(",;", Word::Comma), ("(", Word::Open), (")", Word::Close)] {
            lexicon.headings.push(vec![(word, 0.0)]);
            signs.chars().for_each(|sign| lexicon.insert(&[Key::from(sign)], signs));
        }
        lexicon
    }

    fn add(&mut self, entry: &str) {
        let mut phrases = vec![Vec::new()];
        for part in entry.split(['(', ')']) {
            let choices: Vec<Vec<Key>> = part.split('|').map(|choice| self.learn(choice)).collect();
            phrases = phrases
                .iter()
                .flat_map(|head| choices.iter().map(move |c| [&head[..], c].concat()))
                .collect();
        }
        phrases.iter().for_each(|phrase| self.insert(phrase, entry));
    }

    fn learn(&mut self, text: &str) -> Vec<Key> {
        atoms::split(text)
            .iter()
            .inspect(|(atom, _)| self.vocabulary.learn(atom))
            .map(|(atom, _)| key(atom))
            .collect()
    }

    fn insert(&mut self, phrase: &[Key], entry: &str) {
        let heading = self.headings.len() - 1;
        let earlier = self.phrases.slot(phrase.iter().copied()).replace(heading as u16);
        let clash = earlier
            .map(|i| &self.headings[usize::from(i)])
            .filter(|&senses| *senses != self.headings[heading]);
        debug_assert!(
            clash.is_none() && !phrase.is_empty(),
            "{entry:?} is empty or also listed under {clash:?}"
        );
    }

    /// The entries that `keys` starts with and their lengths, shortest first.
    pub fn prefixes(&self, keys: &[Key]) -> impl Iterator<Item = (usize, &[Sense])> {
        self.phrases
            .prefixes(keys.iter().copied())
            .map(|(length, &i)| (length, &self.headings[usize::from(i)][..]))
    }
}

/// The lines of a data file, without comments and blank ones.
pub(crate) fn lines(file: &str) -> impl Iterator<Item = &str> {
    file.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn sense(text: &str) -> Sense {
    let (name, value) = text.split_once('=').unwrap_or((text, "0"));
    let word = Word::deserialize(StrDeserializer::<Error>::new(name))
        .expect("a lexicon heading names terminals");
    (word, value.parse().expect("a lexicon value is a number"))
}
