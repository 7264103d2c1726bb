//! The last stretch: closes the gap that a command has left, one slow leg at a time. The gate's
//! [`Approach`] chooses and bounds each leg, and the legs are ordinary moves and turns.

use crate::base::{self, BaseMotion};
use crate::executor::Robot;
use crate::millis;
use crate::odometry::Odometry;
use contracts::{LastStretch, Leg, Moment, Observation, Pose, Problem, code};
use gate::Approach;
use std::time::Duration;

/// Enough for two half turns and a move. With less, a robot that is close enough stays as it is.
const TAKES_UP_TO: Duration = millis(30_000);

pub(crate) struct Stretch {
    approach: Approach,
    deadline: Moment,
    /// The last pose that the laser confirmed, and what odometry said there.
    confirmed: Option<(Pose, Pose)>,
    is_over: bool,
}

impl Stretch {
    pub fn new(approach: Approach, deadline: Moment) -> Self {
        Self { approach, deadline, confirmed: None, is_over: false }
    }

    /// The last pose that the laser confirmed, carried on by odometry.
    pub fn carried_to(&self, body: &Odometry) -> Option<Pose> {
        self.confirmed.map(|(pose, then)| pose.compose(then.relative(body.latest.odometry)))
    }

    /// With the robot at rest and the laser heard: the next leg, which is noted in `seen`.
    pub fn next(
        &mut self,
        seen: &mut Observation,
        robot: &Robot,
        body: Odometry,
        now: Moment,
    ) -> Option<BaseMotion> {
        let fix = seen.match_at_rest.as_ref()?.fix_within(self.approach.tolerance_m);
        let target = self.approach.target(seen.confirmed_start())?;
        if self.is_over || fix.contradicts() {
            return None;
        }
        let odometry = body.latest.odometry;
        self.confirmed = fix.confirmed().map(|pose| (pose, odometry)).or(self.confirmed);
        let at = self.carried_to(&body)?;
        let begun = seen.last_stretch.take();
        let mut record =
            begun.unwrap_or(LastStretch { from: at, legs: Vec::new(), cut_short: None });
        let planned = match (record.cut_short.take(), fix.confirmed()) {
            (Some(cause), _) => Err(cause),
            (None, None) => Err(code::NOT_LOCALISED.because("The laser could no longer tell.")),
            (None, Some(_)) => self.plan((at, odometry), target, &record, robot, now),
        };
        let mut leg = planned.unwrap_or_else(|cause| {
            (record.cut_short, self.is_over) = (Some(cause), true);
            self.approach.turn_back(at, target).filter(|_| !record.legs.is_empty())
        });
        if let (Some(_), Err(cause)) = (leg, self.approach.check_ready(&robot.condition(now))) {
            (record.cut_short, leg) = (Some(cause), None);
        }
        record.legs.extend(leg);
        seen.last_stretch = Some(record).filter(|it| !it.legs.is_empty() || it.cut_short.is_some());
        let drive = self.approach.drive_at(at);
        Some(match leg? {
            Leg::TurnRad(angle_rad) => BaseMotion::turn(angle_rad, drive, robot, body),
            Leg::MoveM(distance_m) => BaseMotion::straight(distance_m, drive, robot, body),
        })
    }

    /// Does not even turn towards a target that the laser shows to be blocked.
    fn plan(
        &self,
        (at, odometry): (Pose, Pose),
        target: Pose,
        so_far: &LastStretch,
        robot: &Robot,
        now: Moment,
    ) -> Result<Option<Leg>, Problem> {
        let leg = self.approach.next_leg(at, target, so_far, robot.senses.laser.sight())?;
        let (gap, distance_m) = (at.relative(target), at.distance_to(target));
        if leg.is_none() || distance_m <= self.approach.close_m {
            return Ok(leg);
        }
        let can_stay = so_far.legs.is_empty() && distance_m <= self.approach.tolerance_m;
        if can_stay && now + TAKES_UP_TO > self.deadline {
            return Err(code::DEADLINE_EXCEEDED.because("The deadline was too near."));
        }
        let facing = odometry.compose(Pose::new(0.0, 0.0, gap.y.atan2(gap.x)));
        let points = robot.senses.obstacles.as_ref().map_or(&[][..], |(_, points)| points);
        match base::free_run_m(points, facing, 1.0, robot.radius_m) {
            free_m if free_m < distance_m - self.approach.close_m => {
                Err(base::obstacle_after(free_m))
            }
            _ => Ok(leg),
        }
    }
}
