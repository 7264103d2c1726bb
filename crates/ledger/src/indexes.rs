//! Shows that the indexes and `spans` say what the rows say, in constant memory.
//!
//! Each side is reduced to a sum of hashes, under a key drawn for this one check.

use crate::database::{self, BLOCK_ROWS};
use crate::row::{self, Stored};
use crate::{DamageKind, Result, Seq};
use rusqlite::{Connection, types::ValueRef};
use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::num::Wrapping;

/// What the rows seen so far call for.
#[derive(Default)]
pub struct Expected {
    hasher: RandomState,
    action_ids: Wrapping<u64>,
    trace_ids: Wrapping<u64>,
    spans: Wrapping<u64>,
    block: Seq,
    /// The spans of `block` by body, state and caller: first and last row, least and greatest time.
    block_spans: BTreeMap<u64, [i64; 4]>,
}

impl Expected {
    pub fn note(&mut self, Stored { seq, tags, .. }: Stored<'_>) {
        if let ValueRef::Text(id) = tags.action_id {
            self.action_ids += self.hasher.hash_one((id, seq));
        }
        if let ValueRef::Text(id) = tags.trace_id {
            self.trace_ids += self.hasher.hash_one((id, seq));
        }
        if let ValueRef::Integer(ms) = tags.finished_ms {
            if seq / BLOCK_ROWS != self.block {
                self.close_block();
                self.block = seq / BLOCK_ROWS;
            }
            let class = [tags.body_id, tags.state, tags.caller].map(row::bytes);
            let span = self.block_spans.entry(self.hasher.hash_one(class));
            let [_, last, min, max] = span.or_insert([seq, seq, ms, ms]);
            (*last, *min, *max) = (seq, ms.min(*min), ms.max(*max));
        }
    }

    fn close_block(&mut self) {
        for (class, span) in std::mem::take(&mut self.block_spans) {
            self.spans += self.hasher.hash_one((self.block, class, span));
        }
    }

    /// `db` must be in the transaction in which the last rows were read.
    pub fn compare(mut self, db: &Connection) -> Result<()> {
        self.close_block();
        database::check_schema(db)?;
        let sums = [
            ("the index of action ids", self.action_ids, self.sum_index(db, "action_id")?),
            ("the index of trace ids", self.trace_ids, self.sum_index(db, "trace_id")?),
            ("the table `spans`", self.spans, self.sum_spans(db)?),
        ];
        match sums.iter().find(|(_, expected, found)| Some(*expected) != *found) {
            Some((name, ..)) => {
                Err(DamageKind::IndexAltered.because(format!("{name} disagrees with the rows")))
            }
            None => Ok(()),
        }
    }

    /// `None` if an entry is no text, or is out of order, where a search would miss it.
    fn sum_index(&self, db: &Connection, column: &str) -> Result<Option<Wrapping<u64>>> {
        let mut query = db.prepare(&format!(
            "SELECT {column}, seq FROM events INDEXED BY events_{column} WHERE {column} IS NOT NULL"
        ))?;
        let mut entries = query.query([])?;
        let (mut sum, mut last_id, mut last_seq) = (Wrapping(0), Vec::new(), 0);
        while let Some(entry) = entries.next()? {
            let (ValueRef::Text(id), seq) = (entry.get_ref(0)?, entry.get::<_, Seq>(1)?) else {
                return Ok(None);
            };
            if (id, seq) <= (&last_id, last_seq) {
                return Ok(None);
            }
            sum += self.hasher.hash_one((id, seq));
            id.clone_into(&mut last_id);
            last_seq = seq;
        }
        Ok(Some(sum))
    }

    /// `None` if a column has the wrong type.
    fn sum_spans(&self, db: &Connection) -> Result<Option<Wrapping<u64>>> {
        let mut query = db.prepare("SELECT * FROM spans")?;
        let hashes = query.query_map([], |span| {
            let (block, body_id, state, caller, first, last, min, max) = span.try_into()?;
            let class: [String; 3] = [body_id, state, caller];
            let class = self.hasher.hash_one(class.each_ref().map(String::as_bytes));
            Ok(self.hasher.hash_one::<(Seq, u64, [i64; 4])>((
                block,
                class,
                [first, last, min, max],
            )))
        })?;
        Ok(hashes.map(|hash| hash.ok().map(Wrapping)).sum())
    }
}
