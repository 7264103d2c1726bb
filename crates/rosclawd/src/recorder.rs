//! Writes episodes, off the path of every action, and has their hashes recorded.

use crate::{core::Core, settings::DaemonSettings};
use anyhow::Result;
use contracts::{FinalState, Home, Observation, Receipt, Sample, Timestamp};
use ledger::{Filter, Reader};
use recording::{EpisodeWriter, Retention};
use std::collections::{HashMap, hash_map::Entry};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use tokio::sync::oneshot;

const BACKLOG: usize = 2048;
const DEFAULT_MAX_MB: u32 = 1024;
/// How many of the last run's receipts a start looks through for one without its episode.
const LOOK_BACK: usize = 256;

pub enum Note {
    Sample(String, Timestamp, Sample),
    Observation(String, Timestamp, Box<Observation>),
    Receipt(Arc<Receipt>),
    Drain(oneshot::Sender<()>),
}

pub struct Notes(mpsc::Sender<Note>, Arc<AtomicUsize>);
pub struct Queue(mpsc::Receiver<Note>, Arc<AtomicUsize>);

pub fn channel() -> (Notes, Queue) {
    let ((sender, receiver), waiting) = (mpsc::channel(), Arc::<AtomicUsize>::default());
    (Notes(sender, waiting.clone()), Queue(receiver, waiting))
}

impl Notes {
    /// A recorder that has fallen behind delays nothing. It loses samples, and never an episode.
    pub fn send(&self, note: Note) {
        let Self(sender, waiting) = self;
        if !matches!(note, Note::Sample(..)) || waiting.load(Relaxed) < BACKLOG {
            waiting.fetch_add(1, Relaxed);
            let _ = sender.send(note);
        }
    }
}

pub fn spawn(
    core: Arc<Core>,
    home: Home,
    settings: &DaemonSettings,
    started: Timestamp,
    Queue(notes, waiting): Queue,
) -> std::io::Result<()> {
    let max_mb = settings.practice_max_mb.map_or(DEFAULT_MAX_MB, Into::into);
    let retention = Retention::new(home.sessions(), u64::from(max_mb) << 20);
    let mut recorder = Recorder { core, home, retention, open: HashMap::new() };
    let warn = |error: anyhow::Error| tracing::warn!("an episode could not be recorded: {error}");
    let run = move || {
        recorder.catch_up(started).unwrap_or_else(warn);
        for note in notes {
            waiting.fetch_sub(1, Relaxed);
            let is_sample = matches!(note, Note::Sample(..));
            // A full disk would otherwise log twenty lines a second.
            recorder.take(note).err().filter(|_| !is_sample).map(warn);
        }
    };
    std::thread::Builder::new().name("recorder".into()).spawn(run).map(drop)
}

struct Recorder {
    core: Arc<Core>,
    home: Home,
    retention: Retention,
    open: HashMap<String, EpisodeWriter>,
}

impl Recorder {
    /// The last run may have ended between a receipt and its episode.
    fn catch_up(&mut self, started: Timestamp) -> Result<()> {
        let reader = Reader::open(&self.home.daemon())?;
        let filter = Filter {
            until: Some(started),
            except_state: Some(FinalState::Checked),
            newest_first: true,
            limit: Some(LOOK_BACK),
            ..Filter::default()
        };
        let close = |receipt: Receipt| match reader.episode_hash(&receipt.action_id)? {
            None => self.close(&receipt),
            Some(_) => Ok(()),
        };
        crate::export::stream(|each| reader.receipts(&filter, each), close)
    }

    fn take(&mut self, note: Note) -> Result<()> {
        match note {
            Note::Sample(action_id, at, sample) => self.episode(action_id)?.sample(at, &sample)?,
            Note::Observation(action_id, at, seen) => {
                self.episode(action_id)?.observation(at, &seen)?
            }
            Note::Receipt(receipt) => self.close(&receipt)?,
            Note::Drain(reply) => drop(reply.send(())),
        }
        Ok(())
    }

    fn close(&mut self, receipt: &Receipt) -> Result<()> {
        let action_id = &receipt.action_id;
        let episode = match self.open.remove(action_id) {
            Some(episode) => episode,
            None if recording::is_due(receipt) => {
                EpisodeWriter::salvage(&self.home.sessions(), action_id)?
            }
            None => return Ok(()),
        };
        let sha256 = episode.finish(receipt)?.sha256;
        self.core.with_gate(|gate, now| gate.record_episode(action_id.clone(), sha256, now));
        Ok(self.retention.make_room(action_id, self.open.keys())?)
    }

    fn episode(&mut self, action_id: String) -> Result<&mut EpisodeWriter> {
        Ok(match self.open.entry(action_id) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let episode = EpisodeWriter::create(&self.home.sessions(), entry.key())?;
                entry.insert(episode)
            }
        })
    }
}
