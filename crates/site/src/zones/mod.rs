//! The operator's keep-out and speed zones.

mod file;
mod mask;
mod polygon;

use crate::map::{Grid, Map, OCCUPIED};
use contracts::Pose;
use contracts::api::{ZoneKind, ZoneOutline};
use mask::Mask;
use polygon::Polygon;
use sha2::{Digest, Sha256};
use std::collections::BTreeSet;
use std::sync::Arc;

type Point = [f64; 2];

/// The zones that bind one body. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Zones {
    zones: Arc<[Zone]>,
    bodies_named: BTreeSet<String>,
    digest: String,
}

#[derive(Debug)]
struct Zone {
    name: String,
    rule: Rule,
    shape: Shape,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Rule {
    KeepOut,
    MaxMps(f64),
    /// Of the body's top speed.
    MaxPercent(f64),
}

#[derive(Debug)]
enum Shape {
    Polygon(Polygon),
    Mask(Mask),
}

impl Default for Zones {
    fn default() -> Self {
        Self::new(Vec::new(), BTreeSet::new())
    }
}

impl Zones {
    fn new(zones: Vec<Zone>, bodies_named: BTreeSet<String>) -> Self {
        let mut hash = Sha256::new_with_prefix("rosclaw zones 1");
        for zone in &zones {
            hash.update(serde_json::to_vec(&zone.outline()).expect("an outline is plain data"));
        }
        Self { zones: zones.into(), bodies_named, digest: hex::encode(hash.finalize()) }
    }

    pub fn is_empty(&self) -> bool {
        self.zones.is_empty()
    }

    /// SHA-256 of the names, rules and shapes, in hex. Comments and order in the file do not count.
    pub fn digest(&self) -> &str {
        &self.digest
    }

    /// Every id in any zone's `bodies`. One that is no body's is a typing error, which would leave
    /// the body that was meant unbound.
    pub fn bodies_named(&self) -> impl Iterator<Item = &str> {
        self.bodies_named.iter().map(String::as_str)
    }

    /// The name of a keep-out zone that the disc touches.
    pub fn keep_out(&self, x: f64, y: f64, radius_m: f64) -> Option<&str> {
        self.zones
            .iter()
            .find(|zone| zone.rule == Rule::KeepOut && zone.touches([x, y], radius_m))
            .map(|zone| zone.name.as_str())
    }

    /// The lowest limit of the speed zones that the disc touches: above 0, and at most the top speed.
    pub fn speed_limit_mps(
        &self,
        x: f64,
        y: f64,
        radius_m: f64,
        top_speed_mps: f64,
    ) -> Option<f64> {
        let limits = self.zones.iter().filter_map(|zone| {
            let limit_mps = match zone.rule {
                Rule::KeepOut => return None,
                Rule::MaxMps(mps) => mps.min(top_speed_mps),
                Rule::MaxPercent(percent) => top_speed_mps * percent / 100.0,
            };
            zone.touches([x, y], radius_m).then_some(limit_mps)
        });
        limits.reduce(f64::min)
    }

    /// A speed mask gives one outline for each of its limits.
    pub fn outlines(&self) -> Vec<ZoneOutline> {
        self.zones.iter().map(Zone::outline).collect()
    }
}

impl Map {
    /// The map as a planner with a keep-out filter sees it: any cell that a zone touches is occupied.
    pub fn with_keep_out(&self, zones: &Zones) -> Self {
        self.occupied_where(&|at, radius_m| zones.keep_out(at.x, at.y, radius_m).is_some())
    }

    /// `touches` says whether a shape reaches into the disc of this centre and radius.
    pub(crate) fn occupied_where(&self, touches: &impl Fn(Pose, f64) -> bool) -> Self {
        let mut grid = self.grid().clone();
        let side = grid.width.max(grid.height).next_power_of_two();
        occupy(&mut grid, touches, (0, 0), side);
        Self::from_grid(grid).expect("the geometry is that of a checked grid")
    }
}

/// Quarters a square of cells only where the shape comes near it.
fn occupy(
    grid: &mut Grid,
    touches: &impl Fn(Pose, f64) -> bool,
    (column, row): (u32, u32),
    side: u32,
) {
    let half_m = f64::from(side) * grid.resolution_m / 2.0;
    let [x, y] = [column, row].map(|index| f64::from(index) * grid.resolution_m + half_m);
    let centre = grid.origin.compose(Pose::new(x, y, 0.0));
    let off_map = column >= grid.width || row >= grid.height;
    if off_map || !touches(centre, half_m.hypot(half_m)) {
        return;
    }
    match side / 2 {
        0 => grid.cells[row as usize * grid.width as usize + column as usize] = OCCUPIED,
        half => {
            for (right, up) in [(0, 0), (half, 0), (0, half), (half, half)] {
                occupy(grid, touches, (column + right, row + up), half);
            }
        }
    }
}

impl Zone {
    fn touches(&self, centre: Point, radius_m: f64) -> bool {
        // A position that is no number could be anywhere.
        !(centre[0] + centre[1] + radius_m).is_finite()
            || match &self.shape {
                Shape::Polygon(polygon) => polygon.touches(centre, radius_m),
                Shape::Mask(mask) => mask.touches(centre, radius_m),
            }
    }

    fn outline(&self) -> ZoneOutline {
        let (kind, speed_mps, speed_percent) = match self.rule {
            Rule::KeepOut => (ZoneKind::KeepOut, None, None),
            Rule::MaxMps(mps) => (ZoneKind::Speed, Some(mps), None),
            Rule::MaxPercent(percent) => (ZoneKind::Speed, None, Some(percent)),
        };
        let polygons = match &self.shape {
            Shape::Polygon(polygon) => vec![polygon.corners().to_vec()],
            Shape::Mask(mask) => mask.borders(),
        };
        ZoneOutline { name: self.name.clone(), kind, speed_mps, speed_percent, polygons }
    }
}
