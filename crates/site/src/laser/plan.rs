//! The map as the matcher reads it: in metres from the grid's corner, along the grid's own axes.

use crate::map::{Cell, Map};
use contracts::Pose;

/// A position or a direction: x and y.
pub(super) type Xy = [f64; 2];

/// Returns what takes a point from `pose`'s own frame into the frame that `pose` is given in.
pub(super) fn placing(pose: Pose) -> impl Fn(Xy) -> Xy {
    let (sin, cos) = pose.yaw.sin_cos();
    move |[x, y]| [pose.x + cos * x - sin * y, pose.y + sin * x + cos * y]
}

/// As [`placing`], for a direction.
pub(super) fn turning(yaw_rad: f64) -> impl Fn(Xy) -> Xy {
    placing(Pose::new(0.0, 0.0, yaw_rad))
}

/// The dot product.
pub(super) fn dot(a: Xy, b: Xy) -> f64 {
    a[0] * b[0] + a[1] * b[1]
}

/// The cross product: how far `b` lies to the left of a unit `a`.
pub(super) fn cross(a: Xy, b: Xy) -> f64 {
    a[0] * b[1] - a[1] * b[0]
}

/// A view of a map's cells. It copies nothing, so it costs the same for any map.
#[derive(Clone, Copy)]
pub(super) struct Plan<'a> {
    cells: &'a [i8],
    /// Columns and rows.
    pub size: [i64; 2],
    /// The side of a cell.
    pub cell_m: f64,
}

impl<'a> Plan<'a> {
    /// The view of a map.
    pub fn of(map: &'a Map) -> Self {
        let grid = map.grid();
        let size = [grid.width, grid.height].map(i64::from);
        Self { cells: &grid.cells, size, cell_m: grid.resolution_m }
    }

    /// The values of a row that is on the map.
    pub fn row(&self, row: i64) -> &'a [i8] {
        &self.cells[(row * self.size[0]) as usize..][..self.size[0] as usize]
    }

    /// Everything off the map is unknown.
    pub fn cell(&self, [column, row]: [i64; 2]) -> Cell {
        if (0..self.size[0]).contains(&column) && (0..self.size[1]).contains(&row) {
            Cell::of(self.cells[(row * self.size[0] + column) as usize])
        } else {
            Cell::Unknown
        }
    }

    /// The column or row that holds a coordinate. Narrowed, so that sums of these cannot overflow.
    pub fn index(&self, at_m: f64) -> i64 {
        let cells = at_m / self.cell_m;
        i64::from(cells as i32) - i64::from(cells < 0.0)
    }

    /// The cell that holds a position.
    pub fn under(&self, at: Xy) -> Cell {
        self.cell(at.map(|m| self.index(m)))
    }

    /// How far a ray of unit direction goes before it enters an occupied cell, if within `length_m`.
    pub fn first_wall_m(&self, from: Xy, towards: Xy, length_m: f64) -> Option<f64> {
        let [mut column, mut row] = from.map(|m| self.index(m));
        let crossings = |index: i64, from_m: f64, slope: f64| {
            let (step, line) = if slope < 0.0 { (-1, index) } else { (1, index + 1) };
            let stretch = slope.abs().max(1e-9).recip();
            (step, (line as f64 * self.cell_m - from_m).abs() * stretch, self.cell_m * stretch)
        };
        let (column_step, mut next_column_m, column_m) = crossings(column, from[0], towards[0]);
        let (row_step, mut next_row_m, row_m) = crossings(row, from[1], towards[1]);
        let mut run_m = 0.0;
        while run_m < length_m {
            if self.cell([column, row]) == Cell::Occupied {
                return Some(run_m);
            }
            if next_column_m < next_row_m {
                (run_m, column) = (next_column_m, column + column_step);
                next_column_m += column_m;
            } else {
                (run_m, row) = (next_row_m, row + row_step);
                next_row_m += row_m;
            }
        }
        None
    }

    /// The distance to the closest occupied cell, or `limit_m` if that is less.
    pub fn wall_distance_m(&self, at: Xy, limit_m: f64) -> f64 {
        if self.under(at) == Cell::Occupied {
            return 0.0;
        }
        let span = |axis: usize| {
            self.index(at[axis] - limit_m).max(0)
                ..(self.index(at[axis] + limit_m) + 1).min(self.size[axis])
        };
        let gap_m = |index: i64, at_m: f64| {
            (((index as f64 + 0.5) * self.cell_m - at_m).abs() - self.cell_m / 2.0).max(0.0)
        };
        let (columns, mut least_m2) = (span(0), limit_m * limit_m);
        for row in span(1) {
            let values = self.row(row);
            for column in columns.clone() {
                if Cell::of(values[column as usize]) == Cell::Occupied {
                    let gap = [gap_m(column, at[0]), gap_m(row, at[1])];
                    least_m2 = least_m2.min(dot(gap, gap));
                }
            }
        }
        least_m2.sqrt()
    }
}
