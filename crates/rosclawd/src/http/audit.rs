//! Reading the record, for callers that cannot open its files.

use super::{Answer, Api, MaybeQuery, Shared, aside, in_turn, in_turn_with_answer, read_query};
use crate::{export, writer::unreadable};
use axum::body::Body;
use axum::response::{IntoResponse, Response};
use axum::{Json, Router, http::header, routing::get};
use contracts::{FinalState, Home, Pose, Receipt, Timestamp, code};
use ledger::{Filter, Reader, Row};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::io::{self, BufWriter, Write};
use std::{sync::Arc, time::Duration};
use tokio::sync::{Semaphore, mpsc};

const PAGE: usize = 50;
const CHUNK_BYTES: usize = 64 * 1024;
/// A reader that stalls gives up its turn.
const CHUNK_TAKEN_WITHIN: Duration = Duration::from_secs(30);

static WHOLE_LEDGER: Semaphore = Semaphore::const_new(1);

pub fn routes() -> Router<Arc<Api>> {
    Router::new()
        .route("/v1/audit/receipts", get(receipts))
        .route("/v1/audit/story", get(story))
        .route("/v1/audit/verify", get(verify))
        .route("/v1/audit/export", get(export))
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Selection {
    body_id: Option<String>,
    state: Option<FinalState>,
    /// The caller's name.
    caller: Option<String>,
    trace_id: Option<String>,
    /// Finished at or after this.
    since: Option<Timestamp>,
    /// Finished before this.
    until: Option<Timestamp>,
    /// For a list: the `next` of the page before.
    after: Option<String>,
    /// For an export.
    format: Option<Format>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Format {
    Jsonl,
    Csv,
    Bundle,
}

impl From<Selection> for Filter {
    fn from(selection: Selection) -> Self {
        let Selection { body_id, state, caller, trace_id, since, until, after, .. } = selection;
        Self { body_id, state, caller, trace_id, since, until, after, ..Self::default() }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct ReceiptPage {
    /// Newest first.
    receipts: Vec<Receipt>,
    next: Option<String>,
}

async fn receipts(api: Shared, query: MaybeQuery<Selection>) -> Answer<Json<ReceiptPage>> {
    let filter = Filter { newest_first: true, limit: Some(PAGE + 1), ..read_query(query)?.into() };
    let mut receipts = read_receipts(&api, filter).await?;
    let more = receipts.drain(receipts.len().min(PAGE)..).count() > 0;
    let next = receipts.last().filter(|_| more).map(|last| last.action_id.clone());
    Ok(Json(ReceiptPage { receipts, next }))
}

pub async fn read_receipts(api: &Api, filter: Filter) -> Answer<Vec<Receipt>> {
    // Whoever saw a body fall idle must find that action's receipt.
    let _ = api.core.flush().await;
    let dir = api.home.daemon();
    let read = aside(move || {
        let mut receipts = Vec::new();
        let collect = |receipt| {
            receipts.push(receipt);
            std::ops::ControlFlow::Continue(())
        };
        Reader::open(&dir)?.receipts(&filter, collect).map(|()| receipts)
    });
    Ok(read.await?.map_err(|error| match error {
        ledger::Error::UnknownCursor(_) => code::NOT_FOUND.because(error.to_string()),
        error => unreadable(error),
    })?)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StoryQuery {
    action_id: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Story {
    receipt: Receipt,
    /// The action's ledger rows, with the stops and the operator's orders while it was open.
    #[schemars(with = "Vec<serde_json::Value>")]
    events: Vec<Row>,
    /// In the map frame. Empty if no episode was recorded.
    track: Vec<Pose>,
    /// What the laser saw where the robot came to rest, in the map frame.
    echoes: Vec<[f64; 2]>,
    /// Why an episode that the ledger vouches for cannot be shown.
    track_problem: Option<String>,
}

async fn story(api: Shared, query: MaybeQuery<StoryQuery>) -> Answer<Json<Story>> {
    let StoryQuery { action_id } = read_query(query)?;
    // An action that has only just ended may not have its episode's hash in the ledger yet.
    api.core.drain_recorder().await;
    let _ = api.core.flush().await;
    let missing = code::NOT_FOUND.because(format!("No action {action_id:?} has a receipt."));
    let home = api.home.clone();
    let read = aside(move || {
        let reader = Reader::open(&home.daemon())?;
        let Some(receipt) = reader.receipt(&action_id)? else { return Ok(None) };
        let trace = export::trace(&home, &reader, &action_id);
        let track_problem = trace.as_ref().err().map(|error| format!("{error:#}"));
        let export::Trace { track, echoes } = trace.unwrap_or_default();
        let events = reader.story(&action_id)?;
        Ok::<_, ledger::Error>(Some(Story { receipt, events, track, echoes, track_problem }))
    });
    Ok(Json(read.await?.map_err(unreadable)?.ok_or(missing)?))
}

#[derive(Serialize, JsonSchema)]
pub struct Verdict {
    /// How many rows verified, if all did.
    length: Option<i64>,
    problem: Option<String>,
}

async fn verify(api: Shared) -> Answer<Json<Verdict>> {
    let dir = api.home.daemon();
    Ok(Json(match in_turn_with_answer(&WHOLE_LEDGER, move || ledger::verify(&dir, None)).await? {
        Ok(verified) => Verdict { length: Some(verified.length), problem: None },
        Err(error) => Verdict { length: None, problem: Some(error.to_string()) },
    }))
}

async fn export(api: Shared, query: MaybeQuery<Selection>) -> Answer<Response> {
    let mut selection = read_query(query)?;
    let format = selection.format.take().unwrap_or(Format::Jsonl);
    let filter = (selection != Selection::default()).then(|| selection.into());
    if format == Format::Bundle && filter.is_some() {
        let message = "A bundle takes no filter: its signature covers the whole chain.";
        return Err(code::BAD_REQUEST.because(message).into());
    }
    // A download cannot say that it is only the part of a damaged ledger that still checks.
    if let Some(problem) = verify(api.clone()).await?.0.problem {
        let message =
            format!("{problem}. `rosclaw ledger export` saves the rows that still check.");
        return Err(code::LEDGER_UNAVAILABLE.because(message).into());
    }
    let (home, (sender, mut chunks)) = (api.home.clone(), mpsc::channel(2));
    let download = Download { sender, runtime: tokio::runtime::Handle::current() };
    in_turn(&WHOLE_LEDGER, move || {
        let mut out = BufWriter::with_capacity(CHUNK_BYTES, download);
        if let Err(error) = write_export(&home, format, filter, &mut out) {
            // This breaks the connection, so that the part which was sent cannot pass for all.
            let _ = out.get_ref().send(Err(io::Error::other(error)));
        }
    })
    .await?;
    let kind =
        if format == Format::Csv { "text/csv; charset=utf-8" } else { "application/x-ndjson" };
    // A reader that stalled past its turn must not see a clean end either.
    let mut ended = false;
    let chunks = futures_util::stream::poll_fn(move |context| {
        chunks.poll_recv(context).map(|chunk| match chunk {
            Some(Ok(last)) if last.is_empty() => None,
            None if !std::mem::replace(&mut ended, true) => {
                Some(Err(io::ErrorKind::TimedOut.into()))
            }
            chunk => chunk,
        })
    });
    Ok(([(header::CONTENT_TYPE, kind)], Body::from_stream(chunks)).into_response())
}

fn write_export(
    home: &Home,
    format: Format,
    filter: Option<Filter>,
    out: &mut BufWriter<Download>,
) -> anyhow::Result<()> {
    let reader = Reader::open(&home.daemon())?;
    match format {
        Format::Bundle => drop(ledger::export_bundle(&home.daemon(), &mut *out)?),
        Format::Jsonl => export::write_events(&reader, filter, out)?,
        Format::Csv => {
            out.write_all(export::EXCEL_MARK)?;
            export::write_csv(&reader, &filter.unwrap_or_default(), &mut *out)?;
        }
    }
    out.flush()?;
    Ok(out.get_ref().send(Ok(Vec::new()))?)
}

/// Sends a response's body in chunks. An empty one marks the end.
struct Download {
    sender: mpsc::Sender<io::Result<Vec<u8>>>,
    runtime: tokio::runtime::Handle,
}

impl Download {
    fn send(&self, chunk: io::Result<Vec<u8>>) -> io::Result<()> {
        let sent = self.runtime.block_on(self.sender.send_timeout(chunk, CHUNK_TAKEN_WITHIN));
        sent.map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}

impl Write for Download {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.send(Ok(bytes.into())).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
