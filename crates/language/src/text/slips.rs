//! Second readings of a text in which one short word was mistyped or misheard: "tuen left", 网前走.
//!
//! Short words have many real neighbours, so these are only tried when the text as written means nothing.

use std::sync::LazyLock;

use pinyin::ToPinyin;

use super::lexicon::lines;
use super::spelling::is_slip;
use super::tokens::Token;
use super::word::{Word, words};

/// With more doubtful words than this, the text is about something else.
const MAX_DOUBTFUL: usize = 2;

static FUNCTION_WORDS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    lines(include_str!("../../lexicon/slips.txt")).flat_map(str::split_whitespace).collect()
});

/// The text with one doubtful word replaced, in every way that a slip explains, and where that word starts.
pub(crate) fn respellings(text: &str, tokens: &[Token]) -> Vec<(String, usize)> {
    let doubtful = |token: &&Token| {
        token.word == Word::Unknown
            || token.han
                && token.span.len() == 1
                && (token.is(Word::Remark, 0.0) || token.is(Word::Device, 0.0))
    };
    let doubtful: Vec<&Token> = tokens.iter().filter(doubtful).collect();
    if doubtful.len() > MAX_DOUBTFUL {
        return Vec::new();
    }
    let chars: Vec<char> = text.chars().collect();
    let part = |chars: &[char]| chars.iter().collect::<String>();
    let mut texts = Vec::new();
    for Token { span, .. } in doubtful {
        let (head, tail) = (part(&chars[..span.start]), part(&chars[span.end..]));
        let typed = part(&chars[span.clone()]).to_lowercase();
        let meant = FUNCTION_WORDS.iter().filter_map(|word| meant(&typed, word));
        texts.extend(meant.map(|meant| (format!("{head}{meant}{tail}"), span.start)));
    }
    texts
}

/// Whether the character put at `at` joined a word or found its object. Alone, the 退 of 跑个腿 would be a step.
pub(crate) fn fits(tokens: &[Token], at: usize) -> bool {
    let mut onward = tokens.iter().skip_while(|token| token.span.end <= at);
    onward
        .next()
        .is_some_and(|token| !token.han || token.span.len() > 1 || token.word == Word::Stop)
        || onward.next().is_some_and(|next| words![Place, Length, Angle, Time].has(next.word))
}

fn meant(typed: &str, word: &str) -> Option<String> {
    let sound = |text: &str| Some(text.chars().next()?.to_pinyin()?.plain());
    if let Some(spoken) = sound(word) {
        return (sound(typed).unwrap_or(typed) == spoken).then(|| word.into());
    }
    // A lost space, but not an ending: "turnleft" and not "turns".
    let glued = typed.strip_prefix(word).filter(|rest| rest.len() > 2 || *rest == "to");
    glued
        .map(|rest| format!("{word} {rest}"))
        .or_else(|| is_slip(typed.as_bytes(), word.as_bytes(), true).then(|| word.into()))
}
