//! The tools that exist whatever the packs hold.

use crate::catalog::{mode_field, moving, object};
use contracts::api::CapabilityInfo;
use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Value, json};
use std::collections::BTreeSet;

pub const STOP: &str = "rosclaw_stop";
pub const CANCEL: &str = "rosclaw_cancel_action";
pub const STATE: &str = "rosclaw_robot_state";
pub const PLACES: &str = "rosclaw_list_places";
pub const MAP: &str = "rosclaw_get_map";
pub const STATUS: &str = "rosclaw_action_status";
pub const RECEIPTS: &str = "rosclaw_list_receipts";
pub const RECALL: &str = "rosclaw_recall";
pub const ESTIMATE: &str = "rosclaw_estimate_trip";
pub const GO: &str = "rosclaw_go_to_place";
pub const REQUEST: &str = "rosclaw_request_action";

pub const MAX_RECEIPTS: usize = 100;

fn text(description: &str) -> Value {
    json!({"type": "string", "description": description})
}

fn tool(name: &'static str, description: &str, properties: Value, required: &[&str]) -> Tool {
    let schema = json!({
        "type": "object", "additionalProperties": false,
        "properties": properties, "required": required,
    });
    let hints = match name {
        GO | REQUEST => moving(),
        // A host should not have to ask before a stop.
        STOP | CANCEL => ToolAnnotations::new().destructive(false).idempotent(true),
        _ => ToolAnnotations::new().read_only(true).open_world(false),
    };
    Tool::new(name, description.to_owned(), object(schema)).with_annotations(hints)
}

pub fn tools(capabilities: &[CapabilityInfo]) -> Vec<Tool> {
    let ids: BTreeSet<&str> = capabilities.iter().map(|it| &*it.capability_id).collect();
    let body = text("Needed only where several robots could be meant.");
    let every_body = text("Leave out for every robot.");
    let place = text("A place's id, or any of its names.");
    let speed = json!({"type": "number", "description": "At most the robot's limit."});
    vec![
        tool(
            STOP,
            "Stop the robot now, whoever set it moving. Needs no approval.",
            json!({"body_id": every_body, "emergency": {
                "type": "boolean",
                "description": "Also refuse all motion until the operator clears the latch.",
            }}),
            &[],
        ),
        tool(
            CANCEL,
            "Cancel one action, and return its receipt once it has ended.",
            json!({"action_id": text("From a progress message or the action status.")}),
            &["action_id"],
        ),
        tool(
            STATE,
            "Each robot's mode, pose, readiness, running action, capabilities and limits.",
            json!({"body_id": every_body}),
            &[],
        ),
        tool(
            PLACES,
            "The named places, with their poses in the map frame.",
            json!({"containing": text("Only places with this text in a name."), "body_id": body}),
            &[],
        ),
        tool(
            MAP,
            "The map as an image, with the robot, the places and the zones marked, and its scale.",
            json!({"body_id": body}),
            &[],
        ),
        tool(
            STATUS,
            "How far an action has come, or its receipt if it has ended.",
            json!({"action_id": text("Leave out for all that are open now.")}),
            &[],
        ),
        tool(
            RECEIPTS,
            "What was asked of the robots and what came of it, newest first.",
            json!({"body_id": every_body, "limit": {
                "type": "integer", "minimum": 1, "maximum": MAX_RECEIPTS,
                "description": "10 unless given.",
            }}),
            &[],
        ),
        tool(
            RECALL,
            "Facts from verified receipts: trip times, how often a place is reached, spots where \
             trips keep failing, and where things were last seen.",
            json!({"about": text("A place's name, or a word such as \"cup\"."), "body_id": body}),
            &[],
        ),
        tool(
            ESTIMATE,
            "How long a trip to a named place would take from here, by experience. Moves nothing.",
            json!({"place": place, "speed_mps": speed, "body_id": body}),
            &["place"],
        ),
        tool(
            GO,
            "Drive to a named place. Waits for the end, and returns the receipt. \
             Cancelling the call stops the robot.",
            json!({
                "place": place, "speed_mps": speed,
                "body_id": body, "execution_mode": mode_field(),
            }),
            &["place"],
        ),
        tool(
            REQUEST,
            "Propose any capability by its id, wait, and return the receipt. Prefer the \
             capability's own tool. Small slips are repaired in SIMULATION, and refused elsewhere.",
            json!({
                "capability_id": text(&format!("One of {}.", json!(ids))),
                "arguments": {
                    "description": "An object, as the capability's own tool takes.",
                    // Or a host that validates would refuse the JSON text that we repair.
                    "anyOf": [{"type": "object"}, {"type": "string"}],
                },
                "expected_effect": text("Optional. The capability decides what is verified."),
                "risk_tier": text("Ignored. The operator's policy decides."),
                "body_id": body, "execution_mode": mode_field(),
            }),
            &["capability_id", "arguments"],
        ),
    ]
}
