//! `rosclaw pair`: the chat link for a phone, as a QR code.

use crate::context::{Context, block_on};
use anyhow::{Context as _, Result};
use std::io::{self, IsTerminal, Write};

pub fn run(context: &Context) -> Result<bool> {
    let pairing = block_on(async { agentd::Remote::find(&context.home)?.pairing().await })?;
    let pairing = pairing.context(
        "the page is open to this computer only; add the line [agent.network] to rosclaw.toml, \
         and restart",
    )?;
    if !context.json && io::stdout().is_terminal() {
        write!(io::stdout(), "{}", pairing.qr_text()?)?;
    }
    let (link, fingerprint) = (&pairing.link, &pairing.fingerprint);
    context.print(&pairing, || format!("{link}\nThe certificate's SHA-256: {fingerprint}"))?;
    Ok(true)
}
