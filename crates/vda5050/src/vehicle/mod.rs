//! One vehicle as a state machine, with no socket, clock or file.
//!
//! `handle_*` takes what happened, [`Vehicle::poll`] decides what follows, and the [`Journal`] is
//! all that a restart needs.

mod accept;
mod drive;
mod instant;
mod journal;
mod report;
#[cfg(test)]
mod tests;

pub use drive::Outcome;
pub use journal::Journal;

use crate::NAVIGATE;
use crate::order::{START_CHARGING, STOP_CHARGING};
use contracts::api::{BodyStatus, CapabilityInfo};
use contracts::{Measure, Moment};
use report::Error;

/// Starts the id of each envelope that a vehicle makes.
const ID_PREFIX: &str = "vda:";
const DOCK: &str = "nav2.dock";
const UNDOCK: &str = "nav2.undock";

pub struct Identity {
    pub manufacturer: String,
    pub serial: String,
    pub map_id: String,
}

pub struct Vehicle {
    pub identity: Identity,
    pub journal: Journal,
    /// As last seen.
    pub body: BodyStatus,
    /// Empty while rosclawd does not answer.
    capabilities: Vec<CapabilityInfo>,
    retry: Option<Retry>,
    /// The master asked for these since they were last sent.
    pub owes_state: bool,
    pub owes_factsheet: bool,
}

/// A refusal that may pass.
struct Retry {
    at: Moment,
    pause: Moment,
    why: Error,
}

impl Vehicle {
    pub fn new(identity: Identity, journal: Journal, body: BodyStatus) -> Self {
        let (capabilities, retry, owes_state, owes_factsheet) = Default::default();
        Self { identity, journal, body, capabilities, retry, owes_state, owes_factsheet }
    }

    pub fn handle_connected(&mut self, body: BodyStatus, mut capabilities: Vec<CapabilityInfo>) {
        capabilities.retain(|it| it.body_id == body.body_id);
        self.capabilities = capabilities;
        self.owes_factsheet = true;
        self.handle_body(body);
    }

    pub fn handle_disconnected(&mut self) {
        self.capabilities.clear();
        self.body.condition = Default::default();
    }

    pub fn handle_body(&mut self, body: BodyStatus) {
        // A stop that falls between two nodes ends no action, and must hold the order all the same.
        if body.stops > self.journal.stops_seen && self.journal.has_work() {
            self.journal.hold("Someone at the site stopped the robot.");
        }
        self.journal.stops_seen = body.stops;
        self.body = body;
    }

    pub fn is_connected(&self) -> bool {
        !self.capabilities.is_empty()
    }

    fn capability(&self, id: &str) -> Option<&CapabilityInfo> {
        self.capabilities.iter().find(|it| it.capability_id == id)
    }

    /// The capability that carries out a node's action, if the body has it.
    pub fn capability_for(&self, action_type: &str) -> Option<&CapabilityInfo> {
        match action_type {
            START_CHARGING => self.capability(DOCK),
            STOP_CHARGING => self.capability(UNDOCK),
            _ => None,
        }
    }

    pub fn top_speed_mps(&self) -> Option<f64> {
        self.capability(NAVIGATE)?.limits.get("nav_speed_mps").copied()
    }

    fn tolerance(&self, measure: Measure) -> f64 {
        self.capability(NAVIGATE).and_then(|it| it.tolerance.get(&measure)).map_or(0.0, |it| *it)
    }

    fn reading(&self, name: &str) -> Option<f64> {
        self.body.condition.readings.get(name)?.as_f64()
    }

    /// `power_supply_status` is CHARGING or FULL.
    fn is_docked(&self) -> bool {
        self.reading("charging").is_some_and(|status| [1.0, 4.0].contains(&status))
    }

    fn address(&self) -> (&str, &str) {
        (&self.identity.manufacturer, &self.identity.serial)
    }
}
