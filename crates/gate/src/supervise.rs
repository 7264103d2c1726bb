//! What was required for release must hold while the body moves.

use crate::action::{Released, Stage};
use crate::{Gate, Instruction, localised, ready, zones};
use contracts::{Condition, Mode, Moment, Now, Problem, code};
use std::time::Duration;

/// One bad covariance ends nothing, unless no other follows it for this long.
const UNSURE_FOR: Duration = Duration::from_secs(3);

impl Gate {
    pub(crate) fn supervise(&mut self, body_id: &str, now: Now) {
        // A lost link takes every other fact with it, and the executor names that cause itself.
        let Some(state) = self.bodies.get(body_id).filter(|it| it.condition.link_up) else {
            return;
        };
        let Some(action_id) = state.action_id.clone() else { return };
        let stage = self.actions.get_mut(&action_id).map(|action| &mut action.stage);
        let Some(Stage::Running { released, .. }) = stage else { return };
        if let Err(cause) = released.still_holds(&state.condition, now.moment) {
            return self.halt(&action_id, &cause, now);
        }
        let Released { checked, speed_mps, .. } = released;
        let allowed =
            state.condition.pose.and_then(|pose| checked.body.speed_at(pose, checked.command));
        if let Some(allowed) = allowed.filter(|allowed| Some(*allowed) != *speed_mps) {
            *speed_mps = Some(allowed);
            self.instruct(body_id, Instruction::Limit { action_id, speed_mps: allowed });
        }
    }
}

impl Released {
    fn still_holds(&mut self, live: &Condition, now: Moment) -> Result<(), Problem> {
        if self.checked.mode == Mode::Real {
            ready::check_deadman(live)?;
        }
        if localised::is_needed(&self.checked.body, &self.checked.offer, live) {
            self.still_localised(live, now)?;
        }
        let Self { checked, area, leaving, .. } = self;
        if area.is_some_and(|area| !live.pose.is_some_and(|pose| area.contains(pose))) {
            return Err(code::AUTHORITY_WITHDRAWN.because("The robot left its approved area."));
        }
        match live.pose.and_then(|pose| checked.body.trespass(pose)) {
            Some(zone) if Some(zone) != leaving.as_deref() => {
                return Err(zones::entering("The robot entered", zone));
            }
            Some(_) => {}
            None => *leaving = None,
        }
        Ok(())
    }

    /// The laser's word in a condition has outlasted several scans already, so it counts at once.
    fn still_localised(&mut self, live: &Condition, now: Moment) -> Result<(), Problem> {
        let Self { checked, unsure, .. } = self;
        localised::check_placed(&checked.body, live)?;
        let limits = &checked.offer.limits;
        let Err(cause) =
            localised::check_belief(limits, checked.mode, live.laser, live.uncertainty)
        else {
            *unsure = None;
            return Ok(());
        };
        let (first, since) = *unsure.get_or_insert((live.uncertainty, now));
        if first == live.uncertainty && now < since + UNSURE_FOR { Ok(()) } else { Err(cause) }
    }
}
