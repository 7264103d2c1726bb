//! Reading, editing and importing places, and the zones to draw beside them.

use super::query;
use crate::agent::Agent;
use crate::api::PlaceList;
use crate::places::edits;
use axum::Json;
use axum::body::{Body, Bytes};
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use contracts::Problem;
use contracts::api::ZoneOutline;
use http_server::HttpError;
use places::Edited;
use places::import::{MAX_FILE_BYTES, Options, Report};
use schemars::JsonSchema;
use serde::Deserialize;
use std::sync::Arc;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Whose {
    body_id: Option<String>,
}

pub async fn list(State(agent): State<Arc<Agent>>) -> Json<PlaceList> {
    crate::places::refresh(&agent).await;
    let loaded = agent.places.current();
    Json(PlaceList { places: loaded.site.places.clone(), problem: loaded.problem })
}

pub async fn edit(
    State(agent): State<Arc<Agent>>,
    whose: Result<Query<Whose>, QueryRejection>,
    request: Body,
) -> Result<Json<Edited>, HttpError> {
    let body = agent.body(query(whose)?.body_id.as_deref())?;
    let edit = http_server::json_body(&admitted(&agent, request).await?)?;
    Ok(Json(edits::edit(&agent, edit, edits::standpoint(&agent, &body).await).await?))
}

pub async fn import(
    State(agent): State<Arc<Agent>>,
    options: Result<Query<Options>, QueryRejection>,
    request: Body,
) -> Result<Json<Report>, HttpError> {
    let (options, file) = (query(options)?, admitted(&agent, request).await?);
    let robot = edits::standpoint(&agent, &*agent.body(options.body_id.as_deref())?).await;
    Ok(Json(edits::import(&agent, file, options, robot).await?))
}

async fn admitted(agent: &Agent, request: Body) -> Result<Bytes, Problem> {
    agent.admit()?;
    super::read_body(request, MAX_FILE_BYTES).await
}

pub async fn zones(
    State(agent): State<Arc<Agent>>,
    Path(body_id): Path<String>,
) -> Result<Json<Vec<ZoneOutline>>, HttpError> {
    Ok(Json(agent.client.zones(&body_id).await.map_err(super::from_daemon)?))
}
