//! How the body moves, and when it stands still. All by the robot's own stamps.

use contracts::{Moment, Pose, Sample};

/// At rest means staying this close to one pose for this long.
pub(crate) const REST_S: f64 = 0.5;
const REST_M: f64 = 0.005;
const REST_RAD: f64 = 0.01;
/// A localiser jitters more than wheels do.
const MAP_SLACK: f64 = 4.0;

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
