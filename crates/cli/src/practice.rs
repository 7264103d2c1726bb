//! `rosclaw practice …`: the episodes. The ledger says which there are, and what each must hold.

use crate::audit::{describe, local_time, reader};
use crate::context::{Context, block_on, columns};
use anyhow::{Context as _, Result};
use client::Client;
use contracts::{Envelope, Event, FinalState, MissionStep, Mode, Receipt, Timestamp};
use ledger::{Filter, Reader};
use recording::{EPISODE_FILE, Episode, Manifest, folder_of};
use serde::Serialize;
use serde_json::json;
use std::ops::ControlFlow;
use std::path::PathBuf;

const PAGE: usize = 50;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the episodes, newest first
    List {
        /// Print at most this many [default: 50; with --json, all]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Check one episode against the ledger, and describe it
    Show { action_id: String },
    /// Have rosclawd judge an episode again, in REPLAY. Nothing moves
    Replay { action_id: String },
    /// Check every episode on the disk against the ledger
    Verify,
}

#[derive(Serialize)]
struct Listed {
    action_id: String,
    body_id: String,
    capability_id: String,
    execution_mode: Mode,
    final_state: FinalState,
    finished_at: Timestamp,
    sha256: String,
    /// `None` once it has been removed.
    file: Option<PathBuf>,
}

pub fn run(command: Command, context: &Context) -> Result<bool> {
    let episodes = Episodes::open(context)?;
    match command {
        Command::List { limit } => {
            episodes.list(limit.unwrap_or(if context.json { usize::MAX } else { PAGE }))
        }
        Command::Show { action_id } => episodes.show(&action_id),
        Command::Replay { action_id } => episodes.replay(&action_id),
        Command::Verify => {
            let (checked, problems) = episodes.verify()?;
            context.print(&json!({"checked": checked, "problems": problems}), || match problems
                .len()
            {
                0 => format!("All {checked} episodes match the ledger."),
                count => format!(
                    "{}\n{count} of {checked} episodes do NOT match the ledger.",
                    problems.join("\n")
                ),
            })?;
            Ok(problems.is_empty())
        }
    }
}

pub struct Episodes<'a> {
    context: &'a Context,
    reader: Reader,
}

impl<'a> Episodes<'a> {
    pub fn open(context: &'a Context) -> Result<Self> {
        let client = Client::new(&context.home, "cli")?;
        // A running rosclawd answers any story only once the episodes so far are in the ledger.
        let _ = block_on(async { Ok(client.audit("story", Some("action_id=-")).await?) });
        Ok(Self { context, reader: reader(context)? })
    }

    fn file(&self, action_id: &str) -> PathBuf {
        folder_of(&self.context.home.sessions(), action_id).join(EPISODE_FILE)
    }

    fn read(&self, action_id: &str) -> Result<Episode> {
        let sha256 = self.reader.episode_hash(action_id)?;
        let sha256 =
            sha256.with_context(|| format!("the ledger has no episode of {action_id:?}"))?;
        let episode = Episode::read(&self.context.home.sessions(), action_id, &sha256);
        episode.with_context(|| format!("the episode of {action_id:?}"))
    }

    fn list(&self, limit: usize) -> Result<bool> {
        let (mut rows, mut count, mut outcome) = (Vec::new(), 0, Ok(()));
        let mut add = |receipt: Receipt| {
            let Receipt {
                action_id,
                body_id,
                capability_id,
                execution_mode,
                final_state,
                finished_at,
                ..
            } = receipt;
            let Some(sha256) = self.reader.episode_hash(&action_id)? else { return Ok(count) };
            let file = Some(self.file(&action_id)).filter(|file| file.exists());
            let listed = Listed {
                action_id,
                body_id,
                capability_id,
                execution_mode,
                final_state,
                finished_at,
                sha256,
                file,
            };
            count += 1;
            match self.context.json {
                true => self.context.print(&listed, String::new)?,
                false => rows.push(listed.cells()),
            }
            anyhow::Ok(count)
        };
        self.reader.receipts(&Filter { newest_first: true, ..Filter::default() }, |receipt| {
            let listed =
                if limit > 0 && recording::is_due(&receipt) { add(receipt) } else { Ok(0) };
            let go_on = listed.as_ref().is_ok_and(|count| *count < limit);
            outcome = listed.map(drop);
            if go_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        outcome?;
        if !self.context.json {
            let headings = ["FINISHED", "STATE", "MODE", "BODY", "CAPABILITY", "ACTION", "EPISODE"];
            self.context.print(&(), || columns(headings, rows.into_iter()))?;
        }
        Ok(true)
    }

    fn show(&self, action_id: &str) -> Result<bool> {
        let (Episode { manifest, track, observation, receipt }, file) =
            (self.read(action_id)?, self.file(action_id));
        let mut shown = json!(manifest);
        for (name, part) in [
            ("file", json!(file)),
            ("track", json!(track)),
            ("observation", json!(observation)),
            ("receipt", json!(receipt)),
        ] {
            shown[name] = part;
        }
        self.context.print(&shown, || {
            let origin = if manifest.salvaged { ", salvaged after a crash" } else { "" };
            let (samples, sha256, file) = (manifest.samples, &manifest.sha256, file.display());
            let told = describe(&receipt);
            format!(
                "{}\n\n{file}\n{samples} samples{origin}. Its SHA-256 is the ledger's: {sha256}",
                told.trim_end()
            )
        })?;
        Ok(true)
    }

    fn replay(&self, action_id: &str) -> Result<bool> {
        self.read(action_id)?;
        let submitted =
            self.reader.story(action_id)?.into_iter().find_map(|row| match row.entry.event {
                Event::Submitted(submission) => Some(submission.envelope.clone()),
                _ => None,
            });
        let Envelope { body_id, capability_id, arguments, .. } =
            submitted.context("the ledger lacks its envelope")?;
        let (id, step) =
            (format!("replay-{}", uuid::Uuid::now_v7()), MissionStep { capability_id, arguments });
        let envelope = Envelope {
            replay_of: Some(action_id.into()),
            ..Envelope::new(&id, &body_id, Mode::Replay, step)
        };
        let client = Client::new(&self.context.home, "cli")?;
        let receipt = block_on(async { Ok(client.run(&envelope).await?) })?;
        self.context.print(&receipt, || describe(&receipt))?;
        Ok(receipt.final_state.is_success())
    }

    /// How many folders were checked, and a line for each that the ledger does not vouch for.
    pub fn verify(&self) -> Result<(usize, Vec<String>)> {
        let (sessions, mut checked, mut problems) = (self.context.home.sessions(), 0, Vec::new());
        let mut vouched = std::collections::HashSet::new();
        let mut note = |outcome: Result<Episode>| {
            let error = outcome.err();
            let is_removed =
                |it: &anyhow::Error| matches!(it.downcast_ref(), Some(recording::Error::Removed));
            if !error.as_ref().is_some_and(is_removed) {
                checked += 1;
                problems.extend(error.map(|error| format!("{error:#}")));
            }
        };
        let folders: Vec<_> =
            sessions.read_dir().into_iter().flatten().collect::<Result<_, _>>()?;
        let check = |receipt: Receipt| {
            let id = &receipt.action_id;
            if recording::is_due(&receipt)
                && self.file(id).exists()
                && self.reader.episode_hash(id)?.is_some()
            {
                vouched.insert(folder_of(&sessions, id));
                note(self.read(id));
            }
            Ok(())
        };
        rosclawd::export::stream(|each| self.reader.receipts(&Filter::default(), each), check)?;
        for folder in folders.iter().map(|entry| entry.path()).filter(|it| !vouched.contains(it)) {
            // One with no manifest is being recorded, and claims nothing yet.
            if folder.is_dir() && !matches!(Manifest::claimed_by(&folder), Ok(None)) {
                note(Err(anyhow::anyhow!("{}: the ledger has no such episode", folder.display())));
            }
        }
        Ok((checked, problems))
    }
}

impl Listed {
    fn cells(self) -> [String; 7] {
        [
            local_time(self.finished_at, "%F %T%:z"),
            self.final_state.to_string(),
            self.execution_mode.to_string(),
            self.body_id,
            self.capability_id,
            self.action_id,
            if self.file.is_some() { "kept" } else { "removed" }.into(),
        ]
    }
}
