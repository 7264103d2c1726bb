//! Admission: from a request to a refusal, a wait for the operator, or a release.

use crate::action::{Action, Stage};
use crate::check::{self, Checked};
use crate::{BodyState, Gate, ready, receipt};
use contracts::{
    Caller, Command, Envelope, Event, Mode, Moment, Now, Observation, Problem, Receipt, Submission,
    canonical_hash, code,
};
use std::{sync::Arc, time::Duration};

const MAX_OPEN_ACTIONS: usize = 4096;
const APPROVAL_WAIT: Duration = Duration::from_secs(120);

pub struct Request {
    pub envelope: Envelope,
    pub caller: Caller,
    /// The system keeps this caller from the daemon's keys: it is another user, or can be confined.
    pub separated: bool,
    /// When the request reached the daemon. A stop since then overtakes it.
    pub arrived: Moment,
    /// The ledger's receipt for this action id, if it has one.
    pub earlier: Option<Receipt>,
    /// In REPLAY, the episode, if its hash matched the ledger's.
    pub recording: Option<Recording>,
}

pub struct Recording {
    pub body_id: String,
    pub command: Command,
    pub observation: Observation,
}

#[derive(Debug, PartialEq)]
pub enum Admission {
    /// A receipt will be announced, whether for this request or for the same one made before.
    Open,
    Finished(Box<Receipt>),
}

impl Gate {
    /// An error means that there is no action. A refusal is an action, and gets its receipt.
    pub fn submit(&mut self, request: Request, now: Now) -> Result<Admission, Problem> {
        let envelope_hash = canonical_hash(&request.envelope);
        let action_id = request.envelope.action_id.clone();
        let open = self.actions.get(&action_id).map(|it| &it.submission.envelope_hash);
        let known = open.or(request.earlier.as_ref().map(|receipt| &receipt.envelope_hash));
        if let Some(known) = known {
            if *known != envelope_hash {
                let message = format!("The action id {action_id:?} was used with other content.");
                return Err(code::ACTION_ID_CONFLICT.because(message));
            }
            return Ok(request
                .earlier
                .map_or(Admission::Open, |it| Admission::Finished(it.into())));
        }
        if let Some(problem) = self.refusing() {
            return Err(problem.clone());
        }
        if self.actions.len() >= MAX_OPEN_ACTIONS {
            return Err(code::OVERLOADED.because(format!("{MAX_OPEN_ACTIONS} actions are open.")));
        }

        let checked = (self.body_state(&request.envelope.body_id))
            .and_then(|state| check::check(&state.body, &request.envelope, now));
        let timing = checked.as_ref().ok().map(|checked| (checked.deadline, checked.lease));
        let command = checked.as_ref().ok().map(|checked| checked.command);
        let admitted = checked.and_then(|it| self.admit(&request, &it, now).map(|()| it));
        let submission = Arc::new(Submission {
            envelope: request.envelope,
            envelope_hash,
            caller: request.caller,
            submitted_at: now.wall,
            deadline_at: timing.map(|(deadline, _)| now.wall_at(deadline)),
            lease_ttl_ms: timing.map(|(_, lease)| lease.as_millis() as u64),
        });
        self.record(Event::Submitted(submission.clone()), now);
        match admitted {
            Ok(checked) => {
                let action = Action {
                    submission,
                    requested: request.arrived,
                    lease_until: now.moment + checked.lease,
                    remaining: None,
                    recording: request.recording,
                    stage: Stage::AwaitingApproval { checked, expires: now.moment + APPROVAL_WAIT },
                };
                self.open(action, now);
            }
            Err(problem) => {
                let body = self.body(&submission.envelope.body_id).ok();
                let receipt = receipt::of_refusal(&submission, body, command, problem, now);
                self.seal(submission, receipt, now);
            }
        }
        Ok(Admission::Open)
    }

    fn open(&mut self, action: Action, now: Now) {
        let submission = action.submission.clone();
        let envelope = &submission.envelope;
        let authority = action.checked().and_then(|it| self.find_authority(&submission, it, now));
        if envelope.execution_mode.touches_body()
            && let Some(state) = self.bodies.get_mut(&envelope.body_id)
        {
            state.action_id = Some(envelope.action_id.clone());
            state.mission_id = envelope.mission.as_ref().map(|mission| mission.id.clone());
        }
        self.actions.insert(envelope.action_id.clone(), action);
        if let Some((authority, area)) = authority {
            self.release(&envelope.action_id, authority, area, now);
        }
    }

    fn admit(&self, request: &Request, checked: &Checked, now: Now) -> Result<(), Problem> {
        if checked.mode == Mode::Replay {
            return check_recording(request, checked);
        }
        if !checked.mode.touches_body() {
            return Ok(());
        }
        let state = self.body_state(checked.body.id())?;
        self.check_posture(state, checked.mode, now)?;
        let mission_id = request.envelope.mission.as_ref().map(|mission| &mission.id);
        if state.last_stop.is_some_and(|stop| stop >= request.arrived)
            || mission_id.is_some_and(|id| self.stopped_missions.contains(id))
        {
            return Err(code::STOPPED.because("A stop came before the action was sent."));
        }
        if let Some(other) = &state.action_id {
            let message = format!("The body is busy with {other:?}. Wait for it, or stop it.");
            return Err(code::BODY_BUSY.because(message));
        }
        request.envelope.retry_of.iter().try_for_each(|failed| state.check_retry(failed))?;
        if checked.mode == Mode::Real && !request.separated {
            let message = "This system has no Landlock, so REAL needs callers to be another user.";
            return Err(code::CALLER_NOT_SEPARATED.because(message));
        }
        ready::check(checked, &state.condition)
    }

    /// What the operator's switches allow.
    pub(crate) fn check_posture(
        &self,
        state: &BodyState,
        mode: Mode,
        now: Now,
    ) -> Result<(), Problem> {
        let body_id = state.body.id();
        let (code, message) = if self.posture.latched.contains(body_id) {
            (code::ESTOP_LATCHED, "The e-stop is latched. The operator runs `rosclaw estop clear`.")
        } else if now.moment < state.held_until {
            (code::ESTOP_LATCHED, "The robot signalled an emergency stop moments ago.")
        } else if mode == Mode::Simulation && self.posture.ran_real.contains(body_id) {
            (code::NOT_A_SIMULATION, "This body has been in REAL. Simulate in another home.")
        } else if mode == Mode::Real && !self.armed {
            (code::NOT_ARMED, "rosclawd is disarmed. The operator runs `rosclaw arm`.")
        } else {
            return Ok(());
        };
        Err(code.because(message))
    }
}

fn check_recording(request: &Request, checked: &Checked) -> Result<(), Problem> {
    let message = match &request.recording {
        None => "That action has no episode, or the episode does not match the ledger.".into(),
        Some(it) if it.body_id != checked.body.id() || !it.command.same_aim(checked.command) => {
            format!("That episode is of another command: {} was to {}.", it.body_id, it.command)
        }
        Some(_) => return Ok(()),
    };
    Err(code::EPISODE_UNAVAILABLE.because(message))
}
