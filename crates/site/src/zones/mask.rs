//! The cells of a costmap filter's mask that hold one value.

use super::Point;
use crate::Grid;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Debug)]
pub(super) struct Mask {
    origin: Point,
    resolution_m: f64,
    /// Row, first column and the column past the last, sorted.
    runs: Vec<(i64, i64, i64)>,
}

impl Mask {
    /// One mask for each value above 0. Nav2's filters pass over free and unknown cells.
    pub fn by_value(grid: &Grid) -> BTreeMap<i8, Self> {
        let mut masks = BTreeMap::new();
        let empty = || Self {
            origin: [grid.origin.x, grid.origin.y],
            resolution_m: grid.resolution_m,
            runs: Vec::new(),
        };
        for (row, cells) in (0..).zip(grid.cells.chunks(grid.width as usize)) {
            let mut start = 0;
            for run in cells.chunk_by(i8::eq) {
                let end = start + run.len() as i64;
                if run[0] > 0 {
                    masks.entry(run[0]).or_insert_with(empty).runs.push((row, start, end));
                }
                start = end;
            }
        }
        masks
    }

    pub fn touches(&self, centre: Point, radius_m: f64) -> bool {
        let [x, y] = [0, 1].map(|axis| (centre[axis] - self.origin[axis]) / self.resolution_m);
        let reach = radius_m / self.resolution_m;
        let gap = |at: f64, from: i64, to: i64| (from as f64 - at).max(at - to as f64).max(0.0);
        let first = self.runs.partition_point(|(row, ..)| ((row + 1) as f64) < y - reach);
        self.runs[first..].iter().take_while(|(row, ..)| *row as f64 <= y + reach).any(
            |(row, start, end)| {
                gap(x, *start, *end).powi(2) + gap(y, *row, row + 1).powi(2) <= reach * reach
            },
        )
    }

    /// Closed loops along the cells' edges. A loop inside another is a hole.
    pub fn borders(&self) -> Vec<Vec<Point>> {
        // A corner of the border is a corner of an odd number of runs. Along any grid line such
        // corners pair up, first with second, into the border's straight sides.
        let mut by_row = BTreeSet::new();
        for &(row, start, end) in &self.runs {
            for corner in [(row, start), (row, end), (row + 1, start), (row + 1, end)] {
                if !by_row.remove(&corner) {
                    by_row.insert(corner);
                }
            }
        }
        let mut corners: Vec<(i64, i64)> = by_row.into_iter().collect();
        let pairs = |corners: &[(i64, i64)]| -> BTreeMap<_, _> {
            corners.chunks(2).flat_map(|pair| [(pair[0], pair[1]), (pair[1], pair[0])]).collect()
        };
        let mut along_row = pairs(&corners);
        corners.sort_by_key(|&(row, column)| (column, row));
        let along_column = pairs(&corners);

        let mut loops = Vec::new();
        while let Some((&first, _)) = along_row.first_key_value() {
            let (mut border, mut from) = (Vec::new(), first);
            while let Some(to) = along_row.remove(&from) {
                along_row.remove(&to);
                border.extend([self.point(from), self.point(to)]);
                from = along_column[&to];
            }
            loops.push(border);
        }
        loops
    }

    fn point(&self, (row, column): (i64, i64)) -> Point {
        let along = |origin: f64, cells: i64| {
            ((origin + cells as f64 * self.resolution_m) * 1e6).round() / 1e6
        };
        [along(self.origin[0], column), along(self.origin[1], row)]
    }
}
