//! `missions.db`: every card, and its steps.

use crate::api::{Card, CardStep, History, StepPhase};
use anyhow::Result;
use database::{json_rows, prepare};
use language::{Clarification, Reading};
use rusqlite::{Connection, Params, params};
use rusqlite_migration::M;
use serde::Deserialize;
use std::path::Path;

const DEFAULT_PAGE: usize = 30;
const MAX_PAGE: usize = 200;
const MAX_EXCHANGES: i64 = 1000;

/// Append only: the position in this list is the database's version.
const MIGRATIONS: &[M] = &[M::up(
    "CREATE TABLE cards (
         seq INTEGER PRIMARY KEY,
         id TEXT NOT NULL UNIQUE,
         missed INTEGER NOT NULL,
         unsettled INTEGER NOT NULL,
         card TEXT NOT NULL
     );
     CREATE INDEX missed_cards ON cards (seq) WHERE missed;
     CREATE INDEX unsettled_cards ON cards (seq) WHERE unsettled;
     CREATE TABLE steps (
         card_id TEXT NOT NULL,
         position INTEGER NOT NULL,
         step TEXT NOT NULL,
         PRIMARY KEY (card_id, position)
     );",
)];

#[derive(Debug, Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Page {
    /// Only cards older than the one with this id.
    pub before: Option<String>,
    pub limit: Option<usize>,
    /// Only what the grammar did not understand.
    pub missed: bool,
}

pub struct Conversation(Connection);

impl Conversation {
    pub fn open(path: &Path) -> Result<Self> {
        // SQLite gives its other files the mode of this one.
        super::private_file(path)?;
        let mut connection = Connection::open(path)?;
        prepare(&mut connection, MIGRATIONS)?;
        Ok(Self(connection))
    }

    /// Runs the writes as one transaction.
    pub fn together(&self, writes: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        let transaction = self.0.unchecked_transaction()?;
        writes(self)?;
        Ok(transaction.commit()?)
    }

    pub fn put_card(&self, card: &Card) -> Result<()> {
        let missed = card.understood.model.is_some()
            || card.understood.reading.is_unread()
            || matches!(
                card.understood.reading,
                Reading::Ask(Clarification::DidYouMean { .. } | Clarification::UnknownPlace { .. })
            );
        let unsettled =
            card.state.is_open() || card.steps.iter().any(|step| step.phase == StepPhase::Unknown);
        let head = serde_json::to_string(&Card { steps: Vec::new(), ..card.clone() })?;
        self.0
            .prepare_cached(
                "INSERT INTO cards (id, missed, unsettled, card) VALUES (?1, ?2, ?3, ?4)
                 ON CONFLICT (id) DO UPDATE SET missed = ?2, unsettled = ?3, card = ?4",
            )?
            .execute(params![card.id, missed, unsettled, head])?;
        card.steps.iter().enumerate().try_for_each(|(at, step)| self.put_step(&card.id, at, step))
    }

    pub fn put_step(&self, card_id: &str, index: usize, step: &CardStep) -> Result<()> {
        self.0
            .prepare_cached("INSERT OR REPLACE INTO steps VALUES (?1, ?2, ?3)")?
            .execute(params![card_id, i64::try_from(index)?, serde_json::to_string(step)?])?;
        Ok(())
    }

    pub fn page(&self, page: &Page) -> Result<History> {
        let limit = page.limit.unwrap_or(DEFAULT_PAGE).clamp(1, MAX_PAGE);
        let only = if page.missed { "missed AND" } else { "" };
        let query = format!(
            "SELECT card FROM cards
             WHERE {only} seq < iif(?1 IS NULL, {}, (SELECT seq FROM cards WHERE id = ?1))
             ORDER BY seq DESC LIMIT ?2",
            i64::MAX
        );
        let mut cards = self.cards(&query, params![page.before, limit as i64 + 1])?;
        let more = cards.len() > limit;
        cards.truncate(limit);
        let next = cards.last().filter(|_| more).map(|card| card.id.clone());
        Ok(History { cards, next })
    }

    pub fn find(&self, id: &str) -> Result<Option<Card>> {
        Ok(self.cards("SELECT card FROM cards WHERE id = ?1", [id])?.pop())
    }

    /// The newest missed cards, each with the two after it, and all without their steps.
    pub fn exchanges(&self) -> Result<Vec<Vec<Card>>> {
        let query = "SELECT (SELECT json_group_array(json(card) ORDER BY seq) FROM cards
                             WHERE seq BETWEEN first.seq AND first.seq + 2)
                     FROM cards AS first WHERE missed ORDER BY seq DESC LIMIT ?1";
        json_rows(&self.0, query, [MAX_EXCHANGES])
    }

    pub fn unsettled(&self) -> Result<Vec<Card>> {
        self.cards("SELECT card FROM cards WHERE unsettled ORDER BY seq", [])
    }

    fn cards(&self, query: &str, params: impl Params) -> Result<Vec<Card>> {
        let mut cards: Vec<Card> = json_rows(&self.0, query, params)?;
        for card in &mut cards {
            let steps = "SELECT step FROM steps WHERE card_id = ?1 ORDER BY position";
            card.steps = json_rows(&self.0, steps, [&card.id])?;
        }
        Ok(cards)
    }
}
