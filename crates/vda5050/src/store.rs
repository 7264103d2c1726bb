//! A vehicle's journal on the disk: `fleet/BODY.json` in the home.

use crate::vehicle::Journal;
use anyhow::{Context, Result, ensure};
use contracts::Home;
use serde::{Deserialize, Serialize};
use std::{fs, io, path::PathBuf};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: u32,
    journal: T,
}

pub struct Store {
    path: PathBuf,
    saved: Journal,
    _lock: fs::File,
}

impl Store {
    pub fn open(home: &Home, body_id: &str) -> Result<(Self, Journal)> {
        let dir = home.root().join("fleet");
        let lock = service::private_dir(&dir)
            .and_then(|()| service::open_private(&dir.join(format!("{body_id}.lock"))))
            .with_context(|| dir.display().to_string())?;
        lock.try_lock().with_context(|| format!("{body_id} is on offer already"))?;
        let path = dir.join(format!("{body_id}.json"));
        let journal = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Journal::default()),
            bytes => bytes.map_err(Into::into).and_then(|bytes| parse(&bytes)),
        };
        let journal = journal.with_context(|| {
            format!("cannot read {}; without it the vehicle starts with no order", path.display())
        })?;
        Ok((Self { path, saved: journal.clone(), _lock: lock }, journal))
    }

    /// Waits for the disk on another thread, so that no other vehicle does.
    pub async fn save(&mut self, journal: &Journal) -> Result<()> {
        if self.saved != *journal {
            let (path, bytes) = (self.path.clone(), Stored { format: FORMAT, journal });
            let bytes = serde_json::to_vec(&bytes)?;
            let written =
                tokio::task::spawn_blocking(move || service::write_private(&path, &bytes));
            written.await?.with_context(|| format!("cannot write {}", self.path.display()))?;
            self.saved = journal.clone();
        }
        Ok(())
    }
}

fn parse(bytes: &[u8]) -> Result<Journal> {
    let Stored::<serde_json::Value> { format, journal } = serde_json::from_slice(bytes)?;
    ensure!(format == FORMAT, "format {format} is not known; expected {FORMAT}");
    Ok(serde_json::from_value(journal)?)
}
