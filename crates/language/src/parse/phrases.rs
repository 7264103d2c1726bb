//! Settles what a word is from its neighbours.

use super::clause::VERBS;
use super::statement::is_nominal;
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

    /// Whether the last place was named after a verb of travel.
    fn just_sent(&self) -> bool {
        let mut earlier = self.settled.iter().rev().filter(|token| !PADDING.has(token.word));
        earlier.nth(1).is_some_and(|token| VERBS.has(token.word))
    }

    /// "Sixty degrees, um, seventy": a hesitation, then only another filler for the same slot.
    fn restates(&self, rest: &[Token]) -> bool {
        let content = |token: &&Token| !PADDING.and(PAUSES).has(token.word);
        let mut following = rest[1..].iter().filter(content).map(|token| token.word);
        let (Some(old), Some(new), None) =
            (self.settled.iter().rfind(content), following.next(), following.next())
        else {
            return false;
        };
        let hesitates = rest[0].is(Filler, shade::HESITATES)
            || rest[0].word == Wait && next_word(rest) == Some(Comma);
        match (old.word, new) {
            (Length, Length) | (Angle, Angle) | (Time, Time) => {
                hesitates || rest[0].word == Aside || rest[0].value == shade::ONLY
            }
            (Place, Place) => {
                hesitates
                    && self
                        .settled
                        .iter()
                        .filter(|token| words![Place, Patrol].has(token.word))
                        .count()
                        == 1
            }
            (Left, Right) | (Right, Left) => hesitates,
            _ => false,
        }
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
        // "Take a ten second break".
        if token.word == Turn && word_at(rest, 1) == Some(Time) && word_at(rest, 2) == Some(Wait) {
            self.settled.extend([rest[2].clone(), rest[1].clone()]);
            return 3;
        }
        let all = words_in(&self.settled).and(words_in(rest));
        let corrected = self
            .settled
            .iter()
            .rfind(|last| !PADDING.and(PAUSES).has(last.word))
            .is_some_and(|last| words![Correct, No].has(last.word));
        token.word = match token.word {
            Aside if token.value == shade::OBJECTS && all.has(Place) && commanded => {
                if words_in(rest).has(Place) { Correct } else { Other }
            }
            Filler | Aside | Wait if self.restates(rest) => Correct,
            // 从门口绕一下.
            From if next == Some(Place)
                && rest.get(2).is_some_and(|t| t.is(Filler, shade::PASSES)) =>
            {
                GoTo
            }
            // "In ten seconds, go…".
            At if opens
                && !token.han
                && word_at(rest, 1) == Some(Time)
                && rest.len() > 2
                && words_in(&rest[2..]).any(VERBS) =>
            {
                After
            }
            // "Go 2 reception".
            Number
                if token.value == 2.0
                    && !token.han
                    && next == Some(Place)
                    && matches!(before, Some(Go | Move | Return | Back)) =>
            {
                To
            }
            // 厨房不去了.
            Cancel
                if token.han
                    && before == Some(Place)
                    && self.settled.iter().filter(|t| t.word == Place).count() > 1
                    && !self.just_sent() =>
            {
                Skip
            }
            // 厨房客厅都去一遍.
            Place if before == Some(Place) && token.han && words_in(rest).has(Patrol) => {
                self.push(And, &token);
                Place
            }
            Filler if token.value == shade::ONLY && corrected && commanded => Retract,
            Filler
                if token.value == shade::SETS_OUT
                    && commanded
                    && all.has(Place)
                    && !all.any(VERBS.without(words![Toward])) =>
            {
                if all.has(Toward) {
                    Go
                } else {
                    Patrol
                }
            }
            Go | Move | GoTo | Turn | Return | Wait | Patrol
                if token.value == shade::GERUND
                    && before.is_none_or(|word| PAUSES.has(word) || word == No) =>
            {
                Other
            }
            // 能去厨房不.
            Not if lone_bu
                && next.is_none_or(|word| word == QuestionMark)
                && after_content
                && all.has(Modal) =>
            {
                Ma
            }
            Filler
                if token.value == shade::TOTAL
                    && before != Some(Count)
                    && !words_in(&rest[..rest.len().min(3)]).has(Count) =>
            {
                Other
            }
            Filler if token.value == shade::DIVIDES && !all.has(Each) => Other,
            Move if token.value == shade::TIME_OR_WAY
                && before.is_some_and(|word| {
                    SIDES.and(words![Place, Length, Angle, Around]).has(word)
                })
                && word_at(rest, 1) != before =>
            {
                Other
            }
            // 一米多 is more than a metre.
            More if token.han
                && matches!(before, Some(Length | Angle | Time))
                && after_content
                && !runs_on =>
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
            // "Count to ten" is a wait only between steps.
            Wait if token.value == shade::TIMED
                && rest.len() <= 3
                && next == Some(Number)
                && !commanded =>
            {
                Other
            }
            // "The back door" is not the door.
            Back if word_at(rest, 1) == Some(Place)
                && self
                    .settled
                    .last()
                    .is_some_and(|last| words![Article, GoTo, To].has(last.word)) =>
            {
                Other
            }
            Cancel if runs_on && next != Some(And) => Skip,
            Purpose if token.value == shade::WAIT_FOR_ME && next == Some(Time) => Wait,
            Undo if matches!(next, Some(Length | Angle | Little | Scale | Same)) => Opposite,
            Retract if next == Some(Place) && !token.han => Skip,
            // "Wait a second" is a step between steps, and elsewhere only an interruption.
            Wait if token.value > 0.0
                && token.value != shade::GERUND
                && if words_in(rest).any(words![Instead, Correct, No]) {
                    !all.any(DESTINATIONS.and(SIDES)) && all.any(words![Time, Number])
                } else {
                    commanded
                } =>
            {
                self.push(Wait, &token);
                Time
            }
            Right
                if words_in(&self.settled).within(PADDING.and(PAUSES))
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
        word => is_nominal(token) || PADDING.and(words![Purpose, There, For, Little]).has(word),
    };
    rest.iter().enumerate().take_while(continues).count()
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
