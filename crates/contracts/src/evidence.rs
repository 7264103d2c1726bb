//! What is measured beyond a base's pose: a pack's readings, and an arm's rehearsal.

use crate::{LaserFix, Pose};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;

/// The reading in which an arm's worker gives its tool's `[x, y, z]`.
pub const TOOL_READING: &str = "tool";

/// One value of a topic or a worker, taken after the command ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reading {
    pub value: Value,
    pub source: String,
    /// How long before the report the value arrived.
    pub age_ms: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    /// By the pack's names. One that was silent or stale is left out.
    pub readings: BTreeMap<String, Reading>,
    /// Where the base stood, in the map frame.
    pub pose: Option<Pose>,
    /// The laser's word on that pose, after a command that moves the base.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub laser: Option<LaserFix>,
}

/// A reach, played through in a second simulation state before the arm moves.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ArmRehearsal {
    /// Where the tool came to rest.
    pub end: [f64; 3],
    pub duration_s: f64,
    /// The least distance on the way between two parts that must not touch.
    pub clearance_m: f64,
    /// Those two parts.
    pub closest: [String; 2],
    pub joints: BTreeMap<String, JointUse>,
    /// If the worker found no clean way to the target: one close by to which it did.
    #[serde(default)]
    pub nearest_target: Option<[f64; 3]>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct JointUse {
    pub min_rad: f64,
    pub max_rad: f64,
    pub peak_radps: f64,
}

/// A refusal as data, from which a caller can rewrite its request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Breach {
    /// A JSON Pointer into the arguments, or the name of what was measured.
    pub field: String,
    pub value: f64,
    pub limit: f64,
    /// For a reach: a target close by that would do.
    pub nearest_target: Option<[f64; 3]>,
}
