//! Chooses among the senses of a word. `Other` is the choice when two would move the robot differently.

use super::{Settler, next_word};
use crate::parse::clause::VERBS;
use crate::text::tokens::{Target, Token, word_at, words_in};
use crate::text::word::{DESTINATIONS, PADDING, PAUSES, SIDES, Word, Word::*, Words, shade, words};

const AMOUNTS: Words = words![Length, Angle, Time];
const MEASURES: Words = words![Length, Angle, Mps, RadPerS, Slow, Fast, Little, Scale];
const SILENT: Words = PADDING.and(PAUSES);

impl Settler<'_> {
    pub(super) fn word(&mut self, rest: &[Token]) -> usize {
        // "Take a ten second break".
        if let [
            Token { word: Turn, .. },
            time @ Token { word: Time, .. },
            wait @ Token { word: Wait, .. },
            ..,
        ] = rest
        {
            self.settled.extend([wait.clone(), time.clone()]);
            return 3;
        }
        let mut token = rest[0].clone();
        let spot = Spot::new(self, rest);
        let implied = spot.implied_before();
        let sense = || spot.change_of_mind().or_else(|| spot.doubt()).or_else(|| spot.role());
        token.word = implied.map(|(_, word)| word).or_else(sense).unwrap_or(token.word);
        if let Some((word, _)) = implied {
            self.push(word, &token);
        }
        if DESTINATIONS.has(token.word) {
            token.target.get_or_insert(Target::Referred(token.word));
        }
        self.settled.push(token);
        1
    }
}

/// A word and what surrounds it.
struct Spot<'a> {
    settled: &'a [Token],
    token: &'a Token,
    /// The word itself and all that follows.
    rest: &'a [Token],
    before: Option<Word>,
    next: Option<Word>,
    said: Words,
    ahead: Words,
    /// It is 不, which is both "no" and "not".
    lone_bu: bool,
}

impl<'a> Spot<'a> {
    fn new(settler: &'a Settler, rest: &'a [Token]) -> Self {
        let token = &rest[0];
        Spot {
            settled: &settler.settled,
            token,
            rest,
            before: settler.before(),
            next: next_word(rest),
            said: words_in(&settler.settled),
            ahead: words_in(rest),
            lone_bu: token.word == Not && token.han && settler.spelling(&rest[..1]) == "不",
        }
    }

    fn follows(&self, words: Words) -> bool {
        self.before.is_some_and(|word| words.has(word))
    }

    fn precedes(&self, words: Words) -> bool {
        self.next.is_some_and(|word| words.has(word))
    }

    fn sentence(&self) -> Words {
        self.said.and(self.ahead)
    }

    fn opens(&self) -> bool {
        self.before.is_none() || self.follows(PAUSES.and(words![Then, And, More, Lead, First]))
    }

    fn runs_on(&self) -> bool {
        self.next.is_some()
            && !self.precedes(PAUSES.and(words![No, Not, Correct, Retract, Cancel, Is, Le]))
    }

    fn commanded(&self) -> bool {
        self.said.any(DESTINATIONS.and(SIDES).and(AMOUNTS).and(words![Around]))
    }

    /// Nothing sets the word off from a command.
    fn after_content(&self) -> bool {
        let breaks = SILENT.and(words![No, Retract, Lead, Wait]);
        self.commanded() && self.settled.last().is_some_and(|last| !breaks.has(last.word))
    }

    fn last_content(&self) -> Option<Word> {
        self.settled.iter().map(|token| token.word).rfind(|&word| !SILENT.has(word))
    }

    fn corrected(&self) -> bool {
        self.commanded() && matches!(self.last_content(), Some(Correct | No))
    }

    fn count_said(&self, words: Words) -> usize {
        self.settled.iter().filter(|token| words.has(token.word)).count()
    }

    /// One word that stands for two.
    fn implied_before(&self) -> Option<(Word, Word)> {
        let Token { word, value, han, .. } = *self.token;
        match word {
            // 厨房客厅都去一遍.
            Place if han && self.before == Some(Place) && self.ahead.has(Patrol) => {
                Some((And, Place))
            }
            GoAhead if self.precedes(words![Length, Little, Number, For]) => Some((Move, Forward)),
            // "Wait a second" is a step between steps or among waits, and elsewhere only an interruption.
            Wait if value > 0.0 && value != shade::GERUND && !self.restates() => {
                let only_waits = !self.sentence().any(DESTINATIONS.and(SIDES))
                    && self.sentence().any(words![Time, Number]);
                let corrects = self.ahead.any(words![Instead, Correct, No]);
                (if corrects { only_waits } else { self.commanded() }).then_some((Wait, Time))
            }
            _ => None,
        }
    }

    fn change_of_mind(&self) -> Option<Word> {
        let Token { word, value, han, .. } = *self.token;
        let negates = self.token.is(No, shade::NEGATING);
        Some(match word {
            Aside if value == shade::OBJECTS && self.sentence().has(Place) && self.commanded() => {
                if self.ahead.has(Place) {
                    Correct
                } else {
                    Other
                }
            }
            Filler | Aside | Wait if self.restates() => Correct,
            Filler if value == shade::ONLY && (self.corrected() || self.narrows()) => Retract,
            Cancel if han && self.takes_back_a_place() => Skip,
            Cancel if self.runs_on() && self.next != Some(And) => Skip,
            Retract if self.next == Some(Place) && !han => Skip,
            Undo if self.precedes(words![Length, Angle, Little, Scale, Same]) => Opposite,
            Undo if value == shade::WITHDRAWS && self.commanded() => Retract,
            // 能去厨房不.
            Not if self.lone_bu
                && matches!(self.next, None | Some(QuestionMark))
                && self.after_content()
                && self.said.has(Modal) =>
            {
                Ma
            }
            Not if self.lone_bu && self.means_no() => No,
            // Without its comma, 左转不是右转 may correct either turn.
            Not | No
                if (self.lone_bu || han && negates)
                    && self.after_content()
                    && self.precedes(VERBS)
                    && !self.ahead.any(words![Is, Le]) =>
            {
                Other
            }
            // "No left turn" forbids; "turn left no right" corrects.
            No if negates
                && self.runs_on()
                && (han || !self.commanded() && !self.ahead.has(Instead)) =>
            {
                Not
            }
            _ => return None,
        })
    }

    fn means_no(&self) -> bool {
        let interrupts = self.after_content()
            && self.before != Some(First)
            && self.next.is_some()
            && !self.precedes(VERBS);
        self.before == Some(No) || self.precedes(PAUSES) || interrupts
    }

    /// 去厨房和客厅，厨房不去了.
    fn takes_back_a_place(&self) -> bool {
        let mut earlier = self.settled.iter().rev().filter(|token| !PADDING.has(token.word));
        self.before == Some(Place)
            && self.count_said(words![Place]) > 1
            && earlier.nth(1).is_some_and(|token| !VERBS.has(token.word))
    }

    /// "The kitchen and the door, well, only the door".
    fn narrows(&self) -> bool {
        let named_again =
            |place: &Token| self.settled.iter().any(|token| token.target == place.target);
        self.follows(words![Comma, But])
            && self.rest.iter().take(4).find(|token| token.word == Place).is_some_and(named_again)
    }

    /// "Sixty degrees, um, seventy": a hesitation, then only another filler for the same slot.
    fn restates(&self) -> bool {
        let mut following =
            self.rest[1..].iter().map(|token| token.word).filter(|&word| !SILENT.has(word));
        let (Some(old), Some(new), None) =
            (self.last_content(), following.next(), following.next())
        else {
            return false;
        };
        let hesitates = self.token.is(Filler, shade::HESITATES)
            || self.token.word == Wait && self.next == Some(Comma);
        match (old, new) {
            _ if old == new && AMOUNTS.has(old) => {
                hesitates || self.token.word == Aside || self.token.is(Filler, shade::ONLY)
            }
            (Place, Place) => hesitates && self.count_said(words![Place, Patrol]) == 1,
            (Left, Right) | (Right, Left) => hesitates,
            _ => false,
        }
    }

    /// `Other`, for a word that commands nothing or leaves a doubt where it stands.
    fn doubt(&self) -> Option<Word> {
        let Token { word, value, han, .. } = *self.token;
        let doubtful = match word {
            Go | Move | GoTo | Turn | Return | Wait | Patrol if value == shade::GERUND => {
                let asked = self.settled.last().is_some_and(|last| last.is(Please, shade::POLITE));
                !asked && (self.before.is_none() || self.follows(PAUSES.and(words![No])))
            }
            Filler if value == shade::TOTAL => {
                self.before != Some(Count)
                    && !self.rest.iter().take(3).any(|token| token.word == Count)
            }
            Filler if value == shade::DIVIDES => !self.sentence().has(Each),
            Filler if value == shade::ALSO => self.corrected(),
            Filler if value == shade::MEASURE => {
                !self.follows(MEASURES) && !self.precedes(MEASURES)
            }
            Move if value == shade::TIME_OR_WAY => {
                self.follows(SIDES.and(words![Place, Length, Angle, Around]))
                    && self.next != self.before
            }
            // 一米多 is more than a metre.
            More => han && self.follows(AMOUNTS) && self.after_content() && !self.runs_on(),
            Again => value == shade::SHUTTLES && self.count_said(SIDES.and(words![Place])) < 2,
            // 调180度 is for an oven.
            Turn => value == shade::SLIGHT && !self.sentence().any(SIDES),
            Correct => value == shade::OR && self.after_content(),
            // "Count to ten" is a wait only between steps.
            Wait => {
                value == shade::TIMED
                    && self.rest.len() <= 3
                    && self.next == Some(Number)
                    && !self.commanded()
            }
            // "The back door" is not the door.
            Back => {
                word_at(self.rest, 1) == Some(Place)
                    && self
                        .settled
                        .last()
                        .is_some_and(|last| words![Article, GoTo, To].has(last.word))
            }
            Forward | Backward | Left | Right => {
                value == shade::INITIAL && !self.precedes(words![Length, Angle, Number])
            }
            And | Then | Rear if self.next.is_none() && (han || word == And) => {
                !self.ahead.has(Aside)
            }
            // Opening a sentence, 以后 is "in future".
            Then => value == shade::SLIGHT && self.before.is_none(),
            _ => false,
        };
        doubtful.then_some(Other)
    }

    fn role(&self) -> Option<Word> {
        let Token { word, value, han, .. } = *self.token;
        let measured = self.precedes(words![Length, Little, Number]);
        let verbs = SIDES.and(words![Go, Move, GoTo, Turn, Return, Wait]);
        Some(match word {
            // 从门口绕一下.
            From if self.next == Some(Place)
                && self.rest.get(2).is_some_and(|token| token.is(Filler, shade::PASSES)) =>
            {
                GoTo
            }
            // "In ten seconds, go…".
            At if !han
                && self.opens()
                && self.next == Some(Time)
                && words_in(&self.rest[1..]).any(VERBS) =>
            {
                After
            }
            // 在左转 is under way, unless it is a slip for 再左转.
            At if han
                && self.precedes(verbs)
                && !self.ahead.any(words![Beforehand, Front, Then, Rear]) =>
            {
                if self.commanded() && words_in(&self.rest[1..]).any(VERBS) { More } else { Other }
            }
            // "Go 2 reception".
            Number
                if value == 2.0
                    && !han
                    && self.next == Some(Place)
                    && self.follows(words![Go, Move, Return, Back]) =>
            {
                To
            }
            Filler
                if value == shade::SETS_OUT
                    && self.said.has(Place)
                    && !self.sentence().any(VERBS.without(words![Toward])) =>
            {
                if self.said.has(Toward) { Go } else { Patrol }
            }
            Purpose if value == shade::WAIT_FOR_ME && self.next == Some(Time) => Wait,
            Right
                if self.said.within(SILENT)
                    && self.next == Some(Comma)
                    && self.ahead.has(Place)
                    && !self.ahead.has(Then) =>
            {
                Yes
            }
            // "Forward a metre, do it now" is one move.
            Again
                if value == shade::SLIGHT
                    && self.commanded()
                    && !self.follows(words![More, Then, And])
                    && !words_in(&self.rest[1..])
                        .any(SIDES.and(words![Again, More, Count, Same])) =>
            {
                Filler
            }
            Go if value == shade::THITHER && (self.next.is_none() || self.precedes(PAUSES)) => GoTo,
            Yaw if self.opens() && self.precedes(words![Angle, Number]) => Turn,
            Front if self.opens() && (measured || self.next.is_none()) => Forward,
            Front => Beforehand,
            Rear if self.opens() && measured => Backward,
            Rear => Then,
            GoAhead => Yes,
            _ => return None,
        })
    }
}
