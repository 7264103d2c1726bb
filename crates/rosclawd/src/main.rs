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
    if let [_, job, library] = &std::env::args_os().collect::<Vec<_>>()[..]
        && job == rosclawd::ARM_WORKER
    {
        return mujoco_worker::run(library.as_ref());
    }
    let cli = Cli::parse();
    service::init_logging();
    rosclawd::run(&contracts::Home::new(cli.home), cli.args)
}
