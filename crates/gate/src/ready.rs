//! The checks on the live robot. They run at submission, and again as the permit is spent.

use crate::body::{Body, Offer};
use crate::check::Checked;
use contracts::{Code, Command, Condition, Mode, Navigator, Problem, code};
use pack::Executor;
use site::Fit;

fn require(holds: bool, code: Code, otherwise: &str) -> Result<(), Problem> {
    if holds { Ok(()) } else { Err(code.because(otherwise)) }
}

pub(crate) fn check(checked: &Checked, live: &Condition) -> Result<(), Problem> {
    check_robot(&checked.body, &checked.offer, checked.mode, live)?;
    if checked.mode.moves_body() {
        check_free(live)?;
    }
    for check in &checked.offer.capability.requires {
        check.judge(live.readings.get(&check.reading), &checked.arguments)?;
    }
    let is_blind = live.scan_missing && matches!(checked.command, Command::Move { .. });
    let message =
        "No laser scan has come. Set `scan_topic`, or `has_laser = false` if there is none.";
    require(!(is_blind && checked.mode == Mode::Real), code::NOT_OBSERVED, message)?;
    check_straight_path(checked, live)
}

/// Whether the robot is fit for this capability in this mode, whatever it is doing now.
pub(crate) fn check_robot(
    body: &Body,
    offer: &Offer,
    mode: Mode,
    live: &Condition,
) -> Result<(), Problem> {
    live.trouble.clone().map_or(Ok(()), Err)?;
    require(live.link_up, code::LINK_DOWN, "No odometry is arriving from the robot.")?;
    if offer.capability.executor == Executor::Navigate {
        let active = live.navigator == Navigator::Active;
        require(active, code::NAV2_NOT_ACTIVE, "Nav2 is not active. Start it, or wait for it.")?;
    }
    check_clock(mode, live)?;
    check_localised(body, offer, mode, live)?;
    if mode == Mode::Real { check_deadman(live) } else { Ok(()) }
}

/// Evidence from a simulation must never pass for hardware's, nor hardware be moved as one.
fn check_clock(mode: Mode, live: &Condition) -> Result<(), Problem> {
    match mode {
        Mode::Simulation => {
            require(live.sim_clock, code::NOT_A_SIMULATION, "Nothing publishes /clock.")?;
            let simulated = live.navigator == Navigator::Absent || live.navigator_on_sim_time;
            require(simulated, code::NOT_A_SIMULATION, "Nav2 is not seen to be on use_sim_time.")
        }
        Mode::Real => {
            let hardware = !live.sim_clock && !live.navigator_on_sim_time;
            require(hardware, code::MODE_NOT_ALLOWED, "The robot runs on simulated time.")
        }
        _ => Ok(()),
    }
}

pub(crate) fn check_deadman(live: &Condition) -> Result<(), Problem> {
    require(live.deadman, code::NO_DEADMAN, "No deadman on the robot hears rosclawd's heartbeat.")
}

/// Navigation needs it, and so does any driving where zones must be kept to.
pub(crate) fn check_localised(
    body: &Body,
    offer: &Offer,
    mode: Mode,
    live: &Condition,
) -> Result<(), Problem> {
    let drives = offer.capability.executor == Executor::Move || offer.capability.moves_base;
    let among_zones = drives && !body.zones().is_empty();
    if offer.capability.executor != Executor::Navigate && !among_zones {
        return Ok(());
    }
    let lost = |why: String| Err(code::NOT_LOCALISED.because(why + " Set its initial pose."));
    let Some(pose) = live.pose else {
        return lost("TF gives no fresh pose of the robot on the map.".into());
    };
    if body.require_map()?.fit(pose.x, pose.y, 0.0) == Fit::OffMap {
        return lost(format!("The robot believes that it is at {pose}, off the map."));
    }
    let (xy_m, yaw_rad) = (offer.limit("localisation_xy_m"), offer.limit("localisation_yaw_rad"));
    match live.uncertainty {
        Some(it) if it.xy_m <= xy_m && it.yaw_rad <= yaw_rad => Ok(()),
        Some(it) => lost(format!(
            "The robot's pose is uncertain by {:.2} m and {:.2} rad; {xy_m} and {yaw_rad} are allowed.",
            it.xy_m, it.yaw_rad
        )),
        None if mode == Mode::Real => lost("The localiser has published no covariance.".into()),
        None => Ok(()),
    }
}

fn check_free(live: &Condition) -> Result<(), Problem> {
    require(!live.foreign_goal, code::FOREIGN_GOAL_ACTIVE, "Someone else's goal is running.")?;
    require(!live.stopping, code::BODY_BUSY, "The last stop is not yet confirmed.")?;
    require(live.at_rest, code::BODY_BUSY, "The robot is not at rest.")
}

/// A base with no map or no localiser relies on its scan alone.
fn check_straight_path(checked: &Checked, live: &Condition) -> Result<(), Problem> {
    let (Command::Move { distance_m, .. }, Some(map), Some(pose)) =
        (checked.command, checked.body.map(), live.pose)
    else {
        return Ok(());
    };
    let free_m = map.free_run_m(pose, distance_m, checked.body.spec.radius_m);
    if free_m < distance_m.abs() {
        let message =
            format!("The map has an obstacle after {free_m:.2} of {} m.", distance_m.abs());
        return Err(code::PATH_BLOCKED.because(message));
    }
    checked.body.check_route(crate::zones::straight_line(pose, distance_m))
}
