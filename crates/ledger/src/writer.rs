//! The one writer.

use crate::database::{self, BLOCK_ROWS};
use crate::keys::{Keys, RowKey};
use crate::row::{self, Stored, Tags, Tip};
use crate::{Checkpoint, DamageKind, Error, Result, Seq, Verified, chain, files, reader, verify};
use crate::{live::Live, notary::Notary};
use contracts::{Entry, Event, OpenAction, Posture, Receipt, canonical_json};
use hmac::Mac;
use rusqlite::types::{ToSqlOutput, ValueRef};
use rusqlite::{Connection, params_from_iter};
use std::{fs::File, path::Path};

pub struct Ledger {
    pub(crate) db: Connection,
    keys: Keys,
    key: RowKey,
    tip: Tip,
    live: Live,
    /// `None` in memory. The lock outlasts the notary's last write.
    on_disk: Option<(Notary, File)>,
}

impl Ledger {
    /// Opens the ledger in `dir`, making it on first use. Checks only its end: see [`crate::verify`].
    pub fn open(dir: &Path) -> Result<Self> {
        files::make_folder(dir)?;
        let lock = files::lock(dir)?;
        let keys = match Keys::read(dir) {
            Err(Error::NoLedger(_)) => create(dir)?,
            keys => keys?,
        };
        let signed = Checkpoint::read_local(dir, &keys)?;
        let db = database::read_write(dir)?;
        let (tip, live) = chain::resume(&db, &keys, signed.clone())?;
        if tip.length != signed.length {
            files::write_json(dir, files::CHECKPOINT, &verify::sign_found(dir, &keys, tip)?)?;
        }
        let mut ledger = Self { db, key: keys.for_rows(), keys, tip, live, on_disk: None };
        let notary = Notary::start(dir, ledger.keys.clone(), tip, ledger.posture()?)?;
        ledger.on_disk = Some((notary, lock));
        Ok(ledger)
    }

    /// The same ledger with no files, thread or checkpoints, for simulations.
    pub fn in_memory() -> Result<Self> {
        let (db, keys) = (Connection::open_in_memory()?, Keys::generate()?);
        database::create_tables(&db)?;
        let tip = Tip::empty(&keys.ledger_id);
        Ok(Self { db, key: keys.for_rows(), keys, tip, live: Live::default(), on_disk: None })
    }

    /// Records all of `entries` durably, or none of them.
    pub fn append(&mut self, entries: &[Entry]) -> Result<()> {
        if let Some((notary, _)) = &self.on_disk {
            notary.check()?;
        }
        let tip = self.commit(entries).inspect_err(|_| {
            // After some failures SQLite has already rolled back.
            _ = self.db.execute_batch("ROLLBACK");
        })?;
        note_all(&mut self.live, self.tip, entries);
        self.tip = tip;
        if let Some((notary, _)) = &self.on_disk {
            let posture = entries.iter().rev().find_map(|entry| match &entry.event {
                Event::Posture(posture) => Some(posture),
                _ => None,
            });
            notary.committed(tip, posture);
        }
        Ok(())
    }

    /// The latest posture.
    pub fn posture(&self) -> Result<Posture> {
        match self.live.posture.map(|seq| self.event(seq)).transpose()? {
            Some(Event::Posture(posture)) => Ok(posture),
            _ => Ok(Posture::default()),
        }
    }

    /// The actions that have no receipt, oldest first.
    pub fn open_actions(&self) -> Result<Vec<OpenAction>> {
        let mut rows: Vec<_> = self.live.open.values().copied().collect();
        rows.sort_unstable();
        let mut actions = Vec::new();
        for (submitted, started) in rows {
            let start = match started.map(|seq| self.event(seq)).transpose()? {
                Some(Event::Started(start)) => Some(start),
                _ => None,
            };
            if let Event::Submitted(submission) = self.event(submitted)? {
                actions.push(OpenAction { submission, start });
            }
        }
        Ok(actions)
    }

    pub fn receipt(&self, action_id: &str) -> Result<Option<Receipt>> {
        reader::receipt(&self.db, Some(&self.key), action_id)
    }

    /// Checks every row and index, and that they end where this writer left them.
    pub fn verify(&self) -> Result<Verified> {
        let verified = verify::verify_database(&self.db, &self.keys, Vec::new())?;
        self.check_end()?;
        Ok(verified)
    }

    fn event(&self, seq: Seq) -> Result<Event> {
        row::fetch(&self.db, &self.key, seq, |row| Ok(row.entry()?.event))
    }

    fn commit(&self, entries: &[Entry]) -> Result<Tip> {
        self.db.prepare_cached("BEGIN IMMEDIATE")?.execute([])?;
        self.check_end()?;
        let mut tip = self.tip;
        for (index, entry) in entries.iter().enumerate() {
            self.refuse_repeat(&entry.event)?;
            let body = canonical_json(entry);
            // JSON has no NaN or infinity, and a row that cannot be read would stay for good.
            serde_json::from_str::<Entry>(&body)
                .map_err(|cause| Error::unreadable("an event, once written as JSON,", cause))?;
            let next = tip.followed_by(body.as_bytes());
            let carry = (next.length % BLOCK_ROWS == 0).then(|| {
                let mut live = self.live.clone();
                note_all(&mut live, self.tip, &entries[..=index]);
                live.to_carry()
            });
            Tags::of(&entry.event, |tags| {
                let (seq, carry, body) = (next.length, carry.as_deref().into(), body.as_bytes());
                let (prev, hash) = (&tip.head, &next.head);
                self.insert(Stored { seq, tags, carry, prev, hash, mac: &[], body })
            })?;
            tip = next;
        }
        self.db.prepare_cached("COMMIT")?.execute([])?;
        Ok(tip)
    }

    /// New rows go only on top of the last row that this writer knows.
    fn check_end(&self) -> Result<()> {
        let sql = "SELECT * FROM events ORDER BY seq DESC LIMIT 1";
        let mut last = row::select(&self.db, sql, [], |row| {
            row.check(Some(&self.key)).map(|()| chain::tip_at(row))
        })?;
        let found = last.pop().unwrap_or_else(|| Tip::empty(&self.keys.ledger_id));
        if found.length < self.tip.length {
            Err(chain::cut_off(found.length, self.tip.length))
        } else if found != self.tip {
            Err(DamageKind::Forked.at(found.length, "another writer put it there"))
        } else {
            Ok(())
        }
    }

    fn refuse_repeat(&self, event: &Event) -> Result<()> {
        let (kind, action_id) = match event {
            Event::Submitted(submission) => (row::SUBMITTED, &submission.envelope.action_id),
            Event::Finished { receipt } => (row::FINISHED, &receipt.action_id),
            _ => return Ok(()),
        };
        // Nor is an action opened after its receipt: it could never be closed.
        let sql = "SELECT 1 FROM events WHERE action_id = ? AND kind IN (?, 'FINISHED')";
        if self.db.prepare_cached(sql)?.exists((action_id, kind))? {
            return Err(Error::Duplicate { kind, action_id: action_id.clone() });
        }
        Ok(())
    }

    fn insert(&self, row: Stored<'_>) -> Result<()> {
        let run = |sql, values: &[&[ValueRef<'_>]]| {
            let values = values.iter().copied().flatten().copied().map(ToSqlOutput::Borrowed);
            self.db.prepare_cached(sql)?.execute(params_from_iter(values))
        };
        let mac = row.hmac(&self.key).finalize().into_bytes();
        let seq = ValueRef::Integer(row.seq);
        let sealed = [row.prev.into(), row.hash.into(), mac[..].into(), ValueRef::Text(row.body)];
        let sql = "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        run(sql, &[&[seq], &row.lookup_columns(), &sealed])?;
        if row.tags.is(row::FINISHED) {
            let Tags { body_id, state, caller, finished_ms, .. } = row.tags;
            let block = ValueRef::Integer(row.seq / BLOCK_ROWS);
            let sql = "INSERT INTO spans VALUES (?1, ?2, ?3, ?4, ?5, ?5, ?6, ?6) ON CONFLICT DO \
                       UPDATE SET last_seq = ?5, min_ms = min(min_ms, ?6), max_ms = max(max_ms, ?6)";
            run(sql, &[&[block, body_id, state, caller, seq, finished_ms]])?;
        }
        Ok(())
    }
}

impl Drop for Ledger {
    /// Leaves every row in the database file itself, unless a reader is in the way.
    fn drop(&mut self) {
        if let Some((notary, _lock)) = self.on_disk.take() {
            drop(notary);
            _ = self.db.execute_batch("PRAGMA busy_timeout = 100; PRAGMA wal_checkpoint(TRUNCATE)");
        }
    }
}

fn note_all(live: &mut Live, after: Tip, entries: &[Entry]) {
    for (seq, entry) in (after.length + 1..).zip(entries) {
        Tags::of(&entry.event, |tags| live.note(seq, tags));
    }
}

/// The keys come last: once they exist, so must everything else.
fn create(dir: &Path) -> Result<Keys> {
    let keys = Keys::generate()?;
    database::install(dir, |db| database::create_tables(db))?;
    let checkpoint = Checkpoint::sign(&keys, Tip::empty(&keys.ledger_id));
    files::write_json(dir, files::CHECKPOINT, &checkpoint)?;
    files::write_json(dir, files::KEYS, &keys)?;
    Ok(keys)
}
