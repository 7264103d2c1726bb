//! What the robot believes of its pose. It is perfect, until a fault makes it as bad as AMCL.

use contracts::Pose;

/// Told a pose this near to the truth, in metres and radians, the localiser finds the robot again.
const CONVERGES_WITHIN: f64 = 0.3;
/// The error of a drifting localiser comes and goes over about this much travel.
const DRIFT_WAVE_M: [f64; 3] = [0.9, 1.3, 0.7];
/// Its error of heading, for each metre of its error of position.
const DRIFT_RAD_PER_M: f64 = 0.4;
/// AMCL's standard deviation on good trips in the TurtleBot3 world.
const SWOLLEN_M: (f64, f64) = (0.35, 0.54);

/// A localiser, which follows a robot's true pose and its odometry.
#[derive(Debug, Default)]
pub struct Localiser {
    /// The most by which it is off, while it still follows the robot.
    pub drift_m: f64,
    /// Where it has the odometry frame, once it follows the wheels and nothing else.
    astray: Option<Pose>,
    travelled_m: f64,
}

impl Localiser {
    pub fn belief(&self, truth: Pose, odometry: Pose) -> Pose {
        let Some(odometry_frame) = self.astray else {
            let [x, y, turn] = DRIFT_WAVE_M.map(|wave_m| (self.travelled_m / wave_m).sin());
            let each_m = self.drift_m / 2_f64.sqrt();
            let turned = truth.compose(Pose::new(0.0, 0.0, turn * self.drift_m * DRIFT_RAD_PER_M));
            return Pose { x: truth.x + x * each_m, y: truth.y + y * each_m, ..turned };
        };
        odometry_frame.compose(odometry)
    }

    pub fn note_travel(&mut self, distance_m: f64) {
        self.travelled_m += distance_m.abs();
    }

    /// From now on it is sure of this pose, and of whatever the wheels add to it.
    pub fn go_astray(&mut self, belief: Pose, odometry: Pose) {
        self.astray = Some(belief.compose(odometry.relative(Pose::default())));
    }

    pub fn is_astray(&self) -> bool {
        self.astray.is_some()
    }

    pub fn recover(&mut self) {
        self.astray = None;
    }

    /// An initial pose finds the robot again only if it is about right.
    pub fn tell(&mut self, told: Pose, truth: Pose, odometry: Pose) {
        match told.distance_to(truth).max(told.turn_to(truth).abs()) <= CONVERGES_WITHIN {
            true => self.recover(),
            false => self.go_astray(told, odometry),
        }
    }

    /// A standard deviation that is large though the pose is good, and differs as the robot goes.
    pub fn swollen_deviation_m(&self) -> f64 {
        let (least_m, most_m) = SWOLLEN_M;
        least_m + (most_m - least_m) * (1.0 + self.travelled_m.cos()) / 2.0
    }
}
