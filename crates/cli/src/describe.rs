//! What the binary says of itself to other programs: shell completions and OpenAPI documents.

use anyhow::Result;
use clap::CommandFactory;
use std::io::{self, Write};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print a daemon's OpenAPI document
    Openapi { daemon: Daemon },
}

#[derive(Clone, clap::ValueEnum)]
pub enum Daemon {
    Rosclawd,
    Agentd,
}

pub fn run(command: Command) -> Result<()> {
    let mut text = Vec::new();
    match command {
        Command::Completions { shell } => {
            clap_complete::generate(shell, &mut crate::Cli::command(), "rosclaw", &mut text);
        }
        Command::Openapi { daemon: Daemon::Rosclawd } => {
            writeln!(text, "{:#}", rosclawd::openapi())?
        }
        Command::Openapi { daemon: Daemon::Agentd } => writeln!(text, "{:#}", agentd::openapi())?,
    }
    Ok(io::stdout().write_all(&text)?)
}
