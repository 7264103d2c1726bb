//! Straight moves and turns on the spot: velocity commands, in a loop closed on odometry.

use crate::executor::{Executor, Robot, Step};
use crate::millis;
use crate::odometry::Odometry;
use contracts::{Claim, ClaimedOutcome, Drive, Moment, Observation, Pose, Problem, Travel, code};
use serde_json::{Value, json};
use std::time::Duration;

const ODOMETRY_WITHIN: Duration = millis(500);
const SCAN_WITHIN: Duration = millis(1500);
const WATCHDOG_MARGIN_S: f64 = 1.0;
/// Near the end, speed is a gain times what is left. This is the gain on a link with no delay.
const APPROACH_GAIN: f64 = 2.0;
/// The loop's own delay, in the base and its odometry, to which the link's is added. With the gain
/// above it makes 1/e, which is the most at which an approach does not overshoot.
const OWN_DELAY_S: f64 = 0.18;
/// A slower link cannot be steered over.
const LONGEST_ROUND_TRIP_S: f64 = 1.5;
/// Distance covered before a stop takes hold is reckoned over this long.
const REACTION_S: f64 = 0.35;
const OBSTACLE_MARGIN_M: f64 = 0.03;

/// One axis, in metres or radians.
#[derive(Clone, Copy)]
struct Profile {
    amount: f64,
    top_speed: f64,
    acceleration: f64,
    /// Closer than this is there.
    precision: f64,
    /// The longest round trip of the link since the motion began.
    delay_s: f64,
}

impl Profile {
    /// The share of each gain that the link's delay leaves.
    fn gain_share(&self) -> f64 {
        OWN_DELAY_S / (OWN_DELAY_S + self.delay_s)
    }

    /// Brakes at half the allowed rate, leaving the rest for delay. Never slower than a crawl,
    /// which a real drive would ignore.
    fn speed_for(&self, remaining: f64) -> f64 {
        let left = remaining.abs();
        let approach = (APPROACH_GAIN * self.gain_share() * left).max(6.0 * self.precision);
        self.top_speed.min((self.acceleration * left).sqrt()).min(approach).copysign(remaining)
    }

    fn expected_s(&self) -> f64 {
        let ramps_s = 1.5 * self.top_speed / self.acceleration;
        let approach_s =
            (self.top_speed / self.precision).max(1.0).ln() / (APPROACH_GAIN * self.gain_share());
        self.amount.abs() / self.top_speed + ramps_s + approach_s + 2.0 * self.delay_s
    }
}

/// How far a round body can go before it touches an echo: ahead, or back for a negative `sign`.
pub(crate) fn free_run_m(echoes: &[Pose], from: Pose, sign: f64, radius_m: f64) -> f64 {
    let gaps = echoes.iter().filter_map(|&point| {
        let seen = from.relative(point);
        let (ahead_m, chord) = (seen.x * sign.signum(), radius_m.powi(2) - seen.y.powi(2));
        (ahead_m > 0.0 && chord > 0.0).then(|| ahead_m - chord.sqrt())
    });
    gaps.fold(f64::INFINITY, f64::min)
}

pub(crate) fn obstacle_after(gap_m: f64) -> Problem {
    code::OBSTACLE_AHEAD.because(format!("The laser saw an obstacle {:.2} m away.", gap_m.max(0.0)))
}

pub(crate) struct BaseMotion {
    turning: bool,
    profile: Profile,
    drive: Drive,
    half_track_m: f64,
    topic: String,
    start: Odometry,
    started: Moment,
    commanded_at_s: f64,
    speed: f64,
}

impl BaseMotion {
    pub fn straight(distance_m: f64, drive: Drive, robot: &Robot, start: Odometry) -> Self {
        let top_speed = drive.speed_mps.min(drive.wheel_speed_mps);
        let profile = Profile {
            amount: distance_m,
            top_speed,
            acceleration: drive.accel_mps2,
            precision: 0.003,
            delay_s: 0.0,
        };
        Self {
            turning: false,
            profile,
            drive,
            half_track_m: robot.names.wheel_track_m / 2.0,
            topic: robot.probe.velocity().map(|(topic, _)| topic.into()).unwrap_or_default(),
            start,
            started: Moment::ZERO,
            commanded_at_s: start.latest.stamp_s,
            speed: 0.0,
        }
    }

    pub fn turn(angle_rad: f64, drive: Drive, robot: &Robot, start: Odometry) -> Self {
        let straight = Self::straight(0.0, drive, robot, start);
        let top_speed = drive.turn_radps.min(drive.wheel_speed_mps / straight.half_track_m);
        let acceleration = drive.turn_accel_radps2;
        let profile =
            Profile { amount: angle_rad, top_speed, acceleration, precision: 0.004, delay_s: 0.0 };
        Self { turning: true, profile, ..straight }
    }

    /// Holds the line and the heading, with what speed the faster wheel has to spare.
    fn steering(&self, travel: Travel) -> f64 {
        let spare = (self.drive.wheel_speed_mps - self.speed.abs()) / self.half_track_m;
        let limit = spare.min(self.drive.turn_radps).clamp(0.0, 0.3);
        let share = self.profile.gain_share();
        (-1.5 * share * travel.turned_rad - 6.0 * share * share * self.speed * travel.left_m)
            .clamp(-limit, limit)
    }

    fn obstacle(
        &self,
        robot: &Robot,
        odometry: &Odometry,
        remaining: f64,
        now: Moment,
    ) -> Option<Problem> {
        let (heard, points) = robot.senses.obstacles.as_ref().filter(|_| !self.turning)?;
        if now >= *heard + SCAN_WITHIN {
            return Some(code::OBSTACLE_AHEAD.because("The laser scan stopped arriving."));
        }
        let gap_m = free_run_m(points, odometry.latest.odometry, remaining, robot.radius_m);
        let speed = self.speed.abs();
        let stopping_m = speed * (REACTION_S + self.profile.delay_s)
            + speed.powi(2) / (2.0 * self.drive.accel_mps2);
        (gap_m < remaining.abs().min(stopping_m + OBSTACLE_MARGIN_M)).then(|| obstacle_after(gap_m))
    }

    /// By the robot's stamps, but never within a second of ours: a fast simulation can pass a
    /// whole move's time while one command is on its way.
    fn watchdog(&self, odometry: &Odometry, moved: bool, now: Moment) -> Option<Problem> {
        let elapsed_s = odometry.latest.stamp_s - self.start.latest.stamp_s;
        let expected_s = self.profile.expected_s();
        if now < self.started + millis(1000) {
            None
        } else if !moved && elapsed_s > 2.0 + 2.0 * self.profile.delay_s {
            Some(code::BASE_DID_NOT_MOVE.because(format!(
                "The base ignored {}. Check its motors, the topic, and Twist or TwistStamped.",
                self.topic
            )))
        } else {
            (elapsed_s > expected_s + WATCHDOG_MARGIN_S).then(|| {
                let message =
                    format!("The motion should have taken {expected_s:.1} s, and was stopped.");
                code::MOTION_WATCHDOG.because(message)
            })
        }
    }
}

impl Executor for BaseMotion {
    fn description(&self) -> Value {
        let axis = if self.turning { "angular.z" } else { "linear.x" };
        let peak = self.profile.top_speed.copysign(self.profile.amount);
        json!({"op": "publish", "topic": self.topic, "axis": axis, "peak": peak})
    }

    fn start(&mut self, _: &mut Robot, now: Moment) {
        self.started = now;
    }

    /// Only ever lowers it: the watchdog's time is reckoned from the lowest speed.
    fn limit_speed(&mut self, speed_mps: f64, _: &mut Robot) {
        self.profile.top_speed = self.profile.top_speed.min(speed_mps);
    }

    fn step(&mut self, robot: &mut Robot, seen: &mut Observation, now: Moment) -> Step {
        let fresh = robot.senses.odometry(now).filter(|it| now < it.received + ODOMETRY_WITHIN);
        let Some(&odometry) = fresh else {
            return Step::Fault(code::ODOMETRY_STALE.because("Odometry stopped arriving."));
        };
        let round_trip_s = robot.senses.delay.round_trip(now).as_secs_f64();
        if round_trip_s > LONGEST_ROUND_TRIP_S {
            return Step::Fault(code::ODOMETRY_STALE.because(format!(
                "The link's round trip is {round_trip_s:.1} s, too long to steer the base over."
            )));
        }
        self.profile.delay_s = self.profile.delay_s.max(round_trip_s);
        if self.is_superseded(robot) {
            robot.send_velocity(0.0, 0.0, now);
            return Step::Ended;
        }
        let travel = odometry.travel_since(&self.start);
        let done = if self.turning { travel.turned_rad } else { travel.forward_m };
        let remaining = self.profile.amount - done;
        seen.acknowledged |= done.abs() > self.profile.precision;
        let overdue = self.watchdog(&odometry, seen.acknowledged, now);
        // A drive that stalls just short has done what it can; the verifier has the last word.
        let slack = if overdue.is_some() && seen.acknowledged { 8.0 } else { 1.0 };
        let slow = self.speed.abs() <= self.profile.speed_for(15.0 * self.profile.precision);
        if remaining.abs() <= slack * self.profile.precision && slow {
            robot.send_velocity(0.0, 0.0, now);
            seen.claim = Some(Claim { outcome: ClaimedOutcome::Succeeded, error_code: None });
            return Step::Ended;
        }
        if let Some(fault) = overdue.or_else(|| self.obstacle(robot, &odometry, remaining, now)) {
            return Step::Fault(fault);
        }
        let elapsed_s = odometry.latest.stamp_s - self.commanded_at_s;
        if elapsed_s >= 0.015 {
            let change = self.profile.acceleration * elapsed_s.min(0.5);
            self.speed =
                self.profile.speed_for(remaining).clamp(self.speed - change, self.speed + change);
            self.commanded_at_s = odometry.latest.stamp_s;
            match self.turning {
                true => robot.send_velocity(0.0, self.speed, now),
                false => robot.send_velocity(self.speed, self.steering(travel), now),
            };
        }
        Step::Going { remaining: Some(remaining.abs()) }
    }

    /// Only our own commands drive the base, and `step` has sent its last.
    fn ended_after(&self, _: &Robot) -> Option<f64> {
        Some(self.commanded_at_s)
    }

    fn is_superseded(&self, robot: &Robot) -> bool {
        robot.goal_active()
    }
}
