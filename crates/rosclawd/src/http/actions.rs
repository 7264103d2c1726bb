//! Submitting, following, renewing and cancelling an action.

use super::{Answer, Api, MaybeQuery, Shared, aside, read_query};
use crate::core::{Core, Outcome, shutting_down};
use crate::writer::{Job, unreadable};
use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::extract::{Extension, Path};
use axum::response::{IntoResponse, Response};
use axum::{Json, http::StatusCode};
use contracts::{Caller, Envelope, MAX_ENVELOPE_BYTES, Mode, Problem, code};
use gate::{Recording, Request};
use ledger::Reader;
use recording::Episode;
use serde::Deserialize;
use site::Map;
use std::time::Duration;
use tokio::sync::oneshot;

/// A longer envelope is parsed off the thread that answers stops.
const PARSE_IN_PLACE_BYTES: usize = 2048;
const RENEW_AT_LEAST_EVERY: Duration = Duration::from_millis(250);

#[derive(Deserialize, Default, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    wait: bool,
    /// The caller renews its lease itself. Otherwise a waiting connection holds it.
    renews: bool,
}

pub async fn submit(
    api: Shared,
    Extension(caller): Extension<Caller>,
    query: MaybeQuery<Options>,
    body: Result<Bytes, BytesRejection>,
) -> Answer<Response> {
    let arrived = api.core.clock.moment();
    let options = read_query(query)?;
    let bytes = body.map_err(|_| {
        code::TOO_LARGE.because(format!("an envelope may have {MAX_ENVELOPE_BYTES} bytes at most"))
    })?;
    let envelope = match bytes.len() {
        ..=PARSE_IN_PLACE_BYTES => Envelope::parse(&bytes)?,
        _ => aside(move || Envelope::parse(&bytes)).await??,
    };
    let recording = match (&envelope.replay_of, envelope.execution_mode) {
        (Some(action_id), Mode::Replay) => {
            load_recording(&api, &envelope.body_id, action_id.clone()).await?
        }
        _ => None,
    };
    let action_id = envelope.action_id.clone();
    let renew_every = envelope.lease_ttl_ms.map(|ms| Duration::from_millis(ms / 4));
    let renew_every = renew_every.unwrap_or(Duration::MAX).min(RENEW_AT_LEAST_EVERY);
    let separated = api.can_confine || ![api.own_uid, 0].contains(&caller.uid);
    let request =
        Request { envelope, caller: caller.clone(), separated, arrived, earlier: None, recording };
    let (reply, mut outcome) = oneshot::channel();
    api.core.send_job(Job::Submit(request.into(), reply));

    if !options.wait {
        api.core.flush().await?;
        let open = api.core.read(|gate, _| gate.action(&action_id));
        return match (outcome.try_recv(), open) {
            (Ok(outcome), _) => respond(outcome),
            (Err(_), Some(open)) => Ok((StatusCode::ACCEPTED, Json(open)).into_response()),
            (Err(error), None) => Err(shutting_down(error).into()),
        };
    }
    let mut waiting = HangUpGuard { core: &api.core, action_id: Some(&action_id) };
    loop {
        match tokio::time::timeout(renew_every, &mut outcome).await {
            Ok(outcome) => {
                waiting.action_id = None;
                return respond(outcome.map_err(shutting_down)?);
            }
            Err(_) if options.renews => {}
            Err(_) => drop(api.core.with_gate(|gate, now| gate.renew(&action_id, &caller, now))),
        }
    }
}

/// The handler is dropped when its caller hangs up, and this tells the gate.
struct HangUpGuard<'a> {
    core: &'a Core,
    action_id: Option<&'a str>,
}

impl Drop for HangUpGuard<'_> {
    fn drop(&mut self) {
        if let Some(action_id) = self.action_id {
            self.core.with_gate(|gate, now| gate.hung_up(action_id, now));
        }
    }
}

fn respond(outcome: Outcome) -> Answer<Response> {
    Ok(Json(outcome?).into_response())
}

async fn load_recording(api: &Api, body_id: &str, action_id: String) -> Answer<Option<Recording>> {
    // An action that has only just ended may not have its episode's hash in the ledger yet.
    api.core.drain_recorder().await;
    api.core.flush().await?;
    let home = api.home.clone();
    let map = api.core.read(|gate, _| gate.body(body_id).ok()?.map().cloned());
    aside(move || {
        let sha256 = Reader::open(&home.daemon()).ok()?.episode_hash(&action_id).ok()??;
        let Episode { observation, receipt, .. } =
            Episode::read(&home.sessions(), &action_id, &sha256).ok()?;
        // A SHADOW episode holds no measurement to verify again.
        let command = receipt.command.filter(|_| receipt.execution_mode.moves_body())?;
        let mut observation = observation?;
        // The scans are matched again. On a map that has changed since, what they said stands.
        let recorded = observation.match_at_start.iter_mut().chain(&mut observation.match_at_rest);
        for found in recorded.filter(|it| it.map.as_deref() == map.as_deref().map(Map::digest)) {
            *found = site::match_scans(map.as_deref(), found.scans.clone());
        }
        Some(Recording { body_id: receipt.body_id, command, observation })
    })
    .await
}

pub async fn look_up(
    api: Shared,
    Path(action_id): Path<String>,
    query: MaybeQuery<Options>,
) -> Answer<Response> {
    let wait = read_query(query)?.wait;
    let (reply, outcome) = oneshot::channel();
    let open = api.core.with_state(|state, _| {
        state.gate.action(&action_id).inspect(|_| state.wait_for(&action_id, reply))
    });
    match open {
        Some(_) if wait => respond(outcome.await.map_err(shutting_down)?),
        Some(open) => Ok((StatusCode::ACCEPTED, Json(open)).into_response()),
        None => {
            let (dir, missing) = (api.home.daemon(), not_found(&action_id, "is known"));
            let receipt = aside(move || Reader::open(&dir)?.receipt(&action_id)).await?;
            respond(receipt.map_err(unreadable)?.map(Into::into).ok_or(missing))
        }
    }
}

fn not_found(action_id: &str, how: &str) -> Problem {
    code::NOT_FOUND.because(format!("No action {action_id:?} {how}."))
}

pub async fn renew(api: Shared, caller: Extension<Caller>, id: Path<String>) -> Answer<StatusCode> {
    let renewed = api.core.with_gate(|gate, now| gate.renew(&id, &caller, now));
    Ok(renewed
        .then_some(StatusCode::NO_CONTENT)
        .ok_or_else(|| not_found(&id, "of yours is running"))?)
}

pub async fn cancel(
    api: Shared,
    caller: Extension<Caller>,
    id: Path<String>,
) -> Answer<StatusCode> {
    let was_open = api.core.with_gate(|gate, now| gate.cancel(&id, &caller, now));
    Ok(was_open.then_some(StatusCode::ACCEPTED).ok_or_else(|| not_found(&id, "is open"))?)
}
