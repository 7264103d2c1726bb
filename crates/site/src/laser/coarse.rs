//! Tries every pose of a lattice against a blurred piece of the map, and keeps the best.
//!
//! One echo's worth at a whole row of positions is one row of bytes, so the sums vectorise, and
//! plain enumeration takes a short time that does not depend on what the map shows.

use super::outline::Echo;
use super::plan::{Plan, Xy, turning};
use crate::map::Cell;
use contracts::{Pose, wrap_angle};
use std::array::from_fn;
use std::cmp::Reverse;

/// The positions along each side of a window.
pub(super) const SIDE: usize = 64;
/// An echo's worth in a wall's own square, beside it, and at its corner.
const WORTH: [u8; 3] = [4, 2, 1];
/// So many echoes' worth fits in a byte.
pub(super) const BATCH: usize = (u8::MAX / WORTH[0]) as usize;
/// The best lattice poses that are kept while a window is searched.
const SHORTLIST: usize = 512;
/// A pose with less than this share of its window's best worth is no rival.
const RIVAL_WORTH: f64 = 0.7;
/// Lattice poses within this many steps of a better one are the same peak.
const PEAK_STEPS: f64 = 3.5;
/// The least and the most turn between two headings, which bound the work and the miss.
const TURNS_RAD: (f64, f64) = (0.015, 0.08);

/// A square of [`SIDE`] by [`SIDE`] positions, and the headings to try at each.
#[derive(Clone, Copy)]
pub(super) struct Window {
    pub centre: Pose,
    pub step_m: f64,
    /// How far the heading may be from the centre's, either way.
    pub turn_rad: f64,
    /// The most echoes to try. The work grows with each [`BATCH`] of them.
    pub echoes: usize,
}

/// A pose that fits better than those around it.
#[derive(Clone, Copy)]
pub(super) struct Peak {
    pub pose: Pose,
    /// Comparable between windows of one step, for the same echoes.
    pub worth: u16,
}

/// The sums over one window.
pub(super) struct Lattice<'a> {
    plan: Plan<'a>,
    window: Window,
    echoes: Vec<Echo>,
    /// The turn that moves a typical echo by one step.
    turn_step_rad: f64,
    /// The squares around the window that an echo can reach.
    border: usize,
    /// What an echo is worth in each square of the window and its border, row by row.
    field: Vec<u8>,
}

impl<'a> Lattice<'a> {
    /// Blurs the piece of the map that the echoes can reach. No step is finer than the map's cell.
    pub fn new(plan: Plan<'a>, echoes: Vec<Echo>, window: Window) -> Self {
        let window = Window { step_m: window.step_m.max(plan.cell_m), ..window };
        let mean_m = echoes.iter().map(|echo| echo.range_m).sum::<f64>() / echoes.len() as f64;
        let turn_step_rad = (window.step_m / mean_m).min(TURNS_RAD.1).max(TURNS_RAD.0);
        let reach_m = echoes.iter().map(|echo| echo.range_m).fold(0.0, f64::max);
        let border = (reach_m / window.step_m) as usize + 2;
        let field = blurred(plan, window, SIDE + 2 * border);
        Self { plan, window, echoes, turn_step_rad, border, field }
    }

    /// The best `most` peaks on free floor, among the middle `N` by `N` positions.
    pub fn peaks<const N: usize>(&self, most: usize) -> Vec<Peak> {
        let Window { centre, step_m, turn_rad, .. } = self.window;
        let side = SIDE + 2 * self.border;
        let turns = (turn_rad / self.turn_step_rad).round() as i32;
        let position = |column: usize, row: usize| {
            let [x, y] = [column, row].map(|i| (i as f64 - (N / 2) as f64) * step_m);
            [centre.x + x, centre.y + y]
        };
        let is_free = |column, row| self.plan.under(position(column, row)) == Cell::Free;
        let free: [[bool; N]; N] = from_fn(|row| from_fn(|column| is_free(column, row)));
        let rows: Vec<_> = (0..N).filter(|row| free[*row].contains(&true)).collect();
        let (mut found, mut floor) = (Vec::new(), 0);
        // From the middle outwards, so that a good belief raises the floor early.
        for turn in (0..=2 * turns).map(|i| if i % 2 == 0 { i / 2 } else { -(i + 1) / 2 }) {
            let yaw = wrap_angle(centre.yaw + f64::from(turn) * self.turn_step_rad);
            let turned = turning(yaw);
            let square = |m: f64| (m / step_m + ((side - N) / 2) as f64 + 0.5) as usize;
            let starts = self.echoes.iter().map(|echo| turned(echo.at).map(square));
            let starts: Vec<_> = starts.map(|[column, row]| row * side + column).collect();
            for &row in &rows {
                let sums = row_sums::<N>(&self.field[row * side..], &starts);
                let sums: [u16; N] = from_fn(|i| sums[i] * u16::from(free[row][i]));
                let top = sums.iter().fold(0, |top, sum| top.max(*sum));
                if top <= floor {
                    continue;
                }
                floor = floor.max((f64::from(top) * RIVAL_WORTH) as u16);
                for (column, worth) in sums.into_iter().enumerate().filter(|sum| sum.1 > floor) {
                    let [x, y] = position(column, row);
                    let pose = Pose::new(x, y, yaw);
                    let beside = &sums[column.saturating_sub(1)..(column + 2).min(N)];
                    if beside.iter().all(|sum| *sum <= worth) {
                        found.push(Peak { pose, worth });
                    }
                }
                if found.len() >= 2 * SHORTLIST {
                    found.sort_by_key(|peak| Reverse(peak.worth));
                    found.truncate(SHORTLIST);
                    floor = floor.max(found[SHORTLIST - 1].worth);
                }
            }
        }
        found.retain(|peak| peak.worth >= floor);
        found.sort_by_key(|peak| Reverse(peak.worth));
        self.distinct(found, most)
    }

    fn distinct(&self, best_first: Vec<Peak>, most: usize) -> Vec<Peak> {
        let same = |a: Pose, b: Pose| {
            (a.x - b.x).abs().max((a.y - b.y).abs()) < PEAK_STEPS * self.window.step_m
                && a.turn_to(b).abs() < 2.0 * PEAK_STEPS * self.turn_step_rad
        };
        let mut kept: Vec<Peak> = Vec::new();
        for peak in best_first {
            if kept.len() < most && !kept.iter().any(|better| same(better.pose, peak.pose)) {
                kept.push(peak);
            }
        }
        kept
    }
}

/// Adds up the `N` bytes that follow each start. Nothing wraps; saying so keeps checks out.
fn row_sums<const N: usize>(field: &[u8], starts: &[usize]) -> [u16; N] {
    let mut sums = [0u16; N];
    for batch in starts.chunks(BATCH) {
        let mut bytes = [0u8; N];
        for &start in batch {
            let row = &field[start..start + N];
            bytes = from_fn(|i| bytes[i].wrapping_add(row[i]));
        }
        sums = from_fn(|i| sums[i].wrapping_add(bytes[i].into()));
    }
    sums
}

/// The worth of `side` by `side` squares around the window's centre.
fn blurred(plan: Plan, window: Window, side: usize) -> Vec<u8> {
    /// So many cells are ruled out at once, as most of a map is not wall.
    const RUN: usize = 32;
    let Window { centre, step_m, .. } = window;
    let corner: Xy = [centre.x, centre.y].map(|m| m - ((side / 2) as f64 + 0.5) * step_m);
    let [columns, rows] = [0, 1].map(|axis| {
        let index = |m| plan.index(m).clamp(0, plan.size[axis]);
        index(corner[axis])..index(corner[axis] + side as f64 * step_m)
    });
    let square = |index: i64, axis: usize| {
        ((((index as f64 + 0.5) * plan.cell_m - corner[axis]) / step_m) as usize).clamp(1, side - 2)
    };
    let is_wall = |value: i8| Cell::of(value) == Cell::Occupied;
    let mut field = vec![0; side * side];
    for row in rows {
        let values = &plan.row(row)[columns.start as usize..columns.end as usize];
        let y = square(row, 1);
        for (run, first) in values.chunks(RUN).zip(columns.clone().step_by(RUN)) {
            if !run.iter().fold(false, |any, value| any | is_wall(*value)) {
                continue;
            }
            for (_, column) in run.iter().zip(first..).filter(|(value, _)| is_wall(**value)) {
                let x = square(column, 0);
                // No beam reaches the inside of a filled shape.
                let mut around = [[1, 0], [-1, 0], [0, 1], [0, -1]].into_iter();
                if field[y * side + x] == WORTH[0]
                    || around.all(|[i, j]| plan.cell([column + i, row + j]) == Cell::Occupied)
                {
                    continue;
                }
                for (i, j) in (x - 1..=x + 1).flat_map(|i| [y - 1, y, y + 1].map(|j| (i, j))) {
                    let worth = &mut field[j * side + i];
                    *worth = WORTH[i.abs_diff(x) + j.abs_diff(y)].max(*worth);
                }
            }
        }
    }
    field
}
