//! The release decision and an action's life, as a state machine.
//!
//! The gate has no clock, socket or file. Its shell passes in requests, reports and the time,
//! commits each [`Batch`] and hands it back, and carries out each [`Effect`].
//!
//! One action, in reading order: `submit` → `check` → `ready` → `approval` → `journal` →
//! `permit` → `verify` → `receipt`. `halt` can end it at any point. `localised` holds from
//! `ready` to `verify`, and `approach` bounds the last stretch.

mod action;
mod approach;
mod approval;
mod body;
mod check;
mod firewall;
mod halt;
mod journal;
mod localised;
mod operator;
mod permit;
mod ready;
mod receipt;
mod retry;
mod submit;
mod supervise;
mod verify;
mod view;
mod witnessed;
mod zones;

pub use approach::{Approach, Sight};
pub use body::{Body, BodySpec};
pub use journal::Batch;
pub use localised::check_belief;
pub use permit::{Clearance, Permit, Task};
pub use submit::{Admission, Recording, Request};

use action::{Action, Stage};
use approval::{MissionApproval, StandingApproval};
use contracts::{
    Condition, Event, Mode, Moment, Now, Observation, OpenAction, Posture, Problem, Receipt, code,
};
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

/// What the shell must do next.
#[derive(Debug)]
pub enum Effect {
    /// Pass this to the body's executor, in order.
    Instruct { body_id: String, instruction: Instruction },
    /// The receipt is durable, and may be shown.
    Announce(Arc<Receipt>),
}

#[derive(Debug)]
pub enum Instruction {
    Dispatch(Box<Permit>),
    /// End this action and bring the body to rest.
    Halt {
        action_id: String,
        cause: Problem,
    },
    /// Go no faster than this from now on. It never exceeds the command's own speed.
    Limit {
        action_id: String,
        speed_mps: f64,
    },
}

pub struct Gate {
    run_id: String,
    permits_issued: u64,
    bodies: BTreeMap<String, BodyState>,
    actions: BTreeMap<String, Action>,
    posture: Posture,
    armed: bool,
    grants: Vec<StandingApproval>,
    /// Missions that a stop ended, so that a next step already on its way moves nothing.
    stopped_missions: VecDeque<String>,
    /// Why no work is taken for the rest of this run.
    closed: Option<Problem>,
    /// Why no work is taken until a commit succeeds.
    write_failure: Option<Problem>,
    unwritten: Batch,
    effects: VecDeque<Effect>,
}

struct BodyState {
    body: Arc<Body>,
    condition: Condition,
    /// The one action that has the body.
    action_id: Option<String>,
    mission_id: Option<String>,
    retryable: Option<retry::Retryable>,
    mission_approval: Option<MissionApproval>,
    stops: u64,
    last_stop: Option<Moment>,
    last_recorded_stop: Option<Moment>,
    held_until: Moment,
}

impl Gate {
    /// Starts disarmed, and seals whatever the run before left open. The shell must stop every
    /// body in the posture's `unsettled` before it reports that body's condition.
    pub fn start(
        run_id: String,
        bodies: Vec<Body>,
        posture: Posture,
        orphans: Vec<OpenAction>,
        now: Now,
    ) -> Self {
        let started = Event::DaemonStarted {
            run_id: run_id.clone(),
            version: env!("CARGO_PKG_VERSION").into(),
            bodies: bodies.iter().map(Body::summary).collect(),
        };
        let real = bodies.iter().filter(|body| body.mode() == Mode::Real);
        let real: Vec<_> = real.map(|body| body.id().to_owned()).collect();
        let mut gate = Self {
            run_id,
            permits_issued: 0,
            bodies: bodies.into_iter().map(|it| (it.id().into(), BodyState::new(it))).collect(),
            actions: BTreeMap::new(),
            posture,
            armed: false,
            grants: Vec::new(),
            stopped_missions: VecDeque::new(),
            closed: None,
            write_failure: None,
            unwritten: Batch::default(),
            effects: VecDeque::new(),
        };
        gate.record(started, now);
        gate.change_posture(now, |posture| posture.ran_real.extend(real));
        for orphan in orphans {
            let receipt = receipt::of_orphan(&orphan, now);
            gate.seal(orphan.submission, receipt, now);
        }
        gate
    }

    pub fn poll_effect(&mut self) -> Option<Effect> {
        self.effects.pop_front()
    }

    /// An executor's last word on an action. False if it comes too late to count.
    pub fn report(&mut self, action_id: &str, observation: &Observation, now: Now) -> bool {
        let awaited = self.is_running(action_id);
        if awaited {
            self.conclude(action_id, observation, now);
        }
        awaited
    }

    pub fn is_running(&self, action_id: &str) -> bool {
        self.actions.get(action_id).is_some_and(|it| matches!(it.stage, Stage::Running { .. }))
    }

    /// Metres, or radians, that a running action has left to go.
    pub fn progress(&mut self, action_id: &str, remaining: f64) {
        if let Some(action) = self.actions.get_mut(action_id) {
            action.remaining = Some(remaining);
        }
    }

    pub fn observe(&mut self, body_id: &str, condition: Condition, now: Now) {
        let Some(state) = self.bodies.get_mut(body_id) else { return };
        let settled = condition.at_rest && !condition.stopping;
        state.condition = condition;
        if settled && self.posture.unsettled.contains(body_id) {
            self.change_posture(now, |posture| posture.unsettled.retain(|id| id != body_id));
        }
        self.supervise(body_id, now);
    }

    /// Another map makes another body: whatever was approved on the old one is void. A map that
    /// has only been drawn on keeps its id, and voids nothing.
    pub fn set_map(&mut self, body_id: &str, map: Arc<site::Map>, now: Now) {
        let Some(state) = self.bodies.get_mut(body_id) else { return };
        let body = Arc::new(state.body.with_map(map));
        let before = std::mem::replace(&mut state.body, body.clone());
        if body.snapshot_hash() != before.snapshot_hash() {
            self.record(Event::BodyChanged(body.summary()), now);
            self.void_approvals(body_id, &code::BODY_CHANGED.because("The map changed."), now);
        }
    }

    fn instruct(&mut self, body_id: &str, instruction: Instruction) {
        self.effects.push_back(Effect::Instruct { body_id: body_id.into(), instruction });
    }

    fn change_posture(&mut self, now: Now, change: impl FnOnce(&mut Posture)) {
        let before = self.posture.clone();
        change(&mut self.posture);
        if self.posture != before {
            self.record(Event::Posture(self.posture.clone()), now);
        }
    }

    fn body_state(&self, body_id: &str) -> Result<&BodyState, Problem> {
        self.bodies.get(body_id).ok_or_else(|| {
            let known = self.bodies.keys().cloned().collect::<Vec<_>>().join(", ");
            code::UNKNOWN_BODY.because(format!("There is no body {body_id:?}; there is: {known}."))
        })
    }
}

impl BodyState {
    fn new(body: Body) -> Self {
        Self {
            body: Arc::new(body),
            condition: Condition::default(),
            action_id: None,
            mission_id: None,
            retryable: None,
            mission_approval: None,
            stops: 0,
            last_stop: None,
            last_recorded_stop: None,
            held_until: Moment::ZERO,
        }
    }
}
