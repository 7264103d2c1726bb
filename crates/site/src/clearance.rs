//! Where a round robot fits on a map, and how far it can go.

use crate::map::{Cell, Map};
use contracts::Pose;

const SEARCH_RADIUS_CM: i32 = 200;
/// How finely a straight run is followed close to an obstacle.
const SWEEP_STEP_M: f64 = 0.005;
const LONGEST_STEP_M: f64 = 0.25;
const ROUNDING_M: f64 = 1e-9;

/// Whether a disc can stand somewhere, and if not, why.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fit {
    Fits,
    OffMap,
    InObstacle,
    Unknown,
    TooClose { clearance_m: f64 },
}

impl Map {
    /// The distance to the near side of the closest occupied or unknown cell, or to the map's edge.
    /// It is 0 inside such a cell and off the map.
    pub fn clearance_m(&self, x: f64, y: f64) -> f64 {
        self.clearance_up_to(x, y, f64::INFINITY)
    }

    /// The lesser of [`Map::clearance_m`] and `limit_m`, looking no further than that.
    pub fn clearance_up_to(&self, x: f64, y: f64, limit_m: f64) -> f64 {
        let (column, row) = self.in_cells(x, y);
        if self.cell((column, row)) != Some(Cell::Free) {
            return 0.0;
        }
        let resolution_m = self.grid().resolution_m;
        let mut best_squared = f64::INFINITY;
        let reach = limit_m / resolution_m;
        for direction in [1, -1] {
            let mut other = row as i64;
            loop {
                let across = (other as f64 - row).max(row - (other + 1) as f64).max(0.0);
                if across > reach || across * across >= best_squared {
                    break;
                }
                let along = self.room_in_row(other, column);
                best_squared = best_squared.min(across * across + along * along);
                other += direction;
            }
        }
        (best_squared.sqrt() * resolution_m).min(limit_m)
    }

    /// Cells from `column` to the nearest one of that row that is not free.
    fn room_in_row(&self, row: i64, column: f64) -> f64 {
        let Some(spans) = usize::try_from(row).ok().and_then(|row| self.free_spans.get(row)) else {
            return 0.0;
        };
        let index = column as u32;
        spans.get(spans.partition_point(|span| span.end <= index)).map_or(0.0, |span| {
            (column - f64::from(span.start)).min(f64::from(span.end) - column).max(0.0)
        })
    }

    pub fn fit(&self, x: f64, y: f64, radius_m: f64) -> Fit {
        match self.cell(self.in_cells(x, y)) {
            None => Fit::OffMap,
            Some(Cell::Occupied) => Fit::InObstacle,
            Some(Cell::Unknown) => Fit::Unknown,
            Some(Cell::Free) => match self.clearance_up_to(x, y, radius_m) {
                clearance_m if clearance_m >= radius_m => Fit::Fits,
                clearance_m => Fit::TooClose { clearance_m },
            },
        }
    }

    /// The closest position in whole centimetres, within 2 m, where the disc fits. The heading is kept.
    pub fn nearest_fit(&self, pose: Pose, radius_m: f64) -> Option<Pose> {
        self.nearest_where(pose, radius_m, |_, _| true)
    }

    /// As [`Map::nearest_fit`], among the positions that `also` accepts.
    pub fn nearest_where(
        &self,
        pose: Pose,
        radius_m: f64,
        also: impl Fn(f64, f64) -> bool,
    ) -> Option<Pose> {
        let (x_cm, y_cm) = ((pose.x * 100.0).round(), (pose.y * 100.0).round());
        let mut best = None;
        let mut best_m = f64::from(SEARCH_RADIUS_CM) / 100.0;
        for ring in 0..=SEARCH_RADIUS_CM {
            if f64::from(ring - 1) / 100.0 > best_m {
                break;
            }
            for (dx, dy) in
                (-ring..=ring).flat_map(|i| [(i, ring), (i, -ring), (ring, i), (-ring, i)])
            {
                let (x, y) = ((x_cm + f64::from(dx)) / 100.0, (y_cm + f64::from(dy)) / 100.0);
                let candidate = Pose { x, y, ..pose };
                let distance_m = pose.distance_to(candidate);
                if distance_m < best_m && self.fit(x, y, radius_m) == Fit::Fits && also(x, y) {
                    (best, best_m) = (Some(candidate), distance_m);
                }
            }
        }
        best
    }

    /// How far a disc can go straight ahead, or back for a negative distance: from 0 up to the
    /// distance's magnitude. A disc that already overlaps something may go on while it gets no closer.
    pub fn free_run_m(&self, from: Pose, signed_distance_m: f64, radius_m: f64) -> f64 {
        let wanted_m = signed_distance_m.abs();
        let clearance_after = |run_m: f64| {
            let at = from.compose(Pose::new(run_m.copysign(signed_distance_m), 0.0, 0.0));
            self.clearance_up_to(at.x, at.y, radius_m + LONGEST_STEP_M)
        };
        let (mut run_m, mut clearance_m) = (0.0, clearance_after(0.0));
        while run_m < wanted_m && clearance_m > 0.0 {
            let next_m = (run_m + (clearance_m - radius_m).max(SWEEP_STEP_M)).min(wanted_m);
            let next_clearance_m = clearance_after(next_m);
            if next_clearance_m < clearance_m.min(radius_m) - ROUNDING_M {
                break;
            }
            (run_m, clearance_m) = (next_m, next_clearance_m);
        }
        run_m
    }

    /// The distance along the pose's heading to the first occupied cell, as a lidar would measure it.
    /// Unknown cells return no echo.
    pub fn raycast(&self, from: Pose, max_m: f64) -> Option<f64> {
        let (column, row) = self.in_cells(from.x, from.y);
        let (sin, cos) = (from.yaw - self.grid().origin.yaw).sin_cos();
        let (mut columns, mut rows) = (Crossings::new(column, cos), Crossings::new(row, sin));
        let mut range_m = 0.0;
        while range_m <= max_m {
            if self.cell((columns.index, rows.index))? == Cell::Occupied {
                return Some(range_m);
            }
            let axis = if columns.next < rows.next { &mut columns } else { &mut rows };
            range_m = axis.next * self.grid().resolution_m;
            axis.next += axis.spacing;
            axis.index += axis.step;
        }
        None
    }
}

/// Where a ray crosses the grid lines of one axis, in cells along the ray.
struct Crossings {
    index: f64,
    step: f64,
    next: f64,
    spacing: f64,
}

impl Crossings {
    fn new(start: f64, slope: f64) -> Self {
        let index = start.floor();
        let to_line = if slope < 0.0 { start - index } else { index + 1.0 - start };
        let spacing = slope.abs().recip();
        Self { index, step: slope.signum(), next: to_line * spacing, spacing }
    }
}
