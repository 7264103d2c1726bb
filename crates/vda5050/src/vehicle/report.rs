//! The `state` and `visualization` messages, without their headers.

use super::Vehicle;
use super::journal::{Leg, Task};
use crate::CALLER;
use contracts::api::{ActionView, Phase};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// An error may quote what a master sent, and is repeated in every state.
const MAX_TEXT_CHARS: usize = 400;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Error {
    error_type: String,
    error_level: String,
    pub error_description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    error_hint: Option<String>,
    error_references: Vec<Value>,
}

fn shortened(text: &str) -> String {
    text.chars().take(MAX_TEXT_CHARS).collect()
}

impl Error {
    pub fn warning(error_type: &str, description: &str) -> Self {
        Self {
            error_type: error_type.into(),
            error_level: "WARNING".into(),
            error_description: shortened(description),
            error_hint: None,
            error_references: Vec::new(),
        }
    }

    pub fn fatal(error_type: &str, description: &str) -> Self {
        Self { error_level: "FATAL".into(), ..Self::warning(error_type, description) }
    }

    pub fn malformed(topic: &str, cause: &str) -> Self {
        let why = format!("The message is malformed: {cause}.");
        Self::warning("validationError", &why).about("topic", topic)
    }

    pub fn hint(self, hint: &str) -> Self {
        Self { error_hint: Some(hint.into()), ..self }
    }

    pub fn about(mut self, key: &str, value: impl ToString) -> Self {
        let value = shortened(&value.to_string());
        self.error_references.push(json!({"referenceKey": key, "referenceValue": value}));
        self
    }
}

impl Vehicle {
    /// Without the position and the charge, so that a change in it is news worth a message.
    pub fn news(&self) -> Value {
        let (journal, body) = (&self.journal, &self.body);
        let released = journal.legs.iter().filter(|leg| leg.node.released).count();
        let mode = match body.mode.moves_body() {
            true => "AUTOMATIC",
            false => "MANUAL",
        };
        let maps = body.map.iter().map(|map| {
            json!({"mapId": self.identity.map_id, "mapVersion": map.digest, "mapStatus": "ENABLED"})
        });
        json!({
            "orderId": journal.order_id,
            "orderUpdateId": journal.order_update_id,
            "lastNodeId": journal.last_node_id,
            "lastNodeSequenceId": journal.last_sequence_id,
            "nodeStates": Value::from_iter(journal.legs.iter().map(node_state)),
            "edgeStates": Value::from_iter(journal.legs.iter().filter_map(edge_state)),
            "actionStates": Value::from_iter(journal.tasks.iter().map(action_state)),
            "driving": self.is_driving(),
            "paused": journal.is_paused(),
            "newBaseRequest": released <= 1 && journal.legs.len() > released && !journal.wants_rest(),
            "operatingMode": mode,
            "maps": Value::from_iter(maps),
            "batteryState": {"charging": self.is_docked()},
            "errors": self.errors(),
            "information": self.information(),
            "safetyState": {
                "eStop": if body.estop_latched { "MANUAL" } else { "NONE" },
                "fieldViolation": false,
            },
        })
    }

    pub fn state(&self) -> Value {
        let mut state = self.news();
        let charge = self.body.condition.battery_percent().unwrap_or(0.0).clamp(0.0, 100.0);
        state["batteryState"]["batteryCharge"] = ((charge * 10.0).round() / 10.0).into();
        if let Some(position) = self.position() {
            state["agvPosition"] = position;
        }
        state
    }

    pub fn position(&self) -> Option<Value> {
        let pose = self.body.condition.best_pose()?;
        let mut position = json!({
            "x": pose.x, "y": pose.y, "theta": pose.yaw,
            "mapId": self.identity.map_id, "positionInitialized": true,
        });
        if let Some(uncertainty) = self.body.condition.uncertainty {
            position["deviationRange"] = uncertainty.xy_m.into();
        }
        Some(position)
    }

    fn own_action(&self) -> Option<&ActionView> {
        let ours = &self.journal.envelope()?.action_id;
        self.body.action.as_ref().filter(|action| action.action_id == *ours)
    }

    /// The body's status may lag behind a receipt, which has seen the robot at rest.
    fn is_driving(&self) -> bool {
        let seen = &self.body.condition;
        let ended =
            self.journal.flight.is_none() && self.is_own_id() && !self.journal.may_be_moving;
        seen.link_up && !seen.at_rest && !ended
    }

    /// Whether the body's action is one of ours, ended or not.
    fn is_own_id(&self) -> bool {
        self.body.action.as_ref().is_some_and(|it| it.action_id.starts_with(super::ID_PREFIX))
    }

    fn errors(&self) -> Vec<Error> {
        let journal = &self.journal;
        let waiting =
            self.own_action().filter(|it| it.phase == Phase::AwaitingApproval).map(|it| {
                let hint =
                    format!("The operator runs `rosclaw grant --caller {CALLER}`, or approves.");
                let why = "No standing approval covers this step, so it waits for the operator.";
                Error::warning("awaitingApproval", why)
                    .hint(&hint)
                    .about("receiptId", &it.action_id)
            });
        let retry = self.retry.as_ref().filter(|_| journal.flight.is_none());
        let not_ready = self.obstacle().or_else(|| retry.map(|retry| retry.why.clone()));
        let standing = journal.failed.iter().chain(&journal.held).chain(&journal.warnings);
        standing.cloned().chain(waiting).chain(not_ready).collect()
    }

    fn information(&self) -> Vec<Value> {
        let has_other = self.body.action.is_some() && !self.is_own_id();
        let notes = [
            (
                "busy",
                "Another caller is using the robot.",
                has_other || self.body.condition.foreign_goal,
            ),
            (
                "batteryUnknown",
                "No battery is heard, so its charge reads 0.",
                self.reading("battery").is_none(),
            ),
        ];
        let note = |(kind, text, holds): (&str, &str, bool)| {
            holds.then(|| json!({"infoType": kind, "infoLevel": "INFO", "infoDescription": text}))
        };
        notes.into_iter().filter_map(note).collect()
    }
}

fn node_state(Leg { node, .. }: &Leg) -> Value {
    json!({"nodeId": node.node_id, "sequenceId": node.sequence_id, "released": node.released})
}

fn edge_state(leg: &Leg) -> Option<Value> {
    let edge = leg.edge.as_ref()?;
    Some(json!({"edgeId": edge.edge_id, "sequenceId": edge.sequence_id, "released": edge.released}))
}

fn action_state(Task { action, status, result, .. }: &Task) -> Value {
    json!({
        "actionId": action.action_id, "actionType": action.action_type,
        "actionStatus": status, "resultDescription": result,
    })
}
