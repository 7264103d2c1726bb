//! Normalises text into atoms: one Chinese character, one word, one number or one sign.
//!
//! Lexicon entries, place names and utterances all pass through here, so "一號角" and "1号角" meet as equals.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use super::numerals;
use crate::reading::is_han;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Atom {
    Han(char),
    Word(String),
    Number(f64),
    Sign(char),
}

/// An atom and the characters of the original text that it stands for.
pub(crate) type Spanned = (Atom, Range<usize>);

static SIMPLIFIED: LazyLock<HashMap<char, char, foldhash::fast::FixedState>> =
    LazyLock::new(|| {
        let pairs = super::lexicon::lines(include_str!("../../lexicon/traditional.txt"))
            .flat_map(str::split_whitespace);
        pairs.filter_map(|pair| pair.chars().next().zip(pair.chars().nth(1))).collect()
    });

fn fold(c: char) -> char {
    if c.is_ascii_alphanumeric() {
        return c.to_ascii_lowercase();
    }
    let c = match c {
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(c as u32 - 0xfee0).unwrap_or(c),
        _ => c,
    };
    match c {
        '。' | '…' | '\n' | '—' | '–' | '~' | '〜' | '·' => ';',
        '、' => ',',
        '’' | '‘' | '`' => '\'',
        '“' | '”' | '「' | '」' | '『' | '』' | '《' | '》' => '"',
        '【' | '[' => '(',
        '】' | ']' => ')',
        '−' => '-',
        'º' | '˚' => '°',
        '\u{200b}'..='\u{200f}' | '\u{feff}' | '\u{fe0f}' | '\u{1f3fb}'..='\u{1f3ff}' | '_' => ' ',
        _ if is_han(c) => SIMPLIFIED.get(&c).copied().unwrap_or(c),
        _ => c.to_lowercase().next().unwrap_or(c),
    }
}

fn is_letter(c: char) -> bool {
    !is_han(c) && c.is_alphabetic()
}

pub(crate) fn split(text: &str) -> Vec<Spanned> {
    let mut chars = Vec::with_capacity(text.len());
    chars.extend(text.chars().map(fold));
    // A Chinese keyboard writes 0。5.
    for (i, _) in text.chars().enumerate().filter(|&(i, c)| c == '。' && i > 0) {
        if chars[i - 1].is_ascii_digit() && chars.get(i + 1).is_some_and(char::is_ascii_digit) {
            chars[i] = '.';
        }
    }
    let mut atoms = Vec::with_capacity(chars.len());
    let mut start = 0;
    while start < chars.len() {
        let (atom, length) = next_atom(start.checked_sub(1).map(|i| chars[i]), &chars[start..]);
        atoms.extend(atom.map(|atom| (atom, start..start + length)));
        start += length;
    }
    numerals::join_english(atoms)
}

fn next_atom(before: Option<char>, rest: &[char]) -> (Option<Atom>, usize) {
    let (c, after) = (rest[0], rest.get(1).copied());
    let glued = before.is_some_and(|b| b.is_ascii_alphanumeric() || b == '.');
    if (c != '.' || !glued)
        && let Some((value, length)) = numerals::digits(rest).or_else(|| numerals::chinese(rest))
    {
        return (Some(Atom::Number(value)), length);
    }
    if is_letter(c) {
        let inside = |i: usize| {
            is_letter(rest[i]) || rest[i] == '\'' && rest.get(i + 1).is_some_and(|&c| is_letter(c))
        };
        let length = (0..rest.len()).take_while(|&i| inside(i)).count();
        return (Some(Atom::Word(rest[..length].iter().filter(|&&c| c != '\'').collect())), length);
    }
    let before_number = after.is_some_and(|a| a.is_ascii_digit() || a == '.');
    match c {
        _ if is_han(c) => (Some(Atom::Han(c)), 1),
        _ if c.is_whitespace() => (None, 1),
        '-' | '=' if after == Some('>') => (Some(Atom::Sign('→')), 2),
        // "1-2 m" is a range and "y-2" a negative coordinate; "desk-3" and "u-turn" only join words.
        '-' if before_number && before.is_some_and(|b| b.is_ascii_digit()) => {
            (Some(Atom::Sign('±')), 1)
        }
        '-' if before_number && (!glued || matches!(before, Some('x' | 'y' | 'z'))) => {
            (Some(Atom::Sign('-')), 1)
        }
        '-' if glued && after.is_some_and(char::is_alphanumeric) => (None, 1),
        '-' | '.' | '!' => (Some(Atom::Sign(';')), 1),
        '\'' => (Some(Atom::Sign('"')), 1),
        _ => (Some(Atom::Sign(c)), 1),
    }
}
