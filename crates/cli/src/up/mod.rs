//! `rosclaw up`: the simulator, rosclawd, agentd and the learner, as processes that end with this one.

mod child;
pub mod site;

use crate::context::{Context, block_on};
use ::site::Bundled;
use anyhow::{Context as _, Result};
use child::Child;
use client::Client;
use contracts::api::BodyStatus;
use contracts::{Home, Mode, code};
use rosclawd::settings::{DEFAULT_SETTINGS, Settings};
use site::Site;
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
    /// A bundled site, arena or office, which the home then remembers [default: the last one]
    #[arg(long, value_name = "NAME", conflicts_with = "map")]
    site: Option<Bundled>,
    #[command(flatten)]
    daemon: rosclawd::Args,
}

pub fn run(args: Args, context: &Context) -> Result<bool> {
    let home = &context.home;
    make_home(home).with_context(|| format!("cannot make the home {}", home.root().display()))?;
    let settings = Settings::load(home, &args.daemon)?;
    let learns = agentd::Settings::load(home)?.learns();
    let world = settle_site(&args, home, &settings)?;
    block_on(async {
        let shutdown = service::shutdown_signal()?;
        let (mut children, mut learner) = (Vec::new(), Vec::new());
        let learn = async {
            if learns {
                child::supervise_apart(Child::new("learner", home, Vec::new(), None), &mut learner)
                    .await;
            }
            std::future::pending().await
        };
        let outcome = tokio::select! {
            never = learn => never,
            () = shutdown => Ok(true),
            failure = start_and_supervise(&args, home, &settings, world, &mut children) => failure,
        };
        // rosclawd first, while the simulator can still show it the robot at rest.
        children.sort_by_key(|child| child.name != "rosclawd");
        for child in children.iter_mut().chain(&mut learner) {
            child.end().await;
        }
        outcome
    })
}

fn make_home(home: &Home) -> io::Result<()> {
    fs::create_dir_all(home.root())?;
    if !home.settings().try_exists()? {
        service::write_whole(&home.settings(), DEFAULT_SETTINGS.as_bytes(), 0o644)?;
    }
    Ok(())
}

/// Gives the home its site's files, and returns the options that put the simulator there.
fn settle_site(args: &Args, home: &Home, settings: &Settings) -> Result<Vec<OsString>> {
    let simulated = settings.bases().find(|(_, body)| body.rosbridge.is_none());
    let (id, map) = simulated.map_or(("", None), |(id, body)| (id, body.map.as_deref()));
    let asked = match (args.site, map) {
        (Some(_), Some(map)) => anyhow::bail!(
            "rosclaw.toml gives {id} the map {}; remove that, or leave out --site",
            map.display()
        ),
        (None, Some(map)) => Some(Site::Map(std::path::absolute(map)?)),
        (bundled, None) => bundled.map(Site::Bundled),
    };
    Ok(match site::settle(home, asked, id)? {
        Site::Bundled(bundled) => option("--site", Some(bundled.name())),
        Site::Map(file) => {
            anyhow::ensure!(
                simulated.is_none() || file.exists(),
                "this home's map {} is gone; give --map FILE or --site arena",
                file.display()
            );
            option("--map", Some(file))
        }
    })
}

fn option(name: &str, value: Option<impl Into<OsString>>) -> Vec<OsString> {
    value.map(|value| vec![name.into(), value.into()]).unwrap_or_default()
}

async fn start_and_supervise(
    args: &Args,
    home: &Home,
    settings: &Settings,
    world: Vec<OsString>,
    children: &mut Vec<Child>,
) -> Result<bool> {
    let mut simulators = Vec::new();
    // One each: two bodies on one simulator would be one robot under two names.
    let simulated = settings.bases().filter(|(_, body)| body.rosbridge.is_none());
    for (index, (id, body)) in simulated.enumerate() {
        let zones = Some(home.zones()).filter(|file| file.exists());
        let options = [
            option("--sim-speed", Some(args.sim_speed.to_string())),
            body.map.as_ref().map_or_else(|| world.clone(), |map| option("--map", Some(map))),
            option("--body", zones.as_ref().map(|_| id)),
            option("--zones", zones),
            option("--beside", Some(index.to_string())),
        ];
        let sim =
            Child::new("sim", home, options.concat(), Some(("--listen", "127.0.0.1:0".into())));
        let url = sim.start_in(children).await?;
        simulators.extend(option("--simulator", Some(format!("{id}={url}"))));
    }
    let patience = if simulators.is_empty() { ROBOT_READY_WITHIN } else { SIMULATOR_READY_WITHIN };

    let daemon = &args.daemon;
    let options = [
        option("--mode", daemon.mode.map(|mode| mode.to_string())),
        option("--map", daemon.map.as_ref()),
        option("--robots", daemon.robots.map(|count| count.to_string())),
        simulators,
        option("--worker-speed", Some(args.sim_speed.to_string())),
    ];
    let console = settings.daemon.console.map_or("127.0.0.1:0".into(), |it| it.to_string());
    let mut rosclawd = Child::new("rosclawd", home, options.concat(), Some(("--console", console)));
    rosclawd.rosbridge.clone_from(&daemon.rosbridge);
    rosclawd.start_in(children).await?;

    let usual = || TcpListener::bind(USUAL_ADDRESS).map_or("127.0.0.1:0", |_| USUAL_ADDRESS).into();
    let listen = args.listen.map_or_else(usual, |address| address.to_string());
    let link = Child::new("agentd", home, Vec::new(), Some(("--listen", listen)))
        .start_in(children)
        .await?;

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
    if body.condition.trouble.as_ref().is_some_and(|it| it.error_code == code::WORKER_GAVE_UP) {
        return true;
    }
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
             Run `rosclaw doctor`, then follow docs/real-robot.md."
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
