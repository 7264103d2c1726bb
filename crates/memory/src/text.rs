//! A fact in English, with today's names for its poses.

use crate::fact::{Fact, Finding};
use crate::topic::{SAME_GOAL_M, SAME_START_M};
use contracts::Pose;
use places::Place;
use schemars::JsonSchema;
use serde::Serialize;

/// Further from every place than this, a spot goes by its coordinates alone.
const NEAR_M: f64 = 3.0;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Described {
    #[serde(flatten)]
    pub fact: Fact,
    pub text: String,
}

/// The place on this map that a goal was meant for.
pub fn place_at<'a>(places: &'a [Place], map: &str, goal: Pose) -> Option<&'a Place> {
    nearest(places, map, goal, SAME_GOAL_M)
}

fn nearest<'a>(places: &'a [Place], map: &str, pose: Pose, within_m: f64) -> Option<&'a Place> {
    let distance = |place: &&Place| place.pose.distance_to(pose);
    let near = places
        .iter()
        .filter(|it| (it.pose.x - pose.x).abs() <= within_m && distance(it) <= within_m);
    near.filter(|place| place.holds_on(map)).min_by(|a, b| distance(a).total_cmp(&distance(b)))
}

impl Fact {
    pub fn describe(self, places: &[Place]) -> Described {
        let point = |pose: Pose| format!("({:.2}, {:.2})", pose.x, pose.y);
        let id_near =
            |pose, within_m| Some(nearest(places, &self.scope.map, pose, within_m)?.id.clone());
        let name = |pose, within_m| id_near(pose, within_m).unwrap_or_else(|| point(pose));
        let spot = |pose| {
            point(pose) + &id_near(pose, NEAR_M).map_or(String::new(), |id| format!(", near {id}"))
        };
        let text = match self.finding {
            Finding::TripTime { from, to, speed_mps, seconds } => {
                let to = name(to, SAME_GOAL_M);
                let start = id_near(from, SAME_START_M).filter(|start| *start != to);
                let from = start.unwrap_or_else(|| point(from));
                format!("{from} to {to} usually takes {seconds:.1} s, at up to {speed_mps} m/s")
            }
            Finding::Pace { speed_mps, seconds_per_m } => {
                format!("a trip takes {seconds_per_m:.2} s a metre, at up to {speed_mps} m/s")
            }
            Finding::Place { pose, tries, failures, typical_error_m, .. } => {
                let error = typical_error_m.map(|metres| format!(", typically {metres:.2} m off"));
                let (name, reached) = (name(pose, SAME_GOAL_M), tries - failures);
                format!(
                    "{name} was reached {reached} of {tries} times{}",
                    error.unwrap_or_default()
                )
            }
            Finding::Trouble { spot: at, failures, passes } => {
                format!(
                    "trips were given up {failures} times at {}, and got past {passes} times",
                    spot(at)
                )
            }
            Finding::Sighting { ref label, x, y, seen_at, misses } => {
                let gone = if misses > 0 { "; a later look did not show it" } else { "" };
                format!(
                    "{label} was last seen at {}, on {seen_at}{gone}",
                    spot(Pose::new(x, y, 0.0))
                )
            }
        };
        Described { fact: self, text }
    }
}
