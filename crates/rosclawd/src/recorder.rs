//! Writes episodes, off the path of every action, and has their hashes recorded.

use crate::core::Core;
use contracts::{Home, Observation, Receipt, Sample, Timestamp};
use practice::EpisodeWriter;
use std::collections::{HashMap, hash_map::Entry};
use std::sync::{Arc, mpsc};
use tokio::sync::oneshot;

const BACKLOG: usize = 2048;

pub enum Note {
    Sample(String, Timestamp, Sample),
    Observation(String, Timestamp, Box<Observation>),
    Receipt(Arc<Receipt>),
    Drain(oneshot::Sender<()>),
}

pub fn channel() -> (mpsc::SyncSender<Note>, mpsc::Receiver<Note>) {
    mpsc::sync_channel(BACKLOG)
}

pub fn spawn(core: Arc<Core>, home: Home, notes: mpsc::Receiver<Note>) -> std::io::Result<()> {
    let mut recorder = Recorder { core, home, open: HashMap::new() };
    let run = move || {
        for note in notes {
            let is_sample = matches!(note, Note::Sample(..));
            // A full disk would otherwise log twenty lines a second.
            if let Some(error) = recorder.take(note).err().filter(|_| !is_sample) {
                tracing::warn!("an episode could not be recorded: {error}");
            }
        }
    };
    std::thread::Builder::new().name("recorder".into()).spawn(run).map(drop)
}

struct Recorder {
    core: Arc<Core>,
    home: Home,
    open: HashMap<String, EpisodeWriter>,
}

impl Recorder {
    fn take(&mut self, note: Note) -> Result<(), practice::Error> {
        match note {
            Note::Sample(action_id, at, sample) => self.episode(action_id)?.sample(at, &sample)?,
            Note::Observation(action_id, at, seen) => {
                self.episode(action_id)?.observation(at, &seen)?
            }
            Note::Receipt(receipt) => {
                if let Some((action_id, episode)) = self.open.remove_entry(&receipt.action_id) {
                    let sha256 = episode.finish(&receipt)?;
                    self.core.with_gate(|gate, now| gate.record_episode(action_id, sha256, now));
                }
            }
            Note::Drain(reply) => drop(reply.send(())),
        }
        Ok(())
    }

    fn episode(&mut self, action_id: String) -> Result<&mut EpisodeWriter, practice::Error> {
        Ok(match self.open.entry(action_id) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let episode = EpisodeWriter::create(&self.home.sessions(), entry.key())?;
                entry.insert(episode)
            }
        })
    }
}
