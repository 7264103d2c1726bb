//! `memory.db`: the experiences, their topics, and how far the ledger has been read.

use crate::experience::{Experience, Scope};
use crate::fact::{Fact, WINDOW};
use crate::topic::Topic;
use anyhow::{Context, Result};
use contracts::{Home, Pose, Receipt, canonical_hash};
use database::{json_rows, prepare};
use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior, params};
use rusqlite_migration::M;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::time::Duration;

/// How long a writer waits for another, such as a learner that was frozen in mid-write.
const BUSY_WAIT: Duration = Duration::from_secs(2);

/// Append only: the position in this list is the database's version.
const MIGRATIONS: &[M] = &[M::up(
    "CREATE TABLE progress (last_action_id TEXT);
     INSERT INTO progress VALUES (NULL);
     CREATE TABLE experiences (
         seq INTEGER PRIMARY KEY,
         action_id TEXT NOT NULL UNIQUE,
         scope TEXT NOT NULL,
         at_ms INTEGER NOT NULL,
         failed INTEGER NOT NULL,
         experience TEXT NOT NULL
     );
     CREATE INDEX failures ON experiences (scope, at_ms) WHERE failed;
     CREATE TABLE topics (
         id TEXT PRIMARY KEY,
         scope TEXT NOT NULL,
         kind TEXT NOT NULL,
         x REAL NOT NULL,
         y REAL NOT NULL,
         last_seq INTEGER NOT NULL,
         heading TEXT NOT NULL
     );
     CREATE INDEX nearby_topics ON topics (scope, kind, x, y);
     CREATE INDEX recent_topics ON topics (last_seq);
     CREATE TABLE mentions (topic TEXT, seq INTEGER, PRIMARY KEY (topic, seq)) WITHOUT ROWID;
     CREATE INDEX mentions_of ON mentions (seq);
     CREATE TABLE forgotten (topic TEXT PRIMARY KEY, through_ms INTEGER NOT NULL);",
)];

#[derive(Serialize, Deserialize)]
pub(crate) struct Heading {
    pub id: String,
    pub scope: Scope,
    pub topic: Topic,
}

impl Heading {
    fn new(scope: &Scope, topic: &Topic) -> Self {
        let id = canonical_hash(&(scope, topic))[..12].into();
        Self { id, scope: scope.clone(), topic: topic.clone() }
    }
}

pub struct Memory(pub(crate) Connection);

impl Memory {
    pub fn open(home: &Home) -> Result<Self> {
        let path = home.memory();
        let open = || {
            if !path.try_exists()? {
                service::private_dir(&home.agent())?;
                service::open_private(&path)?;
            }
            let connection = Connection::open(&path)?;
            connection.busy_timeout(BUSY_WAIT)?;
            Self::on(connection)
        };
        // Of two processes that make the file at once, one loses.
        open().or_else(|_| open()).with_context(|| {
            format!(
                "cannot use {}; once it is moved away, the ledger fills a new one",
                path.display()
            )
        })
    }

    fn on(mut connection: Connection) -> Result<Self> {
        prepare(&mut connection, MIGRATIONS)?;
        Ok(Self(connection))
    }

    /// The action id of the last receipt that was read.
    pub fn cursor(&self) -> Result<Option<String>> {
        Ok(self.0.query_one("SELECT last_action_id FROM progress", [], |row| row.get(0))?)
    }

    /// Reads on by one page, and returns whether there may be more. `next` gives the receipts after
    /// a cursor, or `None` if the ledger does not know it. That ledger is another one, so all starts
    /// again: no fact may cite a receipt that cannot be looked up.
    pub fn learn(
        &self,
        next: impl FnOnce(Option<&str>) -> Result<Option<Vec<Receipt>>>,
    ) -> Result<bool> {
        let cursor = self.cursor()?;
        self.take(cursor.as_deref(), next(cursor.as_deref())?)
    }

    /// The second half of [`Memory::learn`], for a caller that has fetched the page itself.
    pub fn take(&self, cursor: Option<&str>, page: Option<Vec<Receipt>>) -> Result<bool> {
        if page.as_ref().is_some_and(Vec::is_empty) {
            return Ok(false);
        }
        let transaction = Transaction::new_unchecked(&self.0, TransactionBehavior::Immediate)?;
        // Another process may have read this page meanwhile.
        if self.cursor()?.as_deref() == cursor {
            match &page {
                Some(receipts) => receipts.iter().try_for_each(|receipt| self.file(receipt))?,
                None => self.0.execute_batch(
                    "DELETE FROM experiences; DELETE FROM topics; DELETE FROM mentions;",
                )?,
            }
            let last = page.iter().flatten().last().map(|receipt| &receipt.action_id);
            self.0.execute("UPDATE progress SET last_action_id = ?1", [last])?;
        }
        transaction.commit()?;
        Ok(true)
    }

    /// Drops a fact with its evidence so far. Later receipts can establish it anew.
    pub fn forget(&self, id: &str) -> Result<Option<Fact>> {
        let Some(heading) = self.heading(id)? else { return Ok(None) };
        let Some(fact) = self.fact(heading)? else { return Ok(None) };
        self.0.execute_batch("PRAGMA synchronous = FULL")?;
        self.0.execute(
            "INSERT OR REPLACE INTO forgotten VALUES (?1, ?2)",
            params![id, fact.updated_at.0],
        )?;
        Ok(Some(fact))
    }

    /// Derives everything again from `next`, as far as this memory has read. Returns the facts, and
    /// a sentence for each way in which this memory differs from them.
    pub fn verify(
        &self,
        mut next: impl FnMut(Option<&str>) -> Result<Option<Vec<Receipt>>>,
    ) -> Result<(Vec<Fact>, Vec<String>)> {
        let _snapshot = self.0.unchecked_transaction()?;
        // An empty name is a private file that SQLite removes again.
        let (fresh, end) = (Self::on(Connection::open("")?)?, self.cursor()?);
        let mut up_to_end = |after: Option<&str>| {
            let mut page = next(after)?.context("the ledger was replaced meanwhile")?;
            let last = page.iter().position(|receipt| Some(&receipt.action_id) == end.as_ref());
            page.truncate(last.map_or(page.len(), |last| last + 1));
            Ok(Some(page))
        };
        while fresh.cursor()? != end && fresh.learn(&mut up_to_end)? {}
        let mut forgotten = self.0.prepare("SELECT * FROM forgotten")?;
        for row in forgotten.query_map([], |row| <(String, i64)>::try_from(row))? {
            fresh.0.execute("INSERT INTO forgotten VALUES (?1, ?2)", row?)?;
        }

        let derived = fresh.facts(usize::MAX)?;
        let stored = self.facts(usize::MAX)?.into_iter().map(|fact| (fact.id.clone(), fact));
        let (mut stored, mut problems) = (BTreeMap::from_iter(stored), Vec::new());
        for fact in &derived {
            match stored.remove(&fact.id) {
                Some(kept) if kept == *fact => {}
                Some(_) => problems.push(format!("fact {} is not what its receipts say", fact.id)),
                None => problems.push(format!("fact {} is missing", fact.id)),
            }
        }
        problems.extend(stored.keys().map(|id| format!("fact {id} follows from no receipt")));
        if problems.is_empty() && self.fingerprint()? != fresh.fingerprint()? {
            problems.push("the older experiences are not what the receipts say".into());
        }
        Ok((derived, problems))
    }

    fn fingerprint(&self) -> Result<String> {
        let sql = "SELECT scope || at_ms || failed || experience FROM experiences ORDER BY seq";
        let mut statement = self.0.prepare(sql)?;
        let mut rows = statement.query_map([], |row| row.get::<_, String>(0))?;
        rows.try_fold(String::new(), |before, row| {
            Ok(contracts::sha256_hex((before + &row?).as_bytes()))
        })
    }

    fn heading(&self, id: &str) -> Result<Option<Heading>> {
        Ok(json_rows(&self.0, "SELECT heading FROM topics WHERE id = ?1", [id])?.pop())
    }

    /// Oldest first.
    pub(crate) fn near(
        &self,
        scope: &Scope,
        kind: &str,
        (at, metres): (Pose, f64),
    ) -> Result<Vec<Heading>> {
        let sql = "SELECT heading FROM topics WHERE scope = ?1 AND kind = ?2
                   AND x BETWEEN ?3 - ?5 AND ?3 + ?5
                   AND (x - ?3) * (x - ?3) + (y - ?4) * (y - ?4) <= ?5 * ?5 ORDER BY rowid";
        json_rows(&self.0, sql, params![scope.key(), kind, at.x, at.y, metres])
    }

    /// The known topic that is the same as this one.
    pub(crate) fn find(&self, scope: &Scope, topic: &Topic) -> Result<Option<Heading>> {
        let Some(vicinity) = topic.vicinity() else {
            return self.heading(&Heading::new(scope, topic).id);
        };
        Ok(self
            .near(scope, topic.kind(), vicinity)?
            .into_iter()
            .find(|it| it.topic.agrees_with(topic)))
    }

    /// Newest first, with what was forgotten: filing must depend on the ledger alone.
    pub(crate) fn evidence(&self, id: &str) -> Result<Vec<Experience>> {
        let sql = "SELECT experience FROM mentions JOIN experiences USING (seq)
                   WHERE topic = ?1 ORDER BY seq DESC LIMIT ?2";
        json_rows(&self.0, sql, params![id, WINDOW as i64])
    }

    pub(crate) fn fact(&self, Heading { id, scope, topic }: Heading) -> Result<Option<Fact>> {
        let sql = "SELECT through_ms FROM forgotten WHERE topic = ?1";
        let through_ms =
            self.0.prepare_cached(sql)?.query_one([&id], |row| row.get(0)).optional()?;
        let mut evidence = self.evidence(&id)?;
        evidence.retain(|it| through_ms.is_none_or(|ms| it.at.0 > ms));
        Ok(Fact::derive(id, scope, topic, &evidence))
    }

    pub(crate) fn experience(&self, action_id: &str) -> Result<Option<Experience>> {
        let sql = "SELECT experience FROM experiences WHERE action_id = ?1";
        Ok(json_rows(&self.0, sql, [action_id])?.pop())
    }

    /// Files the experience under each topic. `at` places a topic that has no pose of its own.
    pub(crate) fn put(
        &self,
        scope: &Scope,
        experience: &Experience,
        topics: &[(Topic, Option<Pose>)],
    ) -> Result<()> {
        let failed = experience.trip().is_some_and(|trip| trip.failed());
        let (key, json) = (scope.key(), serde_json::to_string(experience)?);
        let sql =
            "INSERT OR IGNORE INTO experiences VALUES (NULL, ?1, ?2, ?3, ?4, ?5) RETURNING seq";
        let row = params![experience.action_id, key, experience.at.0, failed, json];
        let seq = self.0.prepare_cached(sql)?.query_one(row, |row| row.get::<_, i64>(0));
        let Some(seq) = seq.optional()? else { return Ok(()) };
        for (topic, at) in topics {
            let heading = self.find(scope, topic)?.unwrap_or_else(|| Heading::new(scope, topic));
            let at = heading.topic.vicinity().map(|(pose, _)| pose).or(*at).unwrap_or_default();
            let sql = "INSERT INTO topics VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
                       ON CONFLICT (id) DO UPDATE SET x = ?4, y = ?5, last_seq = ?6";
            let json = serde_json::to_string(&heading)?;
            self.0.prepare_cached(sql)?.execute(params![
                heading.id,
                key,
                topic.kind(),
                at.x,
                at.y,
                seq,
                json
            ])?;
            let sql = "INSERT OR IGNORE INTO mentions VALUES (?1, ?2)";
            self.0.prepare_cached(sql)?.execute(params![heading.id, seq])?;
        }
        Ok(())
    }
}
