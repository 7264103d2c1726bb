//! ROS 2 messages as rosbridge spells them, cut to the fields that we read.
//! A number that is not finite arrives as `null`, so a message with one in a pose does not parse.

use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// The values of `action_msgs/GoalStatus`.
pub mod status {
    pub const ACTIVE: std::ops::RangeInclusive<i64> = 1..=3;
    pub const SUCCEEDED: i64 = 4;
    pub const CANCELED: i64 = 5;
    pub const ABORTED: i64 = 6;
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Time {
    pub sec: i32,
    pub nanosec: u32,
}

impl Time {
    pub fn from_seconds(seconds: f64) -> Self {
        Self { sec: seconds as i32, nanosec: (seconds.fract() * 1e9) as u32 }
    }

    pub fn seconds(self) -> f64 {
        f64::from(self.sec) + f64::from(self.nanosec) * 1e-9
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Header<'a> {
    pub stamp: Time,
    #[serde(borrow)]
    pub frame_id: Cow<'a, str>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Vector3 {
    pub x: f64,
    pub y: f64,
    pub z: f64,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Quaternion {
    pub x: f64,
    pub y: f64,
    pub z: f64,
    pub w: f64,
}

impl Quaternion {
    pub fn yaw(self) -> f64 {
        let Self { x, y, z, w } = self;
        (2.0 * (w * z + x * y)).atan2(w * w + x * x - y * y - z * z)
    }
}

/// A `geometry_msgs` Pose, or a Transform.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Pose {
    #[serde(alias = "translation")]
    pub position: Vector3,
    #[serde(alias = "rotation")]
    pub orientation: Quaternion,
}

impl Pose {
    pub fn planar(x: f64, y: f64, yaw: f64) -> Self {
        let (z, w) = (yaw / 2.0).sin_cos();
        Self {
            position: Vector3 { x, y, z: 0.0 },
            orientation: Quaternion { x: 0.0, y: 0.0, z, w },
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PoseStamped<'a> {
    #[serde(borrow, default)]
    pub header: Header<'a>,
    pub pose: Pose,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PoseWithCovariance {
    pub pose: Pose,
    #[serde(default)]
    pub covariance: Vec<Option<f64>>,
}

/// `nav_msgs/Odometry`, or a PoseWithCovarianceStamped, which has no child frame.
#[derive(Debug, Deserialize)]
pub struct Odometry<'a> {
    #[serde(borrow)]
    pub header: Header<'a>,
    #[serde(borrow, default)]
    pub child_frame_id: Cow<'a, str>,
    pub pose: PoseWithCovariance,
}

#[derive(Debug, Deserialize)]
pub struct TransformStamped<'a> {
    #[serde(borrow)]
    pub header: Header<'a>,
    #[serde(borrow)]
    pub child_frame_id: Cow<'a, str>,
    pub transform: Pose,
}

#[derive(Debug, Deserialize)]
pub struct TfMessage<'a> {
    #[serde(borrow)]
    pub transforms: Vec<TransformStamped<'a>>,
}

#[derive(Debug, Deserialize)]
pub struct Path<'a> {
    #[serde(borrow)]
    pub poses: Vec<PoseStamped<'a>>,
}

#[derive(Debug, Deserialize)]
pub struct LaserScan<'a> {
    #[serde(borrow, default)]
    pub header: Header<'a>,
    pub angle_min: f64,
    pub angle_increment: f64,
    /// Seconds between two beams.
    pub time_increment: Option<f64>,
    pub range_min: f64,
    pub range_max: f64,
    pub ranges: Vec<Option<f64>>,
}

#[derive(Debug, Deserialize)]
pub struct OccupancyGrid {
    pub info: MapMetaData,
    pub data: Vec<i8>,
}

#[derive(Debug, Deserialize)]
pub struct MapMetaData {
    pub resolution: f64,
    pub width: u32,
    pub height: u32,
    pub origin: Pose,
}

#[derive(Debug, Deserialize)]
pub struct GoalStatusArray {
    pub status_list: Vec<GoalStatus>,
}

#[derive(Debug, Deserialize)]
pub struct GoalStatus {
    pub goal_info: GoalInfo,
    pub status: i64,
}

#[derive(Debug, Deserialize)]
pub struct GoalInfo {
    pub goal_id: GoalId,
}

#[derive(Debug, Deserialize)]
pub struct GoalId {
    /// Base64 text on every bridge seen, but only ever compared.
    pub uuid: serde_json::Value,
}

#[derive(Debug, Deserialize)]
pub struct CancelGoalResponse {
    pub goals_canceling: Vec<serde::de::IgnoredAny>,
}

/// Any `std_msgs` message with a single field.
#[derive(Debug, Serialize, Deserialize)]
pub struct Data<T> {
    pub data: T,
}
