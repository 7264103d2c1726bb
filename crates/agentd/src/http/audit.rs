//! The audit view's questions: the ledger's go to rosclawd, and agentd knows the sentence.

use crate::agent::Agent;
use crate::api::Card;
use axum::extract::{Path, RawQuery, State};
use axum::response::{IntoResponse, Response};
use axum::{Json, body::Body, http::header};
use contracts::code;
use http_server::HttpError;
use std::sync::Arc;

pub async fn ask(
    State(agent): State<Arc<Agent>>,
    Path(question): Path<String>,
    RawQuery(query): RawQuery,
) -> Result<Response, HttpError> {
    let answer = agent.client.audit(&question, query.as_deref()).await;
    let answer = answer.map_err(super::from_daemon)?;
    let kind =
        answer.headers().get(header::CONTENT_TYPE).map(|it| [(header::CONTENT_TYPE, it.clone())]);
    Ok((kind, Body::new(reqwest::Body::from(answer))).into_response())
}

pub async fn card(
    State(agent): State<Arc<Agent>>,
    Path(id): Path<String>,
) -> Result<Json<Card>, HttpError> {
    let card = agent.record.find(id).await.map_err(super::unreadable)?;
    Ok(Json(card.ok_or_else(|| code::NOT_FOUND.because("no message has this id"))?))
}
