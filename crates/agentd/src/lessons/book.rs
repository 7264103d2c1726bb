//! `lessons.json`: every decision on the review list, in order. What holds now follows from them.

use anyhow::{Context, Result, ensure};
use contracts::{Home, Pose, Timestamp};
use language::{Plan, Reading, normal_form};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};
use std::{fs, io};

const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Lesson {
    /// Understood by code from now on.
    Phrase {
        text: String,
        #[schemars(with = "serde_json::Value")]
        reading: Reading,
    },
    /// Shown to the model with sentences like it.
    Example {
        text: String,
        #[schemars(with = "serde_json::Value")]
        plan: Plan,
    },
    Alias {
        place: String,
        name: String,
    },
    Move {
        place: String,
        from: Pose,
        to: Pose,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    /// Counted from 1.
    pub version: usize,
    pub at: Timestamp,
    /// For people, in the language of the sentence.
    pub summary: String,
    #[serde(flatten)]
    pub deed: Deed,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "did", rename_all = "snake_case")]
pub enum Deed {
    Accept { item: String, lesson: Lesson },
    Dismiss { item: String },
    Undo { of: usize },
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    format: u32,
    changes: Vec<Change>,
}

#[derive(Default)]
pub struct Book {
    changes: Vec<Change>,
    undone: HashSet<usize>,
    /// By normal form: the version that taught it, and its reading.
    phrases: HashMap<String, (usize, Reading)>,
}

impl Book {
    pub fn load(home: &Home) -> Result<Self> {
        let read = || match fs::read_to_string(home.lessons()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            text => {
                let File { format, changes } =
                    serde_json::from_str(text?.trim_start_matches('\u{feff}'))?;
                ensure!(format == FORMAT, "format {format} is not known; expected {FORMAT}");
                Ok(Self::of(changes))
            }
        };
        read().with_context(|| {
            format!(
                "cannot use {}; mend it, or move it away to go on without its lessons",
                home.lessons().display()
            )
        })
    }

    fn of(changes: Vec<Change>) -> Self {
        let undone = changes.iter().filter_map(|change| match change.deed {
            Deed::Undo { of } => Some(of),
            _ => None,
        });
        let mut book = Self { undone: undone.collect(), changes, phrases: HashMap::new() };
        let phrases = book.standing().filter_map(|change| match &change.deed {
            Deed::Accept { lesson: Lesson::Phrase { text, reading }, .. } => {
                Some((normal_form(text), (change.version, reading.clone())))
            }
            _ => None,
        });
        book.phrases = phrases.collect();
        book
    }

    /// The book with one more change, once that is on the disk.
    pub(super) fn extended(&self, home: &Home, summary: String, deed: Deed) -> io::Result<Self> {
        let version = self.changes.last().map_or(1, |last| last.version + 1);
        let change = Change { version, at: std::time::SystemTime::now().into(), summary, deed };
        let file = File { format: FORMAT, changes: [&self.changes[..], &[change]].concat() };
        service::write_private(&home.lessons(), &serde_json::to_vec_pretty(&file)?)?;
        Ok(Self::of(file.changes))
    }

    pub(super) fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// The acceptances and dismissals that were not undone.
    pub(super) fn standing(&self) -> impl Iterator<Item = &Change> {
        let stands = |it: &&Change| {
            !matches!(it.deed, Deed::Undo { .. }) && !self.undone.contains(&it.version)
        };
        self.changes.iter().filter(stands)
    }

    /// The version that taught this sentence, and its reading.
    pub(crate) fn phrase(&self, text: &str) -> Option<&(usize, Reading)> {
        (!self.phrases.is_empty()).then(|| self.phrases.get(&normal_form(text)))?
    }

    /// A phrase fills in only where the grammar has nothing, so none can shadow a stop.
    pub fn read(&self, text: &str, by_grammar: Reading) -> Reading {
        by_grammar
            .is_unread()
            .then(|| self.phrase(text))
            .flatten()
            .map_or(by_grammar, |(_, it)| it.clone())
    }

    pub fn examples(&self) -> Vec<(&str, &Plan)> {
        let examples = self.standing().filter_map(|change| match &change.deed {
            Deed::Accept { lesson: Lesson::Example { text, plan }, .. } => Some((&**text, plan)),
            _ => None,
        });
        examples.collect()
    }
}
