//! Moves and turns from where the robot stands.

use super::{Builder, Doubt, Refusal, Setting, opposite, require};
use crate::parse::clause::{Clause, Kind};
use crate::text::word::{Word::*, words};
use crate::{MAX_STEPS, Manner, MoveDirection, Reason, Speed, Step, TurnDirection};

/// "Forward 2" is metres, but "forward 20" may be centimetres; "left 90" is degrees, but "left 2" may be radians.
const BARE_NUMBER_DIVIDE: f64 = 5.0;
/// "Walk ten minutes" is for a person, and "go back an hour" for a clock.
const MAX_UNMARKED_DRIVE_S: f64 = 30.0;

impl Builder<'_> {
    /// A move or a turn.
    pub(super) fn relative(&mut self, clause: &Clause) -> Result<(), Refusal> {
        require(!clause.marks.any(words![GoTo, To, At, From, Via, Patrol, Arrive, Wait, Stop]))?;
        let clause = &self.fill_in(clause)?;
        require(clause.amount.is_none() || clause.seconds.is_none())?;
        require(
            clause
                .seconds
                .is_none_or(|s| s > 0.0 && (clause.has(For) || s <= MAX_UNMARKED_DRIVE_S)),
        )?;
        require(
            clause
                .amount
                .is_none_or(|(_, value)| value > 0.0 || value < 0.0 && clause.side.is_none()),
        )?;
        let amount = clause.amount.map(|(_, value)| value);
        let speed = clause.speed.filter(|speed| matches!(speed, Speed::Mps(_) | Speed::RadPerS(_)));
        let manner = Manner {
            seconds: clause.seconds,
            a_little: clause.has(Little) && amount.is_none(),
            speed,
        };
        let bare = clause.amount.filter(|&(unit, _)| unit == Number).map(|(_, value)| value.abs());
        // Alone, "right" agrees and "back" greets, unless the robot is being steered.
        let lone = !clause.has_verb() && amount.is_none() && !manner.a_little && !clause.has(For);
        let tag = clause.side == Some(Right)
            && !self.steps.is_empty()
            && !clause.link.any(words![Then, And]);
        let steering =
            !tag && matches!(self.last_step(), Some(Step::Move { .. } | Step::Turn { .. }));
        require(
            !lone
                || !clause.has(Lead)
                    && clause.seconds.is_none()
                    && (steering || !matches!(clause.side, Some(Right | Back))),
        )?;
        if clause.kind() == Some(Kind::Rotation) {
            require(
                bare.is_none_or(|value| value >= BARE_NUMBER_DIVIDE)
                    && !matches!(speed, Some(Speed::Mps(_))),
            )?;
            // "Move left" may mean sideways.
            require(clause.has(Turn) || !clause.has(Move) || clause.unit() == Some(Angle))?;
            // "Turn back five seconds" rewinds.
            require(clause.seconds.is_none() || matches!(clause.side, None | Some(Left | Right)))?;
            return self.turn(clause, amount, manner);
        }
        require(bare.is_none_or(|value| {
            // "Go back one" turns a page.
            value <= BARE_NUMBER_DIVIDE
                && !(clause.has(Go) && clause.has(Back) && value.fract() == 0.0)
                && (clause.side.is_some()
                    || clause.has(Move) && !clause.has(More) && value.fract() != 0.0)
        }))?;
        require(!matches!(speed, Some(Speed::RadPerS(_))) && !clause.has(Around))?;
        let backward = matches!(clause.side, Some(Backward | Back))
            || amount.is_some_and(|metres| metres < 0.0);
        let (direction, sign) =
            if backward { (MoveDirection::Backward, -1.0) } else { (MoveDirection::Forward, 1.0) };
        let step =
            Step::Move { distance_m: amount.map(|metres| sign * metres.abs()), direction, manner };
        match (clause.side, amount) {
            (None, None) if clause.has(Move) && clause.seconds.is_none() => {
                self.doubt(Doubt::Way, step)
            }
            // "Run for an hour" is for an appliance.
            (None, None) if !clause.has(Move) || clause.seconds > Some(MAX_UNMARKED_DRIVE_S) => {
                Err(None)
            }
            (_, None) if clause.seconds.is_some() && !self.means_driving(clause) => {
                self.doubt(Doubt::Driving, step)
            }
            (None, Some(_)) if !clause.has_verb() => self.doubt(Doubt::Way, step),
            _ => {
                self.steps.push(step);
                Ok(())
            }
        }
    }

    /// Whether a timed move cannot be meant for a media player, as "go forward five seconds" can.
    fn means_driving(&self, clause: &Clause) -> bool {
        let Setting { drives, said, .. } = self.setting;
        drives
            || said.any(words![Mps, Slow, Length, Angle, Left, Right, Place])
            || clause.has(Move) && clause.has(For) && clause.side == Some(Forward)
            || clause.marks.any(words![More, Again, Same, Undo]) && self.last_motion().is_some()
    }

    fn turn(
        &mut self,
        clause: &Clause,
        amount: Option<f64>,
        manner: Manner,
    ) -> Result<(), Refusal> {
        let about = clause.has(Around) || matches!(clause.side, Some(Back | Backward));
        let degrees =
            amount.or((about && manner.seconds.is_none() && !manner.a_little).then_some(180.0));
        let direction = match clause.side {
            Some(Left) => TurnDirection::Left,
            Some(Right) => TurnDirection::Right,
            _ if degrees.is_some_and(|degrees| degrees < 0.0) => TurnDirection::Right,
            _ => TurnDirection::Either,
        };
        let sign = if direction == TurnDirection::Right { -1.0 } else { 1.0 };
        let step = Step::Turn {
            angle_deg: degrees.map(|degrees| sign * degrees.abs()),
            direction,
            manner,
        };
        let same_either_way = degrees.is_some_and(|degrees| degrees % 180.0 == 0.0);
        if clause.side.is_none() && !clause.has(Turn)
            || direction == TurnDirection::Either && !same_either_way
        {
            return self.doubt(Doubt::Way, step);
        }
        self.steps.push(step);
        Ok(())
    }

    /// Completes "a bit more", "half that" and "the other way" from the last move or turn.
    fn fill_in(&self, clause: &Clause) -> Result<Clause, Refusal> {
        let mut clause = clause.clone();
        let reverses = clause.side == Some(Opposite)
            || clause.has(Return)
            || clause.side == Some(Back) && clause.kind() == Some(Kind::Rotation);
        let copies = clause.has(Same)
            || clause.has(Again) && !clause.has_verb() && clause.side.is_some()
            || clause.unit() == Some(Scale);
        let extends = clause.marks.any(words![More, Farther, Again])
            && clause.side.is_none()
            && !clause.has(Around);
        let earlier =
            self.steps.iter().rev().chain(
                self.setting.context.finished().into_iter().flat_map(|p| p.steps.iter().rev()),
            );
        let mut earlier = earlier
            .filter(|step| !matches!(step, Step::Wait { .. }))
            .map(Clause::of)
            .take(if clause.kind().is_some() && copies { MAX_STEPS } else { 1 });
        let last = earlier.find(|last| {
            matches!(last.kind(), Some(Kind::Straight | Kind::Rotation))
                && (clause.kind().is_none() && !(clause.has(Move) && last.has(Turn))
                    || last.kind() == clause.kind())
        });
        // After a turn, "back a bit" may be a turn; after backing up, "go back a bit" may be either way.
        let unclear = match self.last_motion() {
            Some(Step::Turn { .. }) => !clause.has_verb() && clause.has(Little),
            Some(Step::Move { direction: MoveDirection::Backward, .. }) => {
                clause.has(Go) && !clause.marks.any(words![More, Farther, Again])
            }
            _ => false,
        };
        require(clause.side != Some(Back) || !unclear)?;
        let Some(last) = last else {
            let stands_alone = clause.side == Some(Back) && clause.amount.is_none()
                || clause.has_verb() && clause.amount.is_some();
            if copies
                || (reverses || extends) && !stands_alone
                || reverses && clause.amount.is_some()
            {
                return Err(Some(Reason::NothingToRepeat));
            }
            return Ok(clause);
        };
        // After several steps, "double that" and "the other way" may mean the last or all.
        let several = self.setting.context.finished().is_some_and(|plan| plan.steps.len() > 1);
        require(!(several && self.steps.is_empty() && (copies || reverses) && !clause.has_verb()))?;
        // After a measured move, "and back" may be all the way.
        let bare = !clause.has_verb() && clause.amount.is_none() && !clause.has(Little);
        require(!(bare && clause.side == Some(Back) && !copies && last.unit() == Some(Length)))?;
        // In "左转30度再走一米" 再 only means "then".
        let fresh = !self.steps.is_empty()
            && clause.has(Move)
            && clause.amount.is_some()
            && last.side == Some(Backward);
        require(
            !(extends && fresh)
                && (clause.unit() != Some(Number) || !extends || last.is_in_plain_units()),
        )?;
        if reverses || clause.has(Opposite) && clause.side == Some(Back) && !clause.has(More) {
            clause.side = Some(opposite(last.side.ok_or(None)?));
        }
        let unmeasured = clause.amount.is_none() && clause.seconds.is_none() && !clause.has(Little);
        if let Some((Scale, factor)) = clause.amount {
            clause.amount =
                Some(last.amount.map(|(unit, value)| (unit, value * factor)).ok_or(None)?);
        }
        let repeats = clause.has(Again) || clause.has(More) && clause.count.is_some();
        // After a measured move, a bare "go on" may mean as far again or only a little.
        let vague = extends && unmeasured && !repeats && !copies && !clause.has(Farther);
        require(!vague || last.amount.is_none())?;
        if unmeasured
            && (copies
                || reverses
                || repeats && clause.side.is_none_or(|side| Some(side) == last.side))
        {
            clause.inherit(&last);
        }
        if reverses || copies || extends {
            clause.side = clause.side.or(last.side);
            clause.marks = clause.marks.and(last.marks.without(words![Little, For]));
        }
        Ok(clause)
    }

    pub(super) fn undo(&mut self) -> Result<(), Refusal> {
        let mut last = Clause::of(self.last_motion().ok_or(Some(Reason::NothingToRepeat))?);
        if last.kind() == Some(Kind::Trip) {
            return self.go_back();
        }

        require(
            !self.steps.is_empty()
                || self.setting.context.plan().is_some_and(|plan| plan.steps.len() == 1),
        )?;
        last.side = last.side.map(opposite);
        self.relative(&last)
    }
}
