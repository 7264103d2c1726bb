//! The types of rosclawd's API on the agents' socket.

use crate::{Command, Condition, Measure, Mode, Pose, Problem, Receipt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::{collections::BTreeMap, sync::Arc};

/// The header in which a caller names itself for the ledger.
pub const CALLER_HEADER: &str = "x-rosclaw-caller";

/// `GET /v1/status`
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Status {
    pub version: String,
    pub armed: bool,
    /// Why no new work is taken, if none is.
    pub refusing: Option<Problem>,
    /// REAL actions of unknown outcome that the operator has not reviewed.
    pub unreviewed: Vec<String>,
    pub console_url: String,
    /// Where other devices reach the console, if it is open to the local network.
    pub console_network_url: Option<String>,
    /// Whether this system can confine an agent that runs as the daemon's own user.
    pub can_confine: bool,
    /// The TCP ports of the robots' bridges, which an agent must not be able to reach.
    pub bridge_ports: Vec<u16>,
    pub bodies: Vec<BodyStatus>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BodyStatus {
    pub body_id: String,
    pub names: Vec<String>,
    pub mode: Mode,
    pub snapshot_hash: String,
    pub radius_m: f64,
    /// A worker process runs the body, which is then no base. Such bodies are listed last.
    #[serde(default)]
    pub worker: bool,
    pub map: Option<MapInfo>,
    pub condition: Condition,
    pub estop_latched: bool,
    /// How many stops this run of the daemon has seen, so that a waiting mission can notice one.
    pub stops: u64,
    /// Why the body could not take its main kind of action now, being busy aside.
    pub not_ready: Option<Problem>,
    pub action: Option<ActionView>,
}

/// Places `GET /v1/bodies/{id}/map.png`, whose bottom left corner is `origin`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MapInfo {
    /// Names the map. It stays the same while SLAM goes on drawing it.
    pub digest: String,
    /// The digest of its cells as they are now.
    #[serde(default)]
    pub revision: String,
    pub width: u32,
    pub height: u32,
    pub resolution_m: f64,
    pub origin: Pose,
}

/// `GET /v1/bodies/{id}/zones`: one for each zone, and for each limit of a speed mask.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ZoneOutline {
    pub name: String,
    pub kind: ZoneKind,
    /// A speed zone has this or `speed_percent`.
    pub speed_mps: Option<f64>,
    /// Of the body's top speed.
    pub speed_percent: Option<f64>,
    /// Closed loops in the map frame, filled together by the even-odd rule.
    pub polygons: Vec<Vec<[f64; 2]>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ZoneKind {
    KeepOut,
    Speed,
}

/// An action that has no receipt yet: the body of a 202 answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ActionView {
    pub action_id: String,
    pub trace_id: Option<String>,
    pub phase: Phase,
    pub command: Option<Command>,
    pub tolerance: BTreeMap<Measure, f64>,
    /// Metres left to go; for a turn, radians.
    pub remaining: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    AwaitingApproval,
    Accepted,
    Running,
    Stopping,
    /// The verdict is in, and on its way to the disk.
    Recording,
}

/// `GET /v1/capabilities`: one for each body and capability.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CapabilityInfo {
    pub body_id: String,
    pub capability_id: String,
    pub contract: String,
    pub pack: String,
    pub description: String,
    pub schema: Value,
    /// The pack's ceilings, as the operator lowered them.
    pub limits: BTreeMap<String, f64>,
    pub tolerance: BTreeMap<Measure, f64>,
    pub default_deadline_ms: u64,
    pub default_lease_ms: u64,
}

/// `POST /v1/stop` and `POST /v1/estop`
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct StopRequest {
    /// `None` for every body.
    pub body_id: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct StopAnswer {
    /// The actions that this stop ends.
    pub stopping: Vec<String>,
    /// Bodies that no open connection could carry the stop to. It is repeated until one can.
    pub unreachable: Vec<String>,
}

/// `POST /v1/bodies/{id}/route`: a question to the map and the zones. It moves nothing.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RouteQuery {
    pub from: Pose,
    pub to: Pose,
    /// The usual way is blocked just ahead of `from`.
    #[serde(default)]
    pub blocked_ahead: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Route {
    pub length_m: f64,
    /// Goals to reach in turn before `to`, which keep a planner off the blocked way.
    pub via: Vec<Pose>,
}

/// `POST /v1/bodies/{id}/say`: a reply for `/robot_say`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Utterance {
    pub text: String,
}

/// `GET /v1/attestation`: a witness's question.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Challenge {
    /// New for each question, so that no older answer fits it.
    pub nonce: String,
    /// The ledger's length when the witness last saw it.
    pub length: i64,
}

/// One line of `GET /v1/updates`, which starts with every body's status.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Update {
    Body(Arc<BodyStatus>),
    /// Of an action in a mode that touches a body.
    Receipt {
        receipt: Arc<Receipt>,
    },
    /// The planner's current route, in the map frame.
    Path {
        body_id: String,
        points: Vec<[f64; 2]>,
    },
    /// What the laser sees, in the map frame.
    Scan {
        body_id: String,
        points: Vec<[f64; 2]>,
    },
    /// Text from `/nl_command`, where the body's settings relay it.
    Heard {
        body_id: String,
        text: String,
    },
}
