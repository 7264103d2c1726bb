//! `rosclaw ledger witness`: keeps other sites' checkpoints, and holds each site to its own.

use crate::context::{Context, block_on};
use anyhow::Result;
use mqtt::{Access, Broker, topic_level};
use serde_json::{Value, json};
use witness::Files;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The broker to watch on; without it, print what is known and exit 1 on any alarm
    #[arg(long, value_name = "URL")]
    mqtt: Option<String>,
    #[command(flatten)]
    access: Access,
    /// Set this site's record aside, and trust whatever it shows next
    #[arg(long, value_name = "SITE", conflicts_with = "mqtt", value_parser = topic_level)]
    start_over: Option<String>,
}

pub fn run(args: Args, context: &Context) -> Result<bool> {
    let files = Files::of(&context.home);
    if let Some(site) = &args.start_over {
        let aside = files.set_aside(site)?;
        let report = json!({"site": site, "set_aside": aside});
        context.print(&report, || format!("Kept unchanged in {}.", aside.display()))?;
        return Ok(true);
    }
    if let Some(url) = &args.mqtt {
        let (broker, _lock) = (Broker::new(url, &args.access)?, files.lock()?);
        block_on(witness::watch(&broker, &files, &|site| tell(site, &files, context).map(drop)))?;
    } else {
        anyhow::ensure!(!files.sites()?.is_empty(), "no site has been seen; watch with --mqtt URL");
    }
    let mut all_sound = true;
    for site in files.sites()? {
        all_sound &= tell(&site, &files, context)?;
    }
    Ok(all_sound)
}

/// Prints how a site stands, and returns false for an alarm.
fn tell(site: &str, files: &Files, context: &Context) -> Result<bool> {
    let (held, alarm) = (files.held(site)?, files.alarm(site)?);
    let report = json!({"site": site, "checkpoint": held, "alarm": alarm});
    // A witness goes on when no one reads it: the alarm is on the disk and the broker too.
    let _ = context.print(&report, || match (&alarm, &held) {
        (Some(alarm), _) => {
            format!("ALARM {site}: {}.", alarm.get("message").and_then(Value::as_str).unwrap_or(""))
        }
        (None, Some(it)) => format!("OK {site}: {} rows, signed by {}.", it.length, it.public_key),
        (None, None) => format!("{site} has shown no checkpoint yet."),
    });
    Ok(alarm.is_none())
}
