//! The last stretch: closes the gap that a command has left, one slow leg at a time. The gate's
//! [`Approach`] chooses and bounds each leg, and the legs are ordinary moves and turns.

use crate::base::{self, BaseMotion};
use crate::executor::Robot;
use crate::odometry::Odometry;
use contracts::{LastStretch, Leg, Observation, Pose, Problem, code};
use gate::Approach;

pub(crate) struct Stretch {
    approach: Approach,
    /// The last pose that the laser confirmed, and what odometry said there.
    confirmed: Option<(Pose, Pose)>,
    is_over: bool,
}

impl Stretch {
    pub fn new(approach: Approach) -> Self {
        Self { approach, confirmed: None, is_over: false }
    }

    /// With the robot at rest and the laser heard: the next leg, which is noted in `seen`.
    pub fn next(
        &mut self,
        seen: &mut Observation,
        robot: &Robot,
        body: Odometry,
    ) -> Option<BaseMotion> {
        let fix = seen.match_at_rest.as_ref()?.fix_within(self.approach.tolerance_m);
        let target = self.approach.target(seen.confirmed_start())?;
        if self.is_over || fix.contradicts() {
            return None;
        }
        let odometry = body.latest.odometry;
        self.confirmed = fix.confirmed().map(|pose| (pose, odometry)).or(self.confirmed);
        let at = self.confirmed.map(|(pose, then)| pose.compose(then.relative(odometry)))?;
        let begun = seen.last_stretch.take();
        let mut record =
            begun.unwrap_or(LastStretch { from: at, legs: Vec::new(), cut_short: None });
        let planned = match (record.cut_short.take(), fix.confirmed()) {
            (Some(cause), _) => Err(cause),
            (None, None) => Err(code::NOT_LOCALISED.because("The laser could no longer tell.")),
            (None, Some(_)) => self.plan(at, target, &record, robot, odometry),
        };
        let leg = planned.unwrap_or_else(|cause| {
            (record.cut_short, self.is_over) = (Some(cause), true);
            self.approach.turn_back(at, target).filter(|_| !record.legs.is_empty())
        });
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
        at: Pose,
        target: Pose,
        so_far: &LastStretch,
        robot: &Robot,
        odometry: Pose,
    ) -> Result<Option<Leg>, Problem> {
        let leg = self.approach.next_leg(at, target, so_far, robot.senses.laser.sight())?;
        let gap = at.relative(target);
        let facing = odometry.compose(Pose::new(0.0, 0.0, gap.y.atan2(gap.x)));
        let points = robot.senses.obstacles.as_ref().map_or(&[][..], |(_, points)| points);
        let free_m = base::free_run_m(points, facing, 1.0, robot.radius_m);
        let needed_m = at.distance_to(target) - self.approach.close_m;
        match leg.is_some() && needed_m > 0.0 && free_m < needed_m {
            true => Err(base::obstacle_after(free_m)),
            false => Ok(leg),
        }
    }
}
