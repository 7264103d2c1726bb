//! Who may release an action with no further question: policy, or an approval given earlier.

use crate::{Gate, check::Checked};
use contracts::operator::{Area, Grant};
use contracts::{Authority, FinalState, Mode, Moment, Now, Pose, Problem, Submission};
use std::{sync::Arc, time::Duration};

/// How long an approved mission may rest between two steps.
const MISSION_PAUSE: Duration = Duration::from_secs(600);

pub(crate) struct StandingApproval {
    pub operator: String,
    pub grant: Grant,
    pub expires: Moment,
}

/// Covers the steps that the approved envelope listed: once each, in order, with nothing between.
pub(crate) struct MissionApproval {
    operator: String,
    approved: Arc<Submission>,
    next_step: usize,
    expires: Moment,
}

impl MissionApproval {
    pub fn new(operator: &str, approved: &Arc<Submission>) -> Option<Self> {
        let next_step = approved.envelope.mission.as_ref()?.step;
        let (operator, approved) = (operator.into(), approved.clone());
        Some(Self { operator, approved, next_step, expires: Moment::ZERO })
    }

    /// What is left of the approval once its current step has ended.
    pub fn after(self, state: FinalState, now: Moment) -> Option<Self> {
        let (next_step, expires) = (self.next_step.saturating_add(1), now + MISSION_PAUSE);
        (state == FinalState::Completed).then_some(Self { next_step, expires, ..self })
    }

    fn authority(&self, submission: &Submission, now: Moment) -> Option<Authority> {
        let (approved, envelope) = (self.approved.envelope.mission.as_ref()?, &submission.envelope);
        let mission = envelope.mission.as_ref()?;
        let covered = now < self.expires
            && submission.caller == self.approved.caller
            && mission.id == approved.id
            && mission.step == self.next_step
            && envelope.is_step(approved.steps.get(self.next_step)?);
        covered.then(|| Authority::MissionApproval {
            operator: self.operator.clone(),
            mission_id: approved.id.clone(),
        })
    }
}

impl StandingApproval {
    pub fn is_live(&self, now: Moment) -> bool {
        now < self.expires && self.grant.count > 0
    }

    fn covers(&self, submission: &Submission, checked: &Checked, pose: Option<Pose>) -> bool {
        let Self { grant, .. } = self;
        let within = |area: Area| {
            pose.is_some_and(|pose| {
                area.contains(pose) && area.contains(checked.command.end_from(pose))
            })
        };
        grant.caller == submission.caller
            && grant.bodies.contains(&submission.envelope.body_id)
            && grant.capabilities.contains(&submission.envelope.capability_id)
            && grant.area.is_none_or(within)
    }
}

fn policy_releases(checked: &Checked) -> bool {
    let offer = &checked.offer;
    !checked.mode.moves_body()
        || (checked.mode == Mode::Simulation
            && offer.capability.effect_domain == "simulation_state"
            && offer.pack.is_first_party()
            && !offer.pack.manifest().simulation_needs_approval)
}

impl Gate {
    /// Uses up whichever approval it finds. `None` leaves the decision to an operator.
    pub(crate) fn find_authority(
        &mut self,
        submission: &Submission,
        checked: &Checked,
        now: Now,
    ) -> Option<(Authority, Option<Area>)> {
        let state = self.bodies.get_mut(checked.body.id())?;
        if checked.mode.moves_body() {
            let approval = state.mission_approval.as_ref();
            match approval.and_then(|approval| approval.authority(submission, now.moment)) {
                Some(authority) => return Some((authority, None)),
                None => state.mission_approval = None,
            }
        }
        if policy_releases(checked) {
            return Some((Authority::PolicyAuto, None));
        }
        let pose = state.condition.pose;
        let mut live = self.grants.iter_mut().filter(|it| it.is_live(now.moment));
        let StandingApproval { operator, grant, .. } =
            live.find(|it| it.covers(submission, checked, pose))?;
        grant.count -= 1;
        let (operator, grant_id) = (operator.clone(), grant.grant_id.clone());
        Some((Authority::StandingApproval { operator, grant_id }, grant.area))
    }

    /// Ends every approval for the body, and its action too unless that is already running.
    pub(crate) fn void_approvals(&mut self, body_id: &str, cause: &Problem, now: Now) {
        self.grants.retain(|it| !it.grant.bodies.iter().any(|id| id == body_id));
        let Some(state) = self.bodies.get_mut(body_id) else { return };
        state.mission_approval = None;
        if let Some(action_id) = state.action_id.clone()
            && !self.is_running(&action_id)
        {
            self.halt(&action_id, cause, now);
        }
    }
}
