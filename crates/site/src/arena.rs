//! The built-in map.

use crate::map::{FREE, Grid, Map, OCCUPIED, UNKNOWN};
use contracts::Pose;

const RESOLUTION_M: f64 = 0.05;
const WIDTH: u32 = 136;
const HEIGHT: u32 = 116;
const ORIGIN: Pose = Pose::new(-3.4, -2.9, 0.0);
const HALF_FLOOR_M: (f64, f64) = (3.0, 2.5);
const CORNER_RADIUS_M: f64 = 0.6;
const WALL_M: f64 = 0.1;
const PILLAR_RADIUS_M: f64 = 0.17;
const PILLARS: [(f64, f64); 5] = [(0.2, 0.6), (-1.7, 1.3), (2.0, 0.4), (-1.0, -1.5), (1.0, -1.5)];

impl Map {
    /// A walled floor of 6 m by 5 m around (0, 0), with five pillars. The default places lie on it.
    pub fn arena() -> Self {
        let centre = |index: u32| (f64::from(index) + 0.5) * RESOLUTION_M;
        let cells = (0..WIDTH * HEIGHT)
            .map(|i| draw(ORIGIN.x + centre(i % WIDTH), ORIGIN.y + centre(i / WIDTH)))
            .collect();
        let grid = Grid {
            width: WIDTH,
            height: HEIGHT,
            resolution_m: RESOLUTION_M,
            origin: ORIGIN,
            cells,
        };
        Self::from_grid(grid).expect("the arena is a valid grid")
    }
}

fn draw(x: f64, y: f64) -> i8 {
    let past = |value: f64, half: f64| (value.abs() - half + CORNER_RADIUS_M).max(0.0);
    let outside_m = past(x, HALF_FLOOR_M.0).hypot(past(y, HALF_FLOOR_M.1)) - CORNER_RADIUS_M;
    if outside_m > WALL_M {
        UNKNOWN
    } else if outside_m > 0.0
        || PILLARS.iter().any(|(px, py)| (x - px).hypot(y - py) < PILLAR_RADIUS_M)
    {
        OCCUPIED
    } else {
        FREE
    }
}
