//! Language models behind OpenAI-compatible endpoints, for what the grammar cannot read.

pub mod endpoint;
mod prompt;

use crate::Settings;
use anyhow::{Context, Result};
use endpoint::Endpoint;
use language::{PlaceNames, Plan, Reading};
use prompt::Prompt;
pub use prompt::can_answer;
use serde::Serialize;
use serde_json::json;

/// The first try, and two more that are told what was wrong.
const TRIES: usize = 3;

pub struct Models(Vec<Endpoint>);

#[derive(Debug, Default, Serialize)]
pub struct Consultation {
    /// The model that gave a valid answer, and that answer.
    pub answer: Option<(String, Reading)>,
    /// What went wrong on each try before that.
    pub failures: Vec<String>,
}

impl Models {
    /// Reads keys and certificates, so it comes before confinement.
    pub fn new(settings: &Settings) -> Result<Self> {
        let endpoints = settings.models.iter().map(|model| {
            Endpoint::new(model).with_context(|| format!("[[agent.models]] {:?}", model.model))
        });
        endpoints.collect::<Result<_>>().map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn names(&self) -> Vec<String> {
        self.0.iter().map(|endpoint| endpoint.model.clone()).collect()
    }

    pub(crate) fn urls(&self) -> Vec<reqwest::Url> {
        self.0.iter().map(|endpoint| endpoint.url.clone()).collect()
    }

    /// Tries each endpoint in turn until one gives a valid answer. "Unknown" is one.
    pub async fn consult(
        &self,
        text: &str,
        history: &[String],
        places: &[PlaceNames],
        examples: &[(&str, &Plan)],
    ) -> Consultation {
        let prompt = Prompt::new(text, history, places, examples);
        let mut failures = Vec::new();
        for endpoint in &self.0 {
            let model = &endpoint.model;
            let mut messages = prompt.messages.clone();
            for _ in 0..TRIES {
                let content = match endpoint.complete(&messages, &prompt.schema).await {
                    Ok(content) => content,
                    Err(error) => {
                        tracing::warn!(model, "the model did not answer: {error:#}");
                        failures.push(format!("{model}: {error:#}"));
                        break;
                    }
                };
                match prompt.read(&content) {
                    Ok(reading) => {
                        return Consultation { answer: Some((model.clone(), reading)), failures };
                    }
                    Err(fault) => {
                        let again = format!("That answer is invalid: {fault}. Answer again.");
                        messages.push(json!({"role": "assistant", "content": content}));
                        messages.push(json!({"role": "user", "content": again}));
                        failures.push(format!("{model}: {fault}"));
                    }
                }
            }
        }
        Consultation { answer: None, failures }
    }
}
