//! The ExecutionReceipt: exactly one for every envelope, refusals included.

use crate::{
    ArmRehearsal, Breach, Caller, Claim, Code, Command, Evidence, LaserFix, LastStretch, Mode,
    PlannedPath, Pose, StopReport, Timestamp, Travel, Uncertainty,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::{collections::BTreeMap, fmt};

pub const RECEIPT_FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Receipt {
    pub format: u32,
    pub action_id: String,
    pub body_id: String,
    pub capability_id: String,
    pub execution_mode: Mode,
    pub trace_id: Option<String>,
    /// From the envelope: the failed action that this one followed up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry_of: Option<String>,
    /// The digest of the map that the poses are on, in the modes that touch a body.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub map: Option<String>,
    pub caller: Caller,
    pub envelope_hash: String,
    /// From the envelope: what the caller mended in a model's request, by its own account.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub repairs: Vec<String>,
    pub submitted_at: Timestamp,
    pub finished_at: Timestamp,
    pub final_state: FinalState,
    pub evidence_level: EvidenceLevel,
    pub evidence_domain: EvidenceDomain,
    pub error_code: Option<Code>,
    /// The verdict as an English sentence.
    pub message: String,
    /// The goal that does not fit, which in a mission may be a later step's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unfit_goal: Option<Box<Pose>>,
    /// For a goal that does not fit: the closest one that does.
    pub nearest_pose: Option<Pose>,
    /// `None` when the envelope was refused before it could be read as a command.
    pub command: Option<Command>,
    /// `None` when no permit was issued.
    pub release: Option<Release>,
    pub sent: Option<Value>,
    /// In SHADOW, in place of `sent`.
    pub would_send: Option<Value>,
    pub planned: Option<PlannedPath>,
    pub claim: Option<Claim>,
    pub stop: Option<StopReport>,
    /// Present if the command left the robot short, by the laser, of where it should be.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_stretch: Option<LastStretch>,
    /// `None` for a pack's own command, which has no target to measure from.
    pub verification: Option<Verification>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Evidence>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rehearsal: Option<ArmRehearsal>,
    /// For a refusal at a limit: which, and by how much.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub breach: Option<Box<Breach>>,
}

impl Receipt {
    /// A base was found to have done as asked, and no laser bears that out.
    pub fn rests_on_own_word(&self) -> bool {
        use Command::{Move, Navigate, Turn};
        let is_unconfirmed = |it: &Verification| it.laser.and_then(LaserFix::confirmed).is_none();
        self.final_state.is_success()
            && self.execution_mode != Mode::Fixture
            && matches!(self.command, Some(Navigate { .. } | Move { .. } | Turn { .. }))
            && self.verification.as_ref().is_some_and(is_unconfirmed)
    }

    /// Nav2 gave up, and the robot was found within the tolerance all the same.
    pub fn arrived_despite_abort(&self) -> bool {
        let outcome = self.claim.as_ref().map(|claim| claim.outcome);
        self.final_state.is_success() && outcome == Some(crate::ClaimedOutcome::Aborted)
    }

    /// The laser's word on where the base came to rest, whatever the command was.
    pub fn laser(&self) -> Option<LaserFix> {
        let of_target = self.verification.as_ref().and_then(|measured| measured.laser);
        of_target.or(self.evidence.as_ref().and_then(|evidence| evidence.laser))
    }

    /// The driver claimed success, and an acceptance rule failed. Such codes are the pack's own.
    pub fn missed_its_target(&self) -> bool {
        let is_built_in = |code: &Code| crate::code::ALL.iter().any(|(known, _)| known == code);
        self.final_state == FinalState::Failed
            && self.verification.is_some()
            && self.error_code.as_ref().is_some_and(|code| !is_built_in(code))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum FinalState {
    Completed,
    /// Passed, in a mode that moves nothing.
    Checked,
    Failed,
    /// Refused; nothing was sent.
    Blocked,
    Cancelled,
    TimedOut,
    OutcomeUnknown,
}

impl FinalState {
    pub fn is_success(self) -> bool {
        matches!(self, Self::Completed | Self::Checked)
    }
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum EvidenceLevel {
    Synthetic,
    Requested,
    DispatchConfirmed,
    DriverConfirmed,
    PhysicallyObserved,
    TaskVerified,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum EvidenceDomain {
    None,
    Fixture,
    Replay,
    Simulation,
    Shadow,
    Hardware,
}

/// The record of a spent permit. The permit itself never leaves rosclawd.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Release {
    /// The daemon's run id and a serial number.
    pub permit_id: String,
    pub released_by: Authority,
    pub released_at: Timestamp,
    pub body_snapshot_hash: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Authority {
    PolicyAuto,
    Operator { operator: String },
    MissionApproval { operator: String, mission_id: String },
    StandingApproval { operator: String, grant_id: String },
}

impl fmt::Display for Authority {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PolicyAuto => f.write_str("POLICY_AUTO"),
            Self::Operator { operator } => write!(f, "operator {operator}"),
            Self::MissionApproval { operator, mission_id } => {
                write!(f, "operator {operator}, for mission {mission_id}")
            }
            Self::StandingApproval { operator, grant_id } => {
                write!(f, "operator {operator}, by standing approval {grant_id}")
            }
        }
    }
}

/// What a pack's acceptance rules can bound.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    PositionErrorM,
    YawErrorRad,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Verification {
    pub position_error_m: f64,
    pub yaw_error_rad: f64,
    pub tolerance: BTreeMap<Measure, f64>,
    /// The resting pose in the map frame, as the robot itself believes it.
    pub pose: Option<Pose>,
    pub source: String,
    pub age_ms: u64,
    pub uncertainty: Option<Uncertainty>,
    /// The laser's word on `pose`, or null for a robot with no laser. Where it has a pose of its
    /// own, the errors are measured from that. A move or a turn needs its start confirmed too.
    #[serde(default)]
    pub laser: Option<LaserFix>,
    /// By odometry.
    pub travel: Travel,
    pub start_pose: Option<Pose>,
    /// From before standstill, so it proves nothing alone.
    pub last_feedback_pose: Option<Pose>,
    /// The longest way left that Nav2 reported: its own figure, which no verdict rests on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub route_m: Option<f64>,
}

macro_rules! display_as_on_the_wire {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(f)
            }
        }
    )*};
}

display_as_on_the_wire!(FinalState, EvidenceLevel, EvidenceDomain, Measure, crate::ClaimedOutcome);
