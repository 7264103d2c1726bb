//! `rosclaw stop`, `rosclaw estop` and `rosclaw estop clear`

use crate::context::{Context, block_on};
use crate::operator::{self, Credential};
use anyhow::{Context as _, Result};
use client::Client;
use contracts::operator::Order;
use serde_json::json;
use std::time::{Duration, Instant};

const AT_REST_WITHIN: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Args {
    /// Only this body [default: all]
    #[arg(long, global = true, value_name = "ID")]
    body: Option<String>,
}

#[derive(clap::Args)]
pub struct EmergencyArgs {
    #[command(flatten)]
    stop: Args,
    #[command(subcommand)]
    clear: Option<Clear>,
}

#[derive(clap::Subcommand)]
enum Clear {
    /// Release the latch (the operator only)
    Clear(Credential),
}

pub fn run(args: Args, context: &Context) -> Result<bool> {
    block_on(stop(args, false, context))
}

pub fn run_emergency(args: EmergencyArgs, context: &Context) -> Result<bool> {
    let Some(Clear::Clear(credential)) = args.clear else {
        return block_on(stop(args.stop, true, context));
    };
    let order = Order::ClearEstop { body_id: args.stop.body };
    operator::give(&credential, context, "The e-stop is cleared.", |_| Ok(order))
}

/// Succeeds only once every body is seen at rest: a stop that was merely sent is not done.
async fn stop(Args { body }: Args, emergency: bool, context: &Context) -> Result<bool> {
    let client = Client::new(&context.home, "cli")?;
    let answer = client.stop(body.as_deref(), emergency).await.context("no stop was sent")?;
    let until = Instant::now() + AT_REST_WITHIN;
    let unconfirmed = loop {
        let mut bodies = client.status().await?.bodies;
        if bodies.iter().any(|it| Some(&it.body_id) == body.as_ref()) {
            bodies.retain(|it| Some(&it.body_id) == body.as_ref());
        }
        bodies.retain(|it| {
            let ours = it.action.as_ref().map(|action| answer.stopping.contains(&action.action_id));
            ours.unwrap_or(it.condition.stopping || !it.condition.at_rest)
        });
        if bodies.iter().all(|it| answer.unreachable.contains(&it.body_id))
            || Instant::now() > until
        {
            break bodies.into_iter().map(|it| it.body_id).collect::<Vec<_>>();
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    };
    let report =
        json!({"stopped": answer.stopping, "latched": emergency, "not_seen_at_rest": unconfirmed});
    context.print(&report, || {
        let latch =
            if emergency { " The e-stop is latched until `rosclaw estop clear`." } else { "" };
        match unconfirmed.join(", ") {
            none if none.is_empty() => format!("Stopped, and seen at rest.{latch}"),
            bodies => format!(
                "NOT seen at rest: {bodies}. rosclawd keeps trying; use the hardware e-stop.{latch}"
            ),
        }
    })?;
    Ok(unconfirmed.is_empty())
}
