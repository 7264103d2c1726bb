//! ROS messages as rosbridge spells them. As there, a missing field takes its default and an
//! unknown one refuses the message.

use crate::nav2::{GoalId, Status};
use base64::prelude::{BASE64_STANDARD, Engine};
use contracts::Pose;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use std::time::Duration;

/// Declares messages that clients send.
macro_rules! incoming {
    ($($name:ident { $($(#[$note:meta])* $field:ident: $kind:ty),* $(,)? })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name { $($(#[$note])* pub $field: $kind),* }
    )*};
}

incoming! {
    Time { #[serde(rename = "sec", alias = "secs")] _sec: i32, #[serde(rename = "nanosec", alias = "nsecs")] _nanosec: u32 }
    Header { frame_id: String, #[serde(rename = "stamp")] _stamp: Time }
    Vector3 { x: f64, y: f64, z: f64 }
    Quaternion { x: f64, y: f64, z: f64, w: Option<f64> }
    Pose3 { position: Vector3, orientation: Quaternion }
    PoseStamped { header: Header, pose: Pose3 }
    PoseWithCovariance { pose: Pose3, #[serde(rename = "covariance")] _covariance: IgnoredAny }
    PoseWithCovarianceStamped { header: Header, pose: PoseWithCovariance }
    Twist { linear: Vector3, angular: Vector3 }
    TwistStamped { #[serde(rename = "header")] _header: Header, twist: Twist }
    SpeedLimit { #[serde(rename = "header")] _header: Header, percentage: bool, speed_limit: f64 }
    Text { data: String }
    NavigateToPose { pose: PoseStamped, behavior_tree: String }
    ComputePathToPose { goal: PoseStamped, start: PoseStamped, planner_id: String, use_start: bool }
    DockRobot {
        use_dock_id: Option<bool>, dock_id: String, navigate_to_staging_pose: Option<bool>,
        #[serde(rename = "dock_pose")] _pose: PoseStamped, #[serde(rename = "dock_type")] _type: String,
        #[serde(rename = "max_staging_time")] _time: f32,
    }
    UndockRobot { #[serde(rename = "dock_type")] _type: String, #[serde(rename = "max_undocking_time")] _time: f32 }
    GetParameters { names: Vec<String> }
    Uuid { uuid: Option<Bytes> }
    GoalInfo { goal_id: Uuid, #[serde(rename = "stamp")] _stamp: Time }
    CancelGoal { goal_info: GoalInfo }
    TopicName { topic: String }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a uuid is base64 text or a list of 16 bytes")]
pub enum Bytes {
    List([u8; 16]),
    Base64(String),
}

impl Uuid {
    pub fn bytes(&self) -> Option<[u8; 16]> {
        match &self.uuid {
            None => Some([0; 16]),
            Some(Bytes::List(bytes)) => Some(*bytes),
            Some(Bytes::Base64(text)) => BASE64_STANDARD.decode(text).ok()?.try_into().ok(),
        }
    }
}

impl Pose3 {
    pub fn planar(&self) -> Pose {
        let Quaternion { x, y, z, w } = self.orientation;
        let w = w.unwrap_or(1.0);
        let yaw = (2.0 * (w * z + x * y)).atan2(w * w + x * x - y * y - z * z);
        Pose::new(self.position.x, self.position.y, if yaw.is_finite() { yaw } else { 0.0 })
    }
}

/// Reads a message. Absent or empty arguments are a message of defaults.
pub fn read<'a, T: Deserialize<'a> + Default>(value: &'a Value) -> Result<T, String> {
    if value.is_null() {
        Ok(T::default())
    } else {
        T::deserialize(value).map_err(|error| error.to_string())
    }
}

/// `pkg/Name` and `pkg/msg/Name` are one type.
pub fn same_type(a: &str, b: &str) -> bool {
    a.split('/').next() == b.split('/').next() && a.rsplit('/').next() == b.rsplit('/').next()
}

pub fn time(time: Duration) -> Value {
    json!({"sec": time.as_secs(), "nanosec": time.subsec_nanos()})
}

pub fn header(stamp: Duration, frame: &str) -> Value {
    json!({"stamp": time(stamp), "frame_id": frame})
}

/// A float32 field, widened as it is on the wire.
pub fn float32(value: f64) -> f64 {
    f64::from(value as f32)
}

fn rotation(yaw: f64) -> Value {
    let (z, w) = (yaw / 2.0).sin_cos();
    json!({"x": 0.0, "y": 0.0, "z": z, "w": w})
}

fn vector(x: f64, y: f64, z: f64) -> Value {
    json!({"x": x, "y": y, "z": z})
}

pub fn pose(pose: Pose) -> Value {
    json!({"position": vector(pose.x, pose.y, 0.0), "orientation": rotation(pose.yaw)})
}

pub fn pose_stamped(at: Pose, stamp: Duration) -> Value {
    json!({"header": header(stamp, "map"), "pose": pose(at)})
}

pub fn path(poses: &[Pose], stamp: Duration) -> Value {
    let poses: Value = poses.iter().map(|at| pose_stamped(*at, stamp)).collect();
    let header = if poses[0].is_null() { header(Duration::ZERO, "") } else { header(stamp, "map") };
    Value::from_iter([("header", header), ("poses", poses)])
}

pub fn twist(forward_mps: f64, turn_rps: f64) -> Value {
    json!({"linear": vector(forward_mps, 0.0, 0.0), "angular": vector(0.0, 0.0, turn_rps)})
}

/// A 6 x 6 covariance with the given variances of x and y, and of yaw.
pub fn covariance(xy_m2: f64, yaw_rad2: f64) -> Vec<f64> {
    let mut matrix = vec![0.0; 36];
    (matrix[0], matrix[7], matrix[35]) = (xy_m2, xy_m2, yaw_rad2);
    matrix
}

pub fn transform(stamp: Duration, (parent, child): (&str, &str), at: Pose, z: f64) -> Value {
    json!({
        "header": header(stamp, parent),
        "child_frame_id": child,
        "transform": {"translation": vector(at.x, at.y, z), "rotation": rotation(at.yaw)},
    })
}

pub fn goal_info(id: GoalId) -> Value {
    json!({"goal_id": {"uuid": BASE64_STANDARD.encode(id.uuid)}, "stamp": time(id.accepted)})
}

pub fn status_list(statuses: impl IntoIterator<Item = (GoalId, Status)>) -> Value {
    let entry = |(id, status)| json!({"goal_info": goal_info(id), "status": status as u8});
    Value::from_iter([("status_list", statuses.into_iter().map(entry).collect::<Value>())])
}

/// An `rcl_interfaces/ParameterValue` for a flag or a number.
pub fn parameter(value: &Value) -> Value {
    let kind = match (value, &value[0]) {
        (Value::Bool(_), _) => 1,
        (_, Value::Number(_)) => 8,
        (_, Value::String(_)) => 9,
        _ => 3,
    };
    let list_if = |wanted| if kind == wanted { value.clone() } else { json!([]) };
    json!({
        "type": kind,
        "bool_value": *value == true,
        "integer_value": 0,
        "double_value": value.as_f64().unwrap_or(0.0),
        "string_value": "",
        "byte_array_value": [],
        "bool_array_value": [],
        "integer_array_value": [],
        "double_array_value": list_if(8),
        "string_array_value": list_if(9),
    })
}
