//! The operator's API, and the page that uses it.

use super::{Answer, Api, Shared, actions, stop, watch};
use crate::link::Instruction;
use axum::extract::{Extension, Request};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router, body::Bytes};
use contracts::operator::{Desk, Order, Session};
use include_dir::{Dir, include_dir};
use std::sync::Arc;

static PAGE: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../web/console");

/// The name of the operator who makes a request.
#[derive(Clone)]
struct Operator(String);

pub fn routes(api: &Arc<Api>) -> Router<Arc<Api>> {
    let page = get(async |uri: Uri| http_server::page_file(&PAGE, &uri));
    Router::new()
        .route("/v1/operator/desk", get(desk))
        .route("/v1/operator/orders", post(order))
        .route("/v1/operator/logout", post(log_out))
        .route("/v1/actions/{action_id}", get(actions::look_up))
        .route("/v1/pairing", get(async |api: Shared| Json(api.pairing.clone())))
        .route("/v1/capabilities", get(watch::capabilities))
        .route("/v1/receipts", get(watch::receipts))
        .route("/v1/updates", get(watch::updates))
        .route("/v1/bodies/{body_id}/map.png", get(watch::map_png))
        .route("/v1/bodies/{body_id}/zones", get(watch::zones))
        .route_layer(middleware::from_fn_with_state(api.clone(), operators_only))
        .route("/v1/stop", post(stop::stop))
        .route("/v1/estop", post(stop::estop))
        .route("/v1/operator/login", post(log_in))
        .route("/", page.clone())
        .route("/{file}", page.clone())
        .route("/shared/{*file}", page)
}

async fn operators_only(api: Shared, mut request: Request, next: Next) -> Answer<Response> {
    let operator = Operator(api.operators.identify(request.headers())?);
    request.extensions_mut().insert(operator);
    Ok(next.run(request).await)
}

async fn log_in(api: Shared, body: Bytes) -> Answer<Json<Session>> {
    let token = api.operators.clone().log_in(http_server::json_body(&body)?).await?;
    Ok(Json(Session { token: token.expose().into() }))
}

async fn log_out(api: Shared, headers: HeaderMap) -> StatusCode {
    api.operators.log_out(&headers);
    StatusCode::NO_CONTENT
}

async fn desk(api: Shared) -> Json<Desk> {
    Json(api.core.read(|gate, now| Desk {
        status: watch::current_status(&api, gate, now),
        pending: gate.pending(now),
        grants: gate.grants(now),
    }))
}

async fn order(
    api: Shared,
    Extension(Operator(operator)): Extension<Operator>,
    body: Bytes,
) -> Answer<Json<Desk>> {
    let order: Order = http_server::json_body(&body)?;
    api.core.with_gate(|gate, now| {
        gate.order(&operator, &order, now)?;
        // Under the lock, so that no action can be released in between.
        if let Order::SetPose { body_id, pose } | Order::AcceptPose { body_id, pose } = &order {
            api.core.instruct(body_id, Instruction::SetPose(*pose));
        }
        Answer::Ok(())
    })?;
    api.core.flush().await?;
    Ok(desk(api).await)
}
