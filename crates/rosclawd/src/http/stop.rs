//! Stop and e-stop. They need no credential, and no request is too odd to be obeyed.

use super::{Api, Shared};
use axum::extract::{Extension, rejection::BytesRejection};
use axum::{Json, body::Bytes};
use contracts::Caller;
use contracts::api::{StopAnswer, StopRequest};
use std::time::Duration;

/// The robot is being stopped meanwhile. Only the answer waits for the latch to be durable.
const LATCH_DURABLE_WITHIN: Duration = Duration::from_secs(1);

type Body = Result<Bytes, BytesRejection>;

pub async fn stop(api: Shared, caller: Option<Extension<Caller>>, body: Body) -> Json<StopAnswer> {
    Json(obey(&api, caller, body, false).await)
}

pub async fn estop(api: Shared, caller: Option<Extension<Caller>>, body: Body) -> Json<StopAnswer> {
    let answer = obey(&api, caller, body, true).await;
    let _ = tokio::time::timeout(LATCH_DURABLE_WITHIN, api.core.flush()).await;
    Json(answer)
}

/// A request that is unreadable, or names no known body, stops them all.
async fn obey(
    api: &Api,
    caller: Option<Extension<Caller>>,
    body: Body,
    emergency: bool,
) -> StopAnswer {
    let request = body.ok().and_then(|bytes| http_server::json_body::<StopRequest>(&bytes).ok());
    let body_id = request.and_then(|it| it.body_id).filter(|id| api.core.links.contains_key(id));
    let by = caller.map_or_else(|| "the console".into(), |caller| caller.to_string());
    api.core.stop(body_id.as_deref(), &by, emergency).await
}
