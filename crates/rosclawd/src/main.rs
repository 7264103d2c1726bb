use clap::Parser;
use std::path::PathBuf;

#[derive(Parser)]
#[command(name = "rosclawd", version, about)]
struct Cli {
    /// The folder that holds settings and records
    #[arg(long, env = "ROSCLAW_HOME", value_name = "DIR")]
    home: PathBuf,
    #[command(flatten)]
    args: rosclawd::Args,
}

fn main() -> anyhow::Result<()> {
    let cli = Cli::parse();
    service::init_logging();
    rosclawd::run(&contracts::Home::new(cli.home), cli.args)
}
