//! Turns ordered clauses into steps, taking what they leave unsaid from the context.

mod relative;
mod trips;

use super::clause::{Clause, Kind, TRAVEL};
use super::remarks::Mention;
use crate::places::Places;
use crate::text::tokens::Target;
use crate::text::word::{Word, Word::*, Words, words};
use crate::{
    Clarification, Context, Draft, Limit, MAX_REPEATS, MAX_STEPS, Plan, Reading, Reason, Speed,
    Step,
};

/// "In an hour, go…" is a schedule rather than a wait.
const MAX_UNMARKED_WAIT_S: f64 = 120.0;

pub(super) struct Setting<'a> {
    pub places: &'a Places,
    pub context: &'a Context,
    pub mention: Option<Mention>,
    pub said: Words,
    /// A verb was said that only a vehicle obeys.
    pub drives: bool,
    pub replaces: bool,
}

/// What keeps a command from being a plan. `None` in its place means that it was not understood.
type Refusal = Option<Reason>;

enum Doubt {
    Place(Option<Target>),
    Way,
    Driving,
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

/// Whether a direction with no amount says where a place lies rather than orders a step: 去厨房左边, 直走到门口.
fn only_describes(clause: &Clause, previous: Option<&Clause>, next: Option<&Clause>) -> bool {
    let measured = clause.amount.is_some() || clause.marks.any(words![Little, Same, For]);
    if clause.side.is_none() && !clause.has(Around) || clause.kind() == Some(Kind::Trip) || measured
    {
        return false;
    }
    let joined = |later: &Clause| later.link == Words::default() && !later.has(More);
    let is_trip = |other: &Clause| other.kind() == Some(Kind::Trip);
    let leads_there = next.is_some_and(|next| {
        is_trip(next)
            && joined(next)
            && (clause.kind() == Some(Kind::Straight)
                || !next.marks.any(words![GoTo, Go, Move, Return]))
    });
    let sequenced = clause.link.any(words![And, Then]) || clause.has(More);
    let lone = previous.is_some_and(|previous| joined(clause) || is_trip(previous) && !sequenced)
        || next.is_some_and(joined);
    leads_there || !clause.has_verb() && lone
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
    /// A trip has no speed of its own, so the one given for it is the plan's. The slower wins.
    fn note_speed(&mut self, clause: &Clause) {
        let is_a_move =
            clause.side.is_some() || clause.amount.is_some() || clause.seconds.is_some();
        self.speed = match (self.speed, clause.speed) {
            (Some(Speed::Mps(old)), Some(Speed::Mps(new))) if !is_a_move => {
                Some(Speed::Mps(old.min(new)))
            }
            (_, Some(Speed::Mps(_))) if !is_a_move => clause.speed,
            (None | Some(Speed::Fast), Some(Speed::Slow | Speed::Fast)) => clause.speed,
            (kept, _) => kept,
        };
    }
    fn all(&mut self, clauses: &[Clause]) -> Result<(), Refusal> {
        // "When you reach the door" only leads up to something else.
        require(
            clauses.iter().any(|clause| !clause.marks.any(words![Arrive, After, From, Shape, Via])),
        )?;
        let mut whole_count = None;
        for (i, clause) in clauses.iter().enumerate() {
            self.note_speed(clause);
            require(!only_describes(
                clause,
                i.checked_sub(1).map(|i| &clauses[i]),
                clauses.get(i + 1),
            ))?;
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
                // "Repeat three times forward and left" may count one step or all.
                require(i > 0 || self.alone || clause.count.is_none() || !clause.has(Again))?;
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
            // "The last step" and 再走一次 may be only a part of the plan.
            let turns = plan.steps.iter().any(|step| matches!(step, Step::Turn { .. }));
            require(!(clause.has(Last) && plan.steps.len() > 1 || clause.has(Move) && turns))?;
            self.steps.clone_from(&plan.steps);
            self.speed = self.speed.or(plan.speed);
            return self.repeat(0, clause.count.unwrap_or(1.0));
        }
        // "Go to the door, then turn, three times" hardly repeats the trip.
        let trips = self.steps.iter().filter_map(Context::destination).count();
        require(
            trips != 1 || self.steps.len() == 1 || Context::destination(&self.steps[0]).is_none(),
        )?;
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
        // After turning round, "back" may be where the robot now faces.
        let turned_round = matches!(self.steps.last(), Some(Step::Turn { angle_deg: Some(angle), .. }) if angle.abs() == 180.0);
        let ambiguous = goes_back || clause.side == Some(Back) && clause.has(Move);
        require(!(turned_round && ambiguous && clause.targets.is_empty()))?;
        match clause.kind() {
            Some(Kind::Trip) => self.trip(clause),
            _ if clause.has(Undo) => {
                let turned = matches!(self.last_motion(), Some(Step::Turn { .. }));
                require(!(clause.has_slots() || turned && clause.has(Backward)))?;
                self.undo()
            }
            Some(Kind::Straight) | None if goes_back && unmeasured => {
                require(clause.count.is_none()).and_then(|()| self.go_back())
            }
            None if clause.has(Arrive) => require(matches!(
                self.steps.last(),
                Some(Step::Goto { .. } | Step::GotoPose { .. } | Step::Move { .. })
            )),
            None if clause.marks.any(words![GoTo, To, Patrol]) && !clause.has(Back) => {
                // After several trips, 再去一次 may mean the last or all.
                let trips = self.setting.context.plan().map_or(0, |plan| plan.steps.len());
                require(unmeasured && !(trips > 1 && clause.marks.any(words![More, Again])))?;
                self.go(clause.has(GoTo).then_some(&Target::Referred(There)).ok_or(None)?, clause)
            }
            // "Visit A and B, waiting five seconds at each".
            Some(Kind::Pause) if clause.has(Each) => {
                let trips = std::mem::take(&mut self.steps);
                require(
                    !trips.is_empty()
                        && trips.iter().all(|step| Context::destination(step).is_some()),
                )?;
                trips.into_iter().try_for_each(|trip| {
                    self.steps.push(trip);
                    self.wait(clause)
                })
            }
            Some(Kind::Pause) => {
                if clause.seconds.is_none()
                    && let Some(&Step::Wait { seconds }) = self.last_step()
                {
                    let factor = match clause.amount {
                        Some((Scale, factor)) => Some(factor),
                        None if clause.has(Same) || clause.has(More) && clause.count.is_some() => {
                            Some(1.0)
                        }
                        _ => None,
                    };
                    if let Some(factor) = factor {
                        self.steps.push(Step::Wait { seconds: seconds * factor });
                        return Ok(());
                    }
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
            .filter(|&(unit, _)| unit == Number && clause.has(Wait) && !clause.has(Little))
            .map(|(_, value)| value);
        require(clause.side.is_none() && (clause.amount.is_none() || clause.seconds.is_none()))?;
        let seconds = clause.seconds.or(bare).filter(|&seconds| seconds > 0.0).ok_or(None)?;
        self.steps.push(Step::Wait { seconds });
        Ok(())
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

    /// One doubt makes a question. With two, the speaker had better start again.
    fn doubt(&mut self, doubt: Doubt, gap: Step) -> Result<(), Refusal> {
        require(self.doubt.replace(doubt).is_none() && !self.steps.contains(&gap))?;
        self.steps.push(self.gap.insert(gap).clone());
        Ok(())
    }

    /// "前进、后退、左转和右转" names what a robot can do.
    fn only_lists_directions(&self) -> bool {
        let clauses: Vec<Clause> = self.steps.iter().map(Clause::of).collect();
        let bare = |clause: &Clause| {
            clause.side.is_some()
                && clause.amount.is_none()
                && clause.seconds.is_none()
                && !clause.has(Little)
        };
        let opposed = |pair: &[Clause]| pair[0].side.map(opposite) == pair[1].side;
        let said = self.setting.said;
        (said.has(Modal) || !said.any(words![Go, Move, Turn]))
            && !said.any(words![Then, First, More])
            && clauses.iter().all(bare)
            && clauses.windows(2).any(opposed)
    }

    fn finish(self) -> Option<Reading> {
        if self.only_lists_directions() {
            return None;
        }
        let gaps =
            (0..self.steps.len()).filter(|&i| Some(&self.steps[i]) == self.gap.as_ref()).collect();
        let plan = Plan { steps: self.steps, speed: self.speed, replaces: self.setting.replaces };
        let Some(doubt) = self.doubt else {
            return (!plan.steps.is_empty()).then_some(Reading::Plan(plan));
        };
        let draft = Draft { plan, gaps };
        let (heard, mut candidates) = match doubt {
            Doubt::Way => return Some(Reading::Ask(Clarification::WhichWay { draft })),
            Doubt::Driving => return Some(Reading::Ask(Clarification::WhetherToDrive { draft })),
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
