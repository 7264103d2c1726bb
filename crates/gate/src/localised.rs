//! The one rule for being localised: before an action, while it runs, and when it is judged.

use crate::body::{Body, Offer};
use contracts::{Condition, LaserFix, LaserVerdict, Mode, Navigator, Problem, Uncertainty, code};
use pack::Executor;
use site::Fit;
use std::collections::BTreeMap;

const SET_POSE: &str = "Set its initial pose.";

/// Whether the capability drives by the map: it navigates, it is a pack's command that moves a
/// robot which has a localiser, or it must keep to zones.
pub(crate) fn is_needed(body: &Body, offer: &Offer, live: &Condition) -> bool {
    let has_zones = !body.zones().is_empty();
    let has_localiser = live.navigator == Navigator::Active || live.pose.is_some();
    match offer.capability.executor {
        Executor::Navigate => true,
        Executor::Move => has_zones,
        _ => offer.capability.moves_base && (has_zones || has_localiser),
    }
}

/// The whole rule, on the live robot.
pub(crate) fn check(
    body: &Body,
    offer: &Offer,
    mode: Mode,
    live: &Condition,
) -> Result<(), Problem> {
    check_placed(body, live)?;
    check_belief(&offer.limits, mode, live.laser, live.uncertainty)
}

/// The robot has a pose on the map, and the laser does not contradict it.
pub(crate) fn check_placed(body: &Body, live: &Condition) -> Result<(), Problem> {
    let pose = live.pose.ok_or_else(|| lost("TF gives no fresh pose of the robot on the map."))?;
    if body.require_map()?.fit(pose.x, pose.y, 0.0) == Fit::OffMap {
        return Err(lost(&format!("The robot believes that it is at {pose}, off the map.")));
    }
    check_laser(live.laser)
}

pub(crate) fn check_laser(laser: Option<LaserFix>) -> Result<(), Problem> {
    const WRONG: &str = "The laser shows that the robot is not where it believes.";
    match laser.filter(|fix| fix.contradicts()).map(|fix| fix.pose) {
        None => Ok(()),
        Some(None) => Err(lost(WRONG)),
        Some(Some(pose)) => Err(code::NOT_LOCALISED.because(format!(
            "{WRONG} It is at {pose}; the operator can accept that with `rosclaw accept-pose`."
        ))),
    }
}

/// Whether the robot's belief can be driven by, under a pack's limits.
pub fn check_belief(
    limits: &BTreeMap<String, f64>,
    mode: Mode,
    laser: Option<LaserFix>,
    uncertainty: Option<Uncertainty>,
) -> Result<(), Problem> {
    if mode == Mode::Real && laser.is_none() && uncertainty.is_none() {
        let message = "REAL needs a laser scan or the localiser's covariance, and neither came.";
        return Err(code::NOT_LOCALISED.because(message));
    }
    check_witnesses(limits, laser, uncertainty)
}

/// The laser outranks the localiser's covariance, which decides only where the laser cannot.
pub(crate) fn check_witnesses(
    limits: &BTreeMap<String, f64>,
    laser: Option<LaserFix>,
    uncertainty: Option<Uncertainty>,
) -> Result<(), Problem> {
    check_laser(laser)?;
    let limit = |name| limits.get(name).copied().unwrap_or(0.0);
    let (xy_m, yaw_rad) = (limit("localisation_xy_m"), limit("localisation_yaw_rad"));
    let is_confirmed = laser.is_some_and(|fix| fix.verdict == LaserVerdict::Confirmed);
    match uncertainty.filter(|_| !is_confirmed) {
        Some(it) if it.xy_m > xy_m || it.yaw_rad > yaw_rad => Err(lost(&format!(
            "No laser confirms the robot's pose, which is uncertain by {:.2} m and {:.2} rad; \
             {xy_m} and {yaw_rad} are allowed.",
            it.xy_m, it.yaw_rad
        ))),
        _ => Ok(()),
    }
}

fn lost(why: &str) -> Problem {
    code::NOT_LOCALISED.because(format!("{why} {SET_POSE}"))
}
