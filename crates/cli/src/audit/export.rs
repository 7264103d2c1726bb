//! `rosclaw ledger export`

use super::{list::Filters, reader};
use crate::context::{Context, report};
use anyhow::{Context as _, Result, bail};
use ledger::Filter;
use rosclawd::export::{EXCEL_MARK, plain, write_csv, write_events};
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
        let signed = ledger::export_bundle(&dir, out).map_err(plain)?;
        eprintln!("{} rows, signed by {}", signed.length, signed.public_key);
        return Ok(true);
    }
    let write = || -> Result<()> {
        if format == Format::Csv {
            if args.output.is_some() {
                out.write_all(EXCEL_MARK)?;
            }
            write_csv(&reader, &filter.unwrap_or_default(), &mut out)?;
        } else {
            write_events(&reader, filter, &mut out)?;
        }
        Ok(out.flush()?)
    };
    // Rows that check are still worth having from a damaged ledger, but must not pass for all of it.
    std::thread::scope(|scope| {
        let verifying = scope.spawn(|| ledger::verify(&dir, None));
        let written = write();
        let verified = verifying.join().expect("verification does not panic");
        let whole = verified.map_err(|error| report(&error.into())).is_ok();
        written.map(|()| whole)
    })
}

fn create(path: &Path, force: bool) -> Result<File> {
    if path.is_file() && !force {
        bail!("{} exists; give --force to replace it", path.display());
    }
    let file = File::options().write(true).create(true).truncate(true).mode(0o600).open(path);
    file.with_context(|| format!("cannot write {}", path.display()))
}
