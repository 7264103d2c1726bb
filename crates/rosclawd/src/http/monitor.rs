//! `/healthz` and `/metrics`. They hold no pose and no caller's text, and need no credential.

use super::{Api, Shared, watch};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router, http::StatusCode, routing::get};
use std::sync::Arc;

pub fn routes() -> Router<Arc<Api>> {
    Router::new().route("/healthz", get(health)).route("/metrics", get(metrics))
}

/// A robot that is off or latched leaves the daemon healthy: a restart would mend neither.
async fn health(api: Shared) -> Response {
    match api.core.read(|gate, _| gate.refusing().cloned()) {
        Some(problem) => (StatusCode::SERVICE_UNAVAILABLE, Json(problem)).into_response(),
        None => "ok\n".into_response(),
    }
}

async fn metrics(api: Shared) -> Response {
    let status = api.core.read(|gate, now| watch::current_status(&api, gate, now));
    http_server::metrics::respond(&api.core.metrics.with_status(&status))
}
