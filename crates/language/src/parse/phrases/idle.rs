//! Words that add nothing where they stand.

use super::{Settler, next_word};
use crate::parse::statement::is_nominal;
use crate::text::tokens::{Target, Token, word_at, words_in};
use crate::text::word::{DESTINATIONS, PADDING, PAUSES, SIDES, Word::*, shade, words};

impl Settler<'_> {
    pub(super) fn idle(&self, rest: &[Token]) -> Option<usize> {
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
            // "Dock at the charger".
            At if self.settled.last().is_some_and(|last| last.word == Place)
                && next == Some(Place) =>
            {
                let place = rest.iter().position(|token| token.word == Place)?;
                return (rest[place].target == self.settled.last()?.target).then_some(place + 1);
            }
            At | For if matches!(next, Some(Mps | RadPerS | Slow | Fast)) => true,
            At => {
                token.value == shade::BY
                    && matches!(next, Some(Length | Angle | Number | Little | Scale))
            }
            // 走上两米, 转完一圈.
            GoTo | Then
                if token.han
                    && token.span.len() == 1
                    && token.value == 0.0
                    && matches!(next, Some(Length | Angle | Time)) =>
            {
                matches!(self.before(), Some(Move | Turn | Wait))
            }
            // 走，去客厅.
            Go | Move | GoTo if last_said(PAUSES).is_none() && token.han => {
                let urging =
                    rest.iter().take_while(|t| t.word == token.word || PADDING.has(t.word)).count();
                word_at(rest, urging) == Some(Comma)
                    && words_in(&rest[urging..]).any(words![GoTo, Return])
            }
            // 朝着门口前进.
            Forward => matches!(
                self.settled[..],
                [
                    ..,
                    Token { word: Toward, .. },
                    Token { word: Place, .. },
                    Token { word: Move, .. }
                ]
            ),
            // 回刚才的客厅.
            Past if matches!(self.before(), Some(GoTo | Return)) && token.han => {
                return rest.iter().take(3).position(|token| token.word == Place);
            }
            // "The kitchen first, the door second".
            Seconds => self.before() == Some(Place) && words_in(&self.settled).has(First),
            Place => self.settled.last().is_some_and(|last| last.target == token.target),
            // 请前去, but 回起点前去… says "before".
            Front => {
                next == Some(GoTo)
                    && last_said(words![Lead, Modal])
                        .is_none_or(|word| PAUSES.and(words![Then, More, First]).has(word))
            }
            Little if token.han && self.before() == Some(GoTo) => {
                matches!(rest.get(1), Some(Token { target: Some(Target::Pose { .. }), .. }))
            }
            // "A 45 degree turn to the right".
            Turn if self.before() == Some(Angle) && !token.han => {
                matches!(next, Some(Left | Right)) && rest[1].span != token.span
            }
            // 把厨房和客厅都去一遍.
            Escort if next == Some(Place) && token.value == 0.0 => {
                token.han && words_in(rest).has(Patrol)
            }
            // 去了客厅再去厨房 has not happened yet.
            Le => {
                self.before() == Some(GoTo) && next == Some(Place) && word_at(rest, 2) == Some(More)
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
                let phrase = rest[1..].iter().take_while(|t| is_nominal(t) || PADDING.has(t.word));
                let head = phrase.enumerate().filter(|(_, t)| !PADDING.has(t.word)).last()?;
                let someone = head.1.is(Remark, shade::PERSON) || head.1.han && head.1.word == Me;
                return someone.then(|| purpose_length(rest)).filter(|&length| length > head.0 + 1);
            }
            Purpose if token.value == shade::LOOKS && self.before() == Some(GoTo) => {
                return Some(purpose_length(rest));
            }
            Purpose if token.value != shade::WAIT_FOR_ME || next != Some(Time) => {
                let done =
                    last_said(words![And, To, Comma, GoTo, Go, Move, Then, Wait, Stop, Return])?;
                DESTINATIONS
                    .and(SIDES)
                    .and(words![Length, Angle, Time, Little, Around, Turn])
                    .has(done)
                    .then_some(())?;
                return Some(purpose_length(rest));
            }
            // "Go to the door for the fire drill".
            For if self.before() == Some(Place) && word_at(rest, 1) == Some(Article) => {
                let length = rest[1..].iter().take_while(|token| is_nominal(token)).count();
                return (length > 1).then_some(1 + length);
            }
            _ => false,
        };
        idle.then_some(1)
    }
}

/// How many tokens a purpose takes. A predicate after it is left over, since 去开会太累了 orders nothing.
fn purpose_length(rest: &[Token]) -> usize {
    let asks = rest[0].value == shade::LOOKS && next_word(rest) != Some(Le);
    let continues = |&(i, token): &(usize, &Token)| match token.word {
        Remark if [shade::COPULA, shade::ASPECT].contains(&token.value) => {
            asks && token.value == shade::COPULA
        }
        Wh | Is | Le | Arrive | Arrived | Here => asks,
        Ma => asks && token.value == shade::NEGATING,
        GoTo => asks && token.han && word_at(rest, i + 1) == Some(Le),
        _ if i == 0 => true,
        word => is_nominal(token) || PADDING.and(words![Purpose, There, For, Little]).has(word),
    };
    let length = rest.iter().enumerate().take_while(continues).count();
    // An unknown word at the end may take the command back, unless an article makes a noun of it.
    let is_noun = |i: usize| !rest[i].han && words_in(&rest[i.saturating_sub(2)..i]).has(Article);
    let last = (0..length).rfind(|&i| !PADDING.and(words![Le]).has(rest[i].word));
    last.filter(|&i| rest[i].word == Unknown && !is_noun(i)).unwrap_or(length)
}
