//! What executors see. They report; only the gate's verifier judges.

use crate::{ArmRehearsal, LaserFix, LastStretch, Pose, Problem, Reading, ScanMatch};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;

/// A body's live state. Whatever is stale reads as absent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Condition {
    /// Every connection is open, the stop connections too, and odometry is arriving.
    pub link_up: bool,
    /// In the map frame.
    pub pose: Option<Pose>,
    pub uncertainty: Option<Uncertainty>,
    /// What the laser has lately been saying of `pose`. `None` while no scans come.
    #[serde(default)]
    pub laser: Option<LaserFix>,
    pub at_rest: bool,
    /// A stop is being repeated, because it is not yet confirmed.
    pub stopping: bool,
    /// `/clock` is being published.
    pub sim_clock: bool,
    pub navigator: Navigator,
    pub navigator_on_sim_time: bool,
    pub foreign_goal: bool,
    /// A deadman runs on the robot and hears our heartbeat.
    pub deadman: bool,
    /// The settings say that there is a laser, and no scan of it could ever be placed.
    #[serde(default)]
    pub scan_missing: bool,
    /// The frame of scans that come, and that TF does not place on the robot.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unplaced_laser: Option<String>,
    /// The readings that a pack or the settings show, by name.
    #[serde(default)]
    pub readings: BTreeMap<String, Value>,
    /// Why a body's worker is not answering.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trouble: Option<Problem>,
}

impl Condition {
    /// The battery's charge. Some drivers give percents, against the message's definition.
    pub fn battery_percent(&self) -> Option<f64> {
        let level = self.readings.get("battery")?.as_f64()?;
        Some(if level > 1.0 { level } else { level * 100.0 })
    }

    /// Where the robot is, as well as that is known: its belief, corrected by the laser where that
    /// knows better. `None` if the laser contradicts it.
    pub fn best_pose(&self) -> Option<Pose> {
        let laser = self.laser.unwrap_or_default();
        let belief = self.pose.filter(|_| !laser.contradicts())?;
        let differs =
            |it: &Pose| it.distance_to(belief).max(it.turn_to(belief).abs()) > LaserFix::ACCURACY;
        Some(laser.confirmed().filter(differs).unwrap_or(belief))
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Navigator {
    #[default]
    Unknown,
    Absent,
    Inactive,
    Active,
}

/// The localiser's covariance, as standard deviations.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Uncertainty {
    pub xy_m: f64,
    pub yaw_rad: f64,
}

/// Everything an executor saw of one action.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Observation {
    /// What went to the robot; in SHADOW, what would have. `None` if it never got that far,
    /// and null if there was nothing to send.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub sent: Option<Value>,
    /// The robot showed that it had the command.
    pub acknowledged: bool,
    pub claim: Option<Claim>,
    /// The first thing that ended the action early, a stop included.
    pub interruption: Option<Problem>,
    pub stop: Option<StopReport>,
    pub start_pose: Option<Pose>,
    pub last_feedback_pose: Option<Pose>,
    /// The longest way left that the navigator reported.
    pub route_m: Option<f64>,
    /// Present only once the command has ended and the body stands still.
    pub rest: Option<Rest>,
    /// Of a move or a turn: the match where the robot stood before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub match_at_start: Option<ScanMatch>,
    /// The match that decides where the robot rests. `None` for a robot with no laser.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub match_at_rest: Option<ScanMatch>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_stretch: Option<LastStretch>,
    /// The pose that the laser confirmed before the last leg, carried on by odometry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub carried_pose: Option<Pose>,
    /// Someone else's command replaced ours, so the body's rest is not ours to wait for.
    pub handed_over: bool,
    /// After a rehearsal, the answer of the robot's own planner.
    pub planned: Option<PlannedPath>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rehearsal: Option<ArmRehearsal>,
    /// Taken after the command ended, with the body at rest.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub readings: BTreeMap<String, Reading>,
}

impl Observation {
    /// Where the laser confirmed that a move or a turn began.
    pub fn confirmed_start(&self) -> Option<Pose> {
        self.match_at_start.as_ref().filter(|found| !found.is_rough)?.fix.confirmed()
    }
}

/// By default a null would be read as absent.
fn present<'de, D: serde::Deserializer<'de>>(field: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(field).map(Some)
}

/// What the driver said. Never evidence of where the body is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Claim {
    pub outcome: ClaimedOutcome,
    /// The driver's own error number, where it gave one.
    pub error_code: Option<i64>,
}

impl Claim {
    /// Nav2's controller or a recovery move found no way on from where the robot stands. Humble
    /// gives no error code, so any of its aborts may be that.
    pub fn may_be_stuck(&self) -> bool {
        matches!(self.error_code, None | Some(104..=106 | 703 | 714 | 723))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ClaimedOutcome {
    Succeeded,
    Cancelled,
    Aborted,
    Rejected,
    Unreadable,
}

/// "Stop sent" and "seen at rest" are two facts. Both count from dispatch.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StopReport {
    /// `None` when no connection was open to carry it.
    pub sent_after_ms: Option<u64>,
    pub at_rest_after_ms: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rest {
    /// In the map frame; a base with no localiser has none.
    pub pose: Option<Pose>,
    pub travel: Travel,
    pub source: String,
    /// How long before the report the measurement arrived.
    pub age_ms: u64,
    pub uncertainty: Option<Uncertainty>,
}

/// Odometry since dispatch, in the frame the body had then. Turns add up past a full circle.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Travel {
    pub forward_m: f64,
    pub left_m: f64,
    pub turned_rad: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PlannedPath {
    pub end: Pose,
    pub length_m: f64,
}

/// One point of an action's recorded track.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Sample {
    /// The robot's own stamp.
    pub stamp_s: f64,
    pub odometry: Pose,
    pub pose: Option<Pose>,
}
