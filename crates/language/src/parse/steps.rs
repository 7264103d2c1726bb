//! Turns ordered clauses into steps, taking what they leave unsaid from the context.

use super::clause::{Clause, Kind, TRAVEL};
use super::remarks::Mention;
use crate::places::Places;
use crate::text::tokens::Target;
use crate::text::word::{Word, Word::*, Words, words};
use crate::{
    Clarification, Context, Draft, Limit, MAX_REPEATS, MAX_STEPS, Manner, MoveDirection, Plan,
    Reading, Reason, Speed, Step, TurnDirection,
};

/// "Forward 2" is metres, but "forward 20" may be centimetres; "left 90" is degrees, but "left 2" may be radians.
const BARE_NUMBER_DIVIDE: f64 = 5.0;
/// "Go back 30 seconds" is for a music player, unless it says "for".
const MAX_UNMARKED_DRIVE_S: f64 = 9.0;
/// "In an hour, go…" is a schedule rather than a wait.
const MAX_UNMARKED_WAIT_S: f64 = 120.0;

pub(super) struct Setting<'a> {
    pub places: &'a Places,
    pub context: &'a Context,
    pub mention: Option<Mention>,
    pub said: Words,
    pub replaces: bool,
}

/// What keeps a command from being a plan. `None` in its place means that it was not understood.
type Refusal = Option<Reason>;

enum Doubt {
    Place(Option<Target>),
    Way,
}

pub(super) fn resolve(clauses: &[Clause], setting: Setting) -> Option<Reading> {
    let mut builder = Builder {
        setting,
        steps: Vec::new(),
        doubt: None,
        gap: None,
        speed: None,
        alone: clauses.len() == 1,
    };
    match builder.all(clauses) {
        Ok(()) => builder.finish(),
        Err(reason) => reason.map(Reading::NoMotion),
    }
}

pub(super) fn opposite(side: Word) -> Word {
    match side {
        Left => Right,
        Right => Left,
        Forward => Backward,
        _ => Forward,
    }
}

fn require(condition: bool) -> Result<(), Refusal> {
    condition.then_some(()).ok_or(None)
}

struct Builder<'a> {
    setting: Setting<'a>,
    steps: Vec<Step>,
    doubt: Option<Doubt>,
    /// The step that stands in for the answer to the doubt.
    gap: Option<Step>,
    speed: Option<Speed>,
    alone: bool,
}

impl Builder<'_> {
    fn all(&mut self, clauses: &[Clause]) -> Result<(), Refusal> {
        // "When you reach the door" only leads up to something else.
        require(
            clauses.iter().any(|clause| !clause.marks.any(words![Arrive, After, From, Shape])),
        )?;
        let mut whole_count = None;
        for (i, clause) in clauses.iter().enumerate() {
            if let Some(speed @ (Speed::Slow | Speed::Fast)) = clause.speed {
                self.speed = self.speed.filter(|&speed| speed == Speed::Slow).or(Some(speed));
            }
            let start = self.steps.len();
            let names_nothing = !clause.has_slots()
                && !clause.marks.any(TRAVEL.and(words![Turn, Wait, Little, Farther, Undo]));
            if clause.has(Shape) {
                // Only the heading of steps that are spelled out.
                require(i == 0 && clauses.len() > 2)?;
            } else if names_nothing
                && (clause.count.is_some() || clause.marks.any(words![Again, Same]))
            {
                if i == 0
                    && !self.alone
                    && !clause.marks.any(words![More, Same])
                    && clause.count.is_some()
                {
                    whole_count = clause.count;
                } else {
                    self.again(clause)?;
                }
            } else {
                self.clause(clause, clauses.get(i + 1))?;
                let laps = clause
                    .amount
                    .filter(|_| clause.has(Patrol))
                    .map(|(_, degrees)| degrees / 360.0);
                self.repeat(start, clause.count.or(laps).unwrap_or(1.0))?;
            }
        }
        self.repeat(0, whole_count.unwrap_or(1.0))
    }

    /// Makes the steps from `start` happen `count` times in all.
    fn repeat(&mut self, start: usize, count: f64) -> Result<(), Refusal> {
        require(count >= 1.0 && count.fract() == 0.0)?;
        if count > MAX_REPEATS as f64 {
            return Err(Some(Reason::PastLimit(Limit::Repeats(MAX_REPEATS))));
        }
        let end = self.steps.len();
        (1..count as usize).for_each(|_| self.steps.extend_from_within(start..end));
        if self.steps.len() > MAX_STEPS {
            return Err(Some(Reason::PastLimit(Limit::Steps(MAX_STEPS))));
        }
        Ok(())
    }

    fn again(&mut self, clause: &Clause) -> Result<(), Refusal> {
        if self.steps.is_empty() {
            require(clause.marks.any(words![Again, Same, More]))?;
            let plan = self.setting.context.repeatable().ok_or(Some(Reason::NothingToRepeat))?;
            self.steps.clone_from(&plan.steps);
            self.speed = self.speed.or(plan.speed);
            return self.repeat(0, clause.count.unwrap_or(1.0));
        }
        let extra =
            clause.has(More) || clause.count.is_none_or(|count| count == 1.0) && clause.has(Again);
        self.repeat(0, clause.count.unwrap_or(1.0) + f64::from(extra))
    }

    fn clause(&mut self, clause: &Clause, next: Option<&Clause>) -> Result<(), Refusal> {
        let unmeasured = clause.amount.is_none() && clause.seconds.is_none() && !clause.has(Little);
        let after_trip = !clause.has_verb()
            && matches!(self.steps.last(), Some(Step::Goto { .. } | Step::GotoPose { .. }));
        let goes_back = clause.has(Return)
            || clause.side == Some(Back) && (after_trip || clause.marks.any(words![Go, GoTo]));
        match clause.kind() {
            Some(Kind::Trip) => self.trip(clause),
            _ if clause.has(Undo) => require(!clause.has_slots()).and_then(|()| self.undo()),
            Some(Kind::Straight) | None if goes_back && unmeasured => self.go_back(),
            None if clause.has(Arrive) => require(matches!(
                self.steps.last(),
                Some(Step::Goto { .. } | Step::GotoPose { .. })
            )),
            None if clause.marks.any(words![GoTo, To, Patrol]) && !clause.has(Back) => {
                require(unmeasured)?;
                self.go(clause.has(GoTo).then_some(&Target::Referred(There)).ok_or(None)?, clause)
            }
            Some(Kind::Pause) => {
                if clause.seconds.is_none()
                    && clause.has(Same)
                    && let Some(step @ Step::Wait { .. }) = self.last_step()
                {
                    self.steps.push(step.clone());
                    return Ok(());
                }
                let leads_on = clause.has(After)
                    || next.is_some_and(|next| next.link.has(Then) || next.has(More));
                let brief = clause.seconds.is_some_and(|seconds| seconds <= MAX_UNMARKED_WAIT_S);
                let extends =
                    clause.has(More) && matches!(self.last_step(), Some(Step::Wait { .. }));
                require(clause.has_verb() || leads_on && brief || extends)?;
                self.wait(clause)
            }
            _ => self.relative(clause),
        }
    }

    fn wait(&mut self, clause: &Clause) -> Result<(), Refusal> {
        let bare = clause
            .amount
            .filter(|&(unit, _)| unit == Number && clause.has(Wait))
            .map(|(_, value)| value);
        require(clause.side.is_none() && (clause.amount.is_none() || clause.seconds.is_none()))?;
        let seconds = clause.seconds.or(bare).filter(|&seconds| seconds > 0.0).ok_or(None)?;
        self.steps.push(Step::Wait { seconds });
        Ok(())
    }

    fn trip(&mut self, clause: &Clause) -> Result<(), Refusal> {
        let stays = clause.marks.any(words![Wait, Stop]);
        let waits = stays && (clause.seconds.is_some() || clause.amount.is_some());
        let laps = clause.has(Patrol) && clause.unit() == Some(Angle);
        require(
            clause.side.is_none_or(|side| side == Back)
                && !clause.marks.any(words![Turn, Around, Farther]),
        )?;
        require(
            waits
                || laps
                || clause.amount.is_none()
                    && clause.seconds.is_none()
                    && (stays || !clause.has(Little)),
        )?;
        require(!clause.has(Toward) || clause.marks.any(words![Go, Move, GoTo]))?;
        require(!waits || clause.targets.len() == 1 || clause.has(Each))?;
        let directed = clause.marks.any(TRAVEL.and(words![Go]))
            || clause.has(At) && (stays || clause.link.has(Then));
        if clause.has(From) || clause.has(At) && !directed {
            // It says where the robot is, which must be what we know.
            let here = self.trail().pop().map(|place| vec![Target::Named(vec![place])]);
            return require(here.as_ref() == Some(&clause.targets) && !waits);
        }
        require(directed || !clause.marks.any(words![Move, Stop, Wait, For]))?;
        let said = self.setting.said;
        let follows_trip = matches!(self.setting.context.last_step(), Some(Step::Goto { .. }));
        let sequenced = clause.link.any(words![Then, And])
            || clause.marks.any(words![First, Last, More, Instead]);
        let implied = !self.steps.is_empty()
            || !self.alone && said.any(words![Then, First, Last])
            || (sequenced || said.has(Please)) && follows_trip
            || said.has(Please) && self.alone && !said.any(words![Ma, QuestionMark, Modal])
            || clause.has(Instead);
        for target in &clause.targets {
            match target {
                Target::Named(ids) if !directed && !implied => {
                    require(self.alone && clause.targets.len() == 1 && !said.has(Lead))?;
                    self.doubt(
                        Doubt::Place(Some(Target::Named(ids.clone()))),
                        Step::Goto { place: String::new() },
                    )?;
                }
                Target::Pose { .. } if !directed && !implied => return Err(None),
                _ => self.go(target, clause)?,
            }
            if waits {
                self.wait(&Clause { side: None, ..clause.clone() })?;
            }
        }
        Ok(())
    }

    fn go(&mut self, target: &Target, clause: &Clause) -> Result<(), Refusal> {
        let mut trail = self.trail();
        let place = match target {
            &Target::Pose { x, y, yaw } => {
                self.steps.push(Step::GotoPose { x, y, yaw });
                return Ok(());
            }
            Target::Named(ids) => ids.first().filter(|_| ids.len() == 1).cloned(),
            Target::Unknown(_) => None,
            Target::Preceding(place) => {
                trail.iter().rposition(|p| p == place).and_then(|i| trail.drain(..i).next_back())
            }
            Target::Referred(Earliest) => trail.first().filter(|_| trail.len() > 1).cloned(),
            Target::Referred(Previous) => self.previous_place(),
            Target::Referred(Here) => {
                self.mention().filter(|m| m.speaker_is_there).and_then(|m| m.place)
            }
            Target::Referred(_)
                if self.steps.last().and_then(Context::destination).is_some()
                    && self.setting.mention.is_none()
                    && !clause.has(Return)
                    && clause.side.is_none() =>
            {
                return Ok(());
            }
            Target::Referred(_) => {
                let goes_back = clause.has(Return) || clause.side == Some(Back);
                let already_there = |place: &String| {
                    goes_back && self.is_at_a_place() && trail.last() == Some(place)
                };
                self.mention()
                    .and_then(|mention| mention.place)
                    .filter(|place| !already_there(place))
            }
        };
        let Some(place) = place.filter(|place| !place.is_empty()) else {
            return self
                .doubt(Doubt::Place(Some(target.clone())), Step::Goto { place: String::new() });
        };
        let step = Step::Goto { place };
        // "Go to the door, and at the door wait" is one trip.
        if self.steps.last() != Some(&step) {
            self.steps.push(step);
        }
        Ok(())
    }

    fn mention(&self) -> Option<Mention> {
        let earlier = || {
            Some(Mention { place: self.setting.context.focus().cloned(), speaker_is_there: false })
        };
        self.setting.mention.clone().or_else(earlier)
    }

    /// The places visited, this plan's included. An empty name stands for coordinates.
    fn trail(&self) -> Vec<String> {
        self.setting
            .context
            .trail()
            .iter()
            .cloned()
            .chain(self.steps.iter().filter_map(Context::destination))
            .collect()
    }

    fn last_step(&self) -> Option<&Step> {
        self.steps.last().or(self.setting.context.last_step())
    }

    fn last_motion(&self) -> Option<&Step> {
        self.steps
            .iter()
            .rev()
            .chain(self.setting.context.last_step())
            .find(|step| !matches!(step, Step::Wait { .. }))
    }

    fn is_at_a_place(&self) -> bool {
        let earlier = self.setting.context.plan().map_or(&[][..], |plan| &plan.steps);
        let mut steps = earlier.iter().chain(&self.steps).rev();
        !matches!(
            steps.find(|step| !matches!(step, Step::Wait { .. } | Step::Turn { .. })),
            Some(Step::Move { .. })
        )
    }

    fn previous_place(&self) -> Option<String> {
        self.trail()
            .into_iter()
            .rev()
            .nth(usize::from(self.is_at_a_place()))
            .filter(|place| !place.is_empty())
    }

    fn go_back(&mut self) -> Result<(), Refusal> {
        let finished = self.setting.context.finished().map_or(&[][..], |plan| &plan.steps);
        let mission = if self.steps.is_empty() { finished } else { &self.steps };
        let trips = mission.iter().filter_map(Context::destination).count();
        let start = self.trail().into_iter().rev().nth(trips).filter(|place| !place.is_empty());
        let step = match (mission, start) {
            ([], _) => return self.doubt(Doubt::Place(None), Step::Goto { place: String::new() }),
            (
                [Step::Move { distance_m: Some(_), .. } | Step::Turn { angle_deg: Some(_), .. }],
                _,
            ) => return self.undo(),
            (_, Some(place))
                if trips == 1 && self.setting.context.began_at_a_place(!self.steps.is_empty()) =>
            {
                Step::Goto { place }
            }
            _ => Step::Return,
        };
        self.steps.push(step);
        Ok(())
    }

    fn undo(&mut self) -> Result<(), Refusal> {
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

    /// A move or a turn.
    fn relative(&mut self, clause: &Clause) -> Result<(), Refusal> {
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
            return self.turn(clause, amount, manner);
        }
        require(bare.is_none_or(|value| value <= BARE_NUMBER_DIVIDE && clause.side.is_some()))?;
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
            (None, None) => require(clause.has(Move)).map(|()| self.steps.push(step)),
            (None, Some(_)) if !clause.has_verb() => self.doubt(Doubt::Way, step),
            _ => {
                self.steps.push(step);
                Ok(())
            }
        }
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
        let copies = clause.has(Same) || clause.unit() == Some(Scale);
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
        // In "左转30度再走一米" 再 only means "then".
        let fresh = !self.steps.is_empty()
            && clause.has(Move)
            && clause.amount.is_some()
            && last.side == Some(Backward);
        require(
            !(extends && fresh)
                && (clause.unit() != Some(Number) || !extends || last.is_in_plain_units()),
        )?;
        if reverses {
            clause.side = Some(opposite(last.side.ok_or(None)?));
        }
        let unmeasured = clause.amount.is_none() && clause.seconds.is_none() && !clause.has(Little);
        if let Some((Scale, factor)) = clause.amount {
            clause.amount =
                Some(last.amount.map(|(unit, value)| (unit, value * factor)).ok_or(None)?);
        }
        let repeats = clause.has(Again) || clause.has(More) && clause.count.is_some();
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

    /// One doubt makes a question. With two, the speaker had better start again.
    fn doubt(&mut self, doubt: Doubt, gap: Step) -> Result<(), Refusal> {
        require(self.doubt.replace(doubt).is_none() && !self.steps.contains(&gap))?;
        self.steps.push(self.gap.insert(gap).clone());
        Ok(())
    }

    fn finish(self) -> Option<Reading> {
        let gaps =
            (0..self.steps.len()).filter(|&i| Some(&self.steps[i]) == self.gap.as_ref()).collect();
        let plan = Plan { steps: self.steps, speed: self.speed, replaces: self.setting.replaces };
        let Some(doubt) = self.doubt else {
            return (!plan.steps.is_empty()).then_some(Reading::Plan(plan));
        };
        let draft = Draft { plan, gaps };
        let (heard, mut candidates) = match doubt {
            Doubt::Way => return Some(Reading::Ask(Clarification::WhichWay { draft })),
            Doubt::Place(Some(Target::Named(ids))) => (ids[0].clone(), ids),
            Doubt::Place(Some(Target::Unknown(name))) => {
                (name.clone(), self.setting.places.resembling(&name))
            }
            Doubt::Place(_) => return Some(Reading::Ask(Clarification::WhereTo { draft })),
        };
        Some(Reading::Ask(match candidates.len() {
            0 => Clarification::UnknownPlace { name: heard, draft },
            1 => Clarification::DidYouMean { heard, place: candidates.remove(0), draft },
            _ => Clarification::WhichPlace { candidates, draft },
        }))
    }
}
