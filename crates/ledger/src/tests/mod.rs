//! Tests on real files. Blocks are 8 rows long here, so a few actions cross several.

mod attestation;
mod bundle;
mod damage;
mod events;
mod reading;
mod upkeep;
mod writing;

use crate::{DamageKind, Error, Ledger, Result, Seq, files};
use contracts::{Entry, Event, Posture};
use events::*;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fmt::Debug, fs};

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn with(entries: &[Entry]) -> Self {
        let folder = Self::new();
        folder.open().append(entries).unwrap();
        folder
    }

    /// Three rows an action, with the ids `a0`, `a1` and so on.
    fn with_actions(count: usize) -> Self {
        Self::with(&(0..count).flat_map(|n| action(&format!("a{n}"))).collect::<Vec<_>>())
    }

    fn dir(&self) -> &Path {
        self.0.path()
    }

    fn file(&self, name: &str) -> PathBuf {
        self.dir().join(name)
    }

    fn open(&self) -> Ledger {
        Ledger::open(self.dir()).unwrap()
    }

    fn verify(&self) -> Result<crate::Verified> {
        crate::verify(self.dir(), None)
    }

    fn copy(&self) -> Self {
        let copy = Self::new();
        for file in fs::read_dir(self.dir()).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), copy.dir().join(file.file_name())).unwrap();
        }
        copy
    }

    fn take(&self, name: &str, from: &Self) {
        fs::copy(from.file(name), self.file(name)).unwrap();
    }

    fn remove(&self, names: &[&str]) {
        names.iter().for_each(|name| fs::remove_file(self.file(name)).unwrap());
    }

    fn sql(&self, sql: &str) {
        rusqlite::Connection::open(self.file(files::DATABASE)).unwrap().execute_batch(sql).unwrap();
    }

    fn after(&self, sql: &str) -> Self {
        let copy = self.copy();
        copy.sql(sql);
        copy
    }

    fn signed_length(&self) -> Seq {
        crate::Checkpoint::read(&self.file(files::CHECKPOINT)).unwrap().length
    }
}

#[track_caller]
fn damage<T>(outcome: Result<T>) -> (DamageKind, Option<Seq>) {
    match outcome.map(drop) {
        Err(Error::Damaged(damage)) => (damage.kind, damage.seq),
        other => panic!("expected damage, got {other:?}"),
    }
}

#[track_caller]
fn refusal<T>(outcome: Result<T>) -> String {
    outcome.map(drop).unwrap_err().to_string()
}

fn latched(body_id: &str) -> Posture {
    Posture { latched: [body_id.into()].into(), ..Posture::default() }
}

fn stop(body_id: Option<&str>) -> Entry {
    entry(Event::Stop { body_id: body_id.map(Into::into), by: "cli".into(), emergency: false })
}

#[track_caller]
fn wait_until(what: impl Debug, mut done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !done() {
        assert!(start.elapsed() < Duration::from_secs(30), "never happened: {what:?}");
        std::thread::sleep(Duration::from_millis(2));
    }
}
