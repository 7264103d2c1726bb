//! How the body moves, and when it stands still. All by the robot's own stamps.

use contracts::{Moment, Pose, Sample};
use std::collections::VecDeque;

/// At rest means staying this close to one pose for this long.
pub(crate) const REST_S: f64 = 0.5;
const REST_M: f64 = 0.005;
const REST_RAD: f64 = 0.01;
/// A localiser jitters more than wheels do.
const MAP_SLACK: f64 = 4.0;
/// A localiser that moves the robot by more than this at once, in metres or radians, has jumped.
const JUMP: f64 = 0.2;
/// Over a second of odometry at any usual rate.
const HISTORY: usize = 128;
/// A scan may be stamped this far ahead of the latest odometry.
const LEAD_S: f64 = 0.5;

#[derive(Clone, Copy)]
pub(crate) struct Odometry {
    pub latest: Sample,
    pub received: Moment,
    /// The heading, counted on past ±π.
    pub heading_rad: f64,
    still_since: Sample,
}

fn close(a: Pose, b: Pose, slack: f64) -> bool {
    a.distance_to(b) <= REST_M * slack && a.turn_to(b).abs() <= REST_RAD * slack
}

impl Odometry {
    pub fn first(sample: Sample, received: Moment) -> Self {
        Self { latest: sample, received, heading_rad: sample.odometry.yaw, still_since: sample }
    }

    pub fn then(self, sample: Sample, received: Moment) -> Self {
        let anchor = self.still_since;
        let on_map = anchor.pose.zip(sample.pose).is_none_or(|(a, b)| close(a, b, MAP_SLACK));
        // Two frames with a gap between them do not show that it stood still meanwhile.
        // A fast simulation is spared: its gaps are long only by its own stamps.
        let unbroken = sample.stamp_s - self.latest.stamp_s < 4.0 * REST_S
            || received < self.received + crate::millis(250);
        let still = close(anchor.odometry, sample.odometry, 1.0) && on_map && unbroken;
        Self {
            latest: sample,
            received,
            heading_rad: self.heading_rad + self.latest.odometry.turn_to(sample.odometry),
            still_since: if still {
                Sample { pose: anchor.pose.or(sample.pose), ..anchor }
            } else {
                sample
            },
        }
    }

    /// Whether the pose on the map has moved in a way that the wheels do not explain.
    pub fn jumps_to(&self, sample: Sample) -> bool {
        self.latest.pose.zip(sample.pose).is_some_and(|(before, after)| {
            let expected = before.compose(self.latest.odometry.relative(sample.odometry));
            expected.distance_to(after).max(expected.turn_to(after).abs()) > JUMP
        })
    }

    /// The stamp since which the body has not moved.
    pub fn still_since_s(&self) -> f64 {
        self.still_since.stamp_s
    }

    pub fn at_rest(&self) -> bool {
        self.at_rest_after(f64::MIN)
    }

    /// Whether a whole standstill lies after this stamp.
    pub fn at_rest_after(&self, stamp_s: f64) -> bool {
        self.latest.stamp_s - self.still_since.stamp_s.max(stamp_s) >= REST_S
    }

    pub fn travel_since(&self, start: &Self) -> contracts::Travel {
        let moved = start.latest.odometry.relative(self.latest.odometry);
        let turned_rad = self.heading_rad - start.heading_rad;
        contracts::Travel { forward_m: moved.x, left_m: moved.y, turned_rad }
    }
}

/// The latest samples of odometry, to place a scan by its own stamp.
#[derive(Default)]
pub(crate) struct History(VecDeque<(f64, Pose)>);

impl History {
    pub fn push(&mut self, sample: Sample) {
        if self.0.len() == HISTORY {
            self.0.pop_front();
        }
        self.0.push_back((sample.stamp_s, sample.odometry));
    }

    /// `None` for a stamp that is not of these moments.
    pub fn at(&self, stamp_s: f64) -> Option<Pose> {
        let next = self.0.partition_point(|(known_s, _)| *known_s <= stamp_s);
        let (before_s, before) = self.0[next.checked_sub(1)?];
        let Some(&(after_s, after)) = self.0.get(next) else {
            return (stamp_s <= before_s + LEAD_S).then_some(before);
        };
        let (step, share) = (before.relative(after), (stamp_s - before_s) / (after_s - before_s));
        Some(before.compose(Pose::new(step.x * share, step.y * share, step.yaw * share)))
    }
}
