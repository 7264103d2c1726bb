//! `rosclaw ledger list`, and the filters that `export` shares.

use super::{json_line, local_time, reader, stream};
use crate::context::{Context, columns};
use anyhow::Result;
use contracts::{FinalState, Receipt, Timestamp, printable};
use jiff::{Span, ZonedDateTime, civil::DateTime, tz::TimeZone};
use ledger::Filter;
use std::io::{self, BufWriter, Write};

const PAGE: usize = 50;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    filters: Filters,
    /// Print at most this many [default: 50; with --json, all]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Which come first [default: newest; with --json, oldest]
    #[arg(long)]
    order: Option<Order>,
    /// Go on after this action, the last of the page before
    #[arg(long, value_name = "ID")]
    after: Option<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Order {
    Newest,
    Oldest,
}

#[derive(clap::Args, Default, PartialEq)]
pub struct Filters {
    /// Finished at or after: 2027-01-02, "2027-01-02 09:30", 2027-01-02T01:30:00Z, or 2h for two hours ago
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    since: Option<Timestamp>,
    /// Finished before this time
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    until: Option<Timestamp>,
    /// Of this body
    #[arg(long, value_name = "ID")]
    body: Option<String>,
    /// COMPLETED, CHECKED, FAILED, BLOCKED, CANCELLED, TIMED_OUT or OUTCOME_UNKNOWN
    #[arg(long, value_parser = parse_state)]
    state: Option<FinalState>,
    /// Proposed by the caller of this name
    #[arg(long, value_name = "NAME")]
    caller: Option<String>,
    /// Of this trace
    #[arg(long, value_name = "ID")]
    trace: Option<String>,
}

impl From<Filters> for Filter {
    fn from(Filters { since, until, body, state, caller, trace }: Filters) -> Self {
        Self { since, until, body_id: body, state, caller, trace_id: trace, ..Self::default() }
    }
}

pub fn parse_state(text: &str) -> serde_json::Result<FinalState> {
    serde_json::from_value(text.trim().to_ascii_uppercase().replace('-', "_").into())
}

pub fn parse_time(text: &str) -> Result<Timestamp, String> {
    let text = text.trim();
    let local = || Ok(text.parse::<DateTime>()?.to_zoned_datetime(TimeZone::system())?.timestamp());
    let ago = || Ok(ZonedDateTime::now().checked_sub(text.parse::<Span>()?.abs())?.timestamp());
    let time: Result<jiff::Timestamp, jiff::Error> =
        text.parse().or_else(|_| local()).or_else(|_: jiff::Error| ago());
    time.map(|time| Timestamp(time.as_millisecond())).map_err(|_| {
        "expected a date (2027-01-02), a time (\"2027-01-02 09:30\", 2027-01-02T01:30:00Z) \
         or an age (30m, 2h, 7d)"
            .into()
    })
}

pub fn run(args: Args, context: &Context) -> Result<bool> {
    let reader = reader(context)?;
    let newest_first = args.order.map_or(!context.json, |order| order == Order::Newest);
    let mut filter =
        Filter { newest_first, limit: args.limit, after: args.after, ..args.filters.into() };
    let mut out = BufWriter::new(io::stdout().lock());
    if context.json {
        stream(|each| reader.receipts(&filter, each), |receipt| json_line(&mut out, &receipt))?;
        out.flush()?;
        return Ok(true);
    }
    // One more than the page shows whether there is another.
    let page = args.limit.unwrap_or(PAGE);
    filter.limit = Some(page.saturating_add(1));
    let mut rows = Vec::new();
    let collect = |receipt| {
        rows.push(cells(&receipt));
        Ok(())
    };
    stream(|each| reader.receipts(&filter, each), collect)?;
    let more = rows.len() > page;
    rows.truncate(page);
    write_table(&mut out, &rows)?;
    out.flush()?;
    match rows.last() {
        Some([.., action_id, _]) if more => eprintln!("There are more: add --after {action_id}"),
        None if !more => eprintln!("No receipt matches."),
        _ => {}
    }
    Ok(true)
}

const HEADINGS: [&str; 7] = ["FINISHED", "STATE", "MODE", "BODY", "CALLER", "ACTION", "ERROR"];

pub fn cells(receipt: &Receipt) -> [String; 7] {
    [
        local_time(receipt.finished_at, "%F %T%:z"),
        receipt.final_state.to_string(),
        receipt.execution_mode.to_string(),
        printable(&receipt.body_id),
        printable(&receipt.caller.name),
        printable(&receipt.action_id),
        printable(receipt.error_code.as_ref().map_or("", |code| code.as_str())),
    ]
}

pub fn write_table(out: &mut impl Write, rows: &[[String; 7]]) -> io::Result<()> {
    out.write_all(columns(HEADINGS, rows.iter().cloned()).as_bytes())
}
