//! Readings: the values that a pack or the settings take from a topic or a worker, by name.

use crate::policy::Rule;
use contracts::{Code, Problem, code};
use serde::{Deserialize, Serialize};
use serde_json::Value;

const MAX_AGE_MS: u64 = 600_000;

/// Where a reading comes from. A worker's has no topic.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Source {
    pub topic: Option<String>,
    #[serde(rename = "type")]
    pub message_type: String,
    /// A JSON Pointer into the message.
    pub field: String,
    pub reduce: Option<Reduction>,
    /// Detections that score less are left out.
    pub min_score: f64,
    /// An older value reads as absent.
    pub max_age_ms: u64,
    pub throttle_ms: u32,
    /// Whether the body's status has it.
    pub show: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reduction {
    /// From `vision_msgs` detections to a short list of labelled points in the map frame.
    Detections,
}

impl Default for Source {
    fn default() -> Self {
        let (topic, message_type, field, reduce, throttle_ms, show) = Default::default();
        let (min_score, max_age_ms) = (0.5, 3000);
        Self { topic, message_type, field, reduce, min_score, max_age_ms, throttle_ms, show }
    }
}

impl Source {
    /// Each key that is wrong, and why.
    pub fn faults(&self, of_worker: bool) -> Vec<(&'static str, String)> {
        let topic = match (&self.topic, of_worker) {
            (Some(topic), false) => {
                crate::call::check_ros_names(topic, &self.message_type, "msg").err()
            }
            (None, false) => Some("a reading needs a topic".into()),
            (Some(_), true) => Some("a worker's reading has no topic".into()),
            (None, true) => None,
        };
        let unless = |holds: bool, cause: &str| (!holds).then(|| cause.to_owned());
        let is_pointer = self.field.is_empty() || self.field.starts_with('/');
        let is_age = (1..=MAX_AGE_MS).contains(&self.max_age_ms);
        let faults = [
            ("topic", topic),
            ("field", unless(is_pointer, "field is a JSON Pointer, such as \"/data\"")),
            ("max_age_ms", unless(is_age, &format!("max_age_ms must be 1 to {MAX_AGE_MS}"))),
            (
                "min_score",
                unless((0.0..=1.0).contains(&self.min_score), "min_score must be 0 to 1"),
            ),
        ];
        faults.into_iter().filter_map(|(key, cause)| Some((key, cause?))).collect()
    }
}

/// A rule over one reading: before dispatch in `requires`, after the end in `expects`.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    pub reading: String,
    pub(crate) require: Rule,
    code: Code,
    message: Option<String>,
    /// For a precondition on something that not every robot has.
    #[serde(default)]
    pub allow_silence: bool,
}

impl Check {
    /// `value` is `None` when there is no fresh one.
    pub fn judge(&self, value: Option<&Value>, arguments: &Value) -> Result<(), Problem> {
        let reading = &self.reading;
        let Some(value) = value else {
            let silent = format!("No fresh value of {reading} arrived, so it could not be seen.");
            return if self.allow_silence {
                Ok(())
            } else {
                Err(code::NOT_OBSERVED.because(silent))
            };
        };
        self.require.check(value, arguments, &|_, _| false).map_err(|expected| {
            let words = self.message.as_ref().map(|it| format!("{it} ")).unwrap_or_default();
            let value = value.to_string();
            let message =
                format!("{words}The reading {reading} is {value:.200}, and must be {expected}.");
            self.code.clone().because(message)
        })
    }
}
