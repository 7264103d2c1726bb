//! What a tool answers: a plain sentence, and the same facts as JSON.

use contracts::{Measure, Mode, Problem, Receipt, code};
use rmcp::model::{CallToolResult, ContentBlock};
use serde::Serialize;
use serde_json::json;
use std::fmt::Write;

pub type Answer = Result<Reply, Reply>;

pub struct Reply(pub CallToolResult);

impl Reply {
    /// `facts` is an object. Some hosts show a model only the text and some only the structured
    /// content, so each holds everything.
    pub fn new(summary: String, facts: impl Serialize) -> Self {
        let mut facts = json!(facts);
        let content = vec![ContentBlock::text(&summary), ContentBlock::text(facts.to_string())];
        facts["summary"] = summary.into();
        let mut result = CallToolResult::success(content);
        result.structured_content = Some(facts);
        Self(result)
    }

    pub fn failed_if(mut self, failed: bool) -> Self {
        self.0.is_error = Some(failed);
        self
    }
}

impl From<Receipt> for Reply {
    fn from(receipt: Receipt) -> Self {
        Self::new(sentence(&receipt), &receipt).failed_if(!receipt.final_state.is_success())
    }
}

impl From<Problem> for Reply {
    fn from(problem: Problem) -> Self {
        Self::new(problem.to_string(), problem).failed_if(true)
    }
}

impl From<client::Error> for Reply {
    fn from(error: client::Error) -> Self {
        match error {
            client::Error::Refused(problem) => problem.into(),
            error => code::LINK_DOWN.because(error.to_string()).into(),
        }
    }
}

/// Goes with every outcome, so that no rehearsal reads as the real thing.
pub fn setting(mode: Mode) -> &'static str {
    match mode {
        Mode::Fixture => "FIXTURE (canned observations; no robot took part)",
        Mode::DryRun => "DRY_RUN (checks only; no robot took part)",
        Mode::Replay => "REPLAY (a recording; no robot took part)",
        Mode::Simulation => "SIMULATION (not a real robot)",
        Mode::Shadow => "SHADOW (the live robot is only watched; no motion is sent)",
        Mode::Real => "REAL (hardware)",
    }
}

pub fn sentence(receipt: &Receipt) -> String {
    let Receipt { final_state, execution_mode: mode, body_id, message, .. } = receipt;
    let asked = match &receipt.command {
        Some(command) => command.to_string(),
        None => format!("run {}", receipt.capability_id),
    };
    let mut text =
        format!("{final_state} in {}: {body_id} was asked to {asked}. {message}", setting(*mode));
    if let Some(code) = &receipt.error_code {
        let _ = write!(text, " ({code})");
    }
    if let Some(measured) = receipt.verification.as_ref().filter(|_| mode.moves_body()) {
        let _ = write!(text, " It ended {:.3} m", measured.position_error_m);
        if measured.tolerance.contains_key(&Measure::YawErrorRad) {
            let _ = write!(text, " and {:.3} rad", measured.yaw_error_rad);
        }
        text += " from the goal.";
    }
    if let Some(pose) = receipt.nearest_pose {
        let _ = write!(text, " The nearest pose that fits is {pose}.");
    }
    if !receipt.repairs.is_empty() {
        let _ = write!(text, " The request was repaired: {}.", receipt.repairs.join("; "));
    }
    text
}
