//! The laser as a second witness: the scans that it gives, and what they say of a pose.

use crate::{Pose, Problem};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Whether the scans fit the map where the robot believes itself to be.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LaserVerdict {
    Confirmed,
    Contradicted,
    /// Too little is seen, as in a bare corridor or a crowd.
    #[default]
    CannotTell,
}

/// The laser's word on a believed pose.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LaserFix {
    pub verdict: LaserVerdict,
    /// The laser's own estimate in the map frame, if it has one.
    pub pose: Option<Pose>,
}

impl LaserFix {
    /// An estimate is good to about this, in metres and in radians.
    pub const ACCURACY: f64 = 0.03;

    /// The estimate, if it bears the belief out.
    pub fn confirmed(self) -> Option<Pose> {
        self.pose.filter(|_| self.verdict == LaserVerdict::Confirmed)
    }

    /// Whether the belief cannot be right.
    pub fn contradicts(self) -> bool {
        self.verdict == LaserVerdict::Contradicted
    }
}

/// One scan, flattened onto the floor. In whole millimetres, so that a recording is short and exact.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Sweep {
    /// Where the beams start.
    pub origin_mm: [i32; 2],
    /// Where they ended, in the order of the beams.
    pub echoes_mm: Vec<[i32; 2]>,
}

/// All that one match depends on, but for the map.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Scans {
    /// Where the robot believed itself to be at the newest sweep.
    pub believed: Pose,
    /// Newest first, all in the frame of `believed`. The earlier ones are placed by odometry.
    pub sweeps: Vec<Sweep>,
    /// Where the laser last placed a lost robot, which is tried if the belief is contradicted.
    pub last_found: Option<Pose>,
    /// Whether to search the whole map if that fails too.
    pub search: bool,
}

/// Scans, and what they said.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ScanMatch {
    pub scans: Arc<Scans>,
    /// The digest of the cells that they were matched to. `None` if there was no map.
    pub map: Option<String>,
    pub fix: LaserFix,
    /// It took earlier sweeps to confirm the pose, so the estimate has odometry's error in it.
    pub is_rough: bool,
}

impl ScanMatch {
    /// The fix as it bears on a tolerance. A rough estimate cannot vouch for a tight one, though
    /// it is still the best there is to measure from.
    pub fn fix_within(&self, tolerance_m: f64) -> LaserFix {
        const ROUGH_M: f64 = 0.15;
        let is_too_rough = self.is_rough && tolerance_m <= ROUGH_M;
        let verdict = if is_too_rough { LaserVerdict::CannotTell } else { self.fix.verdict };
        LaserFix { verdict, ..self.fix }
    }

    /// Every echo in the map frame: as seen from the laser's estimate, or else from the belief.
    pub fn echoes_on_map(&self) -> Vec<[f64; 2]> {
        let from = self.fix.pose.unwrap_or(self.scans.believed);
        let place = |echo_mm: &[i32; 2]| {
            let [x, y] = echo_mm.map(|mm| f64::from(mm) / 1000.0);
            let at = from.compose(Pose::new(x, y, 0.0));
            [at.x, at.y].map(|metres| (metres * 1000.0).round() / 1000.0)
        };
        self.scans.sweeps.iter().flat_map(|sweep| &sweep.echoes_mm).map(place).collect()
    }
}

/// What an action did by the laser, after its command had left the robot short of the target.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LastStretch {
    /// Where the command had left the robot.
    pub from: Pose,
    /// Each motion that was begun, in order. Empty if none was possible.
    pub legs: Vec<Leg>,
    /// Why it went no closer, if something kept it from that.
    pub cut_short: Option<Problem>,
}

/// One motion of a last stretch.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Leg {
    /// On the spot; positive is left.
    TurnRad(f64),
    /// Straight; negative is backward.
    MoveM(f64),
}

impl LastStretch {
    /// The length of its straight legs.
    pub fn driven_m(&self) -> f64 {
        let length_m = |leg: &Leg| if let Leg::MoveM(metres) = leg { metres.abs() } else { 0.0 };
        self.legs.iter().map(length_m).sum()
    }
}
