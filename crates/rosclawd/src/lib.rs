//! The release daemon: sockets, timers and the operator console around the gate.
//!
//! Four threads, so that a stop waits for none of the others' work: HTTP, the robots' links, the
//! ledger's writer and the episode recorder. All but the links meet in `core`.

mod bodies;
mod clock;
mod core;
pub mod export;
mod home_lock;
mod http;
mod link;
mod maps;
mod metrics;
pub mod operators;
mod recorder;
mod relay;
mod robots;
pub mod settings;
mod worker;
mod writer;

pub use bodies::{installed_pack, load as load_bodies, load_pack};
pub use http::openapi::document as openapi;
pub use maps::read_map;
pub use worker::ARM_WORKER;

use crate::core::Core;
use anyhow::{Context, Result};
use clock::Clock;
use contracts::{Home, Mode, code};
use gate::Gate;
use ledger::Ledger;
use rustix::process::Signal;
use settings::Settings;
use std::{net::SocketAddr, path::PathBuf, sync::Arc, thread, time::Duration};
use tokio::signal::unix::{SignalKind, signal};

/// How long a shutdown waits for running actions to be seen at rest. What is still open after
/// that, the next start seals and stops.
const SHUTDOWN_WITHIN: Duration = Duration::from_secs(3);

/// What the command line may put in place of `rosclaw.toml`.
#[derive(clap::Args, Clone, Default, serde::Serialize, serde::Deserialize)]
#[group(skip)]
pub struct Args {
    /// The robot's rosbridge, such as ws://robot:9090
    #[arg(long, value_name = "URL", env = "ROSCLAW_ROSBRIDGE", hide_env_values = true)]
    pub rosbridge: Option<String>,
    /// The body's mode, which no envelope can exceed [default with --rosbridge: SHADOW]
    #[arg(long)]
    pub mode: Option<Mode>,
    /// A Nav2 map's YAML file, in place of the map that the robot publishes
    #[arg(long, value_name = "FILE")]
    pub map: Option<PathBuf>,
    /// Where the operator console listens [default: a free port on loopback]
    #[arg(long, value_name = "ADDR")]
    pub console: Option<SocketAddr>,
    /// Simulate this many bases, from 1 to 32: the settings' own, and copies of it
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=32))]
    #[arg(conflicts_with = "rosbridge")]
    pub robots: Option<u8>,
    /// The built-in simulator of a body that names no rosbridge
    #[arg(long, value_name = "ID=URL", hide = true)]
    pub simulator: Vec<String>,
    /// Simulated seconds to each real one, for the workers that simulate
    #[arg(long, value_name = "N", hide = true)]
    pub worker_speed: Option<f64>,
}

/// Prints `ready: CONSOLE_URL` once the sockets answer, and runs until a signal.
pub fn run(home: &Home, args: Args) -> Result<()> {
    let _lock = home_lock::acquire(home)?;
    let settings = Settings::load(home, &args)?;
    let bodies = bodies::load(home, &settings)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let _entered = runtime.enter();
    let shutdown = service::shutdown_signal()?;
    // Past a file size limit a write must fail as on a full disk, and not end the process.
    let _file_too_large = signal(SignalKind::from_raw(Signal::XFSZ.as_raw()))?;

    let ledger = Ledger::open(&home.daemon())?;
    let posture = ledger.posture()?;
    let clock = Clock::start();
    let started = clock.now().wall;
    let run_id = uuid::Uuid::new_v4().simple().to_string();
    let unrecorded_latches = writer::unrecorded_latches(home)?;
    let mut gate =
        Gate::start(run_id.clone(), bodies, posture, ledger.open_actions()?, clock.now());
    for body_id in &unrecorded_latches {
        gate.stop(
            Some(body_id),
            "someone, while the ledger could not be written",
            true,
            clock.now(),
        );
    }

    let operators = operators::Operators::load(home, gate.posture().ran_real.is_empty())?;
    let listeners = http::Listeners::bind(home, &settings.daemon)?;
    let (links, reports) = link::spawn_all(home, &settings, &run_id, &gate, clock)?;
    let (jobs, job_queue) = std::sync::mpsc::channel();
    let (notes, note_queue) = recorder::channel();
    let core = Arc::new(Core::new(gate, clock, links, jobs, notes));
    stop_robots_on_panic(core.clone());
    let writer = writer::spawn(core.clone(), ledger, home.clone(), job_queue)?;
    recorder::spawn(core.clone(), home.clone(), &settings.daemon, started, note_queue)?;
    verify_in_background(core.clone(), home.daemon())?;

    runtime.block_on(async {
        // Orphans have their receipts before anyone can ask for them. If the disk is full, the
        // gate refuses work and the writer keeps trying, but the robots can still be stopped.
        let _ = core.flush().await;
        tokio::spawn(relay::run(core.clone(), home.clone(), reports));
        tokio::spawn(core.clone().keep_time());
        let console_url = listeners.serve(core.clone(), home, &settings, operators);
        println!("ready: {console_url}");
        shutdown.await;
        shut_down(&core, home).await;
    });
    core.send_job(writer::Job::Close);
    writer.join().ok().context("the ledger's writer failed")
}

async fn shut_down(core: &Core, home: &Home) {
    // Callers that are connected still get their receipts. No new one gets in.
    let _ = std::fs::remove_file(home.socket());
    let mut changes = core.changes();
    let cause = code::SHUTTING_DOWN.because("rosclawd is shutting down.");
    core.with_gate(|gate, now| gate.close(cause, now));
    let settled = async {
        while !core.read(|gate, _| gate.is_idle()) && changes.changed().await.is_ok() {}
        core.drain_recorder().await;
        core.flush().await
    };
    if tokio::time::timeout(SHUTDOWN_WITHIN, settled).await.is_err() {
        tracing::warn!("an action was not seen to end; the next start will seal it");
    }
    futures_util::future::join_all(core.links.values().map(link::Handle::end)).await;
}

/// The start checked only the rows since the last checkpoint.
fn verify_in_background(core: Arc<Core>, dir: PathBuf) -> Result<()> {
    in_background("verify", move || {
        if let Err(error) = ledger::verify(&dir, None) {
            let message = format!("The ledger does not verify: {error}. See docs/ledger.md.");
            tracing::error!("{message}");
            core.with_gate(|gate, now| gate.close(code::LEDGER_UNAVAILABLE.because(message), now));
        }
    })?;
    Ok(())
}

fn in_background(name: &str, work: impl FnOnce() + Send + 'static) -> std::io::Result<()> {
    let lowered = move || {
        // On Linux this lowers this thread alone; elsewhere it would lower the whole daemon.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::nice(19);
        work();
    };
    thread::Builder::new().name(name.into()).spawn(lowered).map(drop)
}

/// After a bug nothing can be trusted to carry on, but a moving robot is stopped first.
fn stop_robots_on_panic(core: Arc<Core>) {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |info| {
        core.links.values().for_each(link::Handle::abandon);
        report(info);
        thread::sleep(Duration::from_millis(500));
        std::process::abort();
    }));
}
