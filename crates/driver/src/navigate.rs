//! Follows one NavigateToPose goal, from the frame that sends it to Nav2's claim.

use crate::executor::{Executor, Robot, Step};
use crate::odometry::Odometry;
use crate::speed_limit::SpeedWatch;
use crate::{Lane, millis, nav2_errors, planar, stamped};
use contracts::{Claim, ClaimedOutcome, Moment, Navigator, Observation, Pose, Problem, code};
use rosbridge::{ActionResult, Incoming, msg, op};
use serde::Deserialize;
use serde_json::{Value, json};
use std::time::Duration;

/// Older bridges answer a rejected goal with nothing at all.
const ACCEPTED_WITHIN: Duration = millis(4000);
/// A gap in feedback is a fault only together with another sign that the goal is gone.
const FEEDBACK_GAP: Duration = millis(2500);
/// An abort's cause shows on other connections, a little later.
const EXPLAINED_WITHIN: Duration = millis(200);

#[derive(Deserialize)]
struct Feedback<'a> {
    #[serde(borrow)]
    current_pose: msg::PoseStamped<'a>,
    distance_remaining: Option<f64>,
}

pub(crate) struct Navigation {
    id: String,
    goal: Value,
    target: Pose,
    speed: SpeedWatch,
    known_goals: Vec<Value>,
    goals_noted: usize,
    last_heard: Moment,
    last_listed_active: Moment,
    last_feedback_stamp_s: f64,
    remaining_m: Option<f64>,
    limit_repeated: bool,
    /// When the result came, and the bridge's own words if it had any.
    result: Option<(Moment, String)>,
    claims_success: bool,
    cause_sought: bool,
}

impl Navigation {
    pub fn new(id: &str, target: Pose, speed_mps: f64, robot: &Robot, start: Odometry) -> Self {
        let pose = json!({"pose": stamped(&robot.names.map_frame, target)});
        let action_type = "nav2_msgs/action/NavigateToPose";
        Self {
            id: id.into(),
            goal: op::send_action_goal(id, &robot.names.navigate_action, action_type, pose),
            target,
            speed: SpeedWatch::new(speed_mps, start.latest),
            goals_noted: 0,
            known_goals: robot.senses.goals.iter().map(|(uuid, _)| uuid.clone()).collect(),
            last_heard: Moment::ZERO,
            last_listed_active: Moment::ZERO,
            last_feedback_stamp_s: f64::MIN,
            remaining_m: None,
            limit_repeated: false,
            result: None,
            claims_success: false,
            cause_sought: false,
        }
    }

    /// Goals that are active now, and were neither there before ours nor noted since.
    fn unnoted_goals<'a>(&self, robot: &'a Robot) -> impl Iterator<Item = &'a Value> {
        let active = robot.senses.goals.iter().filter(|(_, active)| *active).map(|(uuid, _)| uuid);
        active.filter(|uuid| !self.known_goals.contains(uuid))
    }

    /// Nothing ties our goal to its uuid, but a second one seen running is someone else's.
    fn new_goals(&self, robot: &Robot) -> usize {
        self.goals_noted + self.unnoted_goals(robot).count()
    }

    fn silence(&self, robot: &Robot, seen: &Observation, now: Moment) -> Option<Problem> {
        let silent_for = now.saturating_sub(self.last_heard);
        if !seen.acknowledged {
            let message =
                "Nav2 never took the goal. Check that it is active, and the action's name.";
            return (silent_for >= ACCEPTED_WITHIN).then(|| code::NAV2_REJECTED.because(message));
        }
        match robot.probe.navigator {
            _ if silent_for < FEEDBACK_GAP => None,
            Navigator::Inactive => Some(paused()),
            Navigator::Active if now < self.last_listed_active + FEEDBACK_GAP => None,
            Navigator::Active if self.new_goals(robot) == 0 => None,
            Navigator::Active => {
                Some(code::NAV2_LOST.because("The goal ended, but no result came."))
            }
            _ => Some(code::NAV2_LOST.because("The navigator stopped answering. Restart Nav2.")),
        }
    }

    fn after_result(&mut self, robot: &mut Robot, claim: &Claim, now: Moment) -> Step {
        let (at, bridge_says) = self.result.clone().unwrap_or_default();
        if claim.outcome != ClaimedOutcome::Succeeded && !self.cause_sought {
            self.cause_sought = true;
            robot.probe.ask_again();
        }

        Step::Fault(match claim.outcome {
            ClaimedOutcome::Succeeded => return Step::Ended,
            _ if self.is_superseded(robot) => return Step::Ended,
            _ if now < at + EXPLAINED_WITHIN => return Step::Going { remaining: None },
            ClaimedOutcome::Aborted if self.new_goals(robot) > 1 => {
                code::NAV2_PREEMPTED.because("Someone else sent the robot another goal.")
            }
            ClaimedOutcome::Aborted => code::NAV2_ABORTED
                .because(format!("Nav2 gave up. {}", nav2_errors::explain(claim.error_code))),
            ClaimedOutcome::Cancelled => {
                code::NAV2_CANCELLED_ELSEWHERE.because("Someone else cancelled the goal.")
            }
            ClaimedOutcome::Rejected => {
                code::NAV2_REJECTED.because(format!("The goal was refused: {bridge_says:.300}"))
            }
            ClaimedOutcome::Unreadable => code::NAV2_LOST.because("Nav2's result had no status."),
        })
    }
}

fn paused() -> Problem {
    code::NAV2_PAUSED.because("Nav2 was paused. Resume it before sending the robot again.")
}

pub(crate) fn read_claim(result: &ActionResult) -> Claim {
    let ActionResult::Ended { status, values } = result else {
        return Claim { outcome: ClaimedOutcome::Rejected, error_code: None };
    };
    let outcome = match *status {
        Some(msg::status::SUCCEEDED) => ClaimedOutcome::Succeeded,
        Some(msg::status::CANCELED) => ClaimedOutcome::Cancelled,
        Some(msg::status::ABORTED) => ClaimedOutcome::Aborted,
        _ => ClaimedOutcome::Unreadable,
    };
    // Humble's result has no error code. A number past 16 bits is none of Nav2's.
    let error_code = values["error_code"].as_i64().filter(|code| u16::try_from(*code).is_ok());
    Claim { outcome, error_code }
}

impl Executor for Navigation {
    fn description(&self) -> Value {
        self.goal.clone()
    }

    fn start(&mut self, robot: &mut Robot, now: Moment) {
        self.last_heard = now;
        // On the goal's own connection, so that the limit is there first.
        robot.speed_limit.set(Some(self.speed.limit_mps));
        robot.speed_limit.publish(&mut robot.wire, Lane::Goal, &robot.names.speed_limit_topic, now);
        robot.wire.send(Lane::Goal, &self.goal);
    }

    fn limit_speed(&mut self, speed_mps: f64, robot: &mut Robot) {
        self.speed.set_limit(speed_mps);
        robot.speed_limit.set(Some(speed_mps));
    }

    fn hear(&mut self, frame: Incoming, seen: &mut Observation, now: Moment) {
        match frame {
            _ if self.result.is_some() => {}
            Incoming::Feedback { id, values } if id == self.id => {
                (seen.acknowledged, self.last_heard) = (true, now);
                // When TF fails, Humble sends a default pose, in no frame.
                let feedback = values.read::<Feedback>();
                if let Some(it) = feedback.filter(|it| !it.current_pose.header.frame_id.is_empty())
                {
                    let stamp_s = it.current_pose.header.stamp.seconds();
                    self.last_feedback_stamp_s = self.last_feedback_stamp_s.max(stamp_s);
                    seen.last_feedback_pose =
                        Some(planar(it.current_pose.pose)).filter(|it| it.yaw.is_finite());
                    // It is 0 while there is no path yet.
                    self.remaining_m = it.distance_remaining.filter(|metres| *metres > 0.0);
                    seen.route_m =
                        seen.route_m.into_iter().chain(self.remaining_m).reduce(f64::max);
                }
            }
            Incoming::Result { id, result } if id == self.id => {
                self.claims_success =
                    seen.claim.insert(read_claim(&result)).outcome == ClaimedOutcome::Succeeded;
                self.result = Some(match result {
                    ActionResult::BridgeError(words) => (now, words),
                    ActionResult::Ended { .. } => (now, String::new()),
                });
            }
            _ => {}
        }
    }

    fn step(&mut self, robot: &mut Robot, seen: &mut Observation, now: Moment) -> Step {
        let unnoted: Vec<_> = self.unnoted_goals(robot).cloned().collect();
        self.goals_noted += unnoted.len();
        self.known_goals.extend(unnoted);
        seen.acknowledged |= self.goals_noted > 0;
        if let Some(claim) = &seen.claim {
            return self.after_result(robot, claim, now);
        }
        if robot.goal_active() {
            self.last_listed_active = now;
        }
        if seen.acknowledged && !self.limit_repeated {
            // The last action's "put back" went on another connection, and may have come later.
            self.limit_repeated = true;
            robot.speed_limit.set(Some(self.speed.limit_mps));
        }
        let latest = robot.senses.odometry(now).map(|odometry| odometry.latest);
        let straight_m = latest.and_then(|it| it.pose).map(|pose| pose.distance_to(self.target));
        match latest
            .and_then(|it| self.speed.overspeed(it))
            .or_else(|| self.silence(robot, seen, now))
        {
            Some(fault) => Step::Fault(fault),
            None => Step::Going { remaining: self.remaining_m.or(straight_m) },
        }
    }

    fn ended_after(&self, robot: &Robot) -> Option<f64> {
        // With no other sign of the goal, our view of the robot may still be from before it.
        let was_seen = self.last_feedback_stamp_s > f64::MIN
            || self.goals_noted > 0
            || robot.senses.goals.iter().any(|(uuid, _)| !self.known_goals.contains(uuid));
        let is_believed = self.result.is_some() && (was_seen || !self.claims_success);
        (is_believed && !robot.goal_active()).then_some(self.last_feedback_stamp_s)
    }

    fn is_superseded(&self, robot: &Robot) -> bool {
        self.result.is_some() && robot.goal_active() && self.new_goals(robot) > 1
    }

    fn reconsider(&self, robot: &Robot, cause: Problem) -> Problem {
        let may_be_a_pause = [code::NAV2_ABORTED, code::NAV2_REJECTED].contains(&cause.error_code);
        if may_be_a_pause && robot.probe.navigator == Navigator::Inactive {
            paused()
        } else {
            cause
        }
    }
}
