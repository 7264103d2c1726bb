//! A pack's own ROS command: an action goal, a service call, a message, or nothing at all.

use crate::executor::{Executor, Robot, Step};
use crate::navigate::read_claim;
use crate::odometry::Odometry;
use crate::speed_limit::SpeedWatch;
use crate::{Lane, Wiring};
use contracts::{Claim, ClaimedOutcome, Moment, Observation, code};
use pack::{Call, CallKind};
use rosbridge::{ActionResult, Incoming, msg, op};
use serde_json::Value;
use std::sync::Arc;

/// A bridge would give up on a slow service by itself, and call it failed while it still runs.
const SERVICE_TIMEOUT_S: f64 = 86_400.0;

pub(crate) struct Declared {
    id: String,
    call: Option<Arc<Call>>,
    frame: Value,
    /// Set if the command moves the base.
    speed: Option<SpeedWatch>,
    /// Whether the robot has still to say that the command ended.
    awaited: bool,
    limit_repeated: bool,
    /// What the robot said of a failure.
    words: String,
}

impl Declared {
    pub fn new(
        id: &str,
        call: Option<Arc<Call>>,
        speed_mps: Option<f64>,
        names: &Wiring,
        start: Odometry,
    ) -> Self {
        let frame = call.as_deref().map_or(Value::Null, |call| {
            let (name, message) = (names.absolute(&call.name), call.message.clone());
            match call.kind {
                CallKind::Action => op::send_action_goal(id, &name, &call.message_type, message),
                CallKind::Topic => op::publish(&name, message),
                CallKind::Service => {
                    let mut frame = op::call_service(id, &name, message);
                    frame["timeout"] = SERVICE_TIMEOUT_S.into();
                    frame
                }
            }
        });
        let speed =
            speed_mps.filter(|_| call.is_some()).map(|it| SpeedWatch::new(it, start.latest));
        let awaited = call.as_ref().is_some_and(|call| call.kind != CallKind::Topic);
        Self {
            id: id.into(),
            call,
            frame,
            speed,
            awaited,
            limit_repeated: false,
            words: String::new(),
        }
    }

    fn end(&mut self, result: &ActionResult, seen: &mut Observation) {
        let mut claim = read_claim(result);
        match result {
            ActionResult::BridgeError(words) => self.words.clone_from(words),
            ActionResult::Ended { values, .. } => {
                seen.acknowledged = true;
                let said = values["message"].as_str().or(values["error_msg"].as_str());
                self.words = said.unwrap_or_default().into();
                // By ROS convention, a server that ran to its end reports failure in this field.
                if values["success"] == false && claim.outcome == ClaimedOutcome::Succeeded {
                    claim.outcome = ClaimedOutcome::Aborted;
                }
            }
        }
        (self.awaited, seen.claim) = (false, Some(claim));
    }
}

/// `None` for a claim of success.
pub(crate) fn failure(claim: &Claim, words: &str) -> Option<contracts::Problem> {
    let number = claim.error_code.filter(|it| *it != 0).map(|it| format!(", with error {it}"));
    let (outcome, number) = (claim.outcome, number.unwrap_or_default());
    let message = format!("The command ended as {outcome}{number}. {words:.300}");
    (outcome != ClaimedOutcome::Succeeded).then(|| code::COMMAND_FAILED.because(message.trim_end()))
}

impl Executor for Declared {
    fn description(&self) -> Value {
        self.frame.clone()
    }

    fn start(&mut self, robot: &mut Robot, now: Moment) {
        let Some(call) = &self.call else { return };
        let Robot { wire, names, speed_limit, .. } = robot;
        let lane = if call.kind == CallKind::Topic { Lane::Watch } else { Lane::Goal };
        if let Some(speed) = &self.speed {
            speed_limit.set(Some(speed.limit_mps));
            speed_limit.publish(wire, lane, &names.speed_limit_topic, now);
        }
        wire.send(lane, &self.frame);
    }

    fn limit_speed(&mut self, speed_mps: f64, robot: &mut Robot) {
        if let Some(speed) = &mut self.speed {
            speed.set_limit(speed_mps);
            robot.speed_limit.set(Some(speed_mps));
        }
    }

    fn hear(&mut self, frame: Incoming, seen: &mut Observation, _: Moment) {
        match frame {
            _ if !self.awaited => {}
            Incoming::Feedback { id, .. } if id == self.id => seen.acknowledged = true,
            Incoming::Result { id, result } if id == self.id => self.end(&result, seen),
            Incoming::ServiceResponse { id, answer } if id == self.id => {
                let result = answer.map_or_else(ActionResult::BridgeError, |values| {
                    let values = values.read().unwrap_or_default();
                    ActionResult::Ended { status: Some(msg::status::SUCCEEDED), values }
                });
                self.end(&result, seen);
            }
            _ => {}
        }
    }

    fn step(&mut self, robot: &mut Robot, seen: &mut Observation, now: Moment) -> Step {
        if let Some(speed) =
            self.speed.as_ref().filter(|_| seen.acknowledged && !self.limit_repeated)
        {
            // The last action's "put back" went on another connection, and may have come later.
            self.limit_repeated = true;
            robot.speed_limit.set(Some(speed.limit_mps));
        }
        let latest = robot.senses.odometry(now).map(|odometry| odometry.latest);
        let too_fast = self.speed.as_mut().zip(latest).and_then(|(speed, it)| speed.overspeed(it));
        match too_fast.or_else(|| failure(seen.claim.as_ref()?, &self.words)) {
            Some(fault) => Step::Fault(fault),
            None if self.awaited => Step::Going { remaining: None },
            None => Step::Ended,
        }
    }

    fn ended_after(&self, robot: &Robot) -> Option<f64> {
        (!self.awaited && !robot.goal_active()).then_some(f64::MIN)
    }

    /// A command that moves the base may give the navigator goals of its own.
    fn is_superseded(&self, robot: &Robot) -> bool {
        self.speed.is_none() && !self.awaited && robot.goal_active()
    }

    fn ends_with_standstill(&self) -> bool {
        self.speed.is_some()
    }
}
