//! Recognises a statement by its form, whatever its vocabulary: "the plotter is jammed", 绘图仪卡纸了.
//!
//! A subject and a sign of a finite verb show that it orders nothing. It may then stand beside a command, unless one
//! of its words could negate, postpone, quote, correct or extend that command.

use crate::text::tokens::Token;
use crate::text::word::{DESTINATIONS, PADDING, PAUSES, Word::*, Words, shade, words};

/// The most tokens of a subject that has no article to show that it is one.
const MAX_BARE_SUBJECT: usize = 3;

/// What a noun phrase is made of.
const NOMINAL: Words = words![Unknown, Remark, Me, Device, Place, Number, Suffix, Article, Ordinal];
/// Words that can do nothing to a command from inside a statement.
const INERT: Words = NOMINAL.and(PADDING).and(words![
    Lead,
    Le,
    At,
    For,
    From,
    And,
    Yes,
    Little,
    Fast,
    Here,
    There,
    Around,
    Purpose,
    To,
    Escort,
    Metres,
    Degrees,
    Times,
    Fraction,
    Charger,
    More,
    Coordinates,
    Shape,
    X,
    Y,
    Yaw
]);
/// One Chinese character with one of these senses is mostly part of a longer word: 上门, 开始, 经费.
const FRAGMENTS: Words = words![
    Go, Move, GoTo, Turn, Return, Via, Toward, Front, Rear, Then, After, Is, Seconds, Farther,
    Minus, Each, Ma
];

/// `precedes` says that the command is still to come.
pub(super) fn is_statement(segment: &[Token], precedes: bool) -> bool {
    let words: Vec<&Token> = segment
        .iter()
        .filter(|token| !PAUSES.and(words![Please, Greeting, Thanks]).has(token.word))
        .skip_while(|token| words![Filler, Yes].has(token.word) && token.span.len() > 1)
        .collect();
    let Some(last) = words.iter().rfind(|token| token.word != Filler) else { return false };
    let closer = &segment[segment.len() - 1];
    // "The caption is, …" and "the note: …" quote; "I withdraw that" speaks of the command.
    let dangles = last.is(Remark, shade::COPULA)
        || closer.is(Comma, shade::COLON)
        || last.value == shade::ANAPHOR && !precedes
        || words![Front, Rear, And, Is].has(last.word);
    let formed = if last.han { chinese(&words) } else { english(&words, precedes) };
    formed
        && !dangles
        && closer.word != QuestionMark
        && (0..words.len()).all(|i| is_inert(&words, i))
}

/// A noun phrase of any vocabulary, as in "to greet the new auditors".
pub(super) fn is_nominal(token: &Token) -> bool {
    NOMINAL.without(words![Place, Number]).has(token.word) && !token.is(Device, shade::CHORE)
}

fn is_someone(token: &Token) -> bool {
    token.word == Me || token.is(Remark, shade::PERSON)
}

fn is_inert(words: &[&Token], i: usize) -> bool {
    let (token, before, after) = (words[i], &words[..i], &words[i + 1..]);
    let others_doing =
        before.iter().any(|t| is_someone(t)) && !before.iter().any(|t| t.word == Lead);
    let heads_somewhere = after
        .iter()
        .find(|next| !PADDING.has(next.word))
        .is_some_and(|next| DESTINATIONS.has(next.word));
    // In 放好了上阳台 the verb opens a clause.
    let inside = before.last().is_some_and(|previous| {
        let ends_clause =
            previous.word == Le || previous.is(Remark, shade::PREDICATE) && previous.span.len() > 2;
        !words![Lead, More].has(previous.word)
            && !(token.han && (ends_clause || previous.span.end < token.span.start))
    });
    match token.word {
        Device if token.value == shade::CHORE => others_doing || is_finite_before(before),
        To | Escort => !heads_somewhere && inside,
        Charger => others_doing,
        Filler => token.value != shade::THEREUPON || i > 1,
        // "At 8" is a time, and "3 furlongs" an amount.
        Number => after.first().is_some_and(|next| token.han || next.word != Unknown),
        Wait if token.han => inside && (others_doing || before.iter().any(|t| t.word == At)),
        word if INERT.has(word) => true,
        Past => token.value == shade::RECENT,
        // 没墨了 reports a lack.
        Ma if token.value == shade::NEGATING => {
            after.first().is_some_and(|next| is_nominal(next)) && after.iter().any(|t| t.word == Le)
        }
        // 墨盒到了.
        Arrive => token.han && inside && !heads_somewhere,
        word if token.han => {
            token.span.len() == 1
                && FRAGMENTS.has(word)
                && !token.is(GoTo, shade::DEPARTS)
                && inside
                && !heads_somewhere
        }
        Wait => inside && (token.value == shade::TIMED || others_doing),
        Go | Move | Via | Turn => inside && (others_doing || token.value == shade::GERUND),
        _ => false,
    }
}

fn is_finite_before(before: &[&Token]) -> bool {
    before.iter().any(|token| token.is(Remark, shade::COPULA))
}

fn english(words: &[&Token], precedes: bool) -> bool {
    let opener = words[0];
    let copula = |token: &Token| {
        words![Remark, Me].has(token.word) && token.value == shade::COPULA
            || token.is(Past, shade::RECENT)
    };
    let known_verb = |token: &Token| copula(token) || token.is(Remark, shade::PREDICATE);
    let inflected = |token: &Token| token.is(Unknown, shade::INFLECTED);
    // "The parrot squawked, turn left" quotes, and "that was a fluke" speaks of the command.
    let last = words[words.len() - 1];
    let reports = last.word == Unknown
        && last.value != 0.0
        && (precedes || words.len() == 2)
        && words.len() <= 3
        && !words.iter().any(|t| known_verb(t));
    if words.len() < 2
        || reports
        || opener.is(Article, shade::ANAPHOR) && !is_nominal_head(words[1])
    {
        return false;
    }
    if copula(opener) || opener.is(Me, shade::SUBJECT) {
        return words.len() > 2 || !precedes || known_verb(opener) || known_verb(words[1]);
    }
    let determined = words![Article, Me, Lead, Number].has(opener.word) || is_someone(opener);
    let verb = (1..words.len()).find(|&i| {
        known_verb(words[i])
            || words[i].value == shade::GERUND && !NOMINAL.has(words[i].word)
            || words[i].is(Wait, shade::TIMED)
            || (i > 1 || opener.word != Article)
                && (inflected(words[i]) && (determined || precedes)
                    || determined && words[i].is(Unknown, shade::PLURAL) && i + 1 < words.len())
            || precedes
                && opener.word != Unknown
                && words[i].word == At
                && words[i..].iter().any(|t| t.word == Place)
    });
    // Without an article the opener may be an imperative: "ensure the oven is off".
    verb.is_some_and(|i| {
        determined && opener.word != Lead
            || opener.word == Lead && i == 1
            || i <= MAX_BARE_SUBJECT
                && !opener.is(Remark, shade::PREDICATE)
                && words[..i]
                    .iter()
                    .all(|t| is_nominal_head(t) || t.word == Place || t.word == Number)
                && !words[i].is(Me, shade::COPULA)
    })
}

fn is_nominal_head(token: &Token) -> bool {
    is_nominal(token) && !words![Article, Me].has(token.word) && !token.is(Remark, shade::COPULA)
}

fn chinese(words: &[&Token]) -> bool {
    let opener = words[0];
    let subject = NOMINAL.and(words![Lead, Here, There, Ma, Past]).has(opener.word)
        // 你得拿着 is an order.
        && (opener.word != Lead || opener.span.len() == 1 || words.iter().any(|t| t.is(Remark, shade::COPULA)));
    let marks_clause = |(i, token): (usize, &&Token)| match token.word {
        _ if !token.han => false,
        Le | Arrive | Ma => i > 0,
        Me => token.value == shade::SUBJECT,
        Aside => i > 0,
        Lead => token.value == shade::CAUSATIVE && i > 0,
        At | Past => i + 1 < words.len(),
        Remark => {
            token.value == shade::COPULA
                || token.value == shade::ASPECT && i + 1 < words.len()
                || token.value == shade::PREDICATE && (i > 0 || token.span.len() > 2)
        }
        Filler => {
            token.value == shade::FINAL
                && (token.span.len() > 1 && i > 0 && opener.word != Place
                    || i > 2 && is_someone(opener))
        }
        _ => false,
    };
    words.len() > 1 && subject && words.iter().enumerate().any(marks_clause)
}
