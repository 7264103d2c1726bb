//! The review list: what the robot could learn, for a person to accept, dismiss or undo.

mod book;
mod decide;
mod doubts;
mod suggestions;

pub use book::{Book, Change, Deed, Lesson};
pub use decide::Decision;
pub(crate) use decide::decide;

use crate::agent::Agent;
use crate::chat;
use crate::wording::phrase;
use contracts::{Home, Problem, Timestamp, canonical_hash, code};
use language::{Lang, Reading};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::sync::Arc;
use tokio::sync::{Mutex, watch};

/// `GET /v1/review`
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Review {
    /// Suggestions first, then sentences, newest first.
    pub items: Vec<Item>,
    /// Oldest first.
    pub changes: Vec<Change>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Item {
    pub id: String,
    pub origin: Origin,
    /// A sentence, a name for a place, or a suggestion with its evidence.
    pub text: String,
    pub is_name: bool,
    /// The whole message that it came from.
    pub said: String,
    pub count: usize,
    pub at: Timestamp,
    /// What accepting it would teach. Without one, the reviewer says what it means.
    pub lesson: Option<Lesson>,
    /// The lesson in words.
    pub meaning: Option<String>,
    /// The receipts behind a suggestion.
    pub action_ids: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Missed,
    /// The user said yes to a model's reading, or to a similar name.
    Confirmed,
    /// The user said it another way straight afterwards.
    Corrected,
    Suggested,
}

pub(crate) struct Lessons {
    book: watch::Sender<Arc<Book>>,
    /// Held for a whole decision.
    turn: Mutex<()>,
}

impl Lessons {
    pub fn open(home: &Home) -> anyhow::Result<Self> {
        let book = watch::Sender::new(Arc::new(Book::load(home)?));
        Ok(Self { book, turn: Mutex::new(()) })
    }

    pub fn book(&self) -> Arc<Book> {
        self.book.borrow().clone()
    }
}

fn item_id(subject: &impl Serialize) -> String {
    canonical_hash(subject)[..8].into()
}

/// `lang` is for the suggestions. A sentence's meaning is given in its own language.
pub(crate) async fn review(agent: &Agent, lang: Lang) -> Result<Review, Problem> {
    let unreadable = |error: anyhow::Error| code::OVERLOADED.because(format!("{error:#}"));
    let mut items = suggestions::items(agent, lang).await.map_err(unreadable)?;
    items.extend(agent.record.exchanges(doubts::items).await.map_err(unreadable)?);
    let (book, site) = (agent.lessons.book(), agent.site());
    let decided = book.standing().filter_map(|change| match &change.deed {
        Deed::Accept { item, .. } | Deed::Dismiss { item } => Some(item),
        Deed::Undo { .. } => None,
    });
    let decided: HashSet<_> = decided.collect();
    items.retain(|it| {
        !decided.contains(&it.id) && (!it.is_name || site.grammar.called(&it.text).is_empty())
    });
    for item in &mut items {
        let lang = if item.origin == Origin::Suggested { lang } else { Lang::of(&item.text) };
        item.meaning = item
            .lesson
            .as_ref()
            .map(|lesson| meaning(agent, lang, lesson).unwrap_or_else(|why| why));
    }
    Ok(Review { items, changes: book.changes().to_vec() })
}

/// The error is why the robot could not do that.
fn meaning(agent: &Agent, lang: Lang, lesson: &Lesson) -> Result<String, String> {
    let site = agent.site();
    match lesson {
        Lesson::Phrase { reading: Reading::Plan(plan), .. } | Lesson::Example { plan, .. } => {
            chat::plan_in_words(agent, lang, plan)
        }
        Lesson::Phrase { reading: Reading::Question(_), .. } => {
            Ok(phrase!(lang, "review.question"))
        }
        Lesson::Phrase { .. } => Ok(phrase!(lang, "review.stop")),
        Lesson::Alias { place, .. } => {
            Ok(phrase!(lang, "review.alias", place = site.name(place, lang)))
        }
        Lesson::Move { place, to, .. } => {
            let pose = chat::labels::coordinates(*to);
            Ok(phrase!(lang, "review.move", place = site.name(place, lang), pose = pose))
        }
    }
}
