//! What any caller may see, and the relay of its replies to the robot's side.

use super::{Answer, Api, MaybeQuery, Shared, aside, read_query};
use crate::{core::Core, link::Instruction};
use axum::body::{Body, Bytes};
use axum::extract::{Extension, Path};
use axum::http::{StatusCode, header};
use axum::{Json, response::IntoResponse};
use contracts::api::{BodyStatus, CapabilityInfo, Status, Update, Utterance, ZoneOutline};
use contracts::{Caller, Now, Receipt, code};
use gate::Gate;
use ledger::Filter;
use serde::Deserialize;
use std::{sync::Arc, time::Duration};
use tokio::sync::{broadcast, watch};
use tokio::time::{Instant, sleep_until, timeout};

const MAX_RECEIPTS: usize = 1000;
/// Each is fed by the thread that answers stops.
const MAX_STREAMS: usize = 128;
/// The least time between two looks at the bodies, for each stream.
const STATUS_GAP: Duration = Duration::from_millis(20);
/// A hold can run out with nothing to announce it.
const STATUS_REFRESH: Duration = Duration::from_secs(1);

fn body_statuses(gate: &Gate, now: Now) -> Vec<BodyStatus> {
    gate.bodies().filter_map(|body| gate.body_status(body.id(), now)).collect()
}

pub fn current_status(api: &Api, gate: &Gate, now: Now) -> Status {
    Status {
        version: env!("CARGO_PKG_VERSION").into(),
        armed: gate.is_armed(),
        refusing: gate.refusing().cloned(),
        unreviewed: gate.posture().unreviewed.iter().cloned().collect(),
        console_url: api.console_url.clone(),
        console_network_url: api.console_network_url.clone(),
        can_confine: api.can_confine,
        bridge_ports: api.bridge_ports.clone(),
        bodies: body_statuses(gate, now),
    }
}

pub async fn status(api: Shared) -> Json<Status> {
    Json(api.core.read(|gate, now| current_status(&api, gate, now)))
}

pub async fn capabilities(api: Shared) -> Json<Vec<CapabilityInfo>> {
    Json(api.core.read(|gate, _| gate.capabilities()))
}

#[derive(Deserialize, schemars::JsonSchema)]
pub struct ReceiptQuery {
    body_id: Option<String>,
    limit: Option<usize>,
}

pub async fn receipts(api: Shared, query: MaybeQuery<ReceiptQuery>) -> Answer<Json<Vec<Receipt>>> {
    let query = read_query(query)?;
    let limit = Some(query.limit.unwrap_or(20).min(MAX_RECEIPTS));
    let filter = Filter { body_id: query.body_id, limit, newest_first: true, ..Filter::default() };
    Ok(Json(super::audit::read_receipts(&api, filter).await?))
}

pub async fn map_png(api: Shared, body_id: Path<String>) -> Answer<impl IntoResponse> {
    let map = api.core.read(|gate, _| gate.body(&body_id).map(|body| body.map().cloned()))?;
    let map = map.ok_or_else(|| code::NOT_FOUND.because("The body has no map yet."))?;
    Ok(([(header::CONTENT_TYPE, "image/png")], aside(move || map.to_png()).await?))
}

pub async fn zones(api: Shared, body_id: Path<String>) -> Answer<Json<Vec<ZoneOutline>>> {
    let zones = api.core.read(|gate, _| gate.body(&body_id).map(|body| body.zones().clone()))?;
    Ok(Json(aside(move || zones.outlines()).await?))
}

pub async fn say(api: Shared, body_id: Path<String>, body: Bytes) -> Answer<StatusCode> {
    let Utterance { text } = http_server::json_body(&body)?;
    api.core.read(|gate, _| gate.body(&body_id).map(drop))?;
    api.core.instruct(&body_id, Instruction::Say(text));
    Ok(StatusCode::ACCEPTED)
}

#[derive(Deserialize, schemars::JsonSchema)]
pub struct UpdateQuery {
    #[serde(default)]
    scene: bool,
}

pub fn require_room(api: &Api) -> Answer<()> {
    match api.core.updates.receiver_count() {
        ..MAX_STREAMS => Ok(()),
        _ => {
            Err(code::OVERLOADED.because(format!("{MAX_STREAMS} update streams are open.")).into())
        }
    }
}

pub async fn updates(
    api: Shared,
    agent: Option<Extension<Caller>>,
    query: MaybeQuery<UpdateQuery>,
) -> Answer<impl IntoResponse> {
    // Agents must not be able to crowd out the operator's console.
    if agent.is_some() {
        require_room(&api)?;
    }
    let mut changes = api.core.changes();
    changes.mark_changed();
    let feed = Feed {
        core: api.core.clone(),
        changes,
        events: api.core.updates.subscribe(),
        scene: read_query(query)?.scene,
        shown: Vec::new(),
        next_look: Instant::now(),
    };
    let lines =
        futures_util::stream::unfold(feed, async |mut feed| Some((feed.next_lines().await, feed)));
    Ok(([(header::CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(lines)))
}

/// A slow reader misses scans and in-between poses, and never the bodies' latest state.
struct Feed {
    core: Arc<Core>,
    changes: watch::Receiver<()>,
    events: broadcast::Receiver<Update>,
    scene: bool,
    shown: Vec<BodyStatus>,
    next_look: Instant,
}

impl Feed {
    async fn next_lines(&mut self) -> serde_json::Result<Vec<u8>> {
        let mut lines = Vec::new();
        while lines.is_empty() {
            let changed = async {
                sleep_until(self.next_look).await;
                timeout(STATUS_REFRESH, self.changes.changed()).await
            };
            let updates = tokio::select! {
                _ = changed => self.changed_bodies(),
                Ok(update) = self.events.recv() => match update {
                    Update::Path { .. } | Update::Scan { .. } if !self.scene => continue,
                    // Whoever acts on a receipt needs the body's state as of then.
                    Update::Receipt { .. } => [self.changed_bodies(), vec![update]].concat(),
                    update => vec![update],
                },
            };
            for update in updates {
                serde_json::to_writer(&mut lines, &update)?;
                lines.push(b'\n');
            }
        }
        Ok(lines)
    }

    fn changed_bodies(&mut self) -> Vec<Update> {
        self.next_look = Instant::now() + STATUS_GAP;
        let before = std::mem::replace(&mut self.shown, self.core.read(body_statuses));
        let changed = self.shown.iter().enumerate().filter(|(at, it)| before.get(*at) != Some(it));
        changed.map(|(_, status)| Update::Body(Arc::new(status.clone()))).collect()
    }
}
