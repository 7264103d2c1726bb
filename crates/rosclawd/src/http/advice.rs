//! What callers learn from and plan with. It reads the ledger and the map, and releases nothing.

use super::audit::read_receipts;
use super::{Answer, MaybeQuery, Shared, aside, read_query};
use crate::export::outcomes_after;
use axum::extract::Path;
use axum::response::IntoResponse;
use axum::{Json, body::Bytes, http::header};
use contracts::api::{Route, RouteQuery, Update};
use contracts::code;
use serde::Deserialize;
use std::time::Duration;
use tokio::sync::{Semaphore, broadcast::error::RecvError};

const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// A mission's next step follows a receipt at once, and should not meet the learning from it.
const STAND_BACK: Duration = Duration::from_millis(100);

#[derive(Deserialize, Default, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Cursor {
    /// The action id of the last receipt that the caller has.
    after: Option<String>,
    /// With nothing new, wait up to a minute for an action on a body to end.
    wait: bool,
}

pub async fn outcomes(api: Shared, query: MaybeQuery<Cursor>) -> Answer<impl IntoResponse> {
    let Cursor { after, wait } = read_query(query)?;
    if wait {
        super::watch::require_room(&api)?;
    }
    let mut updates = api.core.updates.subscribe();
    let mut receipts = read_receipts(&api, outcomes_after(after.clone())).await?;
    if wait && receipts.is_empty() {
        let is_news =
            |update| matches!(update, Ok(Update::Receipt { .. }) | Err(RecvError::Lagged(_)));
        let news = async { while !is_news(updates.recv().await) {} };
        let _ = tokio::time::timeout(LONGEST_WAIT, news).await;
        tokio::time::sleep(STAND_BACK).await;
        receipts = read_receipts(&api, outcomes_after(after)).await?;
    }
    let json = aside(move || serde_json::to_vec(&receipts).expect("receipts are JSON")).await?;
    Ok(([(header::CONTENT_TYPE, "application/json")], json))
}

pub async fn route(api: Shared, body_id: Path<String>, body: Bytes) -> Answer<Json<Route>> {
    static TURN: Semaphore = Semaphore::const_new(1);
    let RouteQuery { from, to, blocked_ahead } = http_server::json_body(&body)?;
    let (map, zones, radius_m) = api.core.read(|gate, _| {
        gate.body(&body_id).map(|body| (body.map().cloned(), body.zones().clone(), body.radius_m()))
    })?;
    let map = map.filter(|map| map.contains(from.x, from.y) && map.contains(to.x, to.y));
    let map = map.ok_or_else(|| code::NOT_FOUND.because("The poses are not on the body's map."))?;
    let found = super::in_turn_with_answer(&TURN, move || {
        let map = if zones.is_empty() { map } else { map.with_keep_out(&zones).into() };
        if blocked_ahead {
            let site::Detour { via, length_m } = map.detour(from, to, radius_m)?;
            return Some(Route { length_m, via });
        }
        Some(Route {
            length_m: site::route::length_m(&map.route(from, to, radius_m)?),
            via: Vec::new(),
        })
    });
    Ok(Json(found.await?.ok_or_else(|| code::NOT_FOUND.because("The map shows no such way."))?))
}
