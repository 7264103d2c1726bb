//! The checks on the live robot. They run at submission, and again as the permit is spent.

use crate::body::{Body, Offer};
use crate::{check::Checked, localised};
use contracts::{Code, Command, Condition, Mode, Navigator, Pose, Problem, code};
use pack::Executor;

fn require(holds: bool, code: Code, otherwise: &str) -> Result<(), Problem> {
    if holds { Ok(()) } else { Err(code.because(otherwise)) }
}

pub(crate) fn check(checked: &Checked, live: &Condition) -> Result<(), Problem> {
    check_robot(&checked.body, &checked.offer, checked.mode, live)?;
    if checked.mode.moves_body() {
        check_free(live)?;
    }
    check_requires(checked, live)?;
    if let (Some(frame), Command::Move { .. }) = (&live.unplaced_laser, checked.command) {
        return Err(code::NOT_OBSERVED.because(format!(
            "Scans come in the frame {frame:?}, which TF does not place on the robot, so they \
             cannot guard a move. Run `rosclaw doctor`."
        )));
    }
    let is_blind = live.scan_missing && matches!(checked.command, Command::Move { .. });
    let message =
        "No laser scan has come. Set `scan_topic`, or `has_laser = false` if there is none.";
    require(!(is_blind && checked.mode == Mode::Real), code::NOT_OBSERVED, message)?;
    match (checked.command, live.best_pose().or(live.pose)) {
        (Command::Move { distance_m, .. }, Some(from)) => {
            check_straight_path(&checked.body, from, distance_m)
        }
        _ => Ok(()),
    }
}

/// The pack's own preconditions, such as not being on the dock.
pub(crate) fn check_requires(checked: &Checked, live: &Condition) -> Result<(), Problem> {
    let mut requires = checked.offer.capability.requires.iter();
    requires.try_for_each(|it| it.judge(live.readings.get(&it.reading), &checked.arguments))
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
    if localised::is_needed(body, offer, live) {
        localised::check(body, offer, mode, live)?;
    }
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

fn check_free(live: &Condition) -> Result<(), Problem> {
    require(!live.foreign_goal, code::FOREIGN_GOAL_ACTIVE, "Someone else's goal is running.")?;
    require(!live.stopping, code::BODY_BUSY, "The last stop is not yet confirmed.")?;
    require(live.at_rest, code::BODY_BUSY, "The robot is not at rest.")
}

/// A base with no map or no localiser relies on its scan alone.
pub(crate) fn check_straight_path(body: &Body, from: Pose, distance_m: f64) -> Result<(), Problem> {
    let Some(map) = body.map() else { return Ok(()) };
    let free_m = map.free_run_m(from, distance_m, body.spec.radius_m);
    if free_m < distance_m.abs() {
        let message =
            format!("The map has an obstacle after {free_m:.2} of {:.2} m.", distance_m.abs());
        return Err(code::PATH_BLOCKED.because(message));
    }
    body.check_route(crate::zones::straight_line(from, distance_m))
}
