//! The last stretch: which motions a spent permit allows once its command has left the robot
//! short of the target. The driver asks for one leg at a time, each from rest.

use crate::{check::Checked, ready};
use contracts::{
    Command, Condition, Drive, LaserFix, LastStretch, Leg, Measure, Pose, Problem, code, wrap_angle,
};
use std::f64::consts::{FRAC_PI_2, PI};
use std::fmt;

/// No drive, and no estimate, is finer than this, in metres and in radians.
const FINEST: f64 = 0.015;
/// Once the robot has had to turn, it is left facing the target's heading to within this.
const SQUARE_RAD: f64 = 0.05;
/// A turn that fell further short than this did not merely slip.
const MOST_SLIP_RAD: f64 = 0.5;
/// Room for a second try at turn, move and turn. A move or a turn is only ever topped up.
const MOST_LEGS_OF_A_TRIP: usize = 7;
const MOST_TOP_UPS: usize = 2;

/// The directions in which the laser is known to see.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Sight {
    pub ahead: bool,
    pub behind: bool,
}

/// The bounds of an action's last stretch. Only a spent permit gives one.
#[derive(Clone)]
pub struct Approach {
    checked: Checked,
    /// What the verdict will allow.
    pub tolerance_m: f64,
    /// Closer than these, nothing is left to do.
    pub close_m: f64,
    close_rad: f64,
    /// The most that may be driven, over all legs.
    bound_m: f64,
    drive: Drive,
}

impl Approach {
    /// `None` for a command with no target, or a pack that allows no last stretch.
    pub(crate) fn of(checked: &Checked) -> Option<Self> {
        let limit = |name| Some(checked.offer.limit(name)).filter(|limit| *limit > 0.0);
        let (own_mps, own_radps) = match checked.command {
            Command::Navigate { speed_mps, .. } => (speed_mps, limit("base_turn_radps")?),
            Command::Move { drive, .. } | Command::Turn { drive, .. } => {
                (drive.speed_mps, drive.turn_radps)
            }
            Command::Reach { .. } | Command::Perform { .. } => return None,
        };
        let drive = Drive {
            speed_mps: limit("last_stretch_mps")?.min(limit("base_speed_mps")?).min(own_mps),
            turn_radps: limit("last_stretch_radps")?.min(own_radps),
            accel_mps2: limit("base_accel_mps2")?,
            turn_accel_radps2: limit("base_turn_accel_radps2")?,
            wheel_speed_mps: limit("wheel_speed_mps")?,
        };
        let tolerance_m = checked.tolerance(Measure::PositionErrorM);
        // A pose that is inside the tolerance by less than the laser can tell is not surely inside.
        let surely_within =
            |wanted: f64| (wanted - LaserFix::ACCURACY).max(wanted / 2.0).max(FINEST);
        let approach_m = checked.arguments["approach_m"].as_f64().unwrap_or(f64::INFINITY);
        Some(Self {
            checked: checked.clone(),
            tolerance_m,
            close_m: surely_within(tolerance_m.min(approach_m)),
            close_rad: surely_within(checked.tolerance(Measure::YawErrorRad)),
            bound_m: limit("last_stretch_m")?,
            drive,
        })
    }

    /// Where the action should end. A move or a turn counts from where the laser saw it start.
    pub fn target(&self, start: Option<Pose>) -> Option<Pose> {
        match self.checked.command {
            Command::Navigate { target, .. } => Some(target),
            command => start.map(|start| command.end_from(start)),
        }
    }

    /// What the pack required of the command holds for each leg too. A robot that has touched its
    /// dock is left there.
    pub fn check_ready(&self, live: &Condition) -> Result<(), Problem> {
        ready::check_requires(&self.checked, live)
    }

    /// How fast a leg from this pose may be.
    pub fn drive_at(&self, pose: Pose) -> Drive {
        let zone_mps =
            self.checked.body.speed_at(pose, self.checked.command).unwrap_or(f64::INFINITY);
        Drive { speed_mps: self.drive.speed_mps.min(zone_mps), ..self.drive }
    }

    /// The next leg from a pose that the laser has confirmed, or `None` once it is close enough.
    /// A move is topped up only along its line, and a turn only by turning.
    pub fn next_leg(
        &self,
        at: Pose,
        target: Pose,
        so_far: &LastStretch,
        sight: Sight,
    ) -> Result<Option<Leg>, Problem> {
        let gap = at.relative(target);
        let (leg, most_legs) = match self.checked.command {
            Command::Navigate { .. } if at.distance_to(target) > self.close_m => {
                (Some(self.towards(at, gap, so_far, sight)?), MOST_LEGS_OF_A_TRIP)
            }
            Command::Navigate { .. } => {
                let has_turned = so_far.legs.iter().any(|leg| matches!(leg, Leg::TurnRad(_)));
                let slack_rad = self.close_rad.min(if has_turned { SQUARE_RAD } else { PI });
                (turn_beyond(gap.yaw, slack_rad), MOST_LEGS_OF_A_TRIP)
            }
            Command::Move { .. } if gap.x.abs() > self.close_m => {
                self.check_run(at, gap.x, so_far, sight)?;
                (Some(Leg::MoveM(gap.x)), MOST_TOP_UPS)
            }
            Command::Turn { .. } if gap.yaw.abs() > MOST_SLIP_RAD => {
                return Err(code::LIMIT_EXCEEDED.because("The turn fell too far short to mend."));
            }
            Command::Turn { .. } => (turn_beyond(gap.yaw, self.close_rad), MOST_TOP_UPS),
            _ => return Ok(None),
        };
        if leg.is_some() && so_far.legs.len() >= most_legs {
            let message = format!("{most_legs} small motions did not bring it closer.");
            return Err(code::LIMIT_EXCEEDED.because(message));
        }
        Ok(leg)
    }

    /// For a trip whose last stretch was cut short: the turn that it may still owe, so that having
    /// tried leaves it no worse off.
    pub fn turn_back(&self, at: Pose, target: Pose) -> Option<Leg> {
        let is_trip = matches!(self.checked.command, Command::Navigate { .. });
        turn_beyond(at.turn_to(target), self.close_rad).filter(|_| is_trip)
    }

    /// Faces the target, or turns its back on it where that is less turning, and then drives.
    fn towards(
        &self,
        at: Pose,
        gap: Pose,
        so_far: &LastStretch,
        sight: Sight,
    ) -> Result<Leg, Problem> {
        let (distance_m, bearing_rad) = (gap.x.hypot(gap.y), gap.y.atan2(gap.x));
        let reverses = sight.behind && (!sight.ahead || bearing_rad.abs() > FRAC_PI_2);
        let (sign, turn_rad) =
            if reverses { (-1.0, wrap_angle(bearing_rad + PI)) } else { (1.0, bearing_rad) };
        if gap.y.abs() <= self.close_m / 2.0 && gap.x * sign > 0.0 {
            self.check_run(at, gap.x, so_far, sight)?;
            return Ok(Leg::MoveM(gap.x));
        }
        let facing = at.compose(Pose::new(0.0, 0.0, turn_rad));
        self.check_run(facing, sign * distance_m, so_far, sight)?;
        Ok(Leg::TurnRad(turn_rad))
    }

    /// The pack's bound, the laser's view, and the map and zones as for any straight move.
    fn check_run(
        &self,
        from: Pose,
        distance_m: f64,
        so_far: &LastStretch,
        sight: Sight,
    ) -> Result<(), Problem> {
        let total_m = so_far.driven_m() + distance_m.abs();
        if total_m > self.bound_m {
            return Err(code::LIMIT_EXCEEDED.because(format!(
                "It would have to drive {total_m:.2} m, and last_stretch_m is {}.",
                self.bound_m
            )));
        }
        if !(if distance_m > 0.0 { sight.ahead } else { sight.behind }) {
            return Err(code::NOT_OBSERVED.because("The laser does not see that way."));
        }
        ready::check_straight_path(&self.checked.body, from, distance_m)
    }
}

fn turn_beyond(angle_rad: f64, slack_rad: f64) -> Option<Leg> {
    (angle_rad.abs() > slack_rad).then_some(Leg::TurnRad(angle_rad))
}

impl fmt::Debug for Approach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Approach(to {} m and {} rad)", self.close_m, self.close_rad)
    }
}
