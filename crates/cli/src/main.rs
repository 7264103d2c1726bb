//! The `rosclaw` binary: parses the command line and hands over to one module per command.

mod audit;
mod context;
mod describe;
mod doctor;
mod eval;
mod lines;
mod locate;
mod mcp;
mod memory;
mod operator;
mod packs;
mod pair;
mod places;
mod practice;
mod review;
mod say;
mod status;
mod stop;
mod submit;
mod understand;
mod up;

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
    /// Start the simulator, rosclawd and agentd, and print the chat link
    Up(up::Args),
    /// Say something to the robot, and wait for the outcome
    Say(say::Args),
    /// Stop whatever runs
    Stop(stop::Args),
    /// Stop, and refuse all motion until the operator clears the latch
    Estop(stop::EmergencyArgs),
    /// Show whether the robot could be sent somewhere now
    Status,
    /// Check each link from the settings to the robot, and say how to mend what fails
    Doctor(doctor::Args),
    /// Show the chat link for a phone, as a QR code
    Pair,
    /// Submit an ActionEnvelope, and wait for its receipt
    Submit(submit::Args),
    /// Serve MCP on standard input and output, as a client of the running daemons
    Mcp,
    /// Take orders from a VDA 5050 fleet manager, over MQTT
    Fleet(vda5050::Args),
    #[command(flatten)]
    Operator(operator::Command),
    /// List, teach, rename, delete and import named places
    Places(places::Args),
    /// List, check and replay the recorded episodes
    #[command(subcommand)]
    Practice(practice::Command),
    /// List, check and drop the facts that were learned from receipts
    #[command(subcommand)]
    Memory(memory::Command),
    /// Accept or dismiss missed sentences and suggestions, and undo that
    Review(review::Args),
    /// Make, sign, verify and install Robot Packs
    #[command(subcommand)]
    Pack(packs::Command),
    /// Run the simulator alone
    Sim(sim::Args),
    /// Run the release daemon alone
    Rosclawd(rosclawd::Args),
    /// Run the arm in MuJoCo, for rosclawd
    #[command(name = rosclawd::ARM_WORKER, hide = true)]
    ArmWorker { library: PathBuf },
    /// Run the chat daemon alone
    Agentd(agentd::Args),
    /// Run the learner alone, which keeps the memory up with the ledger
    Learner,
    /// Print what chat would act on, for each JSON line of standard input
    Understand(understand::Args),
    /// Print the laser's verdict on each pose and scan, given as JSON lines on standard input
    Locate(locate::Args),
    /// Score the grammar, alone or with a model, on labelled sentences
    Eval(eval::Args),
    /// Verify, read and export the record of what the robots did
    #[command(subcommand)]
    Ledger(audit::Command),
    #[command(flatten)]
    Describe(describe::Command),
}

fn run(cli: Cli) -> anyhow::Result<bool> {
    let context = &Context::new(cli.home, cli.json)?;
    service::init_logging();
    match cli.command {
        Command::Up(args) => up::run(args, context),
        Command::Stop(args) => stop::run(args, context),
        Command::Estop(args) => stop::run_emergency(args, context),
        Command::Status => status::run(context),
        Command::Doctor(args) => doctor::run(args, context),
        Command::Describe(command) => describe::run(command).map(|()| true),
        Command::Pair => pair::run(context),
        Command::Submit(args) => submit::run(args, context),
        Command::Fleet(args) => context::block_on(vda5050::run(&context.home, args)).map(|()| true),
        Command::Mcp => mcp::run(context),
        Command::Operator(command) => operator::run(command, context),
        Command::Places(args) => places::run(args, context),
        Command::Pack(command) => packs::run(command, context),
        Command::Sim(args) => up::run_simulator(args).map(|()| true),
        Command::Rosclawd(args) => rosclawd::run(&context.home, args).map(|()| true),
        Command::ArmWorker { library } => mujoco_worker::run(&library).map(|()| true),
        Command::Agentd(args) => agentd::run(&context.home, args).map(|()| true),
        Command::Learner => agentd::learner::run(&context.home).map(|()| true),
        Command::Practice(command) => practice::run(command, context),
        Command::Memory(command) => memory::run(command, context),
        Command::Review(args) => review::run(args, context),
        Command::Say(args) => say::run(args, context),
        Command::Understand(args) => understand::run(args, context),
        Command::Locate(args) => locate::run(args),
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
