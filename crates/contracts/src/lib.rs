//! The objects that cross process boundaries: envelope, receipt, ledger events and API types.

pub mod api;
mod canonical;
pub mod code;
mod command;
mod envelope;
mod event;
mod evidence;
mod home;
mod laser;
mod mode;
mod observation;
pub mod operator;
mod pose;
mod receipt;
mod strict_json;
mod text;
mod time;

pub use canonical::{canonical_hash, canonical_json, sha256_hex};
pub use code::{Code, Problem};
pub use command::{Command, Drive, MAX_CAPABILITY_ID};
pub use envelope::{Caller, Envelope, MAX_ENVELOPE_BYTES, MAX_MISSION_STEPS, Mission, MissionStep};
pub use event::{BodySummary, Entry, Event, OpenAction, Posture, Start, Submission};
pub use evidence::{ArmRehearsal, Breach, Evidence, JointUse, Reading, TOOL_READING};
pub use home::Home;
pub use laser::{LaserFix, LaserVerdict, LastStretch, Leg, ScanMatch, Scans, Sweep};
pub use mode::Mode;
pub use observation::{
    Claim, ClaimedOutcome, Condition, Navigator, Observation, PlannedPath, Rest, Sample,
    StopReport, Travel, Uncertainty,
};
pub use pose::{Pose, wrap_angle};
pub use receipt::{
    Authority, EvidenceDomain, EvidenceLevel, FinalState, Measure, RECEIPT_FORMAT, Receipt,
    Release, Verification,
};
pub use strict_json::parse as parse_strict_json;
pub use text::printable;
pub use time::{Moment, Now, Timestamp};
