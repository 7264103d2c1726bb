//! `rosclaw submit`

use crate::context::{Context, block_on, read_input};
use anyhow::{Context as _, Result};
use client::Client;
use contracts::{Envelope, MAX_ENVELOPE_BYTES, api::Phase};
use std::{convert::Infallible, path::PathBuf, time::Duration};
use tokio::time::sleep;

const LOOK_EVERY: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Args {
    /// The envelope, as JSON; - for standard input
    file: PathBuf,
}

pub fn run(Args { file }: Args, context: &Context) -> Result<bool> {
    let read = || anyhow::Ok(Envelope::parse(&read_input(&file, MAX_ENVELOPE_BYTES)?)?);
    let envelope = read().with_context(|| file.display().to_string())?;
    let client = Client::new(&context.home, "cli")?;
    let receipt = block_on(async {
        let interrupted = service::shutdown_signal()?;
        let attend = async {
            tokio::select! {
                () = interrupted => {}
                never = announce_wait(&client, &envelope.action_id) => match never {},
            }
            // Again and again, since a cancel can overtake its action.
            loop {
                let _ = client.cancel(&envelope.action_id).await;
                sleep(LOOK_EVERY).await;
            }
        };
        tokio::select! {
            receipt = client.run(&envelope) => Ok(receipt?),
            never = attend => never,
        }
    })?;
    context.print(&receipt, || crate::audit::describe(&receipt))?;
    Ok(receipt.final_state.is_success())
}

/// Says so once, if the action turns out to need the operator.
async fn announce_wait(client: &Client, action_id: &str) -> Infallible {
    loop {
        sleep(LOOK_EVERY).await;
        let bodies = client.status().await.map(|status| status.bodies).unwrap_or_default();
        let mut actions = bodies.into_iter().filter_map(|body| body.action);
        let Some(ours) = actions.find(|action| action.action_id == action_id) else { continue };
        if ours.phase == Phase::AwaitingApproval {
            eprintln!("Waiting for the operator: see `rosclaw approvals`.");
        }
        return std::future::pending().await;
    }
}
