//! What a laser sees: the map's walls, and round things that are on no map.

use contracts::Pose;
use serde::Deserialize;
use site::Map;
use std::f64::consts::{PI, TAU};

const PERSON_RADIUS_M: f64 = 0.15;
/// People keep this far from the robot, so that they hide walls and are never in its way.
const PERSONAL_SPACE_M: f64 = 0.9;
/// The golden angle, which spreads any number of people evenly.
const SPREAD_RAD: f64 = 2.399_963;

/// Something round that is on no map.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Disc {
    pub x: f64,
    pub y: f64,
    #[serde(alias = "radius_m")]
    pub radius: f64,
}

impl Disc {
    fn raycast(self, from: Pose) -> Option<f64> {
        let centre = from.relative(Pose::new(self.x, self.y, 0.0));
        let half_chord = (self.radius.powi(2) - centre.y.powi(2)).sqrt();
        (centre.x + half_chord >= 0.0).then(|| (centre.x - half_chord).max(0.0))
    }
}

/// People who walk round the robot, each at a distance and a pace of their own.
pub fn people(count: u32, robot: Pose, time_s: f64) -> impl Iterator<Item = Disc> {
    (0..count).map(f64::from).map(move |nth| {
        let (away_m, pace_radps) = (PERSONAL_SPACE_M + nth * 0.37 % 1.0, (nth * 1.7).cos() / 2.0);
        let (sin, cos) = (nth * SPREAD_RAD + pace_radps * time_s).sin_cos();
        Disc { x: robot.x + away_m * cos, y: robot.y + away_m * sin, radius: PERSON_RADIUS_M }
    })
}

/// A full circle of ranges, counter-clockwise from straight behind. `None` where nothing echoes.
pub fn ranges(map: &Map, from: Pose, rays: u32, reach_m: f64, discs: &[Disc]) -> Vec<Option<f64>> {
    let range_m = |ray| {
        let ray = Pose { yaw: from.yaw - PI + f64::from(ray) * TAU / f64::from(rays), ..from };
        let echoes = discs.iter().filter_map(|disc| disc.raycast(ray));
        echoes.chain(map.raycast(ray, reach_m)).reduce(f64::min).filter(|it| *it <= reach_m)
    };
    (0..rays).map(range_m).collect()
}
