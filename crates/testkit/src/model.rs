//! A robot cut down to what the invariants need, so that a seed takes milliseconds: a navigator
//! above a controller, a base, a deadman, and ways for each to go wrong.

use crate::bridge::{Bridge, Call, Link, Navigator, ODOMETRY_FRAME, Request, World};
use crate::millis;
use crate::witnessed::{ROOM, Witnessed};
use contracts::{Moment, Pose};
use rand::{RngExt, rngs::StdRng};
use serde_json::json;
use std::sync::Arc;

const TOP_SPEED_MPS: f64 = 0.5;
const STOPS_SHORT_M: f64 = 0.2;
const REPORT_EVERY: Moment = millis(100);

struct Goal {
    /// `None` for someone else's.
    call: Option<Call>,
    index: usize,
    target: Pose,
    success_claimed: bool,
}

/// A controller that has frozen with a goal in its queue. It wakes, answers the cancels that
/// gathered, and only then takes the goal.
struct Stall {
    until: Moment,
    target: Pose,
    cancels: Vec<Call>,
}

#[derive(Default)]
pub struct Model {
    pub bridge: Bridge,
    /// Where the robot truly is.
    pub pose: Pose,
    /// What its wheels have counted since the start.
    wheels: Pose,
    /// `None` for a robot with no laser, whose localiser is perfect.
    pub(crate) laser: Option<Witnessed>,
    /// Every pose at which the robot truly stood still, and until when.
    pub rests: Vec<(Pose, Moment)>,
    pub speed_limit_mps: f64,
    /// A goal that a cancel would still miss.
    arriving: Option<(Moment, Call, Pose)>,
    goal: Option<Goal>,
    /// The controller drives on by itself when its navigator goes.
    pub(crate) controller: Option<Pose>,
    stall: Option<Stall>,
    velocity: (f64, f64, Moment),
    heartbeat: Option<(Moment, bool)>,
    tf_stale: bool,
    now: Moment,
    reported: Moment,
}

impl Model {
    pub fn is_still(&self) -> bool {
        let (linear, angular, until) = self.velocity;
        self.heading_for().is_none() && (self.now >= until || (linear, angular) == (0.0, 0.0))
    }

    /// Where the robot is being driven, or is about to be.
    pub fn heading_for(&self) -> Option<Pose> {
        let queued = self.stall.as_ref().map(|stall| stall.target);
        self.arriving.as_ref().map(|(.., target)| *target).or(self.controller).or(queued)
    }

    fn odometry(&self) -> Pose {
        ODOMETRY_FRAME.relative(self.wheels)
    }

    fn belief(&self) -> Pose {
        self.laser.as_ref().map_or(self.pose, |it| it.localiser.belief(self.pose, self.odometry()))
    }

    /// Ends what a kidnap or a jump began.
    pub fn relocalise(&mut self) {
        self.laser.iter_mut().for_each(|laser| laser.put_right(&mut self.pose));
    }

    fn stamp_s(&self) -> f64 {
        1000.0 + self.now.as_secs_f64()
    }

    fn begin(&mut self, call: Option<Call>, target: Pose) {
        let index = self.bridge.add_goal();
        self.end(6);
        self.answer_stalled_cancels();
        self.goal = Some(Goal { call, index, target, success_claimed: false });
        (self.controller, self.stall) = (Some(target), None);
    }

    fn answer_stalled_cancels(&mut self) {
        for call in self.stall.iter_mut().flat_map(|stall| stall.cancels.drain(..)) {
            self.bridge.answer_cancel(&call, false);
        }
    }

    fn end(&mut self, status: u8) {
        if let Some(Goal { call, index, .. }) = self.goal.take() {
            self.bridge.end_goal(index, status);
            call.iter().for_each(|call| self.bridge.result(call, status, json!({})));
        }
    }

    pub(crate) fn halt(&mut self, status: u8) {
        self.end(status);
        self.controller = None;
    }

    pub fn misbehave(&mut self, rng: &mut StdRng) {
        let odometry = self.odometry();
        if let Some(laser) = self.laser.as_mut().filter(|_| rng.random_bool(0.6)) {
            return laser.misbehave(&mut self.pose, odometry, rng);
        }
        let ours =
            self.goal.as_ref().and_then(|goal| goal.call.clone().map(|call| (call, goal.target)));
        let is_honest = self.goal.as_ref().is_some_and(|goal| !goal.success_claimed);
        match (rng.random_range(0..16), ours) {
            (0, _) => self.bridge.drop_connections(),
            (1, _) => self.bridge.drop_connection(rng.random_range(0..6)),
            (2, _) => self.bridge.link = Link::Deaf,
            (3, _) => {
                self.bridge.drop_connections();
                self.bridge.link = Link::Down;
            }
            (4, _) => self.tf_stale = true,
            (5, _) => self.halt(4),
            (6, _) => self.halt(6),
            // The navigator gives up, and the controller drives on.
            (7, _) => self.end([4, 6][rng.random_range(0..2)]),
            (8, _) => {
                self.bridge.navigator = Navigator::Killed;
                self.goal.take().iter().for_each(|goal| self.bridge.end_goal(goal.index, 6));
            }
            (9, _) => {
                self.bridge.navigator = Navigator::Paused;
                self.halt(6);
            }
            (10, _) if self.bridge.navigator == Navigator::Active => {
                self.begin(
                    None,
                    Pose::new(rng.random_range(-1.0..1.0), rng.random_range(-1.0..1.0), 0.0),
                );
            }
            (11, _) => self.bridge.publish("/emergency_stop", r#"{"data":true}"#),
            // Lies, while the goal runs on.
            (12, Some((call, _))) => {
                self.bridge.result(&call, 4, json!({}));
                self.goal.iter_mut().for_each(|goal| goal.success_claimed = true);
            }
            (13, Some((call, target))) => self.bridge.feedback(&call, target, self.stamp_s()),
            (14, Some((_, target))) => {
                let odometry = odometry.compose(self.belief().relative(target));
                self.bridge.publish_tf(target, odometry, self.stamp_s() + 0.001);
            }
            (15, Some((_, target))) if is_honest => {
                self.halt(6);
                let until = self.now + millis(rng.random_range(0..8000));
                self.stall = Some(Stall { until, target, cancels: Vec::new() });
            }
            _ => {}
        }
    }

    pub fn heal(&mut self) {
        (self.bridge.link, self.bridge.navigator, self.tf_stale) =
            (Link::Up, Navigator::Active, false);
    }

    /// The controller steers by what the robot believes.
    fn drive(&mut self, dt_s: f64) {
        let (linear, angular, until) = self.velocity;
        let step = if let Some(target) = self.controller {
            let limit =
                if self.speed_limit_mps > 0.0 { self.speed_limit_mps } else { TOP_SPEED_MPS };
            let gap = self.belief().relative(target);
            let distance_m = gap.x.hypot(gap.y);
            if distance_m > STOPS_SHORT_M {
                let share = limit * dt_s / distance_m;
                Pose::new(gap.x * share, gap.y * share, 0.0)
            } else if gap.yaw.abs() > 0.1 {
                Pose::new(0.0, 0.0, (2.0 * dt_s).copysign(gap.yaw))
            } else {
                return self.halt(4);
            }
        } else if self.now < until {
            Pose::new(linear * dt_s, 0.0, angular * dt_s)
        } else {
            return;
        };
        (self.pose, self.wheels) = (self.pose.compose(step), self.wheels.compose(step));
        self.laser.iter_mut().for_each(|it| it.localiser.note_travel(step.x.hypot(step.y)));
    }

    fn report(&mut self) {
        let (stamp_s, belief) = (self.stamp_s(), self.belief());
        if !self.tf_stale {
            self.bridge.publish_tf(belief, self.odometry(), stamp_s);
        }
        if let Some(laser) =
            self.laser.as_ref().filter(|_| self.now.subsec_millis().is_multiple_of(200))
        {
            laser.publish(&mut self.bridge, self.pose, stamp_s);
        }
        if let Some(call) = self.goal.as_ref().and_then(|goal| goal.call.as_ref()) {
            self.bridge.feedback(call, belief, stamp_s);
        }
        if self.now.subsec_millis().is_multiple_of(500) {
            self.bridge.publish_clock();
            let hears = self.heartbeat.is_some_and(|(at, _)| self.now < at + millis(3000));
            let status =
                format!(r#"{{"data":"{{\"state\":\"idle\",\"hears_heartbeat\":{hears}}}"}}"#);
            self.bridge.publish("/rosclaw/deadman", status);
        }
    }
}

impl World for Model {
    fn bridge(&mut self) -> &mut Bridge {
        &mut self.bridge
    }

    fn room(&self) -> Option<Arc<site::Map>> {
        self.laser.as_ref().map(|_| ROOM.clone())
    }

    fn obey(&mut self, request: Request, now: Moment) {
        match request {
            Request::Goal(call, target) => self.arriving = Some((now + millis(125), call, target)),
            Request::CancelNavigator(call) => {
                self.bridge.answer_cancel(&call, self.goal.is_some());
                if self.goal.is_some() {
                    self.halt(5);
                }
            }
            Request::CancelController(call) => {
                if let Some(stall) = &mut self.stall {
                    return stall.cancels.push(call);
                }
                self.bridge.answer_cancel(&call, self.controller.is_some());
                // Nav2's tree takes a cancelled controller for one that has arrived.
                self.halt(4);
            }
            Request::Velocity(linear, angular) => {
                self.velocity = (linear, angular, now + millis(1000))
            }
            Request::SpeedLimit(mps) => self.speed_limit_mps = mps,
            Request::Heartbeat { guarding } => self.heartbeat = Some((now, guarding)),
        }
    }

    fn advance(&mut self, now: Moment) {
        let dt_s = (now - std::mem::replace(&mut self.now, now)).as_secs_f64();
        // As on older bridges, a goal that Nav2 cannot take gets no answer at all.
        if let Some((_, call, target)) = self.arriving.take_if(|(due, ..)| now >= *due)
            && self.bridge.navigator == Navigator::Active
        {
            self.begin(Some(call), target);
        }
        if self.stall.as_ref().is_some_and(|stall| now >= stall.until) {
            self.answer_stalled_cancels();
        }
        if let Some(stall) = self.stall.take_if(|stall| now >= stall.until + millis(75)) {
            self.controller = Some(stall.target);
        }
        if let Some((at, true)) = self.heartbeat.filter(|(at, _)| now >= *at + millis(600)) {
            (self.heartbeat, self.velocity, self.speed_limit_mps) =
                (Some((at, false)), Default::default(), 0.0);
            self.halt(5);
        }
        let before = self.pose;
        self.drive(dt_s);
        if before.distance_to(self.pose) < 0.01 * dt_s
            && before.turn_to(self.pose).abs() < 0.02 * dt_s
        {
            self.rests.pop_if(|(pose, _)| *pose == before);
            self.rests.push((self.pose, now));
        }
        if now >= self.reported + REPORT_EVERY {
            self.reported = now;
            self.report();
        }
    }
}
