//! Every way in which an action ends early: stop, cancel, lease and deadline.

use crate::action::{Action, Stage};
use crate::{Gate, Instruction};
use contracts::{Caller, Event, Mode, Moment, Now, Observation, Problem, code};
use std::time::Duration;

/// How long a simulated body is held after a message on its emergency stop topic.
const SIMULATION_HOLD: Duration = Duration::from_secs(3);
/// An executor that has not reported this long after a halt is given up on.
const REPORT_WITHIN: Duration = Duration::from_secs(9);
/// What is left of a lease once its holder has hung up: time to reconnect, and no more.
const HANG_UP_GRACE: Duration = Duration::from_secs(1);
/// Stops of an idle body are recorded this often at most, so that a flood cannot fill the disk.
const IDLE_STOP_RECORD_GAP: Duration = Duration::from_secs(1);
const REMEMBERED_MISSIONS: usize = 1024;

impl Gate {
    /// Anyone may stop, in any state. The shell has told the executors already; this ends what
    /// has not reached them. Returns the actions that it ends.
    pub fn stop(&mut self, body_id: Option<&str>, by: &str, latch: bool, now: Now) -> Vec<String> {
        let (mut body_ids, mut action_ids, mut record) = (Vec::new(), Vec::new(), false);
        let chosen = self.bodies.iter_mut().filter(|(id, _)| body_id.is_none_or(|it| it == *id));
        for (id, state) in chosen {
            state.stops += 1;
            state.last_stop = Some(now.moment);
            state.mission_approval = None;
            self.stopped_missions.extend(state.mission_id.take());
            let running = state.action_id.as_ref().and_then(|id| self.actions.get(id));
            if running.is_some_and(|it| !it.is_halted())
                || (latch && !self.posture.latched.contains(id))
                || state.last_recorded_stop.is_none_or(|at| now.moment >= at + IDLE_STOP_RECORD_GAP)
            {
                state.last_recorded_stop = Some(now.moment);
                record = true;
            }
            body_ids.push(id.clone());
            action_ids.extend(state.action_id.clone());
        }
        let forgotten = self.stopped_missions.len().saturating_sub(REMEMBERED_MISSIONS);
        self.stopped_missions.drain(..forgotten);
        if record {
            let body_id = body_id.map(String::from);
            self.record(Event::Stop { body_id, by: by.into(), emergency: latch }, now);
        }
        if latch {
            self.change_posture(now, |posture| posture.latched.extend(body_ids));
        }
        let cause = Problem::stopped(by, latch);
        action_ids.iter().for_each(|action_id| self.halt(action_id, &cause, now));
        action_ids
    }

    /// A message on the body's emergency stop topic: it latches, except in simulation.
    pub fn emergency_signal(&mut self, body_id: &str, by: &str, now: Now) {
        let Some(state) = self.bodies.get_mut(body_id) else { return };
        let latch = state.body.mode() > Mode::Simulation;
        if !latch {
            state.held_until = now.moment + SIMULATION_HOLD;
        }
        self.stop(Some(body_id), by, latch, now);
    }

    /// Anyone may cancel. False if the action is not open.
    pub fn cancel(&mut self, action_id: &str, by: &Caller, now: Now) -> bool {
        self.halt(
            action_id,
            &code::CANCELLED_BY_CALLER.because(format!("Cancelled by {by}.")),
            now,
        );
        self.actions.contains_key(action_id)
    }

    /// Only the user who submitted may renew, and only a lease that has not run out.
    pub fn renew(&mut self, action_id: &str, by: &Caller, now: Now) -> bool {
        self.expire(action_id, now);
        let Some(action) = self.actions.get_mut(action_id) else { return false };
        let renewable = !action.is_halted() && action.submission.caller.uid == by.uid;
        let Some(checked) = action.checked().filter(|_| renewable) else { return false };
        action.lease_until = now.moment + checked.lease;
        true
    }

    /// The caller that waited for this action's receipt has gone.
    pub fn hung_up(&mut self, action_id: &str, now: Now) {
        if let Some(action) = self.actions.get_mut(action_id) {
            action.lease_until = action.lease_until.min(now.moment + HANG_UP_GRACE);
        }
    }

    /// When [`Gate::tick`] next has work.
    pub fn next_timeout(&self) -> Option<Moment> {
        let open = self.bodies.values().filter_map(|it| self.actions.get(it.action_id.as_ref()?));
        open.filter_map(|action| Some(action.next_timeout()?.0)).min()
    }

    pub fn tick(&mut self, now: Now) {
        self.actions_on_bodies().iter().for_each(|action_id| self.expire(action_id, now));
    }

    pub(crate) fn actions_on_bodies(&self) -> Vec<String> {
        self.bodies.values().filter_map(|state| state.action_id.clone()).collect()
    }

    pub(crate) fn expire(&mut self, action_id: &str, now: Now) {
        let timeout = self.actions.get(action_id).and_then(Action::next_timeout);
        let Some((_, timer)) = timeout.filter(|(at, _)| now.moment >= *at) else { return };
        let cause = match timer {
            Timer::Deadline => code::DEADLINE_EXCEEDED.because("The deadline passed."),
            Timer::Lease => code::LEASE_EXPIRED.because("The caller stopped renewing its lease."),
            Timer::Approval => code::APPROVAL_EXPIRED.because("No operator decided in time."),
            Timer::Report => return self.give_up(action_id, now),
        };
        self.halt(action_id, &cause, now);
    }

    fn give_up(&mut self, action_id: &str, now: Now) {
        let unreported = Observation {
            // It may have sent anything, so it must not count as having sent nothing.
            sent: Some(serde_json::Value::Null),
            interruption: Some(code::REST_NOT_OBSERVED.because("The executor did not report.")),
            ..Observation::default()
        };
        self.conclude(action_id, &unreported, now);
    }

    pub(crate) fn halt_all(&mut self, cause: &Problem, now: Now) {
        self.actions_on_bodies().iter().for_each(|action_id| self.halt(action_id, cause, now));
    }

    /// Ends an action at once if nothing can have been sent, and through its executor otherwise.
    pub(crate) fn halt(&mut self, action_id: &str, cause: &Problem, now: Now) {
        let Some(action) = self.actions.get_mut(action_id) else { return };
        match &mut action.stage {
            Stage::AwaitingApproval { .. } | Stage::Starting(_) => {
                let unsent =
                    Observation { interruption: Some(cause.clone()), ..Default::default() };
                self.conclude(action_id, &unsent, now);
            }
            Stage::Running { halted: halted @ None, .. } => {
                *halted = Some(now.moment);
                let body_id = action.submission.envelope.body_id.clone();
                self.instruct(
                    &body_id,
                    Instruction::Halt { action_id: action_id.into(), cause: cause.clone() },
                );
            }
            Stage::Running { .. } | Stage::Sealed => {}
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Timer {
    Deadline,
    Lease,
    Approval,
    Report,
}

impl Action {
    pub(crate) fn is_halted(&self) -> bool {
        matches!(self.stage, Stage::Running { halted: Some(_), .. })
    }

    fn next_timeout(&self) -> Option<(Moment, Timer)> {
        let first =
            (self.checked()?.deadline, Timer::Deadline).min((self.lease_until, Timer::Lease));
        Some(match self.stage {
            Stage::Running { halted: Some(at), .. } => (at + REPORT_WITHIN, Timer::Report),
            Stage::AwaitingApproval { expires, .. } => first.min((expires, Timer::Approval)),
            _ => first,
        })
    }
}
