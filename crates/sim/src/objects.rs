//! Labelled objects, and a forward-looking detector that walls and furniture hide them from.

use crate::msgs;
use contracts::Pose;
use serde::Deserialize;
use serde_json::{Value, json};
use site::{Bundled, Map};
use std::time::Duration;

pub const TOPIC: &str = "/detections";
pub const MAX_OBJECTS: usize = 1000;
const HALF_VIEW_RAD: f64 = 60f64.to_radians();
const RANGE_M: f64 = 5.0;
/// The map has no heights, so a thing this far in from a piece of furniture's edge is on top of it.
const LEDGE_M: f64 = 0.4;
const LEDGE_SAMPLES: u32 = 16;

/// In the map frame. Nothing collides with it.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Object {
    pub label: String,
    pub x: f64,
    pub y: f64,
    #[serde(default)]
    pub z: f64,
    #[serde(default = "confident")]
    pub score: f64,
}

fn confident() -> f64 {
    0.9
}

pub fn of(site: Bundled) -> Vec<Object> {
    let placed: &[(&str, f64, f64, f64)] = match site {
        Bundled::Arena => &[],
        Bundled::Office => &[
            ("red cup", 8.35, 6.5, 0.75),  // a desk, in view from the start
            ("person", 18.7, 9.8, 0.9),    // kitchen
            ("red cup", 18.0, 10.9, 0.75), // its table
            ("red cup", 13.7, 12.4, 0.9),  // pantry
            ("red cup", 14.8, 12.4, 0.9),
            ("blue cup", 14.25, 12.4, 0.9),
            ("laptop", 3.45, 10.8, 0.75),     // meeting room A
            ("green cup", 7.8, 11.2, 0.75),   // meeting room B
            ("white cup", 12.2, 2.8, 1.0),    // reception
            ("potted plant", 14.5, 0.5, 0.5), // lounge
            ("bottle", 17.5, 1.9, 0.45),
            ("backpack", 18.2, 4.7, 0.2), // living room
        ],
    };
    let object = |&(label, x, y, z): &(&str, f64, f64, f64)| Object {
        label: label.into(),
        x,
        y,
        z,
        score: confident(),
    };
    placed.iter().map(object).collect()
}

impl Object {
    /// Where it is in the robot's frame, if the robot can see it.
    fn seen_from(&self, pose: Pose, map: &Map) -> Option<Pose> {
        let local = pose.relative(Pose::new(self.x, self.y, 0.0));
        let (range_m, bearing_rad) = (local.x.hypot(local.y), local.y.atan2(local.x));
        if range_m > RANGE_M || bearing_rad.abs() > HALF_VIEW_RAD {
            return None;
        }
        let ray = Pose { yaw: pose.yaw + bearing_rad, ..pose };
        let Some(hit_m) = map.raycast(ray, range_m) else { return Some(local) };
        let is_solid = |sample: u32| {
            let along_m = hit_m + (range_m - hit_m) * f64::from(sample) / f64::from(LEDGE_SAMPLES);
            let at = ray.compose(Pose::new(along_m, 0.0, 0.0));
            map.clearance_up_to(at.x, at.y, LEDGE_M) <= 0.0
        };
        (range_m - hit_m <= LEDGE_M && (1..=LEDGE_SAMPLES).all(is_solid)).then_some(local)
    }
}

/// A `vision_msgs/Detection3DArray` in the robot's frame.
pub fn detections(objects: &[Object], pose: Pose, map: &Map, stamp: Duration) -> Value {
    let header = msgs::header(stamp, "base_footprint");
    let detection = |object: &Object| {
        let mut at = msgs::pose(Pose { yaw: 0.0, ..object.seen_from(pose, map)? });
        at["position"]["z"] = object.z.into();
        Some(json!({
            "header": header,
            "results": [{
                "hypothesis": {"class_id": object.label, "score": object.score},
                "pose": {"pose": at, "covariance": msgs::covariance(0.0, 0.0)},
            }],
            "bbox": {"center": at, "size": {"x": 0.1, "y": 0.1, "z": 0.1}},
            "id": "",
        }))
    };
    json!({"header": header, "detections": objects.iter().filter_map(detection).collect::<Value>()})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_detector_sees_ahead_and_not_through_walls() {
        let (map, objects) = (Bundled::Office.map(), of(Bundled::Office));
        let seen = |x, y, yaw| -> Vec<&str> {
            let visible = |it: &&Object| it.seen_from(Pose::new(x, y, yaw), &map).is_some();
            objects.iter().filter(visible).map(|it| it.label.as_str()).collect()
        };
        assert_eq!(seen(7.2, 8.05, 0.0), ["red cup"]);
        assert_eq!(seen(17.1, 10.6, 0.0), ["person", "red cup"]);
        assert_eq!(seen(14.2, 11.2, 1.57), ["red cup", "red cup", "blue cup"]);
        // With its back to the person, and then with the kitchen's wall in between.
        assert!(!seen(17.1, 10.6, 3.0).contains(&"person"));
        assert_eq!(seen(18.7, 8.3, 1.57), [""; 0]);
    }
}
