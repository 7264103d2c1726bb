//! The walk along the chain, holding it to the checkpoints that it passes.

use crate::database::{self, BLOCK_ROWS};
use crate::keys::{Keys, RowKey};
use crate::row::{self, Stored, Tip};
use crate::{Checkpoint, DamageKind, Result, Seq, diagnosis, live::Live};
use rusqlite::Connection;

pub struct Chain<'a> {
    pub tip: Tip,
    pub checkpoints: &'a [Checkpoint],
}

impl Chain<'_> {
    /// Moves on to `next`, unless a checkpoint signed another history of that length.
    pub fn reach(&mut self, next: Tip) -> Result<()> {
        self.tip = next;
        let differs =
            |signed: &Checkpoint| signed.length == next.length && signed.head != next.head;
        if self.checkpoints.iter().any(differs) {
            let detail =
                "a checkpoint signed other rows up to here: they were rolled back or rewritten";
            return Err(DamageKind::Forked.at(next.length, detail));
        }
        Ok(())
    }

    /// Ahead of a checkpoint is a crash or a busy writer; behind one is a loss.
    pub fn end(&self) -> Result<Tip> {
        let length = self.tip.length;
        match self.checkpoints.iter().find(|signed| signed.length > length) {
            Some(signed) => Err(cut_off(length, signed.length)),
            None => Ok(self.tip),
        }
    }

    /// Checks the next rows, a block's worth at most, and says whether there were any. Reads are
    /// kept that short because the WAL cannot be reused under an open one.
    pub fn advance(
        &mut self,
        db: &Connection,
        key: &RowKey,
        mut each: impl FnMut(Stored<'_>) -> Result<()>,
    ) -> Result<bool> {
        let from = if self.tip.length == 0 { Seq::MIN } else { self.tip.length + 1 };
        let sql = "SELECT * FROM events WHERE seq >= ? ORDER BY seq LIMIT ?";
        let rows = row::select(db, sql, [from, BLOCK_ROWS], |row| {
            let in_place = row.seq == self.tip.length + 1 && row.prev == self.tip.head;
            if !in_place || row.check(Some(key)).is_err() {
                return Err(diagnosis::explain(db, key, self.tip, row)?);
            }
            self.reach(tip_at(row))?;
            each(row)
        })?;
        Ok(!rows.is_empty())
    }
}

pub fn cut_off(length: Seq, expected: Seq) -> crate::Error {
    DamageKind::CutOff.at(length + 1, format!("it has {length} rows, and once had {expected}"))
}

/// Of a row that passed its check.
pub fn tip_at(row: Stored<'_>) -> Tip {
    Tip { length: row.seq, head: row.hash.try_into().expect("the check compared it to a hash") }
}

/// The check at start-up: from the end of the last block before `signed`, to the end of the ledger.
pub fn resume(db: &Connection, keys: &Keys, signed: Checkpoint) -> Result<(Tip, Live)> {
    database::check_schema(db)?;
    let last = db.query_one("SELECT ifnull(max(seq), 0) FROM events", [], |row| row.get(0))?;
    if last < signed.length {
        return Err(cut_off(last, signed.length));
    }
    let key = keys.for_rows();
    let block_end = signed.length - signed.length % BLOCK_ROWS;
    let mut chain = Chain { tip: Tip::empty(&keys.ledger_id), checkpoints: &[signed] };
    let mut live = Live::default();
    let mut note = |row: Stored<'_>| {
        live.note(row.seq, row.tags);
        Ok(())
    };
    if block_end > 0 {
        row::fetch(db, &key, block_end, |row| {
            chain.reach(tip_at(row))?;
            let carried = Live::rows_in(row::bytes(row.carry));
            carried.into_iter().try_for_each(|seq| row::fetch(db, &key, seq, &mut note))
        })?;
    }
    while chain.advance(db, &key, &mut note)? {}
    Ok((chain.end()?, live))
}
