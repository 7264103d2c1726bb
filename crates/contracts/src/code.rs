//! Stable error codes. Packs add their own, for their policies and acceptance rules.

use crate::{Breach, Pose};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::{borrow::Cow, fmt};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Code(Cow<'static, str>);

impl Code {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn because(self, message: impl Into<String>) -> Problem {
        Problem {
            error_code: self,
            message: message.into(),
            unfit_goal: None,
            nearest_pose: None,
            breach: None,
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Why something was refused or failed. Also the body of every HTTP error.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{message} ({error_code})")]
pub struct Problem {
    pub error_code: Code,
    /// An English sentence that names the cause and, where there is one, the way forward.
    pub message: String,
    /// The goal that does not fit, which in a mission may be a later step's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unfit_goal: Option<Box<Pose>>,
    /// For a goal that does not fit: the closest one that does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nearest_pose: Option<Pose>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub breach: Option<Box<Breach>>,
}

impl Problem {
    pub fn breaching(self, field: &str, value: f64, limit: f64) -> Self {
        let breach = Breach { field: field.into(), value, limit, nearest_target: None };
        Self { breach: Some(breach.into()), ..self }
    }

    /// Adds a target that would do to the breach.
    pub fn suggesting(mut self, target: Option<[f64; 3]>) -> Self {
        if let Some((breach, target)) = self.breach.as_mut().zip(target) {
            breach.nearest_target = Some(target);
            self.message += &format!(" A target that would do is {target:?}.");
        }
        self
    }

    pub fn stopped(by: &str, emergency: bool) -> Self {
        match emergency {
            true => EMERGENCY_STOP.because(format!("Emergency stop by {by}.")),
            false => STOPPED.because(format!("Stopped by {by}.")),
        }
    }
}

macro_rules! codes {
    ($($name:ident: $meaning:literal,)*) => {
        $(#[doc = $meaning] pub const $name: Code = Code(Cow::Borrowed(stringify!($name)));)*
        /// Every built-in code, with its meaning.
        pub const ALL: &[(Code, &str)] = &[$(($name, $meaning)),*];
    };
}

codes! {
    // HTTP errors: there is no receipt.
    BAD_REQUEST: "The request is not what this endpoint takes.",
    ENVELOPE_INVALID: "The request is not an envelope.",
    TOO_LARGE: "The request is past a size limit.",
    ACTION_ID_CONFLICT: "This action id was used before, with other content.",
    NOT_FOUND: "There is no such action, grant or map.",
    UNAUTHORIZED: "The credential is missing or wrong.",
    FORBIDDEN: "The peer, Host or Origin is not accepted.",
    OVERLOADED: "Too many requests are open.",
    LEDGER_UNAVAILABLE: "The ledger cannot be written or did not verify, so no work is taken.",
    SHUTTING_DOWN: "rosclawd is shutting down.",
    TRANSCRIPTION_FAILED: "The transcription server gave no words for a recording.",
    REVIEW_REQUIRED: "A REAL action has an unknown outcome that the operator has not reviewed.",
    PLACE_NAME_TAKEN: "The name would be taken for another place.",
    PLACE_NAME_UNUSABLE: "The name is a stop, means something else, or is too long.",
    PLACES_FILE_UNUSABLE: "The places file has an error, or cannot be written.",
    LESSON_REFUSED: "That cannot be learned, or can no longer be undone.",
    // Refusals: BLOCKED, nothing sent.
    UNKNOWN_BODY: "No body has this id.",
    UNKNOWN_CAPABILITY: "No verified pack gives the body this capability.",
    MODE_NOT_ALLOWED: "The body's mode or its pack does not allow this mode.",
    FIELD_REQUIRED: "This mode needs an envelope field that is missing.",
    SNAPSHOT_MISMATCH: "The body's pack, settings or map are not those the caller saw.",
    DEADLINE_INVALID: "The deadline has passed, or is later than the pack allows.",
    LEASE_INVALID: "The lease is shorter or longer than the pack allows.",
    ARGUMENTS_INVALID: "The arguments do not match the capability's schema.",
    LIMIT_EXCEEDED: "A speed, distance or angle is past the body's limit.",
    TOLERANCE_LOOSENED: "A caller may tighten a tolerance, never loosen it.",
    MISSION_MISMATCH: "The envelope is not the step that its mission lists.",
    RETRY_NOT_ALLOWED: "`retry_of` is not the body's last action, or that one may not be tried again.",
    NO_MAP: "The body has no map yet.",
    GOAL_IN_OBSTACLE: "The goal is inside an obstacle or in unmapped space.",
    GOAL_TOO_CLOSE_TO_OBSTACLE: "The body would not fit at the goal.",
    KEEP_OUT_ZONE: "The goal, the route or the moving robot touches a keep-out zone.",
    PATH_BLOCKED: "An obstacle is in the way of a straight move.",
    BODY_BUSY: "The body has an action, is still stopping, or is moving.",
    FOREIGN_GOAL_ACTIVE: "Someone else's goal is running.",
    ESTOP_LATCHED: "The e-stop is latched or held.",
    LINK_DOWN: "No data is arriving from the robot.",
    NOT_A_SIMULATION: "The body is not shown to be simulated, or has run as REAL.",
    NAV2_NOT_ACTIVE: "Nav2 is absent, paused or still starting.",
    NOT_LOCALISED: "The robot does not know well enough where it is.",
    NOT_ARMED: "REAL needs the operator to arm rosclawd.",
    NO_DEADMAN: "REAL needs a live deadman on the robot.",
    CALLER_NOT_SEPARATED: "REAL needs Landlock, or callers that run as another user.",
    APPROVAL_DENIED: "The operator denied the action.",
    APPROVAL_EXPIRED: "No operator decided in time.",
    PERMIT_EXPIRED: "The permit ran out before it could be used.",
    EPISODE_UNAVAILABLE: "The episode to replay is missing, altered or of another command.",
    GOAL_UNREACHABLE: "The robot's planner finds no path that ends at the goal.",
    OUT_OF_REACH: "The target is beyond the arm's reach, under the table or in its base.",
    PAYLOAD_EXCEEDED: "The payload is more than the arm may carry.",
    PRECISION_EXCEEDED: "The tolerance is tighter than the arm is precise.",
    REHEARSAL_FAILED: "In rehearsal the arm collided, passed a joint's limit or fell short.",
    WORKER_GAVE_UP: "The body's worker kept ending, and is not started again.",
    // Halts: CANCELLED or TIMED_OUT.
    STOPPED: "Someone asked for a stop.",
    EMERGENCY_STOP: "Someone asked for an e-stop.",
    CANCELLED_BY_CALLER: "The caller cancelled the action.",
    AUTHORITY_WITHDRAWN: "The daemon was disarmed, the approval revoked or its area left.",
    BODY_CHANGED: "The body's map changed, or its pose was set.",
    DEADLINE_EXCEEDED: "The action ran past its deadline.",
    LEASE_EXPIRED: "The caller died or stopped renewing its lease.",
    // Failures after dispatch.
    NAV2_ABORTED: "Nav2 gave up.",
    NAV2_REJECTED: "Nav2 or the bridge refused the goal, or never answered it.",
    NAV2_PREEMPTED: "Someone else sent the robot another goal.",
    NAV2_CANCELLED_ELSEWHERE: "Someone else cancelled the goal.",
    NAV2_PAUSED: "Nav2 was paused during the goal.",
    NAV2_LOST: "The navigator stopped answering, or gave no readable result.",
    LINK_LOST: "The link to the robot broke or went silent during the action.",
    DEADMAN_TRIPPED: "The deadman stopped the robot, or went silent.",
    OVERSPEED: "The robot was measured above its speed limit.",
    ODOMETRY_STALE: "Odometry stopped arriving, or the link is too slow to steer over.",
    OBSTACLE_AHEAD: "The scan showed an obstacle in the way, or stopped arriving.",
    BASE_DID_NOT_MOVE: "The base ignored velocity commands.",
    MOTION_WATCHDOG: "A move or turn took over a second longer than expected.",
    COMMAND_FAILED: "The robot or its worker refused a pack's command, or gave it up.",
    WORKER_LOST: "The body's worker ended or went silent during the action.",
    NOT_OBSERVED: "A reading that a rule needs was silent or stale.",
    REST_NOT_OBSERVED: "The robot was not seen at rest at a fresh pose.",
    DAEMON_RESTARTED: "rosclawd ended during the action.",
}
