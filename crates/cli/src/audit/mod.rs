//! `rosclaw ledger …`: the audit commands. They read the ledger's files, so they need no daemon.

mod custody;
mod describe;
mod export;
mod list;
mod show;
mod svg;
#[cfg(test)]
mod tests;
mod witness;

pub use describe::describe;

use crate::context::Context;
use anyhow::Result;
use contracts::Timestamp;
use ledger::Reader;
use rosclawd::export::{json_line, stream};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check every row, and name the first that is not as it was written
    Verify(custody::VerifyArgs),
    /// List receipts, by time, body, state or caller
    List(list::Args),
    /// Tell one action's story, or those of one trace
    Show(show::Args),
    /// Write the record as JSON Lines, CSV, or a bundle that verifies with the public key
    Export(export::Args),
    /// Print a signed checkpoint, to keep on another machine
    Checkpoint,
    /// Copy the ledger and its keys, also while rosclawd runs
    Backup(custody::BackupArgs),
    /// Keep a ledger that fails verification as evidence, and go on with a new one or a backup
    SetAside(custody::SetAsideArgs),
    /// Keep other sites' checkpoints, and raise the alarm when a history goes back or forks
    Witness(witness::Args),
}

pub fn run(command: Command, context: &Context) -> Result<bool> {
    match command {
        Command::Verify(args) => custody::verify(args, context),
        Command::List(args) => list::run(args, context),
        Command::Show(args) => show::run(args, context),
        Command::Export(args) => export::run(args, context),
        Command::Checkpoint => custody::checkpoint(context),
        Command::Backup(args) => custody::backup(args, context),
        Command::SetAside(args) => custody::set_aside(args, context),
        Command::Witness(args) => witness::run(args, context),
    }
}

pub fn reader(context: &Context) -> Result<Reader> {
    let reader = Reader::open(&context.home.daemon())?;
    if !reader.has_key() {
        eprintln!(
            "warning: the ledger's key file is missing, so anyone could have written these rows"
        );
    }
    Ok(reader)
}

/// In the machine's own zone, which is also how `--since` reads a time that names none.
pub fn local_time(time: Timestamp, format: &str) -> String {
    let time = jiff::Timestamp::from_millisecond(time.0).unwrap_or(jiff::Timestamp::MAX);
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime(format).to_string()
}
