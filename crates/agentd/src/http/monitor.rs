//! `/healthz` and `/metrics`.

use crate::agent::Agent;
use crate::api::Card;
use axum::response::{IntoResponse, Response};
use axum::{Json, extract::State, http::StatusCode};
use contracts::code;
use http_server::metrics::{self, Labels};
use prometheus_client::metrics::{counter::Counter, family::Family, histogram::Histogram};
use std::{sync::Arc, time::Duration};

pub struct Metrics {
    messages: Family<Labels, Counter>,
    durations: Histogram,
}

impl Default for Metrics {
    fn default() -> Self {
        Self { messages: Family::default(), durations: metrics::durations() }
    }
}

impl Metrics {
    pub fn count(&self, card: &Card, took: Duration) {
        let reader = if card.understood.model.is_some() { "model" } else { "grammar" };
        let state = format!("{:?}", card.state).to_lowercase();
        self.messages.get_or_create(&vec![("state", state), ("read_by", reader.into())]).inc();
        self.durations.observe(took.as_secs_f64());
    }
}

pub async fn health(State(agent): State<Arc<Agent>>) -> Response {
    if *agent.linked.borrow() {
        return "ok\n".into_response();
    }
    let problem = code::LINK_DOWN.because("rosclawd is not answering");
    (StatusCode::SERVICE_UNAVAILABLE, Json(problem)).into_response()
}

pub async fn metrics(State(agent): State<Arc<Agent>>) -> Response {
    let (status, mut all) = (agent.status(), metrics::registry("agentd"));
    all.register("messages", "Messages finished since the start", agent.metrics.messages.clone());
    let help = "From a message to its outcome, motion included";
    all.register("message_duration_seconds", help, agent.metrics.durations.clone());
    for (name, help, value) in [
        ("linked", "rosclawd is answering", status.linked),
        (
            "confined",
            "Landlock holds files and network",
            status.confinement.files && status.confinement.network,
        ),
        ("places_broken", "The places file cannot be used", status.places_problem.is_some()),
        ("record_failing", "The conversation is not being saved", status.record_problem.is_some()),
    ] {
        metrics::flag(&mut all, name, help, value);
    }
    metrics::respond(&all)
}
