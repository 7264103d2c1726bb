//! The operator's API, and the page that uses it.

use super::{Answer, Api, Shared, stop, watch};
use crate::link::Instruction;
use axum::extract::Path;
use axum::http::HeaderMap;
use axum::response::{Html, IntoResponse};
use axum::routing::{get, post};
use axum::{Json, Router, body::Bytes};
use contracts::operator::{Desk, Order, Session};
use std::sync::Arc;

pub fn routes() -> Router<Arc<Api>> {
    Router::new()
        .route("/", get(Html(include_str!("../../web/index.html"))))
        .route("/v1/stop", post(stop::stop))
        .route("/v1/estop", post(stop::estop))
        .route("/v1/operator/login", post(log_in))
        .route("/v1/operator/desk", get(desk))
        .route("/v1/operator/orders", post(order))
        .route("/v1/bodies/{body_id}/map.png", get(map_png))
}

async fn log_in(api: Shared, body: Bytes) -> Answer<Json<Session>> {
    let token = api.operators.clone().log_in(service::json_body(&body)?).await?;
    Ok(Json(Session { token: token.expose().into() }))
}

async fn desk(api: Shared, headers: HeaderMap) -> Answer<Json<Desk>> {
    api.operators.identify(&headers)?;
    Ok(Json(api.core.read(|gate, now| Desk {
        status: watch::current_status(&api, gate, now),
        pending: gate.pending(now),
        grants: gate.grants(now),
    })))
}

async fn order(api: Shared, headers: HeaderMap, body: Bytes) -> Answer<Json<Desk>> {
    let operator = api.operators.identify(&headers)?;
    let order: Order = service::json_body(&body)?;
    api.core.with_gate(|gate, now| {
        gate.order(&operator, &order, now)?;
        // Under the lock, so that no action can be released in between.
        if let Order::SetPose { body_id, pose } = &order {
            api.core.instruct(body_id, Instruction::SetPose(*pose));
        }
        Answer::Ok(())
    })?;
    api.core.flush().await?;
    desk(api, headers).await
}

async fn map_png(
    api: Shared,
    headers: HeaderMap,
    body_id: Path<String>,
) -> Answer<impl IntoResponse> {
    api.operators.identify(&headers)?;
    watch::map_png(api, body_id).await
}
