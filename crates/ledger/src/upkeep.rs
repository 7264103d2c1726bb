//! What an operator does to a whole ledger: back it up, or set it aside.

use crate::files::{self, CHECKPOINT, DATABASE, KEYS, POSTURE, SHM, WAL};
use crate::{Checkpoint, Error, Ledger, Result, Verified, database, keys::Keys, row};
use contracts::{BodySummary, Entry, Event, Mode, Posture, Timestamp};
use rusqlite::backup::{Backup, StepResult};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Copies the ledger and its keys into `to`, a new or empty folder, and verifies the copy.
pub fn backup(dir: &Path, to: &Path) -> Result<Verified> {
    let keys = Keys::read(dir)?;
    // Read before the rows, so that the copy cannot be behind it.
    let signed = Checkpoint::read_local(dir, &keys)?;
    let db = database::read_only(dir)?;
    files::make_folder(to)?;
    if fs::read_dir(to).map_err(Error::file(to))?.next().is_some() {
        return Err(Error::file(to)(io::ErrorKind::DirectoryNotEmpty.into()));
    }
    database::install(to, |copy| {
        // One step is one read transaction, which a writer does not disturb.
        if Backup::new(&db, copy)?.step(i32::MAX)? != StepResult::Done {
            return Err(Error::InUse(dir.into()));
        }
        // Without a WAL, the copy can be read on a read-only disk.
        Ok(copy.execute_batch("PRAGMA journal_mode = DELETE")?)
    })?;
    files::write_json(to, CHECKPOINT, &signed)?;
    files::write_json(to, KEYS, &keys)?;
    files::write_json(to, CHECKPOINT, &crate::checkpoint(to)?)?;
    crate::verify(to, None)
}

/// Moves the ledger, unchanged, into a new folder under `dir`, and puts in its place a new ledger
/// or the backup in `restore`. Returns that folder, and the posture that was carried over.
pub fn set_aside(dir: &Path, restore: Option<&Path>, now: Timestamp) -> Result<(PathBuf, Posture)> {
    if let Err(none @ Error::NoLedger(_)) = files::require(dir, DATABASE) {
        return Err(none);
    }
    let _lock = files::lock(dir)?;
    let next = dir.join("ledger.next");
    if files::exists(&next)? {
        fs::remove_dir_all(&next).map_err(Error::file(&next))?;
    }
    let mut posture = Posture::default();
    salvage(dir, &mut posture);
    if let Some(from) = restore {
        backup(from, &next)?;
        salvage(&next, &mut posture);
    }
    Ledger::open(&next)?.append(&[Entry { at: now, event: Event::Posture(posture.clone()) }])?;

    // Linking first means that `dir` is never empty, which would pass for a first start.
    let aside = dir.join(format!("set-aside-{}", now.to_string().replace(':', "")));
    files::make_folder(&aside)?;
    for name in [DATABASE, WAL, KEYS, CHECKPOINT, POSTURE] {
        if files::exists(&dir.join(name))? {
            fs::hard_link(dir.join(name), aside.join(name)).map_err(Error::file(&aside))?;
        }
    }
    files::sync(&aside)?;
    // The checkpoint is ahead of, or foreign to, the old rows: a crash from here on leaves a folder
    // that is refused, and that can be set aside again with its posture.
    files::write_json(dir, POSTURE, &posture)?;
    let replace = |name| {
        fs::rename(next.join(name), dir.join(name)).map_err(Error::file(&next))?;
        files::sync(dir)
    };
    [CHECKPOINT, WAL, SHM, DATABASE, KEYS].into_iter().try_for_each(replace)?;
    fs::remove_dir_all(&next).map_err(Error::file(&next))?;
    Ok((aside, posture))
}

/// Adds the strictest posture that the remains allow. Rows are taken unchecked, because a latch may
/// have been among the lost ones: every body that is named is latched, whatever they say.
fn salvage(dir: &Path, posture: &mut Posture) {
    let mut latest = Posture::default();
    let mut moving = BTreeMap::new();
    let mut note = |event| {
        let mut seen = |body_id: String, real| {
            if real {
                posture.ran_real.insert(body_id.clone());
            }
            posture.latched.insert(body_id);
        };
        let mut summary = |body: BodySummary| seen(body.body_id, body.mode == Mode::Real);
        match event {
            Event::DaemonStarted { bodies, .. } => bodies.into_iter().for_each(summary),
            Event::BodyChanged(body) => summary(body),
            Event::Submitted(action) if action.envelope.execution_mode.moves_body() => {
                moving.insert(action.envelope.action_id.clone(), action);
            }
            Event::Finished { receipt } => drop(moving.remove(&receipt.action_id)),
            Event::Posture(stated) => {
                stated.latched.iter().for_each(|body_id| seen(body_id.clone(), false));
                stated.ran_real.iter().for_each(|body_id| seen(body_id.clone(), true));
                latest = stated;
            }
            _ => {}
        }
    };
    let copy = files::read_json::<Posture>(&dir.join(POSTURE)).unwrap_or_default();
    note(Event::Posture(copy.clone()));
    // A corrupt database gives up what it can.
    _ = database::read_only(dir).and_then(|db| {
        row::select(&db, "SELECT * FROM events ORDER BY seq", [], |row| {
            _ = row.entry().map(|entry| note(entry.event));
            Ok(())
        })
    });
    for Posture { unreviewed, unsettled, latched: _, ran_real: _ } in [copy, latest] {
        posture.unreviewed.extend(unreviewed);
        posture.unsettled.extend(unsettled);
    }
    for (action_id, action) in moving {
        posture.unsettled.insert(action.envelope.body_id.clone());
        if action.envelope.execution_mode == Mode::Real {
            posture.unreviewed.insert(action_id);
        }
    }
}
