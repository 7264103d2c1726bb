//! The operator's orders. The shell has checked the credential.

use crate::Gate;
use crate::action::Stage;
use crate::approval::{MissionApproval, StandingApproval};
use contracts::operator::{Grant, Order};
use contracts::{Authority, Event, Now, Pose, Problem, code};
use std::time::Duration;

const MAX_GRANTS: usize = 256;
const MAX_GRANT_MS: i64 = 7 * 24 * 3600 * 1000;
/// How far two estimates of one pose may differ, in metres and in radians.
const SAME_POSE: f64 = 0.1;

impl Gate {
    /// After `SetPose` or `AcceptPose` is accepted, the shell publishes the pose.
    pub fn order(&mut self, operator: &str, order: &Order, now: Now) -> Result<(), Problem> {
        self.check_order(order, now)?;
        self.record(Event::Operator { operator: operator.into(), order: order.clone() }, now);
        match order {
            Order::Arm => self.armed = true,
            Order::Disarm => self.disarm(&format!("{operator} disarmed rosclawd."), now),
            Order::Approve { action_id, .. } => self.approve(operator, action_id, now),
            Order::Deny { action_id, reason } => {
                let reason = reason.as_deref().unwrap_or("no reason given");
                let message = format!("{operator} denied the action: {reason}.");
                self.halt(action_id, &code::APPROVAL_DENIED.because(message), now);
            }
            Order::Grant(grant) => {
                let lasts = Duration::from_millis(grant.expires_at.0.abs_diff(now.wall.0));
                let (operator, grant) = (operator.into(), grant.clone());
                self.grants.push(StandingApproval { operator, grant, expires: now.moment + lasts });
                self.release_waiting(now);
            }
            Order::Revoke { grant_id } => self.revoke(operator, grant_id, now),
            Order::ClearEstop { body_id } => self.change_posture(now, |posture| {
                posture.latched.retain(|latched| body_id.as_ref().is_some_and(|id| id != latched));
            }),
            Order::Recover { action_ids } => self.change_posture(now, |posture| {
                posture.unreviewed.retain(|id| !action_ids.contains(id));
            }),
            Order::SetPose { body_id, .. } => {
                let cause = code::BODY_CHANGED.because("The robot's pose was set.");
                self.void_approvals(body_id, &cause, now);
            }
            // The approvals were given for where the robot truly is, and that has not changed.
            Order::AcceptPose { .. } => {}
        }
        Ok(())
    }

    fn check_order(&mut self, order: &Order, now: Now) -> Result<(), Problem> {
        // Taking authority away always works.
        let withdraws = matches!(order, Order::Disarm | Order::Deny { .. } | Order::Revoke { .. });
        if let Some(problem) = self.refusing().filter(|_| !withdraws) {
            return Err(problem.clone());
        }
        match order {
            Order::Arm if !self.posture.unreviewed.is_empty() => Err(code::REVIEW_REQUIRED.because(
                "A REAL action's outcome is unknown. Check the robot, then run `rosclaw recover`.",
            )),
            Order::Approve { action_id, envelope_hash } => {
                if self.pending_hash(action_id, now)? != envelope_hash {
                    return Err(code::ACTION_ID_CONFLICT.because("That is another envelope's hash."));
                }
                Ok(())
            }
            Order::Deny { action_id, .. } => self.pending_hash(action_id, now).map(drop),
            Order::Grant(grant) => self.check_grant(grant, now),
            Order::Revoke { grant_id } if !self.has_grant(grant_id) => {
                Err(code::NOT_FOUND.because(format!("There is no standing approval {grant_id:?}.")))
            }
            Order::ClearEstop { body_id: Some(body_id) } => self.body_state(body_id).map(drop),
            Order::SetPose { body_id, pose } => self.check_pose(body_id, *pose),
            Order::AcceptPose { body_id, pose } => {
                self.check_pose(body_id, *pose)?;
                let laser = self.body_state(body_id)?.condition.laser;
                let is_same = |found: Pose| {
                    found.distance_to(*pose) <= SAME_POSE && found.turn_to(*pose).abs() <= SAME_POSE
                };
                if !laser.is_some_and(|fix| fix.contradicts() && fix.pose.is_some_and(is_same)) {
                    let message = format!("The laser does not find a lost robot at {pose}.");
                    return Err(code::BAD_REQUEST.because(message));
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn check_pose(&self, body_id: &str, pose: Pose) -> Result<(), Problem> {
        let state = self.body_state(body_id)?;
        if state.action_id.is_some() {
            return Err(code::BODY_BUSY.because("Stop the body before setting its pose."));
        }
        if !state.condition.link_up {
            return Err(code::LINK_DOWN.because("The robot is not connected."));
        }
        if !state.body.require_map()?.contains(pose.x, pose.y) {
            return Err(code::BAD_REQUEST.because(format!("{pose} is off the map.")));
        }
        Ok(())
    }

    fn pending_hash(&mut self, action_id: &str, now: Now) -> Result<&str, Problem> {
        self.expire(action_id, now);
        let action = self.actions.get(action_id);
        let pending = action.filter(|it| matches!(it.stage, Stage::AwaitingApproval { .. }));
        pending.map(|action| action.submission.envelope_hash.as_str()).ok_or_else(|| {
            code::NOT_FOUND.because(format!("No action {action_id:?} is waiting for approval."))
        })
    }

    fn has_grant(&self, grant_id: &str) -> bool {
        self.grants.iter().any(|it| it.grant.grant_id == grant_id)
    }

    fn check_grant(&mut self, grant: &Grant, now: Now) -> Result<(), Problem> {
        for body_id in &grant.bodies {
            let body = &self.body_state(body_id)?.body;
            grant.capabilities.iter().try_for_each(|id| body.offer(id).map(drop))?;
        }
        // A spent grant stays while its last action runs, so that revoking it still stops that.
        let in_use: Vec<_> = self.actions_under_grants().map(|(_, grant_id)| grant_id).collect();
        self.grants.retain(|it| it.is_live(now.moment) || in_use.contains(&it.grant.grant_id));
        let fault = if grant.bodies.is_empty() || grant.capabilities.is_empty() || grant.count == 0
        {
            "needs a body, a capability and a count"
        } else if !(1..=MAX_GRANT_MS).contains(&(grant.expires_at.0 - now.wall.0)) {
            "must expire in the future, within 7 days"
        } else if grant.area.is_some_and(|it| it.min_x >= it.max_x || it.min_y >= it.max_y) {
            "needs an area whose minimum is below its maximum"
        } else if self.has_grant(&grant.grant_id) {
            "needs an id of its own"
        } else if self.grants.len() >= MAX_GRANTS {
            "would be one more than the 256 allowed"
        } else {
            return Ok(());
        };
        Err(code::BAD_REQUEST.because(format!("A standing approval {fault}.")))
    }

    fn approve(&mut self, operator: &str, action_id: &str, now: Now) {
        let Some(submission) = self.actions.get(action_id).map(|it| &it.submission) else { return };
        if let Some(state) = self.bodies.get_mut(&submission.envelope.body_id) {
            state.mission_approval = MissionApproval::new(operator, submission);
        }
        self.release(action_id, Authority::Operator { operator: operator.into() }, None, now);
    }

    /// A new standing approval also covers what was already waiting for one.
    fn release_waiting(&mut self, now: Now) {
        for action_id in self.actions_on_bodies() {
            self.expire(&action_id, now);
            let Some(action) = self.actions.get(&action_id) else { continue };
            let Stage::AwaitingApproval { checked, .. } = &action.stage else { continue };
            let (submission, checked) = (action.submission.clone(), checked.clone());
            if let Some((authority, area)) = self.find_authority(&submission, &checked, now) {
                self.release(&action_id, authority, area, now);
            }
        }
    }

    fn actions_under_grants(&self) -> impl Iterator<Item = (String, String)> {
        self.actions.iter().filter_map(|(action_id, action)| {
            match &action.released()?.release.released_by {
                Authority::StandingApproval { grant_id, .. } => {
                    Some((action_id.clone(), grant_id.clone()))
                }
                _ => None,
            }
        })
    }

    fn revoke(&mut self, operator: &str, grant_id: &str, now: Now) {
        self.grants.retain(|it| it.grant.grant_id != grant_id);
        let cause = code::AUTHORITY_WITHDRAWN.because(format!("{operator} revoked the approval."));
        let under: Vec<_> = self.actions_under_grants().filter(|(_, id)| id == grant_id).collect();
        under.iter().for_each(|(action_id, _)| self.halt(action_id, &cause, now));
    }

    /// Voids every approval, and ends whatever rests on one or waits for one.
    pub(crate) fn disarm(&mut self, why: &str, now: Now) {
        self.armed = false;
        self.grants.clear();
        let cause = code::AUTHORITY_WITHDRAWN.because(why);
        self.bodies.values_mut().for_each(|state| state.mission_approval = None);
        for action_id in self.actions_on_bodies() {
            let released = self.actions.get(&action_id).and_then(|action| action.released());
            if released.is_none_or(|it| it.release.released_by != Authority::PolicyAuto) {
                self.halt(&action_id, &cause, now);
            }
        }
    }
}
