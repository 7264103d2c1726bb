//! Questions to a ledger, with its writer running or not. Every row in an answer has been checked.

use crate::keys::{Keys, RowKey};
use crate::row::{self, Stored};
use crate::{DamageKind, Error, Result, Seq, database, files};
use contracts::{Entry, Event, FinalState, Receipt, Timestamp, canonical_json};
use rusqlite::{Connection, OptionalExtension, params};
use serde::Serialize;
use std::{io::Write, ops::ControlFlow, path::Path, sync::Arc};

pub struct Reader {
    db: Connection,
    key: Option<RowKey>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Row {
    pub seq: Seq,
    #[serde(flatten)]
    pub entry: Entry,
}

/// Which receipts to list. They come in the order in which they were recorded.
#[derive(Debug, Clone, Default)]
pub struct Filter {
    pub body_id: Option<String>,
    pub state: Option<FinalState>,
    pub except_state: Option<FinalState>,
    /// The caller's name.
    pub caller: Option<String>,
    pub trace_id: Option<String>,
    /// Finished at or after this.
    pub since: Option<Timestamp>,
    /// Finished before this.
    pub until: Option<Timestamp>,
    pub newest_first: bool,
    pub limit: Option<usize>,
    /// For paging: the action id of the last receipt on the page before.
    pub after: Option<String>,
}

impl Reader {
    pub fn open(dir: &Path) -> Result<Self> {
        let db = database::read_only(dir)?;
        let has_key = files::exists(&dir.join(files::KEYS))?;
        Ok(Self { db, key: has_key.then(|| Keys::read(dir)).transpose()?.map(|k| k.for_rows()) })
    }

    /// False for a copy without its key file, whose rows anyone could have written.
    pub fn has_key(&self) -> bool {
        self.key.is_some()
    }

    pub fn receipt(&self, action_id: &str) -> Result<Option<Receipt>> {
        receipt(&self.db, self.key.as_ref(), action_id)
    }

    pub fn episode_hash(&self, action_id: &str) -> Result<Option<String>> {
        Ok(match latest(&self.db, self.key.as_ref(), action_id, row::EPISODE)? {
            Some(Row { entry: Entry { event: Event::Episode { sha256, .. }, .. }, .. }) => {
                Some(sha256)
            }
            _ => None,
        })
    }

    /// An action's own rows, with the operator's orders and its body's stops while it was open.
    pub fn story(&self, action_id: &str) -> Result<Vec<Row>> {
        let sql = "SELECT * FROM events WHERE action_id = ? AND seq BETWEEN ? AND ?";
        let rows = |id: &str, first: Seq, last: Seq| {
            row::select(&self.db, sql, (id, first, last), |row| checked(row, self.key.as_ref()))
        };
        let mut story = rows(action_id, 1, Seq::MAX)?;
        story.retain(|row| row.entry.event.action_id() == Some(action_id));
        let Some((first, body)) = story.iter().find_map(|row| match &row.entry.event {
            Event::Submitted(submission) => Some((row.seq, submission.envelope.body_id.clone())),
            _ => None,
        }) else {
            return Ok(story);
        };
        let finished = story.iter().find(|row| matches!(row.entry.event, Event::Finished { .. }));
        let meanwhile = rows(row::ANY_ACTION, first, finished.map_or(Seq::MAX, |row| row.seq))?;
        story.extend(meanwhile.into_iter().filter(|row| match &row.entry.event {
            Event::Stop { body_id: Some(stopped), .. } => *stopped == body,
            event => event.action_id().is_none(),
        }));
        story.sort_by_key(|row| row.seq);
        Ok(story)
    }

    /// Streams receipts. No read is open while `each` runs, so a slow one never holds up the WAL.
    pub fn receipts(
        &self,
        filter: &Filter,
        mut each: impl FnMut(Receipt) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut left = filter.limit.unwrap_or(usize::MAX);
        let mut unread = (1, self.length()?);
        let past = |(first, last): (Seq, Seq), read: (Seq, Seq)| match filter.newest_first {
            true => (first, read.0 - 1),
            false => (read.1 + 1, last),
        };
        if let Some(action_id) = &filter.after {
            let row = latest(&self.db, self.key.as_ref(), action_id, row::FINISHED)?;
            let seq = row.ok_or_else(|| Error::UnknownCursor(action_id.clone()))?.seq;
            unread = past(unread, (seq, seq));
        }
        while left != 0
            && let Some(stretch) = self.next_stretch(filter, unread)?
        {
            for receipt in self.receipts_in(filter, stretch, left)? {
                left -= 1;
                if each(receipt).is_break() {
                    return Ok(());
                }
            }
            unread = past(unread, stretch);
        }
        Ok(())
    }

    /// Writes every row as a line of JSON, oldest first, in the same way. Rows before a damaged one
    /// are written.
    pub fn write_rows(&self, out: &mut impl Write) -> Result<()> {
        let sql = "SELECT * FROM events WHERE seq BETWEEN ? AND ?";
        let missing = |seq| DamageKind::Deleted.at(seq, "it is missing");
        let (length, mut next, mut lines) = (self.length()?, 1, Vec::new());
        while next <= length {
            let last = length.min(next + database::BLOCK_ROWS - 1);
            let read = row::select(&self.db, sql, [next, last], |row| {
                if row.seq != next {
                    return Err(missing(next));
                }
                next += 1;
                self.add_line(row, &mut lines)
            });
            out.write_all(&lines)?;
            lines.clear();
            read?;
            if next <= last {
                return Err(missing(next));
            }
        }
        Ok(())
    }

    /// The writer has read back every body under its HMAC, so only other bodies need parsing.
    fn add_line(&self, row: Stored<'_>, lines: &mut Vec<u8>) -> Result<()> {
        row.check(self.key.as_ref())?;
        let parsed = self.key.is_none().then(|| row.entry()).transpose()?;
        let respelled = parsed.as_ref().map(canonical_json);
        write!(lines, r#"{{"seq":{},"#, row.seq)?;
        lines.extend_from_slice(&respelled.as_ref().map_or(row.body, String::as_bytes)[1..]);
        lines.push(b'\n');
        Ok(())
    }

    fn length(&self) -> Result<Seq> {
        Ok(self.db.query_one("SELECT ifnull(max(seq), 0) FROM events", [], |row| row.get(0))?)
    }

    /// The next of the `unread` rows that may hold a match: one row of a trace, or part of a block.
    fn next_stretch(&self, filter: &Filter, unread: (Seq, Seq)) -> Result<Option<(Seq, Seq)>> {
        let (order, rows) = (filter.order(), database::BLOCK_ROWS);
        let sql = if filter.trace_id.is_some() {
            format!(
                "SELECT seq, seq FROM events WHERE trace_id = ?8 AND seq BETWEEN ?1 AND ?2
                 AND {SAME_CLASS} ORDER BY seq {order} LIMIT 1"
            )
        } else {
            format!(
                "SELECT max(min(first_seq), ?1), min(max(last_seq), ?2) FROM spans
                 WHERE block BETWEEN ?1 / {rows} AND ?2 / {rows} AND ?1 <= ?2
                 AND last_seq >= ?1 AND first_seq <= ?2 AND max_ms >= ?6 AND min_ms < ?7
                 AND {SAME_CLASS} AND ?8 IS NULL GROUP BY block ORDER BY block {order} LIMIT 1"
            )
        };
        let mut query = self.db.prepare_cached(&sql)?;
        Ok(filter.bind(unread, |all| query.query_row(all, |row| row.try_into())).optional()?)
    }

    fn receipts_in(&self, filter: &Filter, rows: (Seq, Seq), most: usize) -> Result<Vec<Receipt>> {
        let most = most.min(database::BLOCK_ROWS as usize);
        let sql = format!(
            "SELECT * FROM events WHERE seq BETWEEN ?1 AND ?2 AND finished_ms >= ?6
             AND finished_ms < ?7 AND {SAME_CLASS} AND (?8 IS NULL OR trace_id = ?8)
             ORDER BY seq {} LIMIT {most}",
            filter.order()
        );
        let read = |row: Stored<'_>| checked(row, self.key.as_ref());
        let rows = filter.bind(rows, |all| row::select(&self.db, &sql, all, read))?;
        Ok(rows.into_iter().filter_map(into_receipt).collect())
    }
}

const SAME_CLASS: &str = "(?3 IS NULL OR body_id = ?3) AND (?4 IS NULL OR state = ?4)
    AND (?5 IS NULL OR caller = ?5) AND (?9 IS NULL OR state != ?9)";

impl Filter {
    fn order(&self) -> &str {
        if self.newest_first { "DESC" } else { "ASC" }
    }

    /// Lends the parameters `?1` to `?9`.
    fn bind<T>(&self, rows: (Seq, Seq), run: impl FnOnce(&[&dyn rusqlite::ToSql]) -> T) -> T {
        let Self { body_id, caller, trace_id, .. } = self;
        let [state, except] = [self.state, self.except_state].map(|it| it.map(|it| it.to_string()));
        let since = self.since.map_or(i64::MIN, |time| time.0);
        let until = self.until.map_or(i64::MAX, |time| time.0);
        run(params![rows.0, rows.1, body_id, state, caller, since, until, trace_id, except])
    }
}

pub fn receipt(db: &Connection, key: Option<&RowKey>, action_id: &str) -> Result<Option<Receipt>> {
    Ok(latest(db, key, action_id, row::FINISHED)?.and_then(into_receipt))
}

fn latest(db: &Connection, key: Option<&RowKey>, id: &str, kind: &str) -> Result<Option<Row>> {
    let sql = "SELECT * FROM events WHERE action_id = ? AND kind = ? ORDER BY seq DESC LIMIT 1";
    let row = row::select(db, sql, [id, kind], |row| checked(row, key))?.pop();
    match row {
        Some(row) if row.entry.event.action_id() != Some(id) => {
            Err(DamageKind::IndexAltered.at(row.seq, "it is indexed under another action's id"))
        }
        row => Ok(row),
    }
}

fn checked(row: Stored<'_>, key: Option<&RowKey>) -> Result<Row> {
    row.check(key)?;
    Ok(Row { seq: row.seq, entry: row.entry()? })
}

fn into_receipt(row: Row) -> Option<Receipt> {
    match row.entry.event {
        Event::Finished { receipt } => Some(Arc::unwrap_or_clone(receipt)),
        _ => None,
    }
}
