//! The ActionEnvelope: a proposal. Nothing in it grants authority.

use crate::{Mode, Problem, Timestamp, canonical_json, code, strict_json};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::fmt;

pub const MAX_ENVELOPE_BYTES: usize = 64 * 1024;
pub const MAX_MISSION_STEPS: usize = 200;
const MAX_ID_BYTES: usize = 256;
const MAX_REPAIRS: usize = 16;
const MAX_REPAIR_BYTES: usize = 512;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an envelope object")]
pub struct Envelope {
    pub action_id: String,
    pub body_id: String,
    pub capability_id: String,
    pub execution_mode: Mode,
    pub arguments: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body_snapshot_hash: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deadline_at: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lease_ttl_ms: Option<u64>,
    /// Leads from the receipt back to the sentence and its trace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mission: Option<Mission>,
    /// In REPLAY, the action whose episode is verified again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay_of: Option<String>,
    /// The failed action that this one follows up. It gives no authority, and a stop since voids it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry_of: Option<String>,
    /// What the caller mended in a model's request to make this envelope. SIMULATION only.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub repairs: Vec<String>,
}

/// An action's place in a sequence, so that one approval can cover exactly that sequence.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Mission {
    pub id: String,
    /// Counted from 0.
    pub step: usize,
    /// Every step, this one included. Only the envelope that asks for approval needs them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<MissionStep>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MissionStep {
    pub capability_id: String,
    pub arguments: Value,
}

impl Envelope {
    /// An envelope that leaves every optional field to the pack.
    pub fn new(action_id: &str, body_id: &str, mode: Mode, step: MissionStep) -> Self {
        Self {
            action_id: action_id.into(),
            body_id: body_id.into(),
            capability_id: step.capability_id,
            execution_mode: mode,
            arguments: step.arguments,
            body_snapshot_hash: None,
            deadline_at: None,
            lease_ttl_ms: None,
            trace_id: None,
            mission: None,
            replay_of: None,
            retry_of: None,
            repairs: Vec::new(),
        }
    }

    pub fn is_step(&self, step: &MissionStep) -> bool {
        // Compared as hashed, so that 1 and 1.0 are one number.
        self.capability_id == step.capability_id
            && canonical_json(&self.arguments) == canonical_json(&step.arguments)
    }

    /// The one way in for untrusted bytes.
    pub fn parse(bytes: &[u8]) -> Result<Self, Problem> {
        if bytes.len() > MAX_ENVELOPE_BYTES {
            let message = format!("an envelope may have {MAX_ENVELOPE_BYTES} bytes at most");
            return Err(code::TOO_LARGE.because(message));
        }
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        Self::read(bytes).map_err(|cause| code::ENVELOPE_INVALID.because(cause))
    }

    fn read(bytes: &[u8]) -> Result<Self, String> {
        str::from_utf8(bytes).map_err(|error| format!("an envelope is UTF-8 text: {error}"))?;
        let value = strict_json::parse(bytes).map_err(|error| format!("bad JSON: {error}"))?;
        if !value.is_object() {
            return Err("an envelope is one JSON object".into());
        }
        let envelope: Self =
            serde_path_to_error::deserialize(value).map_err(|error| error.to_string())?;
        envelope.check_sizes()?;
        Ok(envelope)
    }

    fn check_sizes(&self) -> Result<(), String> {
        let ids = [
            ("action_id", Some(&self.action_id)),
            ("body_id", Some(&self.body_id)),
            ("capability_id", Some(&self.capability_id)),
            ("trace_id", self.trace_id.as_ref()),
            ("replay_of", self.replay_of.as_ref()),
            ("retry_of", self.retry_of.as_ref()),
            ("mission.id", self.mission.as_ref().map(|mission| &mission.id)),
        ];
        for (field, id) in ids {
            // "." and ".." cannot be named in a URL path.
            let unusable =
                |id: &String| id.len() > MAX_ID_BYTES || ["", ".", ".."].contains(&&**id);
            if id.is_some_and(unusable) {
                return Err(format!(
                    "{field} must have 1 to {MAX_ID_BYTES} bytes, and not be \".\" or \"..\""
                ));
            }
        }
        if self.mission.as_ref().is_some_and(|mission| mission.steps.len() > MAX_MISSION_STEPS) {
            return Err(format!("a mission may have {MAX_MISSION_STEPS} steps at most"));
        }
        let repairs = &self.repairs;
        if repairs.len() > MAX_REPAIRS || repairs.iter().any(|it| it.len() > MAX_REPAIR_BYTES) {
            return Err(format!("repairs may be {MAX_REPAIRS} texts of {MAX_REPAIR_BYTES} bytes"));
        }
        Ok(())
    }
}

/// Who made a request. The system vouches for `uid`; `name` is the caller's own word.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Caller {
    pub name: String,
    pub uid: u32,
}

impl fmt::Display for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (uid {})", self.name, self.uid)
    }
}
