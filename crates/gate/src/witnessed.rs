//! What the laser adds to an action's measurements.

use crate::check::Checked;
use contracts::{
    Command, LaserFix, LaserVerdict, Measure, Observation, Pose, Rest, Travel, wrap_angle,
};

/// The laser's word on the result. Its pose, if it has one, is what the errors count from.
pub(crate) fn fix(checked: &Checked, rest: &Rest, seen: &Observation) -> Option<LaserFix> {
    let found = seen.match_at_rest.as_ref()?;
    let fix = found.fix_within(checked.tolerance(Measure::PositionErrorM));
    let is_relative = matches!(checked.command, Command::Move { .. } | Command::Turn { .. });
    Some(match fix.verdict {
        // A contradiction from on the way still stands, but its estimate is not of this spot.
        LaserVerdict::Contradicted => {
            let away_m = rest.pose.map_or(0.0, |pose| pose.distance_to(found.scans.believed));
            LaserFix { pose: fix.pose.filter(|_| away_m <= LaserFix::ACCURACY), ..fix }
        }
        _ if is_relative && start(seen).is_none() => LaserFix::default(),
        LaserVerdict::Confirmed => fix,
        // What the laser knew a few small motions ago is not given up for the robot's belief.
        LaserVerdict::CannotTell => {
            let rough = fix.pose.filter(|_| !is_relative);
            LaserFix { pose: seen.carried_pose.or(rough), ..fix }
        }
    })
}

/// Where the laser had the body before a move or a turn. That of a lost robot counts too, if it
/// is of this spot: the localiser may recover on the way, and then odometry alone would judge.
fn start(seen: &Observation) -> Option<Pose> {
    let found = seen.match_at_start.as_ref().filter(|found| !found.is_rough)?;
    let is_here = seen.start_pose.is_some_and(|pose| {
        let off = pose.relative(found.scans.believed);
        off.x.hypot(off.y).max(off.yaw.abs()) <= LaserFix::ACCURACY
    });
    seen.confirmed_start().or(found.fix.pose.filter(|_| found.fix.contradicts() && is_here))
}

/// How far the body went: by the laser where it saw both ends, since odometry misses slip.
pub(crate) fn travel(
    command: Command,
    rest: &Rest,
    seen: &Observation,
    laser: Option<LaserFix>,
) -> Travel {
    let ends = start(seen).zip(laser.and_then(|fix| fix.pose));
    let (Some(moved), wheels) = (ends.map(|(start, end)| start.relative(end)), rest.travel) else {
        return rest.travel;
    };
    // Across the motion, the noise of two estimates must not pass for a skid. It grows with the
    // distance, through the heading at the start, and with a turn, which shows other walls.
    let is_turn = matches!(command, Command::Turn { .. });
    let noise_m = LaserFix::ACCURACY * if is_turn { 2.0 } else { 1.0 + moved.x.abs() / 2.0 };
    let across = |by_wheels: f64, by_laser: f64| {
        if (by_laser - by_wheels).abs() > noise_m { by_laser } else { by_wheels }
    };
    Travel {
        forward_m: if is_turn { across(wheels.forward_m, moved.x) } else { moved.x },
        left_m: across(wheels.left_m, moved.y),
        // Two poses do not show whole circles, so those are odometry's.
        turned_rad: wheels.turned_rad + wrap_angle(moved.yaw - wheels.turned_rad),
    }
}
