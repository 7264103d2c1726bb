//! What the ledger records.

use crate::operator::Order;
use crate::{Caller, Command, Envelope, Mode, Receipt, Release, Timestamp};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeSet, sync::Arc};

/// The body of one ledger row.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub at: Timestamp,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Event {
    DaemonStarted {
        run_id: String,
        version: String,
        bodies: Vec<BodySummary>,
    },
    /// Opens an action.
    Submitted(Arc<Submission>),
    /// A permit is spent. Durable before anything is sent.
    Started(Start),
    /// Closes an action.
    Finished {
        receipt: Arc<Receipt>,
    },
    /// An action's practice record was closed, with this content.
    Episode {
        action_id: String,
        sha256: String,
    },
    Stop {
        /// `None` for every body.
        body_id: Option<String>,
        by: String,
        emergency: bool,
    },
    Operator {
        operator: String,
        order: Order,
    },
    BodyChanged(BodySummary),
    /// Replaces the posture before it.
    Posture(Posture),
}

impl Event {
    /// The action whose story this event belongs to.
    pub fn action_id(&self) -> Option<&str> {
        match self {
            Self::Submitted(submission) => Some(&submission.envelope.action_id),
            Self::Finished { receipt } => Some(&receipt.action_id),
            Self::Started(Start { action_id, .. })
            | Self::Episode { action_id, .. }
            | Self::Operator {
                order: Order::Approve { action_id, .. } | Order::Deny { action_id, .. },
                ..
            } => Some(action_id),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BodySummary {
    pub body_id: String,
    pub mode: Mode,
    pub snapshot_hash: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Submission {
    pub envelope: Envelope,
    pub envelope_hash: String,
    pub caller: Caller,
    pub submitted_at: Timestamp,
    /// With the pack's defaults applied; `None` for an envelope refused before that.
    pub deadline_at: Option<Timestamp>,
    pub lease_ttl_ms: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Start {
    pub action_id: String,
    pub command: Command,
    pub release: Release,
}

/// An action that the ledger holds no receipt for.
#[derive(Debug, Clone, PartialEq)]
pub struct OpenAction {
    pub submission: Arc<Submission>,
    pub start: Option<Start>,
}

/// All of the gate's state that outlives a restart.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Posture {
    /// Bodies whose e-stop is latched.
    pub latched: BTreeSet<String>,
    /// Bodies that have been in REAL, and so can never pass for a simulation.
    pub ran_real: BTreeSet<String>,
    /// REAL actions of unknown outcome, which the operator must review before arming.
    pub unreviewed: BTreeSet<String>,
    /// Bodies not seen at rest since an action of unknown outcome. Every start stops them.
    pub unsettled: BTreeSet<String>,
}
