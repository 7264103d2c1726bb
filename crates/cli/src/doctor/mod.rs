//! `rosclaw doctor`: checks each link from the settings to the robot. It only reads.

mod body;
mod daemons;
mod files;
mod findings;
mod ground;
mod robot;
mod survey;

use crate::context::{Context, block_on};
use anyhow::Result;
use client::Client;
use contracts::{Home, Mode};
use findings::Findings;
use futures_util::{StreamExt, stream};
use serde_json::json;
use std::{path::PathBuf, time::Duration};

const BODIES_AT_ONCE: usize = 8;
const OPTIONS_WITHIN: Duration = Duration::from_secs(5);

/// Without these, it checks what the running daemon uses, or else `rosclaw.toml`.
#[derive(clap::Args)]
pub struct Args {
    /// Check this rosbridge, such as ws://robot:9090 [default: the one in use]
    #[arg(long, value_name = "URL", env = "ROSCLAW_ROSBRIDGE", hide_env_values = true)]
    rosbridge: Option<String>,
    /// Check the robot for this mode, such as REAL [default: the body's]
    #[arg(long)]
    mode: Option<Mode>,
    /// Check this Nav2 map's YAML file in place of the robot's map
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
}

pub fn run(args: Args, context: &Context) -> Result<bool> {
    let findings = block_on(examine(args, &context.home))?;
    let ready = !findings.has_failure();
    context.print(&json!({"ready": ready, "checks": findings}), || findings.to_string())?;
    Ok(ready)
}

async fn examine(args: Args, home: &Home) -> Result<Findings> {
    let mut found = Findings::default();
    let status = Client::new(home, "doctor")?.status().await;
    let running = running_options(home).await.unwrap_or_default();
    let same_robot = args.rosbridge.is_none() || args.rosbridge == running.rosbridge;
    let options = match same_robot {
        true => rosclawd::Args {
            mode: args.mode.or(running.mode),
            map: args.map.or(running.map.clone()),
            ..running
        },
        false => rosclawd::Args {
            rosbridge: args.rosbridge,
            mode: args.mode,
            map: args.map,
            ..Default::default()
        },
    };

    let settings = files::settings(&mut found, home, &options);
    let gate = settings.as_ref().and_then(|settings| files::packs(&mut found, home, settings));
    let places = files::places(&mut found, home);
    files::ledger(&mut found, home);
    match mujoco_worker::find_library(home.root()) {
        Some(library) => found.ok("mujoco", format!("The arm runs on {}.", library.display())),
        None => found.note(
            "mujoco",
            "There is no simulated arm.",
            mujoco_worker::how_to_add(home.root()),
        ),
    }
    daemons::rosclawd(&mut found, home, &status);
    let status = status.ok();
    let agentd_runs = daemons::agentd(&mut found, home, settings.as_ref(), status.as_ref()).await;
    daemons::models(&mut found, home, agentd_runs).await;

    let Some((settings, gate)) = settings.zip(gate) else { return Ok(found) };
    let capabilities = gate.capabilities();
    let served = status.iter().filter(|_| same_robot).flat_map(|status| &status.bodies);
    let patients = settings.bases().map(|(id, body)| body::Patient {
        home,
        id,
        settings: body,
        map_file: gate.body(id).ok().and_then(|body| body.map().cloned()),
        zones: gate.body(id).map(|body| body.zones().clone()).unwrap_or_default(),
        navigation: capabilities
            .iter()
            .find(|it| it.body_id == *id && it.contract.starts_with("nav2.navigation.")),
        served: served.clone().find(|it| it.body_id == *id),
        places: places.as_ref(),
    });
    let mut examined = stream::iter(patients).map(body::examine).buffered(BODIES_AT_ONCE);
    while let Some(of_body) = examined.next().await {
        found.append(of_body);
    }
    Ok(found)
}

/// The options that the running daemon was started with. Only its own user can ask.
async fn running_options(home: &Home) -> Result<rosclawd::Args> {
    let http = client::http_builder().unix_socket(home.admin_socket()).build()?;
    let request = http.get("http://localhost/v1/options").timeout(OPTIONS_WITHIN);
    Ok(request.send().await?.error_for_status()?.json().await?)
}
