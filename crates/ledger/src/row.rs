//! One row of `events`: its columns, its hash and its HMAC.

use crate::{DamageKind, Error, Hash, Result, Seq, keys::RowKey};
use contracts::{Entry, Event};
use hmac::Mac;
use rusqlite::{Connection, types::ValueRef};
use sha2::{Digest, Sha256};

pub const SUBMITTED: &str = "SUBMITTED";
pub const STARTED: &str = "STARTED";
pub const FINISHED: &str = "FINISHED";
pub const EPISODE: &str = "EPISODE";
pub const POSTURE: &str = "POSTURE";

/// Stops and orders that name no action are indexed under this id, which no action can have.
pub const ANY_ACTION: &str = "";

/// The end of a chain.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Tip {
    pub length: Seq,
    pub head: Hash,
}

impl Tip {
    pub fn empty(ledger_id: &str) -> Self {
        Self { length: 0, head: Sha256::digest(ledger_id).into() }
    }

    pub fn followed_by(self, body: &[u8]) -> Self {
        Self { length: self.length + 1, head: link(&self.head, body) }
    }
}

pub fn link(prev: &[u8], body: &[u8]) -> Hash {
    Sha256::new().chain_update(prev).chain_update(body).finalize().into()
}

/// The columns that rows are found by, in the table's order. All repeat something in the body.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Tags<'a> {
    pub kind: ValueRef<'a>,
    pub action_id: ValueRef<'a>,
    pub trace_id: ValueRef<'a>,
    pub body_id: ValueRef<'a>,
    pub state: ValueRef<'a>,
    pub caller: ValueRef<'a>,
    pub finished_ms: ValueRef<'a>,
}

impl Tags<'_> {
    /// Lends the tags of an event.
    pub fn of<T>(event: &Event, with: impl FnOnce(Tags<'_>) -> T) -> T {
        let (kind, otherwise) = match event {
            Event::DaemonStarted { .. } => ("DAEMON_STARTED", None),
            Event::Submitted(_) => (SUBMITTED, None),
            Event::Started(_) => (STARTED, None),
            Event::Finished { .. } => (FINISHED, None),
            Event::Episode { .. } => (EPISODE, None),
            Event::Stop { .. } => ("STOP", Some(ANY_ACTION)),
            Event::Operator { .. } => ("OPERATOR", Some(ANY_ACTION)),
            Event::BodyChanged(_) => ("BODY_CHANGED", None),
            Event::Posture(_) => (POSTURE, None),
        };
        let receipt = if let Event::Finished { receipt } = event { Some(receipt) } else { None };
        let state = receipt.map(|receipt| receipt.final_state.to_string());
        with(Tags {
            kind: kind.into(),
            action_id: event.action_id().or(otherwise).into(),
            trace_id: receipt.and_then(|receipt| receipt.trace_id.as_deref()).into(),
            body_id: receipt.map(|receipt| &*receipt.body_id).into(),
            state: state.as_deref().into(),
            caller: receipt.map(|receipt| &*receipt.caller.name).into(),
            finished_ms: receipt.map_or(ValueRef::Null, |r| ValueRef::Integer(r.finished_at.0)),
        })
    }

    pub fn is(&self, kind: &str) -> bool {
        self.kind == kind.into()
    }
}

/// A row as the database has it. Nothing in it is to be believed before [`Stored::check`].
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    pub seq: Seq,
    pub tags: Tags<'a>,
    /// On the last row of a block: the rows that still matter to a restart.
    pub carry: ValueRef<'a>,
    pub prev: &'a [u8],
    pub hash: &'a [u8],
    pub mac: &'a [u8],
    pub body: &'a [u8],
}

impl<'a> Stored<'a> {
    /// From `SELECT * FROM events`.
    fn read(row: &'a rusqlite::Row<'_>) -> Result<Self> {
        let column = |index: usize| {
            row.get_ref(index).map_err(|_| DamageKind::Corrupt.because("a column was dropped"))
        };
        Ok(Self {
            seq: row.get(0)?,
            tags: Tags {
                kind: column(1)?,
                action_id: column(2)?,
                trace_id: column(3)?,
                body_id: column(4)?,
                state: column(5)?,
                caller: column(6)?,
                finished_ms: column(7)?,
            },
            carry: column(8)?,
            prev: bytes(column(9)?),
            hash: bytes(column(10)?),
            mac: bytes(column(11)?),
            body: bytes(column(12)?),
        })
    }

    /// The columns between `seq` and `prev`.
    pub fn lookup_columns(&self) -> [ValueRef<'a>; 8] {
        let Tags { kind, action_id, trace_id, body_id, state, caller, finished_ms } = self.tags;
        [kind, action_id, trace_id, body_id, state, caller, finished_ms, self.carry]
    }

    /// Covers the lookup columns too, so that verification need not parse the body to trust them.
    pub fn hmac(&self, key: &RowKey) -> RowKey {
        let mut mac = key.clone().chain_update(self.seq.to_be_bytes()).chain_update(self.hash);
        for value in self.lookup_columns() {
            let (mark, content): (u8, &[u8]) = match value {
                ValueRef::Null => (b'n', &[]),
                ValueRef::Integer(number) => (b'i', &number.to_be_bytes()),
                ValueRef::Real(number) => (b'r', &number.to_be_bytes()),
                // 0xFF ends a column, and is in no UTF-8 text. The one blob comes last.
                ValueRef::Text(text) if !text.contains(&0xFF) => (b't', text),
                ValueRef::Text(text) => (b'x', text),
                ValueRef::Blob(blob) => (b'b', blob),
            };
            mac.update(&[0xFF, mark]);
            mac.update(content);
        }
        mac
    }

    pub fn fits_its_hash(&self) -> bool {
        self.prev.len() == size_of::<Hash>() && link(self.prev, self.body) == self.hash
    }

    /// Whether the writer wrote this row in this place. Without a key, only that it is whole.
    pub fn check(&self, key: Option<&RowKey>) -> Result<()> {
        if !self.fits_its_hash() {
            return Err(DamageKind::Edited.at(self.seq, "its content does not match its hash"));
        }
        if key.is_some_and(|key| self.hmac(key).verify_slice(self.mac).is_err()) {
            let retagged = |entry: Entry| Tags::of(&entry.event, |tags| tags != self.tags);
            return Err(if self.entry().is_ok_and(retagged) {
                DamageKind::Edited
                    .at(self.seq, "a column that it is found by differs from its body")
            } else {
                DamageKind::Forged.at(self.seq, "its HMAC was not made with this ledger's key")
            });
        }
        Ok(())
    }

    pub fn entry(&self) -> Result<Entry> {
        serde_json::from_slice(self.body)
            .map_err(|cause| Error::unreadable(format_args!("row {}", self.seq), cause))
    }
}

pub fn bytes(value: ValueRef<'_>) -> &[u8] {
    value.as_bytes().unwrap_or_default()
}

/// Runs a `SELECT * FROM events`, and collects what `each` makes of its rows.
pub fn select<T>(
    db: &Connection,
    sql: &str,
    params: impl rusqlite::Params,
    mut each: impl FnMut(Stored<'_>) -> Result<T>,
) -> Result<Vec<T>> {
    db.prepare_cached(sql)?.query_and_then(params, |row| each(Stored::read(row)?))?.collect()
}

/// Lends row `seq`, which must be there and pass its check.
pub fn fetch<T>(
    db: &Connection,
    key: &RowKey,
    seq: Seq,
    mut with: impl FnMut(Stored<'_>) -> Result<T>,
) -> Result<T> {
    let sql = "SELECT * FROM events WHERE seq = ?";
    let mut found = select(db, sql, [seq], |row| row.check(Some(key)).and_then(|()| with(row)))?;
    found.pop().ok_or_else(|| DamageKind::Deleted.at(seq, "it is missing"))
}
