//! Settles what a word is from its neighbours.

use super::clause::VERBS;
use super::remarks::CHATTER;
use crate::Context;
use crate::places::Places;
use crate::text::tokens::{Target, Token, word_at, words_in};
use crate::text::word::{DESTINATIONS, PADDING, PAUSES, SIDES, Word, Word::*, Words, shade, words};

/// The most tokens that are taken for the name of an unknown place.
const MAX_UNKNOWN_NAME: usize = 6;
const MEASURES: Words = words![Length, Angle, Mps, RadPerS, Slow, Fast, Little, Scale];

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
            .or_else(|| settler.aside(rest))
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

    fn push_place(&mut self, target: Target, like: &Token) {
        self.settled.push(Token { word: Place, target: Some(target), ..like.clone() });
    }

    fn spelling(&self, tokens: &[Token]) -> String {
        self.text
            .chars()
            .take(tokens[tokens.len() - 1].span.end)
            .skip(tokens[0].span.start)
            .collect()
    }

    /// Destinations that take more than a lexicon entry or a place's name.
    fn destination(&mut self, rest: &[Token]) -> Option<usize> {
        let token = &rest[0];
        if let Some((place, length)) = self.sibling(rest) {
            self.push_place(Target::Named(vec![place]), token);
            return Some(length);
        }
        if matches!(self.before(), Some(GoTo | To | Return | Via))
            && let Some(length) = unknown_name(rest)
        {
            self.push_place(Target::Unknown(self.spelling(&rest[..length])), token);
            return Some(length);
        }
        match token.word {
            Quote
                if word_at(rest, 1) == Some(Place)
                    && word_at(rest, 2) == Some(Quote)
                    && self.before().is_some() =>
            {
                self.settled.push(rest[1].clone());
                Some(3)
            }
            Charger => {
                let ids = self.places.called("charger");
                let target = if ids.is_empty() {
                    Target::Unknown("charger".into())
                } else {
                    Target::Named(ids)
                };
                // "Go to the charger and charge".
                while self
                    .settled
                    .last()
                    .is_some_and(|last| words![And, To, GoTo, Go].has(last.word))
                {
                    self.settled.pop();
                }
                if self.settled.last().is_none_or(|last| last.target.as_ref() != Some(&target)) {
                    if self.before() != Some(Return) {
                        self.push(GoTo, token);
                    }
                    self.push_place(target, token);
                }
                Some(1)
            }
            Previous if next_word(rest) == Some(Place) => {
                let length = rest.iter().position(|token| token.word == Place)?;
                let Some(Target::Named(ids)) = &rest[length].target else { return None };
                self.push_place(Target::Preceding(ids[0].clone()), token);
                Some(length + 1)
            }
            // "Take the guest to…" is a trip; "take the box to…" needs an arm.
            Escort => {
                let someone = |token: &Token| token.word == Me || token.is(Remark, shade::PERSON);
                let length = 1 + rest[1..]
                    .iter()
                    .take_while(|t| {
                        someone(t)
                            || PADDING.has(t.word)
                            || t.word == Escort
                            || t.han && t.word == Number
                    })
                    .count();
                let leads = word_at(rest, length)?;
                let named = rest[..length].iter().any(someone) || token.han;
                let delivers = token.value == shade::DELIVERS && length == 1 && leads == Place;
                (delivers || named && words![GoTo, To, Return, There, Back, At].has(leads))
                    .then_some(())?;
                self.push(GoTo, token);
                Some(length + usize::from(leads == At))
            }
            _ => None,
        }
    }

    /// The "B" of "meeting room A, sorry, B".
    fn sibling(&self, rest: &[Token]) -> Option<(String, usize)> {
        let part = |token: &Token| {
            matches!(token.word, Unknown | Number)
                || token.is(Article, shade::INDEFINITE)
                || SIDES.has(token.word) && token.value == shade::INITIAL
        };
        let length = rest.iter().take(2).take_while(|token| part(token)).count();
        let ends = word_at(rest, length)
            .is_none_or(|next| PAUSES.has(next) || words![Then, Instead, Filler].has(next));
        let link = self.settled.iter().rev().find(|token| !PADDING.and(PAUSES).has(token.word))?;
        (length > 0 && ends && words![Correct, No, Not, Is, And, Then, GoTo, To].has(link.word))
            .then_some(())?;
        let last =
            self.settled.iter().rev().find(|token| SIDES.and(words![Place, Wait]).has(token.word));
        let earlier = match last.map(|token| &token.target) {
            Some(Some(Target::Named(ids))) => ids.first(),
            Some(_) => None,
            None => self
                .context
                .focus()
                .filter(|_| matches!(self.context.last_step(), Some(crate::Step::Goto { .. }))),
        };
        Some((self.places.sibling(earlier?, &self.spelling(&rest[..length]))?, length))
    }

    /// Words that add nothing where they stand.
    fn aside(&self, rest: &[Token]) -> Option<usize> {
        let (token, next) = (&rest[0], next_word(rest));
        let last_said = |skipped| {
            self.settled.iter().rev().map(|t| t.word).find(|&word| !PADDING.and(skipped).has(word))
        };
        let idle = match token.word {
            There | Here if next == Some(Place) && self.before() == Some(GoTo) => true,
            Suffix | There | Here if self.before().is_some_and(|word| DESTINATIONS.has(word)) => {
                token.word == Suffix || next != Some(Place)
            }
            Suffix => matches!(rest.get(1), Some(Token { target: Some(Target::Pose { .. }), .. })),
            At | For if matches!(next, Some(Mps | RadPerS | Slow | Fast)) => true,
            At => {
                token.value == shade::BY
                    && matches!(next, Some(Length | Angle | Number | Little | Scale))
            }
            Around => matches!(next, Some(Length | Time)),
            // "Please to move".
            To => {
                next.is_some_and(|word| {
                    SIDES.has(word)
                        || self.before().is_none() && words![Go, Move, GoTo, Turn].has(word)
                }) && (self.before().is_some() || !self.settled.is_empty())
            }
            Wait => next == Some(Comma) && last_said(words![Comma]) == Some(No),
            // "Go to the door and meet the guests".
            Escort | Purpose
                if (token.word == Escort || token.value == shade::FOR_PEOPLE)
                    && last_said(words![And, To, GoTo, Go, Move, Comma])
                        .is_some_and(|word| DESTINATIONS.has(word)) =>
            {
                let people = rest[1..]
                    .iter()
                    .take_while(|t| {
                        t.is(Remark, shade::PERSON) || t.han && t.word == Me || PADDING.has(t.word)
                    })
                    .count();
                return (matches!(next, Some(Remark | Me)) && people > 0).then_some(1 + people);
            }
            Purpose if token.value != shade::WAIT_FOR_ME || next != Some(Time) => {
                let done =
                    last_said(words![And, To, Comma, GoTo, Go, Move, Then, Wait, Stop, Return])?;
                DESTINATIONS
                    .and(SIDES)
                    .and(words![Length, Angle, Time, Little, Around, Turn])
                    .has(done)
                    .then_some(())?;
                let tail = CHATTER.and(words![Purpose, There]).without(words![Is]);
                return Some(rest.iter().take_while(|token| tail.has(token.word)).count());
            }
            _ => false,
        };
        idle.then_some(1)
    }

    fn word(&mut self, rest: &[Token]) -> usize {
        let (mut token, before, next) = (rest[0].clone(), self.before(), next_word(rest));
        let before_amount = matches!(next, Some(Length | Little | Number));
        let opens = before
            .is_none_or(|word| PAUSES.has(word) || words![Then, And, More, Lead, First].has(word));
        let runs_on = next.is_some_and(|word| {
            !PAUSES.and(words![No, Not, Correct, Retract, Cancel, Is, Le]).has(word)
        });
        let commanded = words_in(&self.settled)
            .any(DESTINATIONS.and(SIDES).and(words![Length, Angle, Time, Around]));
        let after_content = commanded
            && self.settled.last().is_some_and(|last| {
                !PADDING.and(PAUSES).and(words![No, Retract, Lead, Wait]).has(last.word)
            });
        let lone_bu = token.word == Not && token.han && self.spelling(&rest[..1]) == "不";
        token.word = match token.word {
            Go | Move | GoTo | Turn | Return | Wait | Patrol
                if token.value == shade::GERUND
                    && before.is_none_or(|word| PAUSES.has(word) || word == No) =>
            {
                Other
            }
            Correct if token.value == shade::OR && after_content => Other,
            Not if lone_bu
                && (before == Some(No)
                    || next.is_some_and(|word| {
                        PAUSES.has(word) || after_content && !VERBS.has(word)
                    })) =>
            {
                No
            }
            // Without its comma, 左转不是右转 may correct either turn.
            Not | No
                if (lone_bu || token.han && token.is(No, shade::NEGATING))
                    && after_content
                    && next.is_some_and(|word| VERBS.has(word))
                    && !words_in(rest).any(words![Is, Le]) =>
            {
                Other
            }
            // "No left turn" forbids; "turn left no right" corrects.
            No if token.value == shade::NEGATING
                && runs_on
                && (token.han || !commanded && !words_in(rest).has(Instead)) =>
            {
                Not
            }
            Cancel if runs_on && next != Some(And) => Skip,
            Purpose if token.value == shade::WAIT_FOR_ME && next == Some(Time) => Wait,
            Undo if matches!(next, Some(Length | Angle | Little | Scale | Same)) => Opposite,
            Retract if next == Some(Place) && !token.han => Skip,
            // "Wait a second" is a step between steps, and elsewhere only an interruption.
            Wait if token.value > 0.0
                && token.value != shade::GERUND
                && commanded
                && !words_in(rest).any(words![Instead, Correct, No]) =>
            {
                self.push(Wait, &token);
                Time
            }
            Right
                if before.is_none()
                    && next == Some(Comma)
                    && words_in(rest).has(Place)
                    && !words_in(rest).has(Then) =>
            {
                Yes
            }
            Forward | Backward | Left | Right
                if token.value == shade::INITIAL
                    && !matches!(next, Some(Length | Angle | Number)) =>
            {
                Unknown
            }
            Yaw if matches!(next, Some(Angle | Number)) && opens => Turn,
            Filler
                if token.value == shade::MEASURE
                    && ![before, next].into_iter().flatten().any(|word| MEASURES.has(word)) =>
            {
                Other
            }
            Undo if token.value == shade::WITHDRAWS && commanded => Retract,
            // 在左转 is under way, unless it is a slip for 再左转.
            At if token.han
                && next.is_some_and(|word| {
                    SIDES.and(words![Go, Move, GoTo, Turn, Return, Wait]).has(word)
                })
                && !words_in(rest).any(words![Beforehand, Front, Then, Rear]) =>
            {
                if commanded {
                    More
                } else {
                    Other
                }
            }
            And | Then | Rear
                if next.is_none()
                    && (token.han || token.word == And)
                    && !words_in(rest).has(Aside) =>
            {
                Other
            }
            // Opening a sentence, 以后 is "in future".
            Then if token.value == shade::SLIGHT && before.is_none() => Other,
            Front if opens && (before_amount || next.is_none()) => Forward,
            Front => Beforehand,
            Rear if opens && before_amount => Backward,
            Rear => Then,
            GoAhead if before_amount || next == Some(For) => {
                self.push(Move, &token);
                Forward
            }
            GoAhead => Yes,
            word => word,
        };
        if DESTINATIONS.has(token.word) {
            token.target.get_or_insert(Target::Referred(token.word));
        }
        self.settled.push(token);
        1
    }
}

/// How many tokens at the start of `rest` look like the name of a place that the site does not have.
fn unknown_name(rest: &[Token]) -> Option<usize> {
    let part = words![Unknown, Remark, Me, Number, Suffix, Place, Charger];
    let length = rest.iter().take_while(|token| part.has(token.word)).count();
    let name = words_in(&rest[..length]);
    let after_known_name = word_at(rest, 0) == Some(Place)
        || rest[0].word == Charger && word_at(rest, 1) != Some(Unknown);
    (length <= MAX_UNKNOWN_NAME && name.any(words![Unknown, Remark]) && !after_known_name)
        .then_some(length)
}
