//! A robot that only notes when each goal and cancel reaches it.

use contracts::{Moment, Pose};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use testkit::bridge::{Bridge, Call, Request, World};
use testkit::serve::Served;

/// Its stamps run this much faster than the clock, so that standstill is seen at once.
const SPEED_UP: f64 = 30.0;

fn stamp_s(now: Moment) -> f64 {
    1.0 + now.as_secs_f64() * SPEED_UP
}

pub struct Stopwatch {
    bridge: Bridge,
    pose: Pose,
    /// Otherwise it arrives at once.
    drives_for_ever: bool,
    goal: Option<Call>,
    ticks: u64,
    arrivals: mpsc::Sender<Instant>,
}

pub struct Robot {
    pub served: Served<Stopwatch>,
    /// One for each goal, and one for the cancel that ends it.
    pub arrivals: mpsc::Receiver<Instant>,
}

impl Robot {
    pub fn start(drives_for_ever: bool) -> Self {
        let (sender, arrivals) = mpsc::channel();
        let (bridge, pose, goal, ticks) = Default::default();
        let world = Stopwatch { bridge, pose, drives_for_ever, goal, ticks, arrivals: sender };
        Self { served: Served::start(world, Duration::from_millis(10)), arrivals }
    }

    pub fn next_arrival(&self) -> Instant {
        self.arrivals.recv_timeout(Duration::from_secs(20)).expect("a frame reaches the robot")
    }
}

impl Stopwatch {
    fn end_goal(&mut self, status: u8) {
        if let Some(call) = self.goal.take() {
            self.bridge.end_goal(self.bridge.goals.len() - 1, status);
            self.bridge.result(&call, status, serde_json::json!({}));
        }
    }
}

impl World for Stopwatch {
    fn bridge(&mut self) -> &mut Bridge {
        &mut self.bridge
    }

    fn obey(&mut self, request: Request, now: Moment) {
        match request {
            Request::Goal(call, target) => {
                let _ = self.arrivals.send(Instant::now());
                self.bridge.feedback(&call, self.pose, stamp_s(now));
                self.goal = Some(call);
                self.bridge.goals.clear();
                self.bridge.add_goal();
                if !self.drives_for_ever {
                    self.pose = target;
                    self.end_goal(4);
                }
            }
            Request::CancelNavigator(call) => {
                if self.goal.is_some() {
                    let _ = self.arrivals.send(Instant::now());
                }
                self.bridge.answer_cancel(&call, self.goal.is_some());
                self.end_goal(5);
            }
            Request::CancelController(call) => self.bridge.answer_cancel(&call, false),
            _ => {}
        }
    }

    /// Feedback at 100 Hz and both TF links at 50 Hz, as real Nav2 sends them.
    fn advance(&mut self, now: Moment) {
        self.ticks += 1;
        let stamp_s = stamp_s(now);
        if let Some(call) = &self.goal {
            self.pose.x += if self.ticks % 400 < 200 { 0.005 } else { -0.005 };
            self.bridge.feedback(call, self.pose, stamp_s);
        }
        if self.ticks.is_multiple_of(2) {
            self.bridge.publish_pose(self.pose, stamp_s);
        }
        if self.ticks.is_multiple_of(20) {
            self.bridge.publish_clock();
        }
    }
}
