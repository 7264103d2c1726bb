//! The three reaches at which rivals are looked for around a pose of the laser.

use super::coarse::{BATCH, SIDE, Window};
use super::contest::Contest;
use super::{NEAR_M, NEAR_RAD};
use contracts::Pose;
use std::f64::consts::PI;

/// The step of the close search: fine enough to land within reach of every peak.
const CLOSE_STEP_M: f64 = 0.1;
/// The step of the wide search, which gives up some of that to try every heading as quickly.
const WIDE_STEP_M: f64 = 0.2;

/// Whether a localiser could have slipped from one pose to the other, as opposed to a kidnap.
pub(super) fn is_close(a: Pose, b: Pose) -> bool {
    a.distance_to(b) <= CLOSE_STEP_M * SIDE as f64 / 2.0 + NEAR_M
        && a.turn_to(b).abs() <= 2.0 * NEAR_RAD
}

/// Enters the best poses within 3.2 m each way, at about the centre's heading.
pub(super) fn look_close(contest: &mut Contest, centre: Pose) {
    let window = Window { centre, step_m: CLOSE_STEP_M, turn_rad: NEAR_RAD, echoes: 2 * BATCH };
    let lattice = contest.lattice(window);
    // The centre and the best pose within two steps of it take part, however badly they fit.
    for pose in lattice.peaks::<5>(1).iter().map(|peak| peak.pose).chain([centre]) {
        contest.enter(pose);
        contest.enter_around(pose);
    }
    contest.enter_peaks(&lattice);
}

/// Enters the best poses within 6.4 m each way, at every heading.
pub(super) fn look_wide(contest: &mut Contest, centre: Pose) {
    let window = Window { centre, step_m: WIDE_STEP_M, turn_rad: PI, echoes: BATCH };
    contest.enter_peaks(&contest.lattice(window));
}

/// Enters those of the eight wide windows around the one at `centre`, out to 19 m each way.
pub(super) fn look_far(contest: &mut Contest, centre: Pose) {
    let side_m = SIDE as f64 * WIDE_STEP_M;
    for [i, j] in [[-1, -1], [0, -1], [1, -1], [-1, 0], [1, 0], [-1, 1], [0, 1], [1, 1]] {
        let (x, y) = (centre.x + f64::from(i) * side_m, centre.y + f64::from(j) * side_m);
        look_wide(contest, Pose { x, y, ..centre });
    }
}
