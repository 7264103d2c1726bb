//! Draws the bundled office from its floor plan.

use crate::map::{FREE, Grid, Map, OCCUPIED, UNKNOWN};
use contracts::Pose;
use serde::Deserialize;

const RESOLUTION_M: f64 = 0.05;
const MARGIN_M: f64 = 0.5;
const OUTER_WALL_M: f64 = 0.2;
const WALL_M: f64 = 0.1;
const DOORWAY_M: f64 = 1.2;

#[derive(Deserialize)]
struct Floor {
    size: [f64; 2],
    walls: Vec<[f64; 4]>,
    doorways: Vec<[f64; 2]>,
    blocks: Vec<[f64; 4]>,
    discs: Vec<[f64; 3]>,
}

pub(crate) fn draw() -> Map {
    let floor: Floor =
        toml::from_str(include_str!("../office/floor.toml")).expect("the floor plan parses");
    let [width, height] = floor.size.map(|m| ((m + 2.0 * MARGIN_M) / RESOLUTION_M).round() as u32);
    let mut grid = Grid {
        width,
        height,
        resolution_m: RESOLUTION_M,
        origin: Pose::new(-MARGIN_M, -MARGIN_M, 0.0),
        cells: vec![UNKNOWN; (width * height) as usize],
    };
    let whole = [0.0, 0.0, floor.size[0], floor.size[1]];
    fill(&mut grid, grown(whole, OUTER_WALL_M / 2.0), OCCUPIED);
    fill(&mut grid, grown(whole, -OUTER_WALL_M / 2.0), FREE);
    for wall in floor.walls {
        fill(&mut grid, grown(wall, WALL_M / 2.0), OCCUPIED);
    }
    for [x, y] in floor.doorways {
        fill(&mut grid, grown([x, y, x, y], DOORWAY_M / 2.0), FREE);
    }
    // As on a scanned map, only the outline of a thing is known.
    for (inset_m, value) in [(0.0, OCCUPIED), (RESOLUTION_M, UNKNOWN)] {
        for block in &floor.blocks {
            fill(&mut grid, grown(*block, -inset_m), value);
        }
        for &[x, y, radius_m] in &floor.discs {
            let inside = |at_x: f64, at_y: f64| (at_x - x).hypot(at_y - y) < radius_m - inset_m;
            fill_where(&mut grid, grown([x, y, x, y], radius_m), value, inside);
        }
    }
    Map::from_grid(grid).expect("the office is a valid grid")
}

fn grown([west, south, east, north]: [f64; 4], by_m: f64) -> [f64; 4] {
    [west - by_m, south - by_m, east + by_m, north + by_m]
}

fn fill(grid: &mut Grid, corners: [f64; 4], value: i8) {
    fill_where(grid, corners, value, |_, _| true);
}

fn fill_where(grid: &mut Grid, corners: [f64; 4], value: i8, inside: impl Fn(f64, f64) -> bool) {
    let [west, south, east, north] =
        corners.map(|m| ((m + MARGIN_M) / RESOLUTION_M).round() as u32);
    let centre = |index: u32| (f64::from(index) + 0.5) * RESOLUTION_M - MARGIN_M;
    for row in south..north {
        for column in (west..east).filter(|column| inside(centre(*column), centre(row))) {
            grid.cells[(row * grid.width + column) as usize] = value;
        }
    }
}
