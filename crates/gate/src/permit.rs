//! The Permit: the only thing that makes an executor send.

use crate::{Approach, check::Checked, firewall, ready};
use contracts::{ArmRehearsal, Command, Condition, Mode, Moment, Pose, Problem, Submission, code};
use pack::{Call, Check};
use serde_json::Value;
use std::{fmt, sync::Arc, time::Duration};

/// Long enough for the robot's planner to answer a rehearsal.
const LIFETIME: Duration = Duration::from_secs(6);
/// A planner ends on the goal or in its cell. Further off, it has moved the goal.
const MAX_ROUTE_SHORTFALL_M: f64 = 0.1;

/// Made only by the gate, once its record is durable. Not `Clone`, and consumed by use. It holds
/// the submission and the body it was checked against, so it can release nothing else.
pub struct Permit {
    submission: Arc<Submission>,
    checked: Checked,
    requested: Moment,
    expires: Moment,
}

/// What a spent permit allows.
#[derive(Debug)]
#[non_exhaustive]
pub struct Clearance {
    pub command: Command,
    /// False in SHADOW, where the command is only described.
    pub may_send: bool,
    /// The speed to set off at, which a speed zone may have lowered.
    pub speed_mps: Option<f64>,
    pub task: Task,
    /// What may be done if the command leaves the robot short of its target.
    pub approach: Option<Approach>,
}

/// What the pack declares for the capability.
#[derive(Debug, Clone, PartialEq)]
pub struct Task {
    pub capability_id: String,
    pub arguments: Arc<Value>,
    /// `None` when there is nothing to send: the capability only observes, or is done already.
    pub call: Option<Arc<Call>>,
    /// An executor reads these only to know what to watch, and for how long.
    pub expects: Vec<Check>,
    pub observe_within: Duration,
}

impl Permit {
    pub(crate) fn issue(
        submission: Arc<Submission>,
        checked: Checked,
        requested: Moment,
        now: Moment,
    ) -> Self {
        Self { expires: checked.deadline.min(now + LIFETIME), submission, checked, requested }
    }

    pub fn action_id(&self) -> &str {
        &self.submission.envelope.action_id
    }

    pub fn body_id(&self) -> &str {
        self.checked.body.id()
    }

    pub fn capability_id(&self) -> &str {
        &self.checked.offer.capability.id
    }

    /// Whether the command would drive or turn a base.
    pub fn moves_base(&self) -> bool {
        self.checked.command.moves_base()
    }

    /// Whether the command is a move or a turn, which the driver steers itself.
    pub fn steers(&self) -> bool {
        matches!(self.checked.command, Command::Move { .. } | Command::Turn { .. })
    }

    /// False in SHADOW, where nothing on the robot may be changed.
    pub fn may_send(&self) -> bool {
        self.checked.mode.moves_body()
    }

    pub fn expires(&self) -> Moment {
        self.expires
    }

    /// The executor keeps this deadline too, in case the gate is held up.
    pub fn deadline(&self) -> Moment {
        self.checked.deadline
    }

    /// The goal to ask the robot's planner about before spending, if one must be.
    pub fn rehearsal(&self) -> Option<Pose> {
        let Checked { command, mode, body, .. } = &self.checked;
        let wanted = *mode >= Mode::Shadow || body.spec.rehearse || !body.zones().is_empty();
        match command {
            Command::Navigate { target, .. } if wanted => Some(*target),
            _ => None,
        }
    }

    /// What an arm must rehearse before spending.
    pub fn reach(&self) -> Option<([f64; 3], f64)> {
        match self.checked.command {
            Command::Reach { target, payload_kg } => Some((target, payload_kg)),
            _ => None,
        }
    }

    /// The last check, made by the executor in the same breath as it sends. `last_stop` is the
    /// executor's own, since a stop reaches it without passing the gate.
    pub fn spend(
        self,
        now: Moment,
        last_stop: Option<Moment>,
        live: &Condition,
        route: &[Pose],
    ) -> Result<Clearance, Problem> {
        self.spend_rehearsed(now, last_stop, live, (route, None))
    }

    /// The same, given a base's route or an arm's rehearsal.
    pub fn spend_rehearsed(
        self,
        now: Moment,
        last_stop: Option<Moment>,
        live: &Condition,
        (route, rehearsal): (&[Pose], Option<&ArmRehearsal>),
    ) -> Result<Clearance, Problem> {
        if last_stop.is_some_and(|stop| stop >= self.requested) {
            return Err(code::STOPPED.because("A stop came before the action was sent."));
        }
        if now >= self.expires {
            return Err(code::PERMIT_EXPIRED.because("The permit ran out before it could be used."));
        }
        ready::check(&self.checked, live)?;
        if let Some(goal) = self.rehearsal() {
            check_end(goal, route)?;
            self.checked.body.check_route(route.iter().copied())?;
        }
        if let Some((target, _)) = self.reach() {
            firewall::check_rehearsal(&self.checked, target, rehearsal)?;
        }
        let approach = Approach::of(&self.checked);
        let Checked { command, mode, body, offer, arguments, call, .. } = self.checked;
        let capability = &offer.capability;
        let holds = |it: &Check| it.judge(live.readings.get(&it.reading), &arguments).is_ok();
        let is_done = capability.skip_if_done && capability.expects.iter().all(holds);
        let task = Task {
            capability_id: capability.id.clone(),
            arguments,
            call: call.filter(|_| !is_done),
            expects: capability.expects.clone(),
            observe_within: Duration::from_millis(capability.observe_within_ms),
        };
        let speed_mps = live.pose.and_then(|pose| body.speed_at(pose, command));
        Ok(Clearance { command, may_send: mode.moves_body(), speed_mps, task, approach })
    }
}

fn check_end(goal: Pose, route: &[Pose]) -> Result<(), Problem> {
    let Some(&end) = route.last() else {
        return Err(code::GOAL_UNREACHABLE.because("The robot's planner found no path."));
    };
    let shortfall_m = end.distance_to(goal);
    if shortfall_m <= MAX_ROUTE_SHORTFALL_M {
        return Ok(());
    }
    let message =
        format!("The robot's planner would end {shortfall_m:.2} m from the goal, at {end}.");
    Err(Problem { nearest_pose: Some(end), ..code::GOAL_UNREACHABLE.because(message) })
}

impl fmt::Debug for Permit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Permit({})", self.action_id())
    }
}
