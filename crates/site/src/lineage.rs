//! Tells a map that SLAM has drawn on from another map.

use crate::Map;
use crate::map::Cell;
use contracts::Pose;
use serde::{Deserialize, Serialize};

/// How many points of wall, and of floor, stand for a map of any size.
const SAMPLES: usize = 500;
/// Closing a small loop shifts walls by about this much.
const SHIFT_M: f64 = 0.15;
/// The share of the walls, and of the floor, that a map must keep to be the same map.
const KEPT: f64 = 0.9;

/// A map's id, and enough of its latest cells to know the map again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lineage {
    id: String,
    /// Evenly chosen points of the map frame.
    walls: Vec<[f64; 2]>,
    floor: Vec<[f64; 2]>,
}

impl Lineage {
    /// The lineage that ends in this map.
    pub fn of(map: &Map) -> Self {
        let (walls, floor) = (sample(map, Cell::Occupied), sample(map, Cell::Free));
        Self { id: map.id().into(), walls, floor }
    }

    /// Gives the map this lineage's id, if it still has the walls and the floor where they were.
    /// What was unknown may have become anything, and the grid may have grown or shifted.
    pub fn pass_on(&self, mut map: Map) -> Map {
        let keeps = |points: &[[f64; 2]], kind| {
            let kept = points.iter().filter(|point| is_near(&map, **point, kind)).count();
            !points.is_empty() && kept as f64 >= KEPT * points.len() as f64
        };
        if keeps(&self.walls, Cell::Occupied) && keeps(&self.floor, Cell::Free) {
            map.first_digest = Some(self.id.clone());
        }
        map
    }
}

fn sample(map: &Map, kind: Cell) -> Vec<[f64; 2]> {
    let grid = map.grid();
    let cells = || grid.cells.iter().enumerate().filter(|(_, value)| Cell::of(**value) == kind);
    let centre = |(index, _): (usize, _)| {
        let (column, row) = (index % grid.width as usize, index / grid.width as usize);
        let [x, y] = [column, row].map(|cells| (cells as f64 + 0.5) * grid.resolution_m);
        let at = grid.origin.compose(Pose::new(x, y, 0.0));
        [at.x, at.y].map(|metres| (metres * 1000.0).round() / 1000.0)
    };
    cells().step_by(cells().count() / SAMPLES + 1).map(centre).collect()
}

fn is_near(map: &Map, [x, y]: [f64; 2], kind: Cell) -> bool {
    let (column, row) = map.in_cells(x, y);
    let reach = (SHIFT_M / map.grid().resolution_m).round() as i32;
    let around = || (-reach..=reach).map(f64::from);
    around().any(|up| around().any(|along| map.cell((column + along, row + up)) == Some(kind)))
}
