//! Trips to places, whether named or only referred to.

use super::{Builder, Doubt, Refusal, require};
use crate::parse::clause::{Clause, TRAVEL};
use crate::parse::remarks::Mention;
use crate::text::tokens::Target;
use crate::text::word::{Word::*, words};
use crate::{Context, Step};

impl Builder<'_> {
    pub(super) fn trip(&mut self, clause: &Clause) -> Result<(), Refusal> {
        let stays = clause.marks.any(words![Wait, Stop]);
        let waits = stays && (clause.seconds.is_some() || clause.amount.is_some());
        let laps = clause.has(Patrol) && clause.unit() == Some(Angle);
        require(
            clause.side.is_none_or(|side| side == Back)
                && !clause.marks.any(words![Turn, Around, Farther, Undo]),
        )?;
        require(
            waits
                || laps
                || clause.amount.is_none()
                    && clause.seconds.is_none()
                    && (stays || !clause.has(Little)),
        )?;
        require(!clause.has(Toward) || clause.marks.any(words![Go, Move, GoTo]))?;
        require(waits || !clause.has(Each))?;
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
        // "After the kitchen, …" means no second trip if that is where the robot was last sent.
        let leads_up = clause.has(After) && !directed && !self.alone && self.steps.is_empty();
        if leads_up
            && self
                .trail()
                .pop()
                .is_some_and(|place| clause.targets == [Target::Named(vec![place])])
        {
            return Ok(());
        }
        let implied = leads_up
            || !self.steps.is_empty()
            || !self.alone && said.any(words![Then, First, Last])
            || (sequenced || said.has(Please)) && follows_trip
            || said.any(words![Please, Fast, Thanks])
                && self.alone
                && !said.any(words![Ma, QuestionMark, Modal, Lead])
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

    pub(super) fn go(&mut self, target: &Target, clause: &Clause) -> Result<(), Refusal> {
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
                    (goes_back || !clause.marks.any(words![Again, More, Arrive]))
                        && self.is_at_a_place()
                        && trail.last() == Some(place)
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

    pub(super) fn go_back(&mut self) -> Result<(), Refusal> {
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
}
