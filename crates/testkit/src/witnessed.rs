//! What the model's robot needs to have a laser: a room to see, and a localiser that can go wrong.

use crate::bridge::{Bridge, header_text};
use contracts::Pose;
use rand::{RngExt, rngs::StdRng};
use serde_json::json;
use sim::{Localiser, lidar};
use site::{Grid, Map};
use std::f64::consts::{PI, TAU};
use std::sync::{Arc, LazyLock};

const RAYS: u32 = 120;
const REACH_M: f64 = 12.0;
/// A kidnap or a jump ends no further than this from the room's middle, along either axis.
const ROAMS_M: f64 = 2.0;

/// 12 m by 11 m, free in the middle, with cupboards that make no two spots look alike.
pub static ROOM: LazyLock<Arc<Map>> = LazyLock::new(|| {
    let (width, height, resolution_m, origin) = (260, 240, 0.05, Pose::new(-6.5, -6.0, 0.0));
    let cupboards = [
        [-6.0, 3.0, -4.8, 5.5],
        [1.0, 4.6, 2.5, 5.5],
        [5.0, -3.0, 6.0, -0.5],
        [-3.0, -5.5, -2.2, -4.5],
    ];
    let cell = |index: u32| {
        let [x, y] = [index % width, index / width].map(|it| (f64::from(it) + 0.5) * resolution_m);
        let (x, y) = (x + origin.x, y + origin.y);
        let within = |[west, south, east, north]: [f64; 4]| {
            (west..east).contains(&x) && (south..north).contains(&y)
        };
        if within([-6.0, -5.5, 6.0, 5.5]) && !cupboards.into_iter().any(within) { 0 } else { 100 }
    };
    let cells = (0..width * height).map(cell).collect();
    Map::from_grid(Grid { width, height, resolution_m, origin, cells }).unwrap().into()
});

/// A laser, and all that can mislead the robot that carries it.
#[derive(Default)]
pub struct Witnessed {
    pub localiser: Localiser,
    people: u32,
    has_swollen: bool,
}

impl Witnessed {
    /// A kidnap changes `truth`.
    pub fn misbehave(&mut self, truth: &mut Pose, odometry: Pose, rng: &mut StdRng) {
        let belief = self.localiser.belief(*truth, odometry);
        let mut within = |size: f64| rng.random_range(-size..size);
        let anywhere = Pose::new(within(ROAMS_M), within(ROAMS_M), within(PI));
        let nearby = truth.compose(Pose::new(within(0.5), within(0.5), within(0.3)));
        let elsewhere = if rng.random() { anywhere } else { nearby };
        match rng.random_range(0..6) {
            0 => {
                self.localiser.go_astray(belief, odometry);
                *truth = elsewhere;
            }
            1 => self.localiser.go_astray(elsewhere, odometry),
            2 => self.localiser.recover(),
            3 => self.localiser.drift_m = rng.random_range(0.0..0.15),
            4 => self.people = rng.random_range(0..6),
            _ => self.has_swollen = true,
        }
    }

    /// As when someone brings a robot back into the room, and tells it where it is.
    pub fn put_right(&mut self, truth: &mut Pose) {
        self.localiser.recover();
        if truth.x.abs().max(truth.y.abs()) > 1.5 * ROAMS_M {
            *truth = Pose::default();
        }
    }

    pub fn publish(&self, bridge: &mut Bridge, truth: Pose, stamp_s: f64) {
        let people = Vec::from_iter(lidar::people(self.people, truth, stamp_s));
        let ranges = lidar::ranges(&ROOM, truth, RAYS, REACH_M, &people);
        let (header, step_rad) = (header_text(stamp_s, "base_link"), TAU / f64::from(RAYS));
        let beams = format!(
            r#""angle_min":{},"angle_increment":{step_rad},"range_min":0.1,"range_max":{REACH_M}"#,
            -PI
        );
        bridge.publish(
            "/scan",
            format_args!(r#"{{"header":{header},{beams},"ranges":{}}}"#, json!(ranges)),
        );
        if self.has_swollen {
            bridge.publish_covariance(self.localiser.swollen_deviation_m().powi(2));
        }
    }
}
