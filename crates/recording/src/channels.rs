//! The topics of an episode, and their schemas.
//!
//! Foxglove reads only plain JSON Schemas: every object has `properties`, and every field one type.

use contracts::{Pose, Timestamp};
use serde_json::{Map, Value, json};

pub const TRACK: &str = "/track";
pub const POSE: &str = "/pose";
pub const OBSERVATION: &str = "/observation";
pub const RECEIPT: &str = "/receipt";
/// One message, in an episode whose recording was cut short.
pub const SALVAGED: &str = "/salvaged";

/// The schema's name and text.
pub fn schema(topic: &str) -> (&'static str, Value) {
    let object = |properties: Value| json!({"type": "object", "properties": properties});
    let fields = |kind: &str, names: &[&str]| {
        let typed = names.iter().map(|name| (name.to_string(), json!({"type": kind})));
        object(Map::from_iter(typed).into())
    };
    let planar = fields("number", &["x", "y", "yaw"]);
    match topic {
        TRACK => (
            "rosclaw.Sample",
            object(json!({"stamp_s": {"type": "number"}, "odometry": planar, "pose": planar})),
        ),
        POSE => {
            let position = fields("number", &["x", "y", "z"]);
            let orientation = fields("number", &["x", "y", "z", "w"]);
            let properties = json!({
                "timestamp": fields("integer", &["sec", "nsec"]),
                "frame_id": {"type": "string"},
                "pose": object(json!({"position": position, "orientation": orientation})),
            });
            ("foxglove.PoseInFrame", object(properties))
        }
        OBSERVATION => ("rosclaw.Observation", fields("boolean", &["acknowledged"])),
        RECEIPT => ("rosclaw.Receipt", fields("string", &["action_id", "final_state", "message"])),
        _ => ("rosclaw.Salvaged", fields("integer", &["samples"])),
    }
}

/// As Foxglove's 3D panel draws it.
pub fn pose_in_frame(at: Timestamp, Pose { x, y, yaw }: Pose) -> Value {
    let (z, w) = (yaw / 2.0).sin_cos();
    json!({
        "timestamp": {"sec": at.0 / 1000, "nsec": at.0 % 1000 * 1_000_000},
        "frame_id": "map",
        "pose": {"position": {"x": x, "y": y, "z": 0}, "orientation": {"x": 0, "y": 0, "z": z, "w": w}},
    })
}
