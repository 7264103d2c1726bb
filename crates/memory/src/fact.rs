//! From a topic's newest experiences to a fact. Each older one counts for less.

use crate::experience::{End, Experience, Scope, What};
use crate::topic::{SAME_SPOT_M, Topic};
use contracts::{Pose, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How many experiences a fact rests on, at most.
pub(crate) const WINDOW: usize = 20;
/// The weight of an experience, beside that of the next newer one.
const DECAY: f64 = 0.75;
/// A time this near the usual one agrees with it.
const AGREES_WITHIN: f64 = 0.25;
/// Setting off, turning and coming to rest take about as long as driving this far.
pub(crate) const OVERHEAD_M: f64 = 2.0;
/// Resting poses this near each other are one spot that the robot can reach.
const SAME_REST_M: f64 = 0.3;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Fact {
    pub id: String,
    #[serde(flatten)]
    pub finding: Finding,
    #[serde(flatten)]
    pub scope: Scope,
    /// The weighted share of its evidence that agrees with it, from 0 to 1.
    pub confidence: f64,
    /// Newer evidence outweighs it, so nothing acts on it.
    pub faded: bool,
    pub updated_at: Timestamp,
    /// The receipts that it rests on, newest first.
    pub action_ids: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Finding {
    /// From release to receipt, by the clock on the wall.
    TripTime { from: Pose, to: Pose, speed_mps: f64, seconds: f64 },
    /// For trips that have no time of their own yet.
    Pace { speed_mps: f64, seconds_per_m: f64 },
    Place {
        pose: Pose,
        tries: usize,
        failures: usize,
        /// Weighted towards the newest tries.
        success_rate: f64,
        typical_error_m: Option<f64>,
        /// Close by, where the gate says that the robot fits, or where it keeps coming to rest.
        clear_pose: Option<Pose>,
    },
    /// Where trips keep being given up. `passes` made such a trip after all.
    Trouble { spot: Pose, failures: usize, passes: usize },
    /// `misses` are later looks from the same pose that did not show it.
    Sighting { label: String, x: f64, y: f64, seen_at: Timestamp, misses: usize },
}

impl Fact {
    /// `evidence` is newest first. `None` where it is too little to say anything.
    pub(crate) fn derive(
        id: String,
        scope: Scope,
        topic: Topic,
        evidence: &[Experience],
    ) -> Option<Self> {
        let ends: Vec<End> = evidence.iter().filter_map(|it| Some(it.trip()?.end)).collect();
        let (finding, confidence, cited) = match topic {
            Topic::TripTime { from, to, speed_mps } => {
                let (seconds, confidence) = usual(&ends, |seconds, _| Some(seconds))?;
                (Finding::TripTime { from, to, speed_mps, seconds }, confidence, evidence)
            }
            Topic::Pace { speed_mps } => {
                let pace = |seconds, route_m: Option<f64>| Some(seconds / (route_m? + OVERHEAD_M));
                let (seconds_per_m, confidence) = usual(&ends, pace)?;
                (Finding::Pace { speed_mps, seconds_per_m }, confidence, evidence)
            }
            Topic::Place { pose } => {
                let success_rate = share(ends.iter().map(arrived))?;
                (place(pose, &ends, success_rate), success_rate.max(1.0 - success_rate), evidence)
            }
            Topic::Trouble { spot } => {
                let passes = ends.iter().filter(|end| arrived(end)).count();
                let failures = Some(ends.len() - passes).filter(|failures| *failures > 1)?;
                let confidence = share(ends.iter().map(|end| !arrived(end)))?;
                (Finding::Trouble { spot, failures, passes }, confidence, evidence)
            }
            Topic::Sighting { label } => {
                let (misses, look, seen) =
                    evidence.iter().enumerate().find_map(|(nth, look)| {
                        let What::Look { seen, .. } = &look.what else { return None };
                        Some((nth, look, seen.iter().find(|seen| seen.label == label)?))
                    })?;
                let confidence = share((0..=misses).map(|nth| nth == misses))?;
                let finding =
                    Finding::Sighting { label, x: seen.x, y: seen.y, seen_at: look.at, misses };
                (finding, confidence, &evidence[..=misses])
            }
        };
        Some(Self {
            id,
            finding,
            scope,
            confidence: (confidence * 100.0).round() / 100.0,
            faded: confidence < 0.5,
            updated_at: cited.first()?.at,
            action_ids: cited.iter().map(|it| it.action_id.clone()).collect(),
        })
    }
}

fn arrived(end: &End) -> bool {
    matches!(end, End::Arrived { .. })
}

fn place(pose: Pose, ends: &[End], success_rate: f64) -> Finding {
    let errors = ends.iter().filter_map(|end| match *end {
        End::Arrived { error_m, .. } => Some(error_m),
        _ => None,
    });
    let rests = ends.iter().filter_map(|end| match *end {
        End::Missed { rest } => Some(rest),
        _ => None,
    });
    let clear_pose = match ends[0] {
        End::Refused { nearest } => nearest,
        End::Missed { rest }
            if rests.filter(|it| it.distance_to(rest) <= SAME_REST_M).count() > 1 =>
        {
            Some(Pose { yaw: pose.yaw, ..rest })
        }
        _ => None,
    };
    Finding::Place {
        pose,
        tries: ends.len(),
        failures: ends.iter().filter(|end| !arrived(end)).count(),
        success_rate: (success_rate * 100.0).round() / 100.0,
        typical_error_m: median(&errors.collect::<Vec<_>>()),
        clear_pose: clear_pose.filter(|clear| clear.distance_to(pose) <= SAME_SPOT_M),
    }
}

/// The usual value among the arrivals, and how far they agree with it.
fn usual(ends: &[End], measure: impl Fn(f64, Option<f64>) -> Option<f64>) -> Option<(f64, f64)> {
    let value = |end: &End| match *end {
        End::Arrived { seconds, route_m, .. } => measure(seconds, route_m),
        _ => None,
    };
    let values: Vec<f64> = ends.iter().filter_map(value).collect();
    let usual = median(&values)?;
    Some((usual, share(values.iter().map(|it| (it - usual).abs() <= AGREES_WITHIN * usual))?))
}

fn weights() -> impl Iterator<Item = f64> {
    std::iter::successors(Some(1.0), |weight| Some(weight * DECAY))
}

fn share(agreeing: impl Iterator<Item = bool>) -> Option<f64> {
    let (mut part, mut whole) = (0.0, 0.0);
    for (agrees, weight) in agreeing.zip(weights()) {
        whole += weight;
        part += if agrees { weight } else { 0.0 };
    }
    (whole > 0.0).then(|| part / whole)
}

fn median(values: &[f64]) -> Option<f64> {
    let mut weighted: Vec<(f64, f64)> = values.iter().copied().zip(weights()).collect();
    weighted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = weighted.iter().map(|(_, weight)| weight).sum::<f64>() / 2.0;
    let passes_half = |(_, weight): &(f64, f64)| {
        left -= weight;
        left <= 0.0
    };
    weighted.into_iter().find(passes_half).map(|(value, _)| value)
}
