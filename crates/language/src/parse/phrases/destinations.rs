//! Destinations that take more than a lexicon entry or a place's name.

use super::{Settler, next_word};
use crate::text::tokens::{Target, Token, word_at, words_in};
use crate::text::word::{PADDING, PAUSES, SIDES, Word::*, shade, words};

/// The most tokens that are taken for the name of an unknown place.
const MAX_UNKNOWN_NAME: usize = 6;

impl Settler<'_> {
    pub(super) fn destination(&mut self, rest: &[Token]) -> Option<usize> {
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
            // 回到去前台之前的地方.
            GoTo if token.han
                && self.before() == Some(Return)
                && word_at(rest, 2) == Some(Previous) =>
            {
                let Some(Target::Named(ids)) = &rest[1].target else { return None };
                self.push_place(Target::Preceding(ids[0].clone()), token);
                Some(3)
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
                if words_in(&self.settled).has(GoTo) && matches!(self.before(), Some(Place | Comma))
                {
                    self.push(And, token);
                }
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

    fn push_place(&mut self, target: Target, like: &Token) {
        self.settled.push(Token { word: Place, target: Some(target), ..like.clone() });
    }
}

/// How many tokens at the start of `rest` look like the name of a place that the site does not have.
fn unknown_name(rest: &[Token]) -> Option<usize> {
    let part = words![Unknown, Remark, Hedge, Me, Number, Suffix, Place, Charger];
    let length = rest.iter().take_while(|token| part.has(token.word)).count();
    let name = words_in(&rest[..length]);
    let after_known_name = word_at(rest, 0) == Some(Place)
        || rest[0].word == Charger && word_at(rest, 1) != Some(Unknown);
    (length <= MAX_UNKNOWN_NAME && name.any(words![Unknown, Remark]) && !after_known_name)
        .then_some(length)
}
