//! The thread that follows the writer: it signs checkpoints, and empties the WAL into the database.

use crate::{Checkpoint, DamageKind, Error, Result, Seq, database, files, keys::Keys, row::Tip};
use contracts::Posture;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// How long commits gather under one checkpoint.
const GATHER: Duration = Duration::from_millis(25);
/// Emptying the WAL costs the next commit a second sync, so it is done only this often.
const ROWS_PER_WAL: Seq = 512;

pub struct Notary {
    desk: Arc<Desk>,
    worker: Option<(mpsc::SyncSender<()>, JoinHandle<()>)>,
}

struct Desk {
    dir: PathBuf,
    keys: Keys,
    inode: u64,
    /// What has been committed. Never held across a write, since the writer waits for it.
    committed: Mutex<(Tip, Posture)>,
    /// The posture last written. Held while the files are replaced.
    written: Mutex<Option<Posture>>,
    failing: AtomicBool,
}

impl Notary {
    pub fn start(dir: &Path, keys: Keys, tip: Tip, posture: Posture) -> Result<Self> {
        let desk = Arc::new(Desk {
            dir: dir.into(),
            keys,
            inode: inode(dir)?,
            committed: Mutex::new((tip, posture)),
            written: Mutex::new(files::read_json(&dir.join(files::POSTURE)).ok()),
            failing: AtomicBool::new(false),
        });
        let db = database::read_write(dir)?;
        let (bell, rung) = mpsc::sync_channel(1);
        let shared = desk.clone();
        let thread = thread::Builder::new().name("ledger-notary".into()).spawn(move || {
            let mut emptied_at = tip.length;
            while rung.recv().is_ok() {
                thread::park_timeout(GATHER);
                _ = rung.try_recv();
                // A failure here reaches the writer through `failing`, or its own next commit.
                if let Ok(length) = shared.write()
                    && length - emptied_at >= ROWS_PER_WAL
                {
                    _ = db.execute_batch("PRAGMA wal_checkpoint(PASSIVE)");
                    emptied_at = length;
                }
            }
        })?;
        Ok(Self { desk, worker: Some((bell, thread)) })
    }

    pub fn committed(&self, tip: Tip, posture: Option<&Posture>) {
        let mut committed = self.desk.committed.lock().expect("no holder panics");
        committed.0 = tip;
        if let Some(posture) = posture {
            committed.1.clone_from(posture);
        }
        if let Some((bell, _)) = &self.worker {
            _ = bell.try_send(());
        }
    }

    /// Fails for as long as checkpoints cannot be written.
    pub fn check(&self) -> Result<()> {
        if self.desk.failing.load(SeqCst) {
            self.desk.write()?;
        }
        Ok(())
    }
}

impl Desk {
    fn write(&self) -> Result<Seq> {
        let mut written = self.written.lock().expect("no holder panics");
        let (tip, posture) = self.committed.lock().expect("no holder panics").clone();
        let outcome = (|| {
            if written.as_ref() != Some(&posture) {
                files::write_json(&self.dir, files::POSTURE, &posture)?;
                *written = Some(posture);
            }
            files::write_json(&self.dir, files::CHECKPOINT, &Checkpoint::sign(&self.keys, tip))?;
            // SQLite goes on writing to a file that has lost its name.
            if inode(&self.dir)? != self.inode {
                return Err(DamageKind::FileMissing.because("the open database was replaced"));
            }
            Ok(tip.length)
        })();
        self.failing.store(outcome.is_err(), SeqCst);
        outcome
    }
}

fn inode(dir: &Path) -> Result<u64> {
    files::require(dir, files::DATABASE)?;
    let path = dir.join(files::DATABASE);
    Ok(path.metadata().map_err(Error::file(&path))?.ino())
}

impl Drop for Notary {
    /// The thread answers a bell that has rung before it ends, so the last commit gets its checkpoint.
    fn drop(&mut self) {
        if let Some((bell, thread)) = self.worker.take() {
            drop(bell);
            thread.thread().unpark();
            _ = thread.join();
        }
        _ = self.check();
    }
}
