//! The frames that we send.

use serde_json::{Value, json};

/// Always with the type: without it, a topic that has no publisher yet is dropped in silence.
pub fn subscribe(topic: &str, message_type: &str) -> Value {
    json!({"op": "subscribe", "topic": topic, "type": message_type})
}

/// Not for `/tf`, where throttling drops links at random.
pub fn subscribe_throttled(topic: &str, message_type: &str, min_gap_ms: u32) -> Value {
    let mut frame = subscribe(topic, message_type);
    frame["throttle_rate"] = min_gap_ms.into();
    frame
}

/// For a topic that is always latched. Otherwise a bridge that subscribes before the publisher is
/// there never gets its message. 2.7.1 takes `qos`, and older bridges ignore it.
pub fn subscribe_latched(topic: &str, message_type: &str) -> Value {
    let mut frame = subscribe(topic, message_type);
    frame["qos"] = json!({
        "durability": "transient_local", "reliability": "reliable", "history": "keep_last", "depth": 100,
    });
    frame
}

pub fn unsubscribe(topic: &str) -> Value {
    json!({"op": "unsubscribe", "topic": topic})
}

pub fn advertise(topic: &str, message_type: &str) -> Value {
    json!({"op": "advertise", "topic": topic, "type": message_type})
}

pub fn publish(topic: &str, message: Value) -> Value {
    json!({"op": "publish", "topic": topic, "msg": message})
}

pub fn call_service(id: &str, service: &str, arguments: Value) -> Value {
    json!({"op": "call_service", "id": id, "service": service, "args": arguments})
}

/// `id` must be unique across every client of the bridge.
pub fn send_action_goal(id: &str, action: &str, action_type: &str, goal: Value) -> Value {
    json!({
        "op": "send_action_goal", "id": id, "action": action, "action_type": action_type,
        "feedback": true, "args": goal,
    })
}

/// Cancels every goal of an action. Unlike `cancel_action_goal`, this works from any connection
/// on every bridge version, and it is answered.
pub fn cancel_all_goals(id: &str, action: &str) -> Value {
    let zero_uuid = [0; 16];
    let every_goal =
        json!({"goal_info": {"goal_id": {"uuid": zero_uuid}, "stamp": {"sec": 0, "nanosec": 0}}});
    call_service(id, &format!("{action}/_action/cancel_goal"), every_goal)
}
