//! Nav2's speed limit, which outlasts a goal, and where 0 means no limit.

use crate::wire::{Lane, Wire};
use contracts::{Moment, Problem, Sample, code};
use serde::Deserialize;
use serde_json::json;

pub(crate) const TYPE: &str = "nav2_msgs/msg/SpeedLimit";
/// Marks our own messages, which come back to us.
const OURS: &str = "rosclaw";
const SPEED_WINDOW_S: f64 = 0.5;

#[derive(Deserialize)]
pub(crate) struct Message<'a> {
    #[serde(borrow, default)]
    header: rosbridge::msg::Header<'a>,
    #[serde(default)]
    percentage: bool,
    speed_limit: f64,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
pub(crate) struct Reported {
    percentage: bool,
    speed_limit: f64,
}

#[derive(Default)]
pub(crate) struct SpeedLimit {
    /// The last limit that someone else set, and whether it is in percent.
    theirs: (f64, bool),
    reported: Option<Reported>,
    has_set: bool,
    ours_mps: Option<f64>,
    /// Publishing is not acknowledged, so it is repeated until we hear it ourselves.
    unconfirmed: bool,
    due: Moment,
}

impl SpeedLimit {
    pub fn hear(&mut self, message: Message) {
        if message.header.frame_id != OURS {
            self.theirs = (message.speed_limit, message.percentage);
            self.unconfirmed = self.ours_mps.is_some();
            self.due = Moment::ZERO;
        } else {
            // An earlier limit of ours, sent on another connection, can arrive last.
            self.unconfirmed = (message.speed_limit, message.percentage) != self.wanted();
        }
    }

    /// The deadman also hears the limits set before we connected, and those that the bridge misses
    /// while it still has the publisher of an earlier connection.
    pub fn hear_report(&mut self, report: Reported) {
        let theirs = (report.speed_limit, report.percentage);
        if self.reported.replace(report) != Some(report) && theirs != self.theirs {
            // We may have overwritten it meanwhile.
            (self.theirs, self.unconfirmed, self.due) = (theirs, self.has_set, Moment::ZERO);
        }
    }

    /// `None` puts back what was there.
    pub fn set(&mut self, ours_mps: Option<f64>) {
        (self.ours_mps, self.unconfirmed, self.due) = (ours_mps, true, Moment::ZERO);
        self.has_set = true;
    }

    pub fn is_set(&self) -> bool {
        self.ours_mps.is_some()
    }

    /// Someone else's limit, or 0. A percentage is taken of ours, as Nav2's top speed is unknown.
    pub fn theirs_mps(&self) -> f64 {
        match self.theirs {
            (percent, true) => self.ours_mps.unwrap_or(0.0) * percent / 100.0,
            (mps, false) => mps,
        }
    }

    fn wanted(&self) -> (f64, bool) {
        match (self.ours_mps, self.theirs_mps()) {
            (Some(ours), theirs) if theirs > 0.0 => (ours.min(theirs), false),
            (Some(ours), _) => (ours, false),
            (None, _) => self.theirs,
        }
    }

    /// Ours is repeated for as long as it holds, since some releases of MPPI forget it on a reset.
    pub fn publish(&mut self, wire: &mut Wire, lane: Lane, topic: &str, now: Moment) {
        if (self.unconfirmed || self.is_set()) && now >= self.due && wire.is_open(lane) {
            let (limit, percentage) = self.wanted();
            let message = json!({"header": {"frame_id": OURS}, "percentage": percentage, "speed_limit": limit});
            wire.publish(lane, topic, TYPE, message);
            self.due = now + crate::millis(if self.is_set() { 250 } else { 1000 });
        }
    }
}

/// Notices a base that does not keep to the limit.
pub(crate) struct SpeedWatch {
    pub limit_mps: f64,
    mark: Sample,
    windows_too_fast: u32,
}

impl SpeedWatch {
    pub fn new(limit_mps: f64, start: Sample) -> Self {
        Self { limit_mps, mark: start, windows_too_fast: 0 }
    }

    pub fn set_limit(&mut self, limit_mps: f64) {
        (self.limit_mps, self.windows_too_fast) = (limit_mps, 0);
    }

    pub fn overspeed(&mut self, latest: Sample) -> Option<Problem> {
        let elapsed_s = latest.stamp_s - self.mark.stamp_s;
        if elapsed_s < SPEED_WINDOW_S {
            return None;
        }
        let speed_mps = latest.odometry.distance_to(self.mark.odometry) / elapsed_s;
        // Nav2's back-up recovery runs at 0.15 m/s whatever the limit.
        let too_fast = speed_mps > self.limit_mps.max(0.15) * 1.2 + 0.02;
        self.mark = latest;
        self.windows_too_fast = if too_fast { self.windows_too_fast + 1 } else { 0 };
        (self.windows_too_fast == 2).then(|| {
            let limit = self.limit_mps;
            code::OVERSPEED.because(format!("Measured {speed_mps:.2} m/s; the limit is {limit}."))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SLOW: Reported = Reported { percentage: false, speed_limit: 0.15 };

    fn sent(limit: &mut SpeedLimit) -> Option<f64> {
        let mut wire = Wire::default();
        wire.set_open(Lane::Watch, true);
        limit.publish(&mut wire, Lane::Watch, "/speed_limit", Moment::ZERO);
        let crate::Output::Send(_, frame) = wire.outputs.pop_back()? else { return None };
        serde_json::from_str::<serde_json::Value>(&frame).unwrap()["msg"]["speed_limit"].as_f64()
    }

    #[test]
    fn a_limit_that_only_the_deadman_heard_bounds_a_trip_and_is_put_back() {
        let mut limit = SpeedLimit::default();
        limit.hear_report(SLOW);
        assert_eq!(sent(&mut limit), None, "a daemon that only watches writes nothing");
        limit.set(Some(0.5));
        assert_eq!(sent(&mut limit), Some(0.15));
        limit.set(None);
        assert_eq!(sent(&mut limit), Some(0.15));
    }

    #[test]
    fn a_limit_that_a_restart_cleared_is_put_back() {
        let mut limit = SpeedLimit::default();
        limit.set(None);
        assert_eq!(sent(&mut limit), Some(0.0));
        limit.hear_report(SLOW);
        assert_eq!(sent(&mut limit), Some(0.15));
    }

    #[test]
    fn a_repeated_report_does_not_undo_a_newer_limit() {
        let mut limit = SpeedLimit::default();
        limit.hear_report(SLOW);
        limit.hear(serde_json::from_str(r#"{"speed_limit": 0.1}"#).unwrap());
        limit.hear_report(SLOW);
        assert_eq!(limit.theirs_mps(), 0.1);
    }
}
