//! From characters to tokens.

pub(crate) mod atoms;
pub(crate) mod lexicon;
mod numerals;
mod quantities;
pub(crate) mod slips;
pub(crate) mod spelling;
pub(crate) mod tokens;
pub(crate) mod trie;
pub(crate) mod word;
