//! `rosclaw memory …`. Each first catches up from the ledger, so it needs no daemon.

use crate::context::{Context, block_on, columns};
use crate::practice::Episodes;
use anyhow::{Context as _, Result};
use client::Client;
use contracts::Receipt;
use ledger::Reader;
use memory::{Described, Memory, Scope};
use places::Places;
use serde_json::json;
use std::ops::ControlFlow;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the facts, one a line, newest first
    List {
        /// Print at most this many
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Derive every fact again from the ledger, and check the episodes
    Verify,
    /// Drop one fact. Only later receipts can establish it again
    Forget { id: String },
}

/// In a container or under systemd, the agent's user can reach the socket and not the files.
enum Source {
    Files(Box<Reader>),
    Socket(Client),
}

impl Source {
    fn after(&self, cursor: Option<&str>) -> Result<Option<Vec<Receipt>>> {
        let reader = match self {
            Self::Files(reader) => reader,
            Self::Socket(client) => {
                return block_on(async { Ok(client.outcomes(cursor, false).await?) });
            }
        };
        let (filter, mut page) =
            (rosclawd::export::outcomes_after(cursor.map(Into::into)), Vec::new());
        let read = reader.receipts(&filter, |receipt| {
            page.push(receipt);
            ControlFlow::Continue(())
        });
        match read {
            Err(ledger::Error::UnknownCursor(_)) => Ok(None),
            read => Ok(read.map(|()| Some(page))?),
        }
    }
}

pub fn run(command: Command, context: &Context) -> Result<bool> {
    let home = &context.home;
    let source = match Reader::open(&home.daemon()) {
        Ok(reader) if reader.has_key() => Source::Files(reader.into()),
        Ok(_) => anyhow::bail!("the ledger's key file is missing, so its receipts prove nothing"),
        Err(_) if home.socket().exists() => Source::Socket(Client::new(home, "cli")?),
        Err(error) => return Err(error.into()),
    };
    let memory = Memory::open(home)?;
    let caught_up = (|| {
        while memory.learn(|cursor| source.after(cursor))? {}
        anyhow::Ok(())
    })();
    if let Err(error) = &caught_up {
        eprintln!("warning: the newest receipts are left out: {error:#}");
    }
    let places = Places::load(&home.places()).unwrap_or_default();
    let places: Vec<_> = places.iter().cloned().collect();
    match command {
        Command::List { limit } => {
            let facts = memory.facts(limit.unwrap_or(usize::MAX))?.into_iter();
            let facts: Vec<_> = facts.map(|fact| fact.describe(&places)).collect();
            let headings = ["ID", "DOMAIN", "BODY", "MAP", "RECEIPTS", "FACT"];
            context
                .print_each(&facts, |all| columns(headings, all.iter().map(cells)))
                .map(|()| true)
        }
        Command::Forget { id } => {
            let fact =
                memory.forget(id.trim())?.with_context(|| format!("no fact has the id {id:?}"))?;
            let fact = fact.describe(&places);
            context.print(&fact, || format!("Forgotten: {}", fact.text)).map(|()| true)
        }
        Command::Verify => Ok(verify(&memory, &source, context)? && caught_up.is_ok()),
    }
}

fn cells(Described { fact, text }: &Described) -> [String; 6] {
    let Scope { body_id, evidence_domain, map } = &fact.scope;
    let text = if fact.faded { format!("(faded) {text}") } else { text.clone() };
    let receipts = fact.action_ids.len().to_string();
    [
        fact.id.clone(),
        evidence_domain.to_string(),
        body_id.clone(),
        format!("{map:.8}"),
        receipts,
        text,
    ]
}

fn verify(memory: &Memory, source: &Source, context: &Context) -> Result<bool> {
    let (facts, mut problems) = memory.verify(|cursor| source.after(cursor))?;
    if !problems.is_empty() {
        problems.push(format!(
            "Remove {}, and the ledger fills a new one.",
            context.home.memory().display()
        ));
    }
    let episodes = match source {
        Source::Files(_) => Some(Episodes::open(context)?.verify()?),
        Source::Socket(_) => None,
    };
    let checked = episodes.as_ref().map(|(checked, _)| *checked);
    problems.extend(episodes.into_iter().flat_map(|(_, problems)| problems));
    let report = json!({"facts": facts.len(), "episodes": checked, "problems": problems});
    context.print(&report, || match (&problems[..], checked) {
        ([], Some(checked)) => format!(
            "All {} facts follow from the ledger, and all {checked} episodes match it.",
            facts.len()
        ),
        ([], None) => format!(
            "All {} facts follow from the ledger. The episodes are out of this user's reach.",
            facts.len()
        ),
        _ => problems.join("\n"),
    })?;
    Ok(problems.is_empty())
}
