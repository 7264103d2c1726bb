//! From the next node or action to an envelope, and from its receipt to progress.

use super::journal::{Flight, Leg, Purpose, Status, Task};
use super::report::Error;
use super::{ID_PREFIX, Retry, UNDOCK, Vehicle};
use crate::NAVIGATE;
use crate::order::START_CHARGING;
use contracts::{Code, Envelope, EvidenceLevel, FinalState, Measure, MissionStep, Moment, Now};
use contracts::{Pose, Receipt, Timestamp, code, wrap_angle};
use serde_json::{Value, json};
use std::time::Duration;

const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// Each refusal is a row in the ledger.
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// A pack's code for a trip that is asked of a robot on its dock.
const DOCKED: &str = "DOCKED";
/// And for undocking one that is not.
const NOT_DOCKED: &str = "NOT_DOCKED";

/// Refusals that say nothing against the order, so that it waits.
const MAY_PASS: [Code; 12] = [
    code::APPROVAL_EXPIRED,
    code::BODY_BUSY,
    code::ESTOP_LATCHED,
    code::FOREIGN_GOAL_ACTIVE,
    code::LINK_DOWN,
    code::NAV2_NOT_ACTIVE,
    code::NOT_ARMED,
    code::NOT_LOCALISED,
    code::NO_DEADMAN,
    code::NO_MAP,
    code::PERMIT_EXPIRED,
    code::SNAPSHOT_MISMATCH,
];
/// A person at the site ended the action.
const DECIDED_HERE: [Code; 3] = [code::STOPPED, code::EMERGENCY_STOP, code::AUTHORITY_WITHDRAWN];

/// How a flight ended.
pub enum Outcome {
    Receipt(Box<Receipt>),
    /// rosclawd has no such action, for this reason.
    Unsent(String),
    /// The ledger had this action id before the envelope was proposed.
    UsedBefore,
}

impl Vehicle {
    /// Moves on as far as it can. An envelope is to be proposed once the journal is saved.
    pub fn poll(&mut self, now: Now) -> Option<Envelope> {
        let journal = &mut self.journal;
        journal.note_life(now.wall);
        journal.may_be_moving &= !self.body.condition.at_rest;
        if journal.wants_rest() {
            journal.recall();
        }
        if journal.flight.is_some() || journal.may_be_moving {
            return None;
        }
        self.finish_at_rest();
        let too_soon = self.retry.as_ref().is_some_and(|retry| now.moment < retry.at);
        if self.journal.wants_rest() || too_soon || self.obstacle().is_some() || !self.is_free() {
            return None;
        }
        let flight = self.next_flight(now)?;
        if let Some(task) = self.task_of(&flight.purpose) {
            task.status = Status::Running;
        }
        Some(self.journal.flight.insert(flight).envelope.clone())
    }

    /// When [`Vehicle::poll`] is due if nothing else happens.
    pub fn wakes_at(&self, now: Moment) -> Option<Moment> {
        self.retry.as_ref().map(|retry| retry.at).filter(|at| *at > now)
    }

    /// Why the body can take nothing now, being busy aside.
    pub(super) fn obstacle(&self) -> Option<Error> {
        if !self.is_connected() {
            return Some(Error::warning("vehicleNotReady", "rosclawd is not answering."));
        }
        let why = self.body.not_ready.as_ref().filter(|it| it.error_code.as_str() != DOCKED)?;
        Some(Error::warning("vehicleNotReady", &why.message).about("errorCode", &why.error_code))
    }

    pub(super) fn is_free(&self) -> bool {
        let seen = &self.body.condition;
        self.body.action.is_none() && seen.at_rest && !seen.stopping && !seen.foreign_goal
    }

    /// The first action whose node has been reached. All are done at rest, one at a time.
    pub(super) fn due_task(&self) -> Option<&Task> {
        let ahead = self.journal.legs.front().map(|leg| leg.node.sequence_id);
        self.journal.tasks.iter().find(|task| {
            let reached = task.node.zip(ahead).is_none_or(|(node, ahead)| node < ahead);
            task.is_open() && reached && self.capability_for(&task.action.action_type).is_some()
        })
    }

    fn task_of(&mut self, purpose: &Purpose) -> Option<&mut Task> {
        let Purpose::Task(key) = purpose else { return None };
        self.journal.tasks.iter_mut().find(|task| task.key == *key)
    }

    fn next_flight(&self, now: Now) -> Option<Flight> {
        let (journal, body) = (&self.journal, &self.body);
        let leg = journal.legs.front().filter(|leg| leg.node.released);
        let (purpose, step, capability, arguments) = if let Some(task) = self.due_task() {
            let Task { action, key, .. } = task;
            let dock = action.parameter("dockId").filter(|_| action.action_type == START_CHARGING);
            let arguments = dock.map_or(json!({}), |id| json!({"dock_id": id}));
            let capability = self.capability_for(&action.action_type)?;
            (Purpose::Task(key.clone()), key.clone(), capability, arguments)
        } else if let Some(undock) = self.capability(UNDOCK).filter(|_| self.is_docked()) {
            (Purpose::Undock, format!("{}.undock", leg?.node.sequence_id), undock, json!({}))
        } else {
            let step = leg?.node.sequence_id.to_string();
            (Purpose::Node, step, self.capability(NAVIGATE)?, self.trip(leg?)?)
        };
        let (order, digest, count) = (&journal.order_id, &journal.order_digest, journal.receipts);
        let action_id = format!("{ID_PREFIX}{}:{order}:{digest}:{step}:{count}", body.body_id);
        let step = MissionStep { capability_id: capability.capability_id.clone(), arguments };
        let envelope = Envelope {
            body_snapshot_hash: Some(body.snapshot_hash.clone()),
            deadline_at: Some(Timestamp(now.wall.0 + capability.default_deadline_ms as i64)),
            lease_ttl_ms: Some(capability.default_lease_ms),
            trace_id: Some(order.clone()).filter(|id| !id.is_empty()),
            ..Envelope::new(&action_id, &body.body_id, body.mode, step)
        };
        Some(Flight { envelope, purpose, recalled: false })
    }

    /// The arguments of the trip to a leg's node.
    fn trip(&self, Leg { edge, node }: &Leg) -> Option<Value> {
        let (pose, at) = (self.body.condition.best_pose()?, node.node_position.as_ref()?);
        let away_m = pose.distance_to(Pose::new(at.x, at.y, 0.0));
        let is_near = away_m <= self.tolerance(Measure::PositionErrorM);
        // A first node with a wide range counts as reached where the robot stands.
        let stays = edge.is_none() && !is_near && at.allowed_deviation_xy >= Some(away_m);
        let (x, y) = if stays { (pose.x, pose.y) } else { (at.x, at.y) };
        let heading = if stays || is_near { pose.yaw } else { (y - pose.y).atan2(x - pose.x) };
        let yaw = wrap_angle(at.theta.unwrap_or(heading));
        let mut trip = json!({"target_pose": {"frame_id": "map", "x": x, "y": y, "yaw": yaw}});
        for (field, measure, allowed) in [
            ("xy_m", Measure::PositionErrorM, at.allowed_deviation_xy),
            ("yaw_rad", Measure::YawErrorRad, at.theta.and(at.allowed_deviation_theta)),
        ] {
            // To the standard, 0 means the vehicle's own tolerance.
            if let Some(tighter) = allowed.filter(|it| *it > 0.0 && *it < self.tolerance(measure)) {
                trip["goal_tolerance"][field] = tighter.into();
            }
        }
        let limit = edge.as_ref().and_then(|edge| edge.max_speed);
        if let Some(slower) = limit.filter(|it| self.top_speed_mps().is_none_or(|top| *it < top)) {
            trip["speed_mps"] = slower.into();
        }
        Some(trip)
    }

    pub fn handle_outcome(&mut self, outcome: Outcome, now: Now) {
        let Some(Flight { envelope, purpose, recalled }) = self.journal.flight.take() else {
            return;
        };
        let receipt = match outcome {
            Outcome::Receipt(receipt) => receipt,
            Outcome::Unsent(_) if recalled => return,
            Outcome::Unsent(why) => return self.wait(Error::warning("vehicleNotReady", &why), now),
            Outcome::UsedBefore => {
                let why = "The ledger shows that this step was proposed before.";
                return self.fail(&purpose, why, &envelope.action_id, None);
            }
        };
        let Receipt { action_id, message, final_state, .. } = &*receipt;
        self.journal.receipts += 1;
        if *final_state == FinalState::Completed
            && receipt.evidence_level == EvidenceLevel::TaskVerified
        {
            return self.succeed(&purpose, &receipt);
        }
        let is_unknown = *final_state == FinalState::OutcomeUnknown;
        self.journal.may_be_moving = is_unknown;
        let can_undock = self.capability(UNDOCK).is_some();
        let may_pass = |it: &Code| MAY_PASS.contains(it) || (it.as_str() == DOCKED && can_undock);
        match receipt.error_code.as_ref().filter(|_| !is_unknown) {
            // To the standard, `stopCharging` may be asked of a vehicle that is not charging.
            Some(it) if it.as_str() == NOT_DOCKED && envelope.capability_id == UNDOCK => {
                self.succeed(&purpose, &receipt);
            }
            // Anyone may cancel, and only our own cancel is no one else's decision.
            Some(it) if *it == code::CANCELLED_BY_CALLER && recalled => {}
            // The adapter was away for a moment, and the robot was stopped short of the node.
            Some(it) if *it == code::LEASE_EXPIRED => {}
            Some(it) if DECIDED_HERE.contains(it) || *it == code::CANCELLED_BY_CALLER => {
                self.journal.hold(message);
            }
            Some(it) if receipt.sent.is_none() && may_pass(it) => {
                self.wait(Error::warning("vehicleNotReady", message).about("errorCode", it), now);
            }
            _ => self.fail(&purpose, message, action_id, receipt.error_code.as_ref()),
        }
    }

    fn succeed(&mut self, purpose: &Purpose, receipt: &Receipt) {
        self.retry = None;
        if let Some(task) = self.task_of(purpose) {
            task.end(Status::Finished, &receipt.message);
        } else if *purpose == Purpose::Node
            && let Some(Leg { node, .. }) = self.journal.legs.pop_front()
        {
            self.journal.last_node_id = node.node_id;
            self.journal.last_sequence_id = node.sequence_id;
        }
    }

    fn wait(&mut self, why: Error, now: Now) {
        let pause = self.retry.take().map_or(FIRST_PAUSE, |it| (it.pause * 2).min(LONGEST_PAUSE));
        self.retry = Some(Retry { at: now.moment + pause, pause, why });
    }

    fn fail(&mut self, purpose: &Purpose, why: &str, action_id: &str, error_code: Option<&Code>) {
        self.retry = None;
        let explain = |error: Error| {
            let error = error.about("receiptId", action_id);
            error_code.into_iter().fold(error, |error, code| error.about("errorCode", code))
        };
        if let Some(task) = self.task_of(purpose) {
            task.end(Status::Failed, why);
            let error =
                Error::warning("actionError", why).about("actionId", &task.action.action_id);
            return self.journal.warn(explain(error));
        }
        let node = self.journal.legs.front().map_or("", |leg| &leg.node.node_id);
        let error =
            Error::fatal("navigationError", why).hint("Send cancelOrder, then a new order.");
        let error = error.about("orderId", &self.journal.order_id).about("nodeId", node);
        self.journal.failed = Some(explain(error));
    }
}
