//! Events shaped like the daemon's, for the tests and the benchmark.

use contracts::{Entry, Event, Receipt, Timestamp};
use serde_json::{Value, from_value, json};

const HASH: &str = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08";

pub fn entry(event: Event) -> Entry {
    Entry { at: Timestamp(1_800_000_000_000), event }
}

fn target() -> Value {
    json!({"frame_id": "map", "x": -1.2, "y": -0.5, "yaw": 0.0})
}

fn command() -> Value {
    json!({"do": "navigate", "target": target(), "speed_mps": 0.22})
}

fn release() -> Value {
    json!({"permit_id": "run-1", "released_at": 2000, "released_by": {"kind": "POLICY_AUTO"}, "body_snapshot_hash": HASH})
}

pub fn submitted(action_id: &str, mode: &str) -> Entry {
    let event = json!({
        "kind": "SUBMITTED", "envelope_hash": HASH, "caller": {"name": "agentd", "uid": 1000},
        "submitted_at": 0, "deadline_at": 60_000, "lease_ttl_ms": 5000,
        "envelope": {
            "action_id": action_id, "body_id": "turtlebot3", "execution_mode": mode,
            "capability_id": "nav2.navigate_to_pose", "arguments": {"target_pose": {"x": -1.2}},
        },
    });
    entry(from_value(event).unwrap())
}

pub fn started(action_id: &str) -> Entry {
    let event = json!({"kind": "STARTED", "action_id": action_id, "command": command(), "release": release()});
    entry(from_value(event).unwrap())
}

pub fn receipt(action_id: &str) -> Receipt {
    let verification = json!({
        "position_error_m": 0.043_218_765_432_1, "yaw_error_rad": 0.012_345_678_9,
        "tolerance": {"position_error_m": 0.3, "yaw_error_rad": 0.5}, "pose": target(),
        "source": "tf", "age_ms": 12, "travel": {"forward_m": 0.8, "left_m": 0, "turned_rad": 0},
    });
    let receipt = json!({
        "format": 1, "action_id": action_id, "body_id": "turtlebot3",
        "capability_id": "nav2.navigate_to_pose", "execution_mode": "SIMULATION",
        "caller": {"name": "agentd", "uid": 1000}, "envelope_hash": HASH,
        "submitted_at": 0, "finished_at": 4000, "final_state": "COMPLETED",
        "evidence_level": "TASK_VERIFIED", "evidence_domain": "SIMULATION",
        "message": "The robot came to rest 0.04 m from the goal.", "command": command(),
        "release": release(), "claim": {"outcome": "SUCCEEDED"}, "verification": verification,
    });
    from_value(receipt).unwrap()
}

pub fn finished(receipt: Receipt) -> Entry {
    entry(Event::Finished { receipt: receipt.into() })
}

/// The three rows of an action that had nothing to wait for.
pub fn action(action_id: &str) -> [Entry; 3] {
    [submitted(action_id, "SIMULATION"), started(action_id), finished(receipt(action_id))]
}
