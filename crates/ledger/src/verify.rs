//! Verification of a ledger's folder, which is safe beside a running writer.

use crate::chain::{self, Chain};
use crate::row::{Stored, Tip};
use crate::{Checkpoint, Hash, Result, Seq, database, files, indexes::Expected, keys::Keys};
use rusqlite::Connection;
use serde::Serialize;
use std::path::Path;

/// What a passed verification covered.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Verified {
    pub ledger_id: String,
    pub length: Seq,
    #[serde(with = "hex")]
    pub head: Hash,
    /// The signed checkpoints that it was held to: its own, then any from outside.
    pub checkpoints: Vec<Checkpoint>,
}

impl Verified {
    pub(crate) fn new(ledger_id: &str, tip: Tip, checkpoints: Vec<Checkpoint>) -> Self {
        Self { ledger_id: ledger_id.into(), length: tip.length, head: tip.head, checkpoints }
    }
}

/// Checks every row, index and checkpoint, and `outside`: a checkpoint that was kept elsewhere.
pub fn verify(dir: &Path, outside: Option<&Path>) -> Result<Verified> {
    let keys = Keys::read(dir)?;
    // Checkpoints are written after their rows, so they must be read before them.
    let mut checkpoints = vec![Checkpoint::read_local(dir, &keys)?];
    if let Some(path) = outside {
        checkpoints.push(Checkpoint::read(path)?.made_with(&keys)?);
    }
    verify_database(&database::read_only(dir)?, &keys, checkpoints)
}

pub fn verify_database(
    db: &Connection,
    keys: &Keys,
    checkpoints: Vec<Checkpoint>,
) -> Result<Verified> {
    let key = keys.for_rows();
    let mut chain = Chain { tip: Tip::empty(&keys.ledger_id), checkpoints: &checkpoints };
    let mut expected = Expected::default();
    let mut note = |row: Stored<'_>| {
        expected.note(row);
        Ok(())
    };
    let length: Option<Seq> = db.query_one("SELECT max(seq) FROM events", [], |row| row.get(0))?;
    while Some(chain.tip.length) < length && chain.advance(db, &key, &mut note)? {}
    // The rows written meanwhile are read at one instant with the indexes.
    let instant = db.unchecked_transaction()?;
    while chain.advance(&instant, &key, &mut note)? {}
    let tip = chain.end()?;
    expected.compare(&instant)?;
    Ok(Verified::new(&keys.ledger_id, tip, checkpoints))
}

/// A checkpoint of the ledger as it is now, after the check that start-up makes.
pub fn checkpoint(dir: &Path) -> Result<Checkpoint> {
    let keys = Keys::read(dir)?;
    let signed = Checkpoint::read_local(dir, &keys)?;
    let mut db = database::read_only(dir)?;
    let (tip, _) = chain::resume(&*db.transaction()?, &keys, signed)?;
    sign_found(dir, &keys, tip)
}

/// Signs rows that were read, not written, by this process. A writer killed in mid-commit leaves
/// rows that can be read and that a power loss would still take, so they are synced first.
pub fn sign_found(dir: &Path, keys: &Keys, tip: Tip) -> Result<Checkpoint> {
    let wal = dir.join(files::WAL);
    if files::exists(&wal)? {
        files::sync(&wal)?;
    }
    Ok(Checkpoint::sign(keys, tip))
}
