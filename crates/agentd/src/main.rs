//! agentd alone, for containers and systemd.

use clap::Parser;
use std::path::PathBuf;

#[derive(Parser)]
#[command(name = "agentd", version, about)]
struct Cli {
    /// The folder that holds settings and records
    #[arg(long, env = "ROSCLAW_HOME", value_name = "DIR")]
    home: PathBuf,
    #[command(flatten)]
    args: agentd::Args,
}

fn main() -> anyhow::Result<()> {
    let cli = Cli::parse();
    service::init_logging();
    agentd::run(&contracts::Home::new(std::path::absolute(cli.home)?), cli.args)
}
