//! `rosclaw submit`

use crate::context::{Context, block_on};
use anyhow::{Context as _, Result};
use client::Client;
use contracts::{Envelope, MAX_ENVELOPE_BYTES};
use std::io::{self, Read};
use std::{fs::File, path::PathBuf, pin::pin};

#[derive(clap::Args)]
pub struct Args {
    /// The envelope, as JSON; - for standard input
    file: PathBuf,
}

pub fn run(Args { file }: Args, context: &Context) -> Result<bool> {
    let read = || -> Result<Envelope> {
        let source: Box<dyn Read> = if file.as_os_str() == "-" {
            Box::new(io::stdin())
        } else {
            Box::new(File::open(&file)?)
        };
        let mut bytes = Vec::new();
        source.take(MAX_ENVELOPE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Ok(Envelope::parse(&bytes)?)
    };
    let envelope = read().with_context(|| file.display().to_string())?;
    let client = Client::new(&context.home, "cli")?;
    let receipt = block_on(async {
        let interrupted = service::shutdown_signal()?;
        let mut receipt = pin!(client.run(&envelope));
        tokio::select! {
            receipt = &mut receipt => return Ok(receipt?),
            () = interrupted => {}
        }
        // If it is not open, it has just ended, or it has not arrived and hanging up ends it.
        client.cancel(&envelope.action_id).await?;
        Ok(receipt.await?)
    })?;
    context.print(&receipt, || crate::audit::describe(&receipt))?;
    Ok(receipt.final_state.is_success())
}
