//! Settles what a word is from its neighbours, and sets aside remarks and purposes that cannot change a command.

use crate::places::Places;
use crate::text::tokens::{Target, Token, word_at, words_in};
use crate::text::word::{DESTINATIONS, PADDING, PAUSES, SIDES, Word::*, Words, words};

/// The most tokens that are taken for the name of an unknown place.
const MAX_UNKNOWN_NAME: usize = 6;
const CHATTER: Words = words![Remark, Me, Le, Is, For, Little].and(PADDING);

/// The place that a remark in the same sentence named.
#[derive(Debug, Clone)]
pub(super) struct Mention {
    pub place: Option<String>,
    /// "I am in the kitchen", so that "come here" has a meaning.
    pub speaker_is_there: bool,
}

pub(super) fn prepare(
    text: &str,
    tokens: &[Token],
    places: &Places,
) -> Option<(Vec<Token>, Option<Mention>)> {
    let (mut kept, mut mention) = (Vec::with_capacity(tokens.len()), None);
    let mut segments = tokens.split_inclusive(|token| PAUSES.has(token.word)).peekable();
    while let Some(segment) = segments.next() {
        if !is_remark(segment) {
            kept.extend_from_slice(segment);
            continue;
        }
        // "客人到了，再去前台" sets a condition.
        if kept.is_empty()
            && segments.peek().is_some_and(|next| matches!(next[0].word, Then | More))
        {
            return None;
        }
        for token in segment {
            if let Some(Target::Named(ids)) = &token.target {
                let place = ids.first().filter(|_| ids.len() == 1 && mention.is_none()).cloned();
                let located = words_in(segment)
                    .within(PADDING.and(PAUSES).and(words![Me, At, Place, Suffix, Ma]));
                mention = Some(Mention {
                    place,
                    speaker_is_there: located || segment[0].word == Me && segment[1].word == At,
                });
            }
        }
    }
    let mut settled = Vec::with_capacity(kept.len());
    let mut i = 0;
    while i < kept.len() {
        i += settle(text, &kept[i..], &mut settled, places);
    }
    Some((settled, mention))
}

/// A stretch between pauses that only describes people and things: "a guest is waiting at the door".
fn is_remark(segment: &[Token]) -> bool {
    let words = words_in(segment);
    let allowed = words![
        Place, At, Suffix, Lead, There, Here, Purpose, Arrive, And, Ma, Comma, Open, Close, Yes
    ];
    let opener = segment
        .iter()
        .find(|token| !PADDING.has(token.word) && token.word != Lead)
        .map(|token| token.word);
    // 等 with a person is a reason, but with a place or an arrival it is a step or a condition.
    let waits_for_someone =
        segment.windows(2).any(|pair| pair[0].word == Wait && pair[1].word == Lead);
    let allowed = if waits_for_someone { allowed.and(words![Wait]) } else { allowed };
    words.within(CHATTER.and(allowed))
        && words.any(words![Remark, Me])
        && !matches!(opener, Some(Arrive | And | Is | Wait))
        && !(opener == Some(Purpose) && words.has(Place))
}

/// Appends what the start of `rest` stands for, and returns how many tokens that took.
fn settle(text: &str, rest: &[Token], settled: &mut Vec<Token>, places: &Places) -> usize {
    let mut token = rest[0].clone();
    let before = settled.iter().rev().map(|token| token.word).find(|&word| !PADDING.has(word));
    let next = rest[1..].iter().map(|token| token.word).find(|&word| !PADDING.has(word));
    let after_place = before.is_some_and(|word| DESTINATIONS.has(word));
    let before_amount = matches!(next, Some(Length | Little | Number));
    let opens = before
        .is_none_or(|word| PAUSES.has(word) || words![Then, And, More, Lead, First].has(word));
    if matches!(before, Some(GoTo | To | Return | Via))
        && let Some(length) = unknown_name(rest)
    {
        let span = token.span.start..rest[length - 1].span.end;
        let name = text.chars().take(span.end).skip(span.start).collect();
        settled.push(Token { word: Place, target: Some(Target::Unknown(name)), span, ..token });
        return length;
    }
    match token.word {
        Quote if word_at(rest, 1) == Some(Place) && word_at(rest, 2) == Some(Quote) && !opens => {
            settled.push(rest[1].clone());
            return 3;
        }
        Suffix | There if after_place && !(token.word == There && next == Some(Place)) => return 1,
        Suffix if next == Some(Place) => return 1,
        At | For if matches!(next, Some(Mps | RadPerS | Slow | Fast)) => return 1,
        For if next == Some(Me) => {
            return 1 + rest[1..].iter().take_while(|token| token.word != Me).count() + 1;
        }
        Purpose if is_destination_so_far(settled) => {
            let tail = CHATTER.and(words![Purpose, There]);
            return rest
                .iter()
                .take_while(|token| tail.has(token.word) && token.word != Is)
                .count();
        }
        Charger
            if is_destination_so_far(settled) && settled.iter().any(|t| is_charger(t, places)) =>
        {
            while settled.last().is_some_and(|last| words![And, To, GoTo, Go, Comma].has(last.word))
            {
                settled.pop();
            }
            return 1;
        }
        Charger => {
            let ids = places.called("charger");
            token.target = Some(if ids.is_empty() {
                Target::Unknown("charger".into())
            } else {
                Target::Named(ids)
            });
            settled.push(Token { word: GoTo, target: None, ..token.clone() });
            token.word = Place;
        }
        Previous if next == Some(Place) => {
            let length = rest.iter().take_while(|token| token.word != Place).count();
            if let Some(Target::Named(ids)) = &rest[length].target {
                settled.push(Token {
                    word: Place,
                    target: Some(Target::Preceding(ids[0].clone())),
                    ..token
                });
                return length + 1;
            }
        }
        There | Here | Previous | Earliest => token.target = Some(Target::Referred(token.word)),
        Front => {
            token.word =
                if opens && (before_amount || next.is_none()) { Forward } else { Beforehand }
        }
        Rear => token.word = if opens && before_amount { Backward } else { Then },
        GoAhead => {
            if before_amount || next == Some(For) {
                settled.push(Token { word: Move, ..token.clone() });
            }
            token.word = if before_amount || next == Some(For) { Forward } else { Yes };
        }
        To if next.is_some_and(|word| SIDES.has(word)) => return 1,
        _ => {}
    }
    settled.push(token);
    1
}

fn is_destination_so_far(settled: &[Token]) -> bool {
    let between = PADDING.and(words![And, To, Comma, GoTo, Go, Move, Then, Wait, Stop]);
    settled
        .iter()
        .rev()
        .find(|token| !between.has(token.word))
        .is_some_and(|token| DESTINATIONS.has(token.word))
}

fn is_charger(token: &Token, places: &Places) -> bool {
    token.target == Some(Target::Named(places.called("charger")))
}

/// How many tokens at the start of `rest` look like the name of a place that the site does not have.
fn unknown_name(rest: &[Token]) -> Option<usize> {
    let part = words![Unknown, Remark, Me, Number, Suffix, Place];
    let length = rest.iter().take_while(|token| part.has(token.word)).count();
    let name = words_in(&rest[..length]);
    let after_known_name = word_at(rest, 0) == Some(Place);
    (length <= MAX_UNKNOWN_NAME && name.any(words![Unknown, Remark]) && !after_known_name)
        .then_some(length)
}
