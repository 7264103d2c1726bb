//! The gate's state as the API shows it. Nothing here decides anything.

use crate::action::Stage;
use crate::body::tolerances;
use crate::{Body, BodyState, Gate, check, ready};
use contracts::api::{ActionView, BodyStatus, CapabilityInfo, MapInfo, Phase};
use contracts::operator::{Grant, Pending};
use contracts::{Navigator, Now, Posture, Problem};
use pack::Executor;
use std::iter;

impl Gate {
    pub fn is_armed(&self) -> bool {
        self.armed
    }

    pub fn posture(&self) -> &Posture {
        &self.posture
    }

    /// Whether every action has its durable receipt.
    pub fn is_idle(&self) -> bool {
        self.actions.is_empty()
    }

    /// The bases first, so that a worker's body never becomes the default one.
    pub fn bodies(&self) -> impl Iterator<Item = &Body> {
        let all = self.bodies.values().map(|state| &*state.body);
        let bases = all.clone().filter(|body| body.worker().is_none());
        bases.chain(all.filter(|body| body.worker().is_some()))
    }

    pub fn body(&self, body_id: &str) -> Result<&Body, Problem> {
        Ok(&self.body_state(body_id)?.body)
    }

    pub fn action(&self, action_id: &str) -> Option<ActionView> {
        let action = self.actions.get(action_id)?;
        Some(ActionView {
            action_id: action_id.into(),
            trace_id: action.submission.envelope.trace_id.clone(),
            phase: match action.stage {
                Stage::AwaitingApproval { .. } => Phase::AwaitingApproval,
                Stage::Starting(_) => Phase::Accepted,
                Stage::Running { halted: None, .. } => Phase::Running,
                Stage::Running { .. } => Phase::Stopping,
                Stage::Sealed => Phase::Recording,
            },
            command: action.checked().map(|checked| checked.command),
            tolerance: action.checked().map(|it| tolerances(&it.acceptance)).unwrap_or_default(),
            remaining: action.remaining,
        })
    }

    pub fn body_status(&self, body_id: &str, now: Now) -> Option<BodyStatus> {
        let state = self.bodies.get(body_id)?;
        let body = &state.body;
        Some(BodyStatus {
            body_id: body_id.into(),
            names: body.spec.names.clone(),
            mode: body.mode(),
            snapshot_hash: body.snapshot_hash().into(),
            radius_m: body.spec.radius_m,
            worker: body.worker().is_some(),
            map: body.map().map(|map| {
                let site::Grid { width, height, resolution_m, origin, .. } = *map.grid();
                let (digest, revision) = (map.id().into(), map.digest().into());
                MapInfo { digest, revision, width, height, resolution_m, origin }
            }),
            condition: state.condition.clone(),
            estop_latched: self.posture.latched.contains(body_id),
            stops: state.stops,
            not_ready: self.readiness(state, now).err(),
            action: state.action_id.as_ref().and_then(|action_id| self.action(action_id)),
        })
    }

    /// For navigation, unless the body is a bare base.
    fn readiness(&self, state: &BodyState, now: Now) -> Result<(), Problem> {
        let BodyState { body, condition, .. } = state;
        let navigates = condition.navigator != Navigator::Absent;
        let suits = |executor| (executor == Executor::Navigate) == navigates;
        let Some(offer) = body.offers.values().max_by_key(|it| suits(it.capability.executor))
        else {
            return body.offer("any capability").map(drop);
        };
        check::check_mode(body, offer, body.mode())?;
        if body.mode().touches_body() {
            self.check_posture(state, body.mode(), now)?;
            ready::check_robot(body, offer, body.mode(), condition)?;
        }
        Ok(())
    }

    pub fn capabilities(&self) -> Vec<CapabilityInfo> {
        let offers = self.bodies().flat_map(|body| iter::repeat(body).zip(body.offers.values()));
        offers
            .map(|(body, offer)| CapabilityInfo {
                body_id: body.id().into(),
                capability_id: offer.capability.id.clone(),
                contract: offer.capability.contract.clone(),
                pack: offer.pack.manifest().name.clone(),
                description: offer.capability.description.clone(),
                schema: offer.capability.schema().clone(),
                limits: offer.limits.clone(),
                tolerance: tolerances(&offer.acceptance),
                default_deadline_ms: offer.capability.deadline_ms.default,
                default_lease_ms: offer.capability.lease_ms.default,
            })
            .collect()
    }

    pub fn pending(&self, now: Now) -> Vec<Pending> {
        let pending = self.actions.values().filter_map(|action| {
            let Stage::AwaitingApproval { checked, expires } = &action.stage else { return None };
            Some(Pending {
                envelope: action.submission.envelope.clone(),
                envelope_hash: action.submission.envelope_hash.clone(),
                caller: action.submission.caller.clone(),
                commands: iter::once(checked.command)
                    .chain(checked.later_commands.clone())
                    .collect(),
                expires_at: now.wall_at(checked.deadline.min(*expires)),
            })
        });
        pending.collect()
    }

    pub fn grants(&self, now: Now) -> Vec<Grant> {
        self.grants.iter().filter(|it| it.is_live(now.moment)).map(|it| it.grant.clone()).collect()
    }
}
