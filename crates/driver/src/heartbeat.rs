//! Tells the deadman on the robot that we are alive, and whether one of our actions runs.

use crate::wire::{Lane, Wire};
use crate::{millis, senses::STRING};
use contracts::Moment;
use serde_json::json;

#[derive(Default)]
pub(crate) struct Heartbeat {
    action: Option<String>,
    due: Moment,
}

impl Heartbeat {
    pub fn guard(&mut self, action: Option<String>) {
        if self.action != action {
            *self = Self { action, due: Moment::ZERO };
        }
    }

    pub fn beat(&mut self, wire: &mut Wire, topic: &str, speed_limit_mps: f64, now: Moment) {
        if now < self.due {
            return;
        }
        let beat = json!({"version": 1, "action": self.action, "speed_limit_mps": speed_limit_mps});
        if wire.publish(Lane::Watch, topic, STRING, json!({"data": beat.to_string()})) {
            self.due = now + millis(if self.action.is_some() { 90 } else { 900 });
        }
    }
}
