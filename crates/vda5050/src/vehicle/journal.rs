//! What a vehicle must not forget. It is on the disk before anything is proposed or reported.

use super::report::Error;
use crate::order::{Action, Edge, Node};
use contracts::{Envelope, Timestamp};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

const REMEMBERED_MESSAGES: usize = 1000;
const MAX_WARNINGS: usize = 8;
const NOTE_LIFE_EVERY_MS: u64 = 5_000;
/// After a longer absence, people may no longer expect the robot to go on.
const RESUME_WITHIN_MS: u64 = 60_000;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Journal {
    pub(super) order_id: String,
    pub(super) order_update_id: u32,
    /// Of the order's first message. It tells apart two orders that were given one id.
    pub(super) order_digest: String,
    pub(super) was_cancelled: bool,
    pub(super) last_node_id: String,
    pub(super) last_sequence_id: u32,
    /// The nodes that have no verified receipt yet: the base, then the horizon.
    pub(super) legs: VecDeque<Leg>,
    pub(super) tasks: Vec<Task>,
    pub(super) flight: Option<Flight>,
    /// How many receipts the order has had. A step that was cut short goes on under a new id.
    pub(super) receipts: u32,
    /// The last envelope ended without the robot being seen at rest.
    pub(super) may_be_moving: bool,
    /// By the master.
    pub(super) paused: bool,
    /// Paused from this side, until `stopPause` or `cancelOrder`.
    pub(super) held: Option<Error>,
    /// The order cannot go on, until `cancelOrder`.
    pub(super) failed: Option<Error>,
    /// Until the next order or update is accepted.
    pub(super) warnings: VecDeque<Error>,
    /// Digests of the messages that were acted on.
    pub(super) seen: VecDeque<String>,
    pub(super) stops_seen: u64,
    /// Kept fresh while there is work.
    alive_at: Option<Timestamp>,
}

/// A node, and the edge that leads to it. An order's first node has none.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Leg {
    pub edge: Option<Edge>,
    pub node: Node,
}

/// One of the standard's actions, and how far it has come.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Task {
    pub action: Action,
    /// Its node's sequence id. An instant action has none.
    pub node: Option<u32>,
    /// Its part of an envelope's id.
    pub key: String,
    pub status: Status,
    pub result: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum Status {
    Waiting,
    Running,
    Finished,
    Failed,
}

/// The envelope that may be with rosclawd.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Flight {
    pub envelope: Envelope,
    pub purpose: Purpose,
    /// We have asked for it to be cancelled.
    pub recalled: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum Purpose {
    /// To reach the first leg's node.
    Node,
    /// To leave the dock before that.
    Undock,
    /// To carry out the task with this key.
    Task(String),
}

impl Task {
    pub fn is_open(&self) -> bool {
        matches!(self.status, Status::Waiting | Status::Running)
    }

    pub fn is_running(&self, action_type: &str) -> bool {
        self.status == Status::Running && self.action.action_type == action_type
    }

    pub fn end(&mut self, status: Status, result: impl Into<String>) {
        (self.status, self.result) = (status, result.into());
    }
}

impl Journal {
    /// The envelope whose receipt is awaited.
    pub fn envelope(&self) -> Option<&Envelope> {
        self.flight.as_ref().map(|flight| &flight.envelope)
    }

    /// Marks whatever is in flight to be cancelled.
    pub fn recall(&mut self) {
        if let Some(flight) = &mut self.flight {
            flight.recalled = true;
        }
    }

    pub fn is_recalled(&self) -> bool {
        self.flight.as_ref().is_some_and(|flight| flight.recalled)
    }

    pub(super) fn has_work(&self) -> bool {
        !self.legs.is_empty() || self.tasks.iter().any(Task::is_open)
    }

    pub(super) fn is_cancelling(&self) -> bool {
        self.tasks.iter().any(|task| task.is_running(super::instant::CANCEL_ORDER))
    }

    pub(super) fn is_paused(&self) -> bool {
        self.paused || self.held.is_some()
    }

    pub(super) fn wants_rest(&self) -> bool {
        self.is_paused() || self.failed.is_some() || self.is_cancelling()
    }

    pub(super) fn hold(&mut self, why: &str) {
        let hint = "Send stopPause to go on, or cancelOrder.";
        self.held = Some(Error::warning("pausedAtVehicle", why).hint(hint));
    }

    /// Pauses the order if the adapter was down or frozen for long.
    pub(super) fn note_life(&mut self, now: Timestamp) {
        match self.alive_at.map(|then| now.0.abs_diff(then.0)) {
            _ if !self.has_work() => return self.alive_at = None,
            Some(..NOTE_LIFE_EVERY_MS) => return,
            Some(RESUME_WITHIN_MS..) => self.hold("The adapter was away for over a minute."),
            _ => {}
        }
        self.alive_at = Some(now);
    }

    pub(super) fn warn(&mut self, warning: Error) {
        if !self.warnings.contains(&warning) {
            push_bounded(&mut self.warnings, warning, MAX_WARNINGS);
        }
    }

    pub(super) fn remember(&mut self, digest: String) {
        push_bounded(&mut self.seen, digest, REMEMBERED_MESSAGES);
    }
}

fn push_bounded<T>(queue: &mut VecDeque<T>, item: T, most: usize) {
    if queue.len() >= most {
        queue.pop_front();
    }
    queue.push_back(item);
}

pub(super) fn digest(bytes: &[u8]) -> String {
    contracts::sha256_hex(bytes)[..16].into()
}
