//! Looks for a lost robot on the whole map.

use super::Sweep;
use super::coarse::{BATCH, SIDE, Window};
use super::contest::Contest;
use super::plan::Plan;
use crate::Map;
use contracts::Pose;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::f64::consts::PI;

/// The lattice's step, which makes a window 6.4 m square.
const STEP_M: f64 = 0.1;
/// The most windows that are searched, over all sweeps. They cover about 8,000 m².
const MOST_WINDOWS: usize = 200;
/// The peaks that are taken from each window.
const PEAKS: usize = 16;
/// The best of all those peaks that are refined and weighed.
const FINALISTS: usize = 256;

/// The robot's pose in the plan's frame, if only one fits. When the newest sweep fits several,
/// the earlier ones are searched for in turn, while the bound on the work allows.
pub(super) fn everywhere(map: &Map, sweeps: &[Sweep]) -> Option<Pose> {
    let centres = centres(map)?;
    let contest_of = |sweep| {
        let mut contest = Contest::new(Plan::of(map), sweep)?;
        enter_finalists(&mut contest, &centres);
        Some(contest)
    };
    let winner = |contest: &Contest| Some(contest.estimate(contest.outright_winner()?));
    let mut sweeps = sweeps.iter().take(MOST_WINDOWS / centres.len().max(1));
    let newest = contest_of(sweeps.next()?)?;
    winner(&newest)
        .or_else(|| sweeps.find_map(|sweep| newest.endorse(winner(&contest_of(sweep)?)?)))
}

fn enter_finalists(contest: &mut Contest, centres: &[Pose]) {
    let mut peaks = Vec::new();
    for &centre in centres {
        let window = Window { centre, step_m: STEP_M, turn_rad: PI, echoes: 2 * BATCH };
        peaks.extend(contest.lattice(window).peaks::<SIDE>(PEAKS));
    }
    peaks.sort_by_key(|peak| Reverse(peak.worth));
    peaks.iter().take(FINALISTS).for_each(|peak| contest.enter_around(peak.pose));
}

/// The middles of the windows that hold free floor. None if there are too many.
fn centres(map: &Map) -> Option<Vec<Pose>> {
    let side_m = SIDE as f64 * STEP_M;
    let window = |cell: u32| (f64::from(cell) * map.grid().resolution_m / side_m) as u32;
    let mut windows = BTreeSet::new();
    for (row, spans) in (0..).zip(&map.free_spans) {
        for column in spans.iter().flat_map(|span| window(span.start)..=window(span.end - 1)) {
            if windows.insert([column, window(row)]) && windows.len() > MOST_WINDOWS {
                return None;
            }
        }
    }
    let middles = windows.into_iter().map(|at| at.map(|i| (f64::from(i) + 0.5) * side_m));
    Some(middles.map(|[x, y]| Pose::new(x, y, 0.0)).collect())
}
