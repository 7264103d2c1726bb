//! `rosclaw up`: the simulator, rosclawd and agentd, as three processes that end with this one.

mod child;

use crate::context::{Context, block_on};
use anyhow::{Context as _, Result};
use child::Child;
use client::Client;
use contracts::api::BodyStatus;
use contracts::{Home, Mode, code};
use rosclawd::settings::{DEFAULT_SETTINGS, Settings};
use std::net::{SocketAddr, TcpListener};
use std::{ffi::OsString, fs, io, time::Duration};

const USUAL_ADDRESS: &str = "127.0.0.1:8420";
const SIMULATOR_READY_WITHIN: Duration = Duration::from_secs(30);
/// A robot that is switched off is no reason not to start.
const ROBOT_READY_WITHIN: Duration = Duration::from_secs(6);

#[derive(clap::Args)]
pub struct Args {
    /// Where the chat listens; port 0 takes a free one [default: 127.0.0.1:8420, if it is free]
    #[arg(long, value_name = "ADDR")]
    listen: Option<SocketAddr>,
    /// Simulated seconds to each real one, from 0.1 to 100
    #[arg(long, value_name = "N", default_value_t = 1.0, value_parser = sim::parse_speed)]
    sim_speed: f64,
    #[command(flatten)]
    daemon: rosclawd::Args,
}

pub fn run(args: Args, context: &Context) -> Result<bool> {
    let home = &context.home;
    make_home(home).with_context(|| format!("cannot make the home {}", home.root().display()))?;
    let settings = Settings::load(home, &args.daemon)?;
    block_on(async {
        let shutdown = service::shutdown_signal()?;
        let mut children = Vec::new();
        let outcome = tokio::select! {
            () = shutdown => Ok(true),
            failure = start_and_supervise(&args, home, &settings, &mut children) => failure,
        };
        // rosclawd first, while the simulator can still show it the robot at rest.
        children.sort_by_key(|child| child.name != "rosclawd");
        for child in &mut children {
            child.end().await;
        }
        outcome
    })
}

fn make_home(home: &Home) -> io::Result<()> {
    fs::create_dir_all(home.root())?;
    for (path, text) in [(home.settings(), DEFAULT_SETTINGS), (home.places(), site::DEFAULT_PLACES)]
    {
        if !path.try_exists()? {
            service::write_whole(&path, text.as_bytes(), 0o644)?;
        }
    }
    Ok(())
}

fn option(name: &str, value: Option<impl Into<OsString>>) -> Vec<OsString> {
    value.map(|value| vec![name.into(), value.into()]).unwrap_or_default()
}

async fn start_and_supervise(
    args: &Args,
    home: &Home,
    settings: &Settings,
    children: &mut Vec<Child>,
) -> Result<bool> {
    let simulated = settings.bodies.values().find(|body| body.rosbridge.is_none());
    let mut simulator_url = None;
    if let Some(body) = simulated {
        let speed = option("--sim-speed", Some(args.sim_speed.to_string()));
        let options = [speed, option("--map", body.map.as_ref())].concat();
        let sim = Child::new("sim", home, options, ("--listen", "127.0.0.1:0".into()));
        simulator_url = Some(sim.start_in(children).await?);
    }

    let daemon = &args.daemon;
    let options = [
        option("--mode", daemon.mode.map(|mode| mode.to_string())),
        option("--map", daemon.map.as_ref()),
        option("--simulator", simulator_url),
    ];
    let console = settings.daemon.console.map_or("127.0.0.1:0".into(), |it| it.to_string());
    let mut rosclawd = Child::new("rosclawd", home, options.concat(), ("--console", console));
    rosclawd.rosbridge.clone_from(&daemon.rosbridge);
    rosclawd.start_in(children).await?;

    let usual = || TcpListener::bind(USUAL_ADDRESS).map_or("127.0.0.1:0", |_| USUAL_ADDRESS).into();
    let listen = args.listen.map_or_else(usual, |address| address.to_string());
    let link =
        Child::new("agentd", home, Vec::new(), ("--listen", listen)).start_in(children).await?;

    let patience = if simulated.is_some() { SIMULATOR_READY_WITHIN } else { ROBOT_READY_WITHIN };
    wait_for_bodies(home, patience).await?.iter().for_each(advise);
    println!("ready: {link}");
    child::supervise(children).await
}

async fn wait_for_bodies(home: &Home, patience: Duration) -> Result<Vec<BodyStatus>> {
    let (client, until) = (Client::new(home, "up")?, tokio::time::Instant::now() + patience);
    loop {
        let bodies = client.status().await?.bodies;
        if bodies.iter().all(has_settled) || tokio::time::Instant::now() >= until {
            // agentd's own view of the bodies is at most this much behind.
            tokio::time::sleep(Duration::from_millis(40)).await;
            return Ok(bodies);
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// Ready, or as ready as it gets without the operator.
fn has_settled(body: &BodyStatus) -> bool {
    let needs_operator = [code::ESTOP_LATCHED, code::NOT_ARMED];
    body.condition.at_rest
        && !body.condition.stopping
        && body.not_ready.as_ref().is_none_or(|why| needs_operator.contains(&why.error_code))
}

fn advise(body: &BodyStatus) {
    let id = &body.body_id;
    if let Some(why) = &body.not_ready {
        tracing::warn!("{id} is not ready: {why}");
    }
    if body.mode == Mode::Shadow {
        tracing::info!(
            "{id} is in SHADOW: commands are checked against the live robot, and nothing moves. \
             Run `rosclaw status`, then follow docs/real-robot.md."
        );
    }
}

/// `rosclaw sim`. Under a `rosclaw up` that is killed, it outlives rosclawd's last stop, and no more.
pub fn run_simulator(args: sim::Args) -> Result<()> {
    if std::env::var_os(service::SUPERVISED).is_some() {
        std::thread::spawn(|| {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            std::thread::sleep(Duration::from_millis(1500));
            std::process::exit(0);
        });
    }
    sim::run(args)
}
