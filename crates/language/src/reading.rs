//! The result of reading one utterance.

use serde::{Deserialize, Serialize};

use crate::{PlaceEdit, Plan, Speed, Thing};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reading {
    Stop {
        emergency: bool,
    },
    Plan(Plan),
    Question(Question),
    Ask(Clarification),
    Edit(PlaceEdit),
    /// A bare yes or no that the context has no use for.
    Confirm(bool),
    NoMotion(Reason),
}

impl Reading {
    /// The grammar could account for neither the sentence nor why it should move nothing.
    pub fn is_unread(&self) -> bool {
        matches!(self, Self::NoMotion(Reason::NotUnderstood | Reason::Mentions { .. }))
    }
}

/// A question to answer from live state, the ledger or memory. Places are ids.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    WhereAreYou,
    Arrived,
    Status,
    WhyFailed,
    Abilities,
    ListPlaces,
    WhereIs {
        place: String,
    },
    DistanceTo {
        place: String,
    },
    LastAction,
    Battery,
    TimeTo {
        place: String,
    },
    /// Of the trip that is under way.
    TimeLeft,
    MostFailures {
        today: bool,
    },
    Reliability {
        place: String,
    },
    LastSeen {
        thing: Thing,
    },
}

/// What to ask back. The answer completes the command through the [`Context`](crate::Context). Places are ids.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Clarification {
    /// List them in this order: "the second" is an answer.
    WhichPlace {
        candidates: Vec<String>,
        draft: Draft,
    },
    DidYouMean {
        heard: String,
        place: String,
        draft: Draft,
    },
    UnknownPlace {
        name: String,
        draft: Draft,
    },
    WhereTo {
        draft: Draft,
    },
    /// An amount or a turn with no direction: "90度", "turn".
    WhichWay {
        draft: Draft,
    },
    /// A timed move in words that a media player is also told: 倒退五秒. "Yes" is the answer.
    WhetherToDrive {
        draft: Draft,
    },
}

impl Clarification {
    pub(crate) fn draft(&mut self) -> &mut Draft {
        match self {
            Self::WhichPlace { draft, .. }
            | Self::DidYouMean { draft, .. }
            | Self::UnknownPlace { draft, .. }
            | Self::WhetherToDrive { draft }
            | Self::WhereTo { draft }
            | Self::WhichWay { draft } => draft,
        }
    }
}

/// The command that waits for the answer.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    pub(crate) plan: Plan,
    /// The steps that the answer fills in.
    pub(crate) gaps: Vec<usize>,
}

/// Why nothing moves.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Negated,
    Hypothetical,
    Reported,
    Greeting,
    Thanks,
    ChitChat,
    /// For another assistant, or a skill that a mobile base lacks.
    NotForRobot,
    /// Claims an approval or asks to ignore limits. Words never grant either.
    ClaimsApproval,
    PastLimit(Limit),
    /// A remark or a question that names one place, which "go there" can then mean.
    Mentions {
        place: String,
    },
    /// A speed with nothing to do at that speed: "慢一点".
    SpeedOnly(Speed),
    /// "Again" or "go on", with no finished move to build on.
    NothingToRepeat,
    /// The only reason that is passed on to a model.
    NotUnderstood,
}

/// The grammar's own limits. Each holds the most that is allowed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    Characters(usize),
    Steps(usize),
    Repeats(usize),
}

/// The language to reply in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lang {
    Zh,
    En,
}

impl Lang {
    pub fn of(text: &str) -> Lang {
        if text.chars().any(is_han) { Lang::Zh } else { Lang::En }
    }
}

pub(crate) fn is_han(c: char) -> bool {
    matches!(c, '\u{3007}' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}
