//! Settles what a word is from its neighbours.

mod destinations;
mod idle;
mod senses;

use crate::Context;
use crate::places::Places;
use crate::text::tokens::Token;
use crate::text::word::{PADDING, Word};

pub(super) fn settle_all(
    text: &str,
    tokens: &[Token],
    places: &Places,
    context: &Context,
) -> Vec<Token> {
    let mut settler = Settler { text, places, context, settled: Vec::with_capacity(tokens.len()) };
    let mut i = 0;
    while i < tokens.len() {
        let rest = &tokens[i..];
        i += settler
            .destination(rest)
            .or_else(|| settler.idle(rest))
            .unwrap_or_else(|| settler.word(rest));
    }
    settler.settled
}

/// Each rule appends what the start of `rest` stands for, and returns how many tokens that took.
struct Settler<'a> {
    text: &'a str,
    places: &'a Places,
    context: &'a Context,
    settled: Vec<Token>,
}

fn next_word(rest: &[Token]) -> Option<Word> {
    rest[1..].iter().map(|token| token.word).find(|&word| !PADDING.has(word))
}

impl Settler<'_> {
    fn before(&self) -> Option<Word> {
        self.settled.iter().rev().map(|token| token.word).find(|&word| !PADDING.has(word))
    }

    fn push(&mut self, word: Word, like: &Token) {
        self.settled.push(Token { word, target: None, ..like.clone() });
    }

    fn spelling(&self, tokens: &[Token]) -> String {
        self.text
            .chars()
            .take(tokens[tokens.len() - 1].span.end)
            .skip(tokens[0].span.start)
            .collect()
    }
}
