//! The `rosclaw` binary: parses the command line and hands over to one module per command.

mod audit;
mod context;

use clap::{Parser, Subcommand};
use context::Context;
use std::{path::PathBuf, process::ExitCode};

#[derive(Parser)]
#[command(name = "rosclaw", version, about)]
struct Cli {
    /// The folder that holds settings and records [default: the platform's data folder]
    #[arg(long, global = true, env = "ROSCLAW_HOME", value_name = "DIR")]
    home: Option<PathBuf>,
    /// Print JSON in place of text
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Verify, read and export the record of what the robots did
    #[command(subcommand)]
    Ledger(audit::Command),
}

fn run(cli: Cli) -> anyhow::Result<bool> {
    let context = &Context::new(cli.home, cli.json)?;
    match cli.command {
        Command::Ledger(command) => audit::run(command, context),
    }
}

fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            context::report(&error);
            ExitCode::FAILURE
        }
    }
}
