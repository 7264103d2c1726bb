//! The vehicle side of VDA 5050 2.1, as an unprivileged client of rosclawd, and the way of the
//! ledger's checkpoints to a witness. `docs/fleet.md` is the manual.

mod adapter;
mod checkpoints;
mod factsheet;
mod flight;
mod order;
mod store;
mod vehicle;

use adapter::Adapter;
use anyhow::{Context, Result, bail, ensure};
use client::Client;
use contracts::Home;
use contracts::api::BodyStatus;
use std::collections::BTreeSet;
use tokio::sync::watch;
use tokio::task::JoinSet;

/// The name that the ledger records, and that a standing approval is granted to.
const CALLER: &str = "fleet";
const NAVIGATE: &str = "nav2.navigate_to_pose";

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The broker: mqtt://HOST[:PORT], or mqtts://HOST[:PORT] for TLS
    #[arg(long, value_name = "URL", env = "ROSCLAW_MQTT", hide_env_values = true)]
    mqtt: String,
    #[command(flatten)]
    access: mqtt::Access,
    /// The manufacturer in the topics
    #[arg(long, value_name = "NAME", default_value = "rosclaw", value_parser = mqtt::topic_level)]
    manufacturer: String,
    /// A body to offer, and its serial number; may be repeated [default: each base, under its id]
    #[arg(long = "body", value_name = "ID[=SERIAL]")]
    bodies: Vec<String>,
    /// What the master calls the robots' map; orders on any other are refused
    #[arg(long, value_name = "ID", default_value = "map")]
    map_id: String,
    /// What a witness calls this site [default: the first serial number]
    #[arg(long, value_name = "NAME", value_parser = mqtt::topic_level)]
    site: Option<String>,
}

/// Prints `ready: URL` once every vehicle is online, and runs until a signal.
pub async fn run(home: &Home, args: Args) -> Result<()> {
    let shutdown = service::shutdown_signal()?;
    let broker = mqtt::Broker::new(&args.mqtt, &args.access)?;
    let client = Client::new(home, CALLER)?;
    let capabilities = client.capabilities().await?;
    let mut bases = client.status().await?.bodies;
    bases.retain(|body| {
        capabilities.iter().any(|it| it.body_id == body.body_id && it.capability_id == NAVIGATE)
    });
    let offered = choose(bases, &args.bodies)?;
    let site = args.site.unwrap_or_else(|| offered[0].1.clone());

    let (end, ending) = watch::channel(false);
    let (mut tasks, mut links) = (JoinSet::new(), Vec::new());
    for (body, serial) in offered {
        let (manufacturer, map_id) = (args.manufacturer.clone(), args.map_id.clone());
        let identity = vehicle::Identity { manufacturer, serial, map_id };
        let adapter = Adapter::new(home, &client, &broker, body, identity)?;
        links.push(adapter.online());
        tasks.spawn(adapter.run(ending.clone()));
    }
    let relay = checkpoints::relay(client, &broker, &site);
    let announce = async {
        for mut online in links {
            if online.wait_for(|online| *online).await.is_err() {
                // That vehicle has ended, and its task says why.
                return std::future::pending().await;
            }
        }
        println!("ready: {}", broker.url());
        std::future::pending().await
    };
    let outcome = tokio::select! {
        biased;
        () = shutdown => Ok(()),
        Some(ended) = tasks.join_next() => ended?,
        failure = relay => failure,
        never = announce => never,
    };
    end.send_replace(true);
    tasks.join_all().await.into_iter().fold(outcome, Result::and)
}

/// The bodies that `--body` asks for, each with its serial number.
fn choose(bases: Vec<BodyStatus>, asked: &[String]) -> Result<Vec<(BodyStatus, String)>> {
    let ids: Vec<_> = bases.iter().map(|body| body.body_id.clone()).collect();
    ensure!(!ids.is_empty(), "no body can use {NAVIGATE}, so there is no vehicle to offer");
    let (mut chosen, mut serials) = (Vec::new(), BTreeSet::new());
    for entry in if asked.is_empty() { &ids } else { asked } {
        let (id, serial) = entry.split_once('=').unwrap_or((entry, entry));
        let Some(body) = bases.iter().find(|body| body.body_id == id) else {
            bail!("there is no base {id:?}; there are {}", ids.join(", "));
        };
        let serial = mqtt::topic_level(serial).with_context(|| format!("--body {entry}"))?;
        ensure!(serials.insert(serial.clone()), "two bodies have the serial number {serial}");
        chosen.push((body.clone(), serial));
    }
    Ok(chosen)
}
