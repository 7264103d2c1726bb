//! The types of agentd's HTTP API.

use contracts::api::{BodyStatus, Phase};
use contracts::{Receipt, Timestamp};
use language::{Lang, Reading};
pub use places::Place;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// `POST /v1/chat`
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChatRequest {
    pub text: String,
    /// Answer with the outcome, not at once.
    #[serde(default)]
    pub wait: bool,
    /// The body to prefer, unless the text names another. A stop is for every body, unless the text names one.
    #[serde(default)]
    pub body_id: Option<String>,
    /// The card that a yes or no is meant for. It then answers no other.
    #[serde(default)]
    pub reply_to: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ChatAnswer {
    pub reply: String,
    pub receipts: Vec<Arc<Receipt>>,
    /// The card's id, which is the `trace_id` of its spans and receipts.
    pub id: String,
    pub state: CardState,
}

/// `POST /v1/voice`
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Heard {
    pub heard: String,
    /// `None` if there were no words, or a stop or another command overtook them.
    pub card_id: Option<String>,
}

/// One message and all that came of it.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Card {
    pub id: String,
    pub at: Timestamp,
    pub body_id: String,
    pub source: Source,
    pub text: String,
    #[schemars(with = "String")]
    pub lang: Lang,
    pub understood: Understood,
    pub state: CardState,
    pub steps: Vec<CardStep>,
    pub reply: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Http,
    /// `POST /v1/voice`: the text is what was heard.
    Voice,
    /// `/nl_command`. Replies go back on `/robot_say`.
    Robot,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Understood {
    /// The model that gave the reading; `None` for the grammar.
    pub model: Option<String>,
    /// The version of the review list that taught this sentence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lesson: Option<usize>,
    #[schemars(with = "serde_json::Value")]
    pub reading: Reading,
    /// For a yes or no: the card whose offer it answered.
    pub answers: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CardState {
    /// Waiting for a model, the ledger or standstill.
    Pending,
    Running,
    /// Every step is verified, or the stop is out.
    Done,
    /// Every step passed, in a mode that moves nothing.
    Checked,
    Answered,
    /// A question went back to the user.
    Asking,
    /// A plan waits for a yes.
    Offering,
    Refused,
    Failed,
    Stopped,
    /// agentd or rosclawd ended during it.
    Interrupted,
}

impl CardState {
    pub fn is_open(self) -> bool {
        matches!(self, Self::Pending | Self::Running)
    }

    /// Whether what was asked was done or answered.
    pub fn is_success(self) -> bool {
        matches!(self, Self::Done | Self::Answered)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CardStep {
    /// In the card's language.
    pub label: String,
    /// The id of the place that it goes to.
    pub place: Option<String>,
    /// `None` for a wait.
    pub action_id: Option<String>,
    pub phase: StepPhase,
    pub receipt: Option<Arc<Receipt>>,
    /// The receipts before this one, oldest first: failed tries, and the stops of a way round.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<Arc<Receipt>>,
    /// How long the action should take from its release, by memory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub estimate_s: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StepPhase {
    Planned,
    Submitted,
    AwaitingApproval,
    Accepted,
    Running,
    Stopping,
    /// The receipt has the verdict. A wait has run its time.
    Ended,
    NotDone,
    /// Submitted, and the receipt has not been seen.
    Unknown,
}

impl From<Phase> for StepPhase {
    fn from(phase: Phase) -> Self {
        match phase {
            Phase::AwaitingApproval => Self::AwaitingApproval,
            Phase::Accepted => Self::Accepted,
            Phase::Running | Phase::Recording => Self::Running,
            Phase::Stopping => Self::Stopping,
        }
    }
}

/// `GET /v1/history`
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct History {
    /// Newest first.
    pub cards: Vec<Card>,
    /// The `before` of the next page, if there is one.
    pub next: Option<String>,
}

/// `GET /v1/places`
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct PlaceList {
    pub places: Arc<[Place]>,
    /// Why these are the last good places, and not what the file says.
    pub problem: Option<String>,
}

/// One line of `GET /v1/stream`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Event {
    /// The newest cards. Every later change to a card follows on the same stream.
    History(History),
    /// Replaces the card with this id.
    Card(Arc<Card>),
    Step {
        card_id: String,
        index: usize,
        step: CardStep,
    },
    /// Whether rosclawd is answering.
    Link {
        up: bool,
        console_url: String,
        /// Where other devices reach the console, if they can.
        console_network_url: Option<String>,
    },
    Body(Arc<BodyStatus>),
    /// With a `problem`, the file is broken and these are the last good places.
    Places {
        places: Arc<[Place]>,
        problem: Option<String>,
    },
    Path {
        body_id: String,
        points: Vec<[f64; 2]>,
    },
    Scan {
        body_id: String,
        points: Vec<[f64; 2]>,
    },
    /// Sent when nothing else is, so that silence means a dead connection.
    Alive,
}

/// `GET /v1/status`
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Status {
    pub version: String,
    /// Whether rosclawd is answering.
    pub linked: bool,
    pub confinement: Confinement,
    pub places: usize,
    /// Why the places file is not the one in use.
    pub places_problem: Option<String>,
    /// Why the conversation or the trace is not being saved.
    pub record_problem: Option<String>,
    /// The configured models, in the order in which they are tried.
    pub models: Vec<String>,
    /// The transcription model, if voice is set up.
    pub voice: Option<String>,
}

/// What the system enforces on agentd.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Confinement {
    /// It cannot read `daemon/`, and writes only under `agent/`.
    pub files: bool,
    /// It opens TCP connections only to `tcp_ports`.
    pub network: bool,
    pub tcp_ports: Vec<u16>,
    /// What did not take hold, and why.
    pub notes: Vec<String>,
}
