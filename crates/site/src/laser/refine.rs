//! Slides a pose until its echoes lie on the map's walls, and finds the way in which it is loosest.
//!
//! Each echo is paired with the wall that faces it along its own normal. How deep the true surface
//! lies behind that wall's first cell differs between maps (none in a drawn one, half a cell or
//! more in one made by SLAM), so the depth is solved for together with the pose.

use super::outline::Echo;
use super::plan::{Plan, Xy, cross, dot, placing, turning};
use contracts::Pose;

/// How far an echo looks for its wall in each round, to bring in a lattice pose.
pub(super) const ROUGHLY_M: &[f64] = &[0.3, 0.2, 0.15, 0.1];
/// The same, to settle a pose that is already close.
pub(super) const FINELY_M: &[f64] = &[0.15, 0.15, 0.1, 0.1, 0.1, 0.08, 0.08, 0.08, 0.08, 0.08];
/// The depth that is assumed where the echoes do not show it, in cells.
const USUAL_DEPTH: f64 = 0.25;
/// The weight of that assumption, and of staying put, in echoes.
const INERTIA: f64 = 0.5;

/// How an echo's distance from its wall changes with x, y and yaw in the laser's frame.
fn slopes(at: Xy, facing: Xy) -> [f64; 3] {
    [facing[0], facing[1], cross(at, facing)]
}

/// The pose after one round of weighted least squares for each of `reaches_m`.
pub(super) fn refine(plan: Plan, echoes: &[Echo], mut pose: Pose, reaches_m: &[f64]) -> Pose {
    let usual_m = USUAL_DEPTH * plan.cell_m;
    let mut depth_m = usual_m;
    for reach_m in reaches_m.iter().map(|m| m.max(1.5 * plan.cell_m)) {
        let (placed, turned) = (placing(pose), turning(pose.yaw));
        let (mut matrix, mut pull) = (diagonal(INERTIA), [0.0; 4]);
        pull[3] = INERTIA * (usual_m - depth_m);
        for echo in echoes {
            let Some(facing) = echo.facing else { continue };
            let from = placed([0, 1].map(|i| echo.at[i] + facing[i] * (reach_m + depth_m)));
            let inwards = turned(facing.map(|part| -part));
            let Some(run_m) = plan.first_wall_m(from, inwards, 2.0 * reach_m) else { continue };
            let gap_m = run_m - reach_m;
            // Tukey's weight, which falls to nothing at the reach.
            let weight = (1.0 - (gap_m / reach_m).powi(2)).powi(2);
            let [x, y, yaw] = slopes(echo.at, facing);
            let slopes = [x, y, yaw, 1.0];
            accumulate(&mut matrix, slopes, weight);
            pull = std::array::from_fn(|i| pull[i] - weight * slopes[i] * gap_m);
        }
        let [x, y, yaw, deeper_m] = solve(matrix, pull);
        pose = pose.compose(Pose::new(x, y, yaw));
        depth_m = (depth_m + deeper_m).clamp(0.0, plan.cell_m.max(0.05));
    }
    pose
}

/// The motion that takes these echoes least far from their surfaces.
pub(super) struct Slack {
    /// In the laser's frame, and of a size that moves the echoes by about a metre.
    pub motion: [f64; 3],
    /// How many of the echoes stand in its way.
    pub stops: usize,
}

impl Slack {
    /// An echo stands in the way if it leaves its surface by this share of the motion. The noise
    /// of a long wall's normals stays below that, though in a sum it would add up.
    const SQUARELY: f64 = 0.25;

    /// The slack that echoes on walls leave.
    pub fn of(echoes: &[Echo]) -> Self {
        let squares_m2: f64 = echoes.iter().map(|echo| dot(echo.at, echo.at)).sum();
        let lever_m = (squares_m2 / echoes.len() as f64).sqrt().max(0.1);
        let all = echoes.iter().filter_map(|echo| Some(slopes(echo.at, echo.facing?)));
        let all: Vec<_> = all.map(|[x, y, yaw]| [x, y, yaw / lever_m]).collect();
        let mut matrix = diagonal(1e-3);
        all.iter().for_each(|slopes| accumulate(&mut matrix, *slopes, 1.0));
        // Inverse iteration, which tends to the eigenvector of the least eigenvalue.
        let [x, y, turn] = (0..12).fold([0.8, 0.5, 0.3], |guess, _| {
            let next = solve(matrix, guess);
            let length = next.iter().map(|part| part * part).sum::<f64>().sqrt();
            next.map(|part| part / length)
        });
        let stops = |s: &&[f64; 3]| (s[0] * x + s[1] * y + s[2] * turn).abs() > Self::SQUARELY;
        Self { motion: [x, y, turn / lever_m], stops: all.iter().filter(stops).count() }
    }

    /// What is left of a small move without its part along this motion.
    pub fn removed_from(&self, moved: Pose) -> Pose {
        let [x, y, yaw] = self.motion;
        let part = (moved.x * x + moved.y * y + moved.yaw * yaw) / (x * x + y * y + yaw * yaw);
        Pose::new(moved.x - part * x, moved.y - part * y, moved.yaw - part * yaw)
    }
}

fn diagonal<const N: usize>(value: f64) -> [[f64; N]; N] {
    std::array::from_fn(|i| std::array::from_fn(|j| if i == j { value } else { 0.0 }))
}

fn accumulate<const N: usize>(matrix: &mut [[f64; N]; N], slopes: [f64; N], weight: f64) {
    for (row, slope) in matrix.iter_mut().zip(slopes) {
        *row = std::array::from_fn(|j| row[j] + weight * slope * slopes[j]);
    }
}

/// Gauss-Jordan elimination. The matrices here are positive definite, so it needs no pivoting.
fn solve<const N: usize>(mut matrix: [[f64; N]; N], mut right: [f64; N]) -> [f64; N] {
    for pivot in 0..N {
        for row in (0..N).filter(|row| *row != pivot) {
            let factor = matrix[row][pivot] / matrix[pivot][pivot];
            matrix[row] = std::array::from_fn(|j| matrix[row][j] - factor * matrix[pivot][j]);
            right[row] -= factor * right[pivot];
        }
    }
    std::array::from_fn(|i| right[i] / matrix[i][i])
}
