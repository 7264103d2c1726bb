//! `rosclaw operator add|remove|list`

use super::Credential;
use crate::context::Context;
use anyhow::{Result, ensure};
use rosclawd::operators::Roster;

#[derive(clap::Subcommand)]
pub enum Change {
    /// Add an operator, or give one a new passphrase
    Add { operator: String },
    /// Remove an operator
    Remove { operator: String },
    /// List the operators
    List,
}

pub fn run(change: Change, credential: &Credential, context: &Context) -> Result<bool> {
    let mut roster = Roster::load(&context.home)?;
    let changes = !matches!(change, Change::List);
    // Otherwise any program with a shell could name itself an operator.
    if changes && !roster.names().is_empty() {
        roster.check(&credential.login(&roster)?)?;
    }
    match change {
        Change::Add { operator } => roster.set(&operator, &credential.ask_new(&operator)?)?,
        Change::Remove { operator } => {
            roster.remove(&operator)?;
            ensure!(!roster.names().is_empty(), "the last operator stays; add another first");
        }
        Change::List => {}
    }
    if changes {
        roster.save(&context.home)?;
        eprintln!("rosclawd reads its operators as it starts; restart it if it is running.");
    }
    context.print(&roster.names(), || roster.names().join("\n"))?;
    Ok(true)
}
