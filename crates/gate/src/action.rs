//! An action from its admission to its durable receipt.

use crate::{Gate, Recording, check::Checked, journal::Then, receipt, retry::Retryable};
use contracts::operator::Area;
use contracts::{
    Authority, Event, FinalState, Mode, Moment, Now, Observation, Receipt, Release, Start,
    Submission, Uncertainty,
};
use std::sync::Arc;

pub(crate) struct Action {
    pub submission: Arc<Submission>,
    /// When the request reached the daemon.
    pub requested: Moment,
    pub lease_until: Moment,
    pub remaining: Option<f64>,
    pub recording: Option<Recording>,
    pub stage: Stage,
}

pub(crate) enum Stage {
    AwaitingApproval {
        checked: Checked,
        expires: Moment,
    },
    /// Released, and waiting for the disk. Nothing has been sent.
    Starting(Released),
    Running {
        released: Released,
        halted: Option<Moment>,
    },
    /// The receipt is waiting for the disk.
    Sealed,
}

#[derive(Clone)]
pub(crate) struct Released {
    pub checked: Checked,
    pub release: Release,
    /// Where the approval requires the robot to stay.
    pub area: Option<Area>,
    /// The keep-out zone that the robot started in, until it is out.
    pub leaving: Option<String>,
    /// The speed that the executor was last told.
    pub speed_mps: Option<f64>,
    /// The first sample of covariance that the robot could not be driven by, and when it came.
    pub unsure: Option<(Option<Uncertainty>, Moment)>,
}

impl Action {
    pub fn sealed(submission: Arc<Submission>) -> Self {
        let (requested, lease_until) = Default::default();
        let stage = Stage::Sealed;
        Self { submission, requested, lease_until, remaining: None, recording: None, stage }
    }

    pub fn checked(&self) -> Option<&Checked> {
        match &self.stage {
            Stage::AwaitingApproval { checked, .. } => Some(checked),
            _ => self.released().map(|released| &released.checked),
        }
    }

    pub fn released(&self) -> Option<&Released> {
        match &self.stage {
            Stage::Starting(released) | Stage::Running { released, .. } => Some(released),
            _ => None,
        }
    }
}

impl Gate {
    /// Records the spending of a permit. The permit itself exists only once that is durable.
    pub(crate) fn release(&mut self, action_id: &str, by: Authority, area: Option<Area>, now: Now) {
        let Some(action) = self.actions.get_mut(action_id) else { return };
        let Stage::AwaitingApproval { checked, .. } = &action.stage else { return };
        self.permits_issued += 1;
        let release = Release {
            permit_id: format!("{}/{}", self.run_id, self.permits_issued),
            released_by: by,
            released_at: now.wall,
            body_snapshot_hash: checked.body.snapshot_hash().into(),
        };
        let start = Start {
            action_id: action_id.into(),
            command: checked.command,
            release: release.clone(),
        };
        let pose = self.bodies.get(checked.body.id()).and_then(|state| state.condition.pose);
        let leaving = pose.and_then(|pose| checked.body.trespass(pose)).map(String::from);
        let (speed_mps, checked) = (checked.command.speed_mps(), checked.clone());
        action.stage =
            Stage::Starting(Released { checked, release, area, leaving, speed_mps, unsure: None });
        self.record(Event::Started(start), now);
        self.unwritten.then.push(Then::Dispatch(action_id.into()));
    }

    pub(crate) fn conclude(&mut self, action_id: &str, observation: &Observation, now: Now) {
        let Some(action) = self.actions.get(action_id) else { return };
        let Some(checked) = action.checked() else { return };
        let release = action.released().map(|released| released.release.clone());
        let receipt = receipt::of_action(&action.submission, checked, release, observation, now);
        self.seal(action.submission.clone(), receipt, now);
    }

    /// The one place where a receipt is recorded.
    pub(crate) fn seal(&mut self, submission: Arc<Submission>, receipt: Receipt, now: Now) {
        let Receipt { action_id, body_id, .. } = &receipt;
        let requested = self.actions.get(action_id).map_or(Moment::ZERO, |it| it.requested);
        if let Some(state) = self.bodies.get_mut(body_id)
            && state.action_id.as_ref() == Some(action_id)
        {
            state.action_id = None;
            state.retryable = Retryable::after(state.retryable.take(), &receipt, requested);
            state.mission_approval = (state.mission_approval.take())
                .and_then(|approval| approval.after(receipt.final_state, now.moment));
        }
        if receipt.final_state == FinalState::OutcomeUnknown && receipt.execution_mode.moves_body()
        {
            self.change_posture(now, |posture| {
                posture.unsettled.insert(body_id.clone());
                if receipt.execution_mode == Mode::Real {
                    posture.unreviewed.insert(action_id.clone());
                }
            });
            if receipt.execution_mode == Mode::Real {
                self.disarm("A REAL action's outcome is unknown.", now);
            }
        }
        self.actions.insert(action_id.clone(), Action::sealed(submission));
        let receipt = Arc::new(receipt);
        self.record(Event::Finished { receipt: receipt.clone() }, now);
        self.unwritten.then.push(Then::Announce(receipt));
    }
}
