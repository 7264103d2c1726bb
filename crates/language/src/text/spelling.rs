//! Slips of the finger and of dictation that leave no doubt about the word.

use std::collections::BTreeSet;
use std::ops::Bound;

use pinyin::ToPinyin;

use super::atoms::Atom;
use super::trie::{Key, key};

/// Shorter words have too many real neighbours to mend a wrong, lost or extra letter.
const LONG_WORD: usize = 6;
const SOUND_ALIKE: [&[u8]; 3] = [b"aeiouy", b"cs", b"ck"];
const KEYBOARD_ROWS: &[u8] = b"qwertyuiop asdfghjkl zxcvbnm";

#[derive(Debug, Default)]
pub(crate) struct Vocabulary(BTreeSet<String>);

impl Vocabulary {
    pub fn learn(&mut self, atom: &Atom) {
        if let Atom::Word(word) = atom
            && !self.knows(word)
        {
            self.0.insert(word.clone());
        }
    }

    pub fn knows(&self, word: &str) -> bool {
        self.0.contains(word)
    }

    /// The known words that `typed` may be a slip for. The first letter must be right.
    pub fn mend<'a>(&'a self, typed: &str) -> impl Iterator<Item = &'a String> {
        let first = typed.get(..1).unwrap_or("\0");
        let near = self.0.range::<str, _>((Bound::Included(first), Bound::Unbounded));
        near.take_while(move |word| word.starts_with(first))
            .filter(|word| word.len() >= 4)
            .filter(|word| is_slip(typed.as_bytes(), word.as_bytes(), word.len() >= LONG_WORD))
    }
}

/// Swapped and doubled letters always count. A wrong, lost or extra one counts if `lenient`.
pub(super) fn is_slip(typed: &[u8], word: &[u8], lenient: bool) -> bool {
    if typed.len().abs_diff(word.len()) > 1 || typed.len() < 2 {
        return false;
    }
    let same = typed.iter().zip(word).take_while(|(a, b)| a == b).count();
    let previous = same.checked_sub(1).map(|i| word[i]);
    match (&typed[same..], &word[same..]) {
        ([a, b, rest @ ..], [c, d, tail @ ..]) if (a, b) == (d, c) && rest == tail => true,
        // A letter at the end is an ending ("moved", "turns"), which changes the meaning.
        ([extra, rest @ ..], tail) if rest == tail => {
            previous == Some(*extra) || lenient && !tail.is_empty()
        }
        (rest, [lost, tail @ ..]) if rest == tail => lenient || previous == Some(*lost),
        ([a, rest @ ..], [b, tail @ ..]) if rest == tail => {
            let alike = word.len() >= LONG_WORD
                && SOUND_ALIKE.iter().any(|group| group.contains(a) && group.contains(b));
            let neighbours =
                KEYBOARD_ROWS.windows(2).any(|pair| pair == [*a, *b] || pair == [*b, *a]);
            lenient && (alike || neighbours && !(tail.is_empty() && b"ds".contains(a)))
        }
        _ => false,
    }
}

/// Spells an atom as it sounds: toneless pinyin, `blurred` as accents blur it, and letters and digits
/// for the words that dictation writes instead of them.
pub(crate) fn sound(atom: &Atom, blurred: bool) -> Vec<Key> {
    let letters = |text: &str| text.chars().map(Key::from).collect();
    let number = |value| vec![key(&Atom::Number(value))];
    match atom {
        Atom::Han(c) => match c.to_pinyin().map(|pinyin| pinyin.plain()) {
            Some(pinyin) if !blurred => letters(pinyin),
            Some("ei" | "ai") => letters("a"),
            Some("bi") => letters("b"),
            Some("yi") => number(1.0),
            Some("er") => number(2.0),
            Some("san") => number(3.0),
            Some("qi") => number(7.0),
            Some(pinyin) => {
                let pinyin = pinyin.strip_suffix('g').unwrap_or(pinyin);
                let retroflex = pinyin.get(1..2) == Some("h");
                pinyin
                    .chars()
                    .enumerate()
                    .filter(|&(i, _)| i != 1 || !retroflex)
                    .map(|(_, c)| Key::from(c))
                    .collect()
            }
            None => vec![key(atom)],
        },
        Atom::Word(word) => match word.as_str() {
            "won" => number(1.0),
            "tree" | "free" => number(3.0),
            "ay" | "eh" | "aye" => letters("a"),
            "bee" | "be" => letters("b"),
            "see" | "sea" => letters("c"),
            "dee" => letters("d"),
            "rm" => letters("room"),
            "mtg" => letters("meeting"),
            "number" | "no" => Vec::new(),
            word => letters(word),
        },
        Atom::Sign('#') => Vec::new(),
        _ => vec![key(atom)],
    }
}
