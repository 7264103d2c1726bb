//! One action as it was spoken: its verbs and marks, and at most one filler for each slot.

use crate::text::tokens::Target;
use crate::text::word::{Word, Word::*, Words, words};
use crate::{MoveDirection, Speed, Step, TurnDirection};

pub(super) const TRAVEL: Words = words![GoTo, To, Toward, Return, Via, Patrol, Arrive];
pub(super) const VERBS: Words = TRAVEL.and(words![Go, Move, Turn, Wait, Stop, At, From]);

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Trip,
    Straight,
    Rotation,
    Pause,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Clause {
    /// The words that tie it to the clause before: `Comma`, `And`, `Then`, `But`.
    pub link: Words,
    pub marks: Words,
    pub side: Option<Word>,
    /// A `Length`, an `Angle`, a bare `Number`, or a `Scale` of the previous amount.
    pub amount: Option<(Word, f64)>,
    pub seconds: Option<f64>,
    pub count: Option<f64>,
    pub speed: Option<Speed>,
    pub targets: Vec<Target>,
}

impl Clause {
    pub fn has(&self, word: Word) -> bool {
        self.marks.has(word)
    }

    pub fn unit(&self) -> Option<Word> {
        self.amount.map(|(unit, _)| unit)
    }

    /// Whether a bare number after this clause can only be in metres, degrees or seconds.
    pub fn is_in_plain_units(&self) -> bool {
        self.amount.is_none_or(|(unit, value)| unit != Length || value >= 1.0)
            && self.seconds.is_none_or(|seconds| seconds < 60.0)
    }

    pub fn has_slots(&self) -> bool {
        self.side.is_some()
            || self.amount.is_some()
            || self.seconds.is_some()
            || !self.targets.is_empty()
    }

    pub fn has_verb(&self) -> bool {
        self.marks.any(VERBS)
    }

    pub fn is_blank(&self) -> bool {
        let follow_up = self.marks.any(words![Little, Farther, Again, Same, Undo, Reorder, Shape]);
        !self.has_slots() && !self.has_verb() && !follow_up && self.count.is_none()
    }

    /// `None` when the words fit several kinds, as a bare number or "a bit more" does.
    pub fn kind(&self) -> Option<Kind> {
        if !self.targets.is_empty() {
            Some(Kind::Trip)
        } else if self.has(Turn)
            || matches!(self.side, Some(Left | Right))
            || self.unit() == Some(Angle)
        {
            Some(Kind::Rotation)
        } else if matches!(self.side, Some(Forward | Backward | Back))
            || self.unit() == Some(Length)
            || self.has(Farther)
        {
            Some(Kind::Straight)
        } else if self.marks.any(words![Wait, Stop]) || self.seconds.is_some() && !self.has_verb() {
            Some(Kind::Pause)
        } else {
            None
        }
    }

    /// Fills this clause's empty slots from `other`.
    pub fn inherit(&mut self, other: &Clause) {
        self.side = self.side.or(other.side);
        if self.amount.is_none() && self.seconds.is_none() && !self.has(Little) {
            (self.amount, self.seconds) = (other.amount, other.seconds);
            if other.has(Little) {
                self.marks.add(Little);
            }
        }
        self.count = self.count.or(other.count);
        self.speed = self.speed.or(other.speed);
    }

    /// The clause that would have given `step`.
    pub fn of(step: &Step) -> Clause {
        let trip =
            |target| Clause { marks: words![GoTo], targets: vec![target], ..Clause::default() };
        let (verb, side, amount, manner) = match *step {
            Step::Goto { ref place } => return trip(Target::Named(vec![place.clone()])),
            Step::GotoPose { x, y, yaw } => return trip(Target::Pose { x, y, yaw }),
            Step::Return => return Clause { marks: words![Return], ..Clause::default() },
            Step::Wait { seconds } => {
                return Clause { marks: words![Wait], seconds: Some(seconds), ..Clause::default() };
            }
            Step::Move { distance_m, direction, manner } => {
                let side = if direction == MoveDirection::Forward { Forward } else { Backward };
                (Move, Some(side), distance_m.map(|metres| (Length, metres.abs())), manner)
            }
            Step::Turn { angle_deg, direction, manner } => {
                let side = match direction {
                    TurnDirection::Left => Some(Left),
                    TurnDirection::Right => Some(Right),
                    TurnDirection::Either => None,
                };
                (Turn, side, angle_deg.map(|degrees| (Angle, degrees.abs())), manner)
            }
            // The context keeps every other step as a trip, or not at all.
            _ => return Clause::default(),
        };
        let marks = Words::of(&[verb, For, if manner.a_little { Little } else { verb }]);
        Clause {
            marks,
            side,
            amount,
            seconds: manner.seconds,
            speed: manner.speed,
            ..Clause::default()
        }
    }
}
