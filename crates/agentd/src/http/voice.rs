//! `POST /v1/voice`

use crate::agent::Agent;
use crate::api::Heard;
use axum::extract::{Query, State, rejection::QueryRejection};
use axum::{Json, body::Body};
use contracts::code;
use http_server::HttpError;
use language::Lang;
use std::sync::Arc;

/// A minute at 16 kHz.
const MAX_RECORDING_BYTES: usize = 2 * 1024 * 1024;

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Options {
    /// The language that is spoken: `zh` or `en`.
    #[schemars(with = "String")]
    lang: Lang,
    body_id: Option<String>,
}

pub async fn listen(
    State(agent): State<Arc<Agent>>,
    options: Result<Query<Options>, QueryRejection>,
    body: Body,
) -> Result<Json<Heard>, HttpError> {
    let Options { lang, body_id } = super::query(options)?;
    let wav = axum::body::to_bytes(body, MAX_RECORDING_BYTES).await.map_err(|_| {
        code::TOO_LARGE.because(format!("a recording may have {MAX_RECORDING_BYTES} bytes at most"))
    })?;
    Ok(Json(crate::voice::hear(&agent, wav.into(), lang, body_id).await?))
}
