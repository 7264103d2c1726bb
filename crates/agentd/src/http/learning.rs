//! The memory's facts, and the review list.

use super::query;
use crate::agent::Agent;
use crate::lessons::{self, Change, Decision, Review};
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use axum::{Json, body::Body};
use contracts::{Problem, code};
use http_server::HttpError;
use language::Lang;
use memory::{Described, Fact, Recall};
use schemars::JsonSchema;
use serde::Deserialize;
use std::sync::Arc;

const MAX_FACTS: usize = 500;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reader {
    /// `zh`, or `en`, the default.
    #[schemars(with = "Option<String>")]
    lang: Option<Lang>,
}

type MaybeReader = Result<Query<Reader>, QueryRejection>;

fn recall(agent: &Agent) -> Result<&Recall, Problem> {
    agent
        .recall
        .as_ref()
        .ok_or_else(|| code::NOT_FOUND.because("learning is switched off in the settings"))
}

fn unreadable(error: anyhow::Error) -> Problem {
    code::OVERLOADED.because(format!("{error:#}"))
}

pub async fn facts(State(agent): State<Arc<Agent>>) -> Result<Json<Vec<Described>>, HttpError> {
    let places = agent.site().places.clone();
    let facts = recall(&agent)?.ask(move |memory| {
        Ok(memory.facts(MAX_FACTS)?.into_iter().map(|fact| fact.describe(&places)).collect())
    });
    Ok(Json(facts.await.map_err(unreadable)?))
}

pub async fn forget(
    State(agent): State<Arc<Agent>>,
    Path(id): Path<String>,
) -> Result<Json<Fact>, HttpError> {
    let fact = recall(&agent)?.ask(move |memory| memory.forget(&id)).await.map_err(unreadable)?;
    Ok(Json(fact.ok_or_else(|| code::NOT_FOUND.because("no fact has this id"))?))
}

pub async fn review(
    State(agent): State<Arc<Agent>>,
    reader: MaybeReader,
) -> Result<Json<Review>, HttpError> {
    crate::places::refresh(&agent).await;
    Ok(Json(lessons::review(&agent, query(reader)?.lang.unwrap_or(Lang::En)).await?))
}

pub async fn decide(
    State(agent): State<Arc<Agent>>,
    reader: MaybeReader,
    body: Body,
) -> Result<Json<Change>, HttpError> {
    agent.admit()?;
    let bytes = super::read_body(body, super::MAX_REQUEST_BYTES).await?;
    let decision: Decision = http_server::json_body(&bytes)?;
    crate::places::refresh(&agent).await;
    Ok(Json(lessons::decide(agent, decision, query(reader)?.lang.unwrap_or(Lang::En)).await?))
}
