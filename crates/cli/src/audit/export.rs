//! `rosclaw ledger export`

use super::{json_line, list::Filters, reader, stream};
use crate::context::{Context, report};
use anyhow::{Context as _, Result, bail};
use contracts::{Receipt, printable};
use ledger::{Filter, Reader};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// What to write [default: csv for a FILE that ends in .csv, otherwise jsonl]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    /// Write to this file in place of standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace FILE if it exists
    #[arg(long, requires = "output")]
    force: bool,
    #[command(flatten)]
    filters: Filters,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// One event a line; with filters, the events of the actions that match
    Jsonl,
    /// One receipt a row, for a spreadsheet
    Csv,
    /// Every event under a signature, for `verify --bundle`
    Bundle,
}

pub fn run(args: Args, context: &Context) -> Result<bool> {
    let extension = args.output.as_deref().and_then(Path::extension);
    let named_csv = extension.is_some_and(|extension| extension.eq_ignore_ascii_case("csv"));
    let format = args.format.unwrap_or(if named_csv { Format::Csv } else { Format::Jsonl });
    let filter = (args.filters != Filters::default()).then(|| Filter::from(args.filters));
    if format == Format::Bundle && filter.is_some() {
        let message = "a bundle takes no filter: its signature covers the whole chain\n";
        clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, message).exit();
    }
    let (dir, reader) = (context.home.daemon(), reader(context)?);
    let mut out: BufWriter<Box<dyn Write>> = BufWriter::new(match &args.output {
        Some(path) => Box::new(create(path, args.force)?),
        None => Box::new(io::stdout().lock()),
    });
    if format == Format::Bundle {
        let signed = ledger::export_bundle(&dir, out).map_err(|error| match error {
            ledger::Error::Stream(cause) => anyhow::Error::from(cause),
            error => error.into(),
        })?;
        eprintln!("{} rows, signed by {}", signed.length, signed.public_key);
        return Ok(true);
    }
    // Rows that check are still worth having from a damaged ledger, but must not pass for all of it.
    let whole = ledger::verify(&dir, None).map_err(|error| report(&error.into())).is_ok();
    if format == Format::Csv {
        if args.output.is_some() {
            // Excel reads Chinese as UTF-8 only after a byte order mark.
            write!(out, "\u{feff}")?;
        }
        write_csv(&reader, &filter.unwrap_or_default(), &mut out)?;
    } else {
        write_events(&reader, filter, &mut out)?;
    }
    out.flush()?;
    Ok(whole)
}

fn create(path: &Path, force: bool) -> Result<File> {
    if path.is_file() && !force {
        bail!("{} exists; give --force to replace it", path.display());
    }
    let file = File::options().write(true).create(true).truncate(true).mode(0o600).open(path);
    file.with_context(|| format!("cannot write {}", path.display()))
}

fn write_events(reader: &Reader, filter: Option<Filter>, out: &mut impl Write) -> Result<()> {
    let Some(filter) = filter else {
        return stream(|each| reader.rows(each), |row| json_line(out, &row));
    };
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
