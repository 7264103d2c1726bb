//! The record in the forms that people take away, for the audit commands and the audit view.

use anyhow::{Context, Result};
use contracts::{FinalState, Home, Pose, Receipt, printable};
use ledger::{Filter, Reader};
use recording::Episode;
use std::{io::Write, ops::ControlFlow};

/// Excel reads Chinese as UTF-8 only after a byte order mark.
pub const EXCEL_MARK: &[u8] = "\u{feff}".as_bytes();
const OUTCOMES_A_PAGE: usize = 200;
const MAX_TRACK_POINTS: usize = 5000;

/// One page of what really happened, oldest first. CHECKED receipts moved nothing.
pub fn outcomes_after(after: Option<String>) -> Filter {
    let except_state = Some(FinalState::Checked);
    Filter { after, except_state, limit: Some(OUTCOMES_A_PAGE), ..Filter::default() }
}

/// What an action's episode shows on the map. Empty if it has no episode, or no longer.
#[derive(Default)]
pub struct Trace {
    /// Where the body went, by its own belief.
    pub track: Vec<Pose>,
    /// What the laser saw at rest and on the last metres, from its own estimate if it had one.
    pub echoes: Vec<[f64; 2]>,
}

pub fn trace(home: &Home, reader: &Reader, action_id: &str) -> Result<Trace> {
    let Some(sha256) = reader.episode_hash(action_id)? else { return Ok(Trace::default()) };
    let episode = match Episode::read(&home.sessions(), action_id, &sha256) {
        Err(recording::Error::Removed) => return Ok(Trace::default()),
        episode => episode.with_context(|| format!("the episode of {action_id:?}"))?,
    };
    let mut poses = Vec::from_iter(episode.track.iter().filter_map(|sample| sample.pose));
    poses.dedup();
    let stride = poses.len() / MAX_TRACK_POINTS + 1;
    let last = poses.pop();
    let found = episode.observation.and_then(|seen| seen.match_at_rest);
    Ok(Trace {
        track: poses.into_iter().step_by(stride).chain(last).collect(),
        echoes: found.map(|found| found.echoes_on_map()).unwrap_or_default(),
    })
}

/// Runs one of the reader's streams through `each`, up to the first error of either.
pub fn stream<T>(
    source: impl FnOnce(&mut dyn FnMut(T) -> ControlFlow<()>) -> Result<(), ledger::Error>,
    mut each: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let mut outcome = Ok(());
    source(&mut |item| {
        outcome = each(item);
        if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    outcome
}

pub fn json_line(out: &mut impl Write, value: &impl serde::Serialize) -> Result<()> {
    Ok(writeln!(out, "{}", serde_json::to_string(value)?)?)
}

/// A closed pipe is no fault of the ledger's.
pub fn plain(error: ledger::Error) -> anyhow::Error {
    match error {
        ledger::Error::Stream(cause) => cause.into(),
        error => error.into(),
    }
}

pub fn write_events(reader: &Reader, filter: Option<Filter>, out: &mut impl Write) -> Result<()> {
    let Some(filter) = filter else { return reader.write_rows(out).map_err(plain) };
    let write_action = |receipt: Receipt| {
        let story = reader.story(&receipt.action_id)?;
        let mut own = story.iter().filter(|row| row.entry.event.action_id().is_some());
        own.try_for_each(|row| json_line(out, row))
    };
    stream(|each| reader.receipts(&filter, each), write_action)
}

type Column = (&'static str, fn(&Receipt) -> Option<String>);

const COLUMNS: [Column; 19] = [
    ("submitted_at", |r| text(r.submitted_at)),
    ("finished_at", |r| text(r.finished_at)),
    ("action_id", |r| text(&r.action_id)),
    ("trace_id", |r| text(r.trace_id.as_ref()?)),
    ("body_id", |r| text(&r.body_id)),
    ("capability_id", |r| text(&r.capability_id)),
    ("execution_mode", |r| text(r.execution_mode)),
    ("caller", |r| text(&r.caller.name)),
    ("caller_uid", |r| text(r.caller.uid)),
    ("released_by", |r| text(&r.release.as_ref()?.released_by)),
    ("command", |r| text(r.command?)),
    ("driver_claim", |r| text(r.claim.as_ref()?.outcome)),
    ("final_state", |r| text(r.final_state)),
    ("evidence_level", |r| text(r.evidence_level)),
    ("evidence_domain", |r| text(r.evidence_domain)),
    ("position_error_m", |r| Some(r.verification.as_ref()?.position_error_m.to_string())),
    ("yaw_error_rad", |r| Some(r.verification.as_ref()?.yaw_error_rad.to_string())),
    ("error_code", |r| text(r.error_code.as_ref()?)),
    ("message", |r| text(&r.message)),
];

/// A cell that neither a terminal nor a spreadsheet will act on.
fn text(value: impl ToString) -> Option<String> {
    let text = printable(&value.to_string());
    let formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    Some(if formula { format!("'{text}") } else { text })
}

pub fn write_csv(reader: &Reader, filter: &Filter, out: impl Write) -> Result<()> {
    // Quoted throughout, so that a spreadsheet that splits at semicolons cannot find a formula inside.
    let mut table =
        csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(out);
    let mut write_row = |cells: [String; COLUMNS.len()]| {
        table.write_record(cells).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(cause) => cause.into(),
            other => anyhow::anyhow!("cannot write CSV: {other:?}"),
        })
    };
    write_row(COLUMNS.map(|(name, _)| name.into()))?;
    let cells = |receipt| COLUMNS.map(|(_, cell)| cell(&receipt).unwrap_or_default());
    stream(|each| reader.receipts(filter, each), |receipt| write_row(cells(receipt)))?;
    Ok(table.flush()?)
}
