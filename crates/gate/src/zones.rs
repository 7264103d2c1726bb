//! The operator's zones, enforced on the goal, on the route, and on the robot while it moves.

use crate::Body;
use contracts::{Command, Pose, Problem, code};

/// Finer than any body's radius, so that no zone fits between two samples of a straight line.
const SAMPLE_M: f64 = 0.05;
/// A limit takes this many seconds of travel to take hold, so it is set that far ahead of its zone.
const LOOKAHEAD_S: f64 = 1.0;

impl Body {
    /// The keep-out zone that the body would touch at this pose.
    pub(crate) fn keep_out(&self, pose: Pose) -> Option<&str> {
        self.zones().keep_out(pose.x, pose.y, self.spec.radius_m)
    }

    /// The keep-out zone that the body's centre is in. A planner keeps only that much out.
    pub(crate) fn trespass(&self, pose: Pose) -> Option<&str> {
        self.zones().keep_out(pose.x, pose.y, 0.0)
    }

    /// A route may lead out of the zone that it starts in, and into none.
    pub(crate) fn check_route(&self, route: impl IntoIterator<Item = Pose>) -> Result<(), Problem> {
        let mut zones = route.into_iter().map(|pose| self.trespass(pose)).peekable();
        let first = zones.peek().copied().flatten();
        match zones.skip_while(|zone| *zone == first).flatten().next() {
            Some(zone) => Err(entering("The route enters", zone)),
            None => Ok(()),
        }
    }

    /// The fastest that a command may go at this pose.
    pub(crate) fn speed_at(&self, pose: Pose, command: Command) -> Option<f64> {
        let top_mps = command.speed_mps()?;
        let reach_m = self.spec.radius_m + top_mps * LOOKAHEAD_S;
        Some(self.zones().speed_limit_mps(pose.x, pose.y, reach_m, top_mps).unwrap_or(top_mps))
    }
}

pub(crate) fn straight_line(from: Pose, distance_m: f64) -> impl Iterator<Item = Pose> {
    let steps = (distance_m.abs() / SAMPLE_M).ceil().max(1.0);
    (0..=steps as u32)
        .map(move |step| from.compose(Pose::new(distance_m * f64::from(step) / steps, 0.0, 0.0)))
}

pub(crate) fn entering(what: &str, zone: &str) -> Problem {
    code::KEEP_OUT_ZONE.because(format!("{what} the keep-out zone {zone:?}."))
}
