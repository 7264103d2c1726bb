//! The `rosclaw` binary: parses the command line and hands over to one module per command.

mod audit;
mod context;
mod eval;
mod say;
mod understand;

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
    /// Say something to the robot, and wait for the outcome
    Say(say::Args),
    /// Print what chat would act on, for each JSON line of standard input
    Understand(understand::Args),
    /// Score the grammar, alone or with a model, on labelled sentences
    Eval(eval::Args),
    /// Verify, read and export the record of what the robots did
    #[command(subcommand)]
    Ledger(audit::Command),
}

fn run(cli: Cli) -> anyhow::Result<bool> {
    let context = &Context::new(cli.home, cli.json)?;
    match cli.command {
        Command::Say(args) => say::run(args, context),
        Command::Understand(args) => understand::run(args, context),
        Command::Eval(args) => eval::run(args, context),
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
