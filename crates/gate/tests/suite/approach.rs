//! Which legs a last stretch may have.

use crate::bench::*;
use contracts::*;
use gate::{Approach, Sight};
use serde_json::json;

const ALL_ROUND: Sight = Sight { ahead: true, behind: true };
const AHEAD: Sight = Sight { ahead: true, behind: false };
const BEHIND: Sight = Sight { ahead: false, behind: true };

fn approach_on(mut bench: Bench, step: MissionStep) -> Option<Approach> {
    assert_eq!(bench.ask(step), "Running");
    let permit = bench.permits.pop().unwrap();
    permit.spend(bench.now().moment, None, &healthy(Mode::Simulation), &[]).unwrap().approach
}

fn approach(step: MissionStep) -> Approach {
    approach_on(Bench::new(Mode::Simulation), step).unwrap()
}

fn go_with(key: &str, value: serde_json::Value) -> MissionStep {
    let mut step = go(GOAL);
    step.arguments[key] = value;
    step
}

/// The next leg in words, for a robot that stands at `offset` as seen from the goal.
fn next(approach: &Approach, offset: [f64; 3], legs: &[Leg], sight: Sight) -> String {
    let at = GOAL.compose(Pose::new(offset[0], offset[1], offset[2]));
    let so_far = LastStretch { from: at, legs: legs.into(), cut_short: None };
    match approach.next_leg(at, GOAL, &so_far, sight) {
        Ok(Some(Leg::MoveM(metres))) => format!("move {metres:.2}"),
        Ok(Some(Leg::TurnRad(radians))) => format!("turn {radians:.2}"),
        Ok(None) => "done".into(),
        Err(cause) => cause.error_code.to_string(),
    }
}

#[test]
fn a_trip_closes_the_gap_only_where_the_laser_sees_and_within_the_packs_bound() {
    let tight = approach(go_with("goal_tolerance", json!({"xy_m": 0.05})));
    let (turned, moved) = (Leg::TurnRad(1.0), Leg::MoveM(-0.3));
    for (offset, legs, sight, expected) in [
        ([-0.02, 0.0, 0.3], &[][..], ALL_ROUND, "done"),
        ([-0.02, 0.0, 0.3], &[turned], ALL_ROUND, "turn -0.30"),
        ([-0.02, 0.0, 0.04], &[turned], ALL_ROUND, "done"),
        ([-0.02, 0.0, 0.6], &[], Sight::default(), "turn -0.60"),
        ([-0.04, 0.0, 0.0], &[], ALL_ROUND, "move 0.04"),
        ([-0.25, 0.01, 0.0], &[], AHEAD, "move 0.25"),
        ([-0.25, 0.02, 0.0], &[], AHEAD, "turn -0.08"),
        ([0.25, 0.0, 0.0], &[], ALL_ROUND, "move -0.25"),
        ([0.25, 0.05, 0.0], &[], ALL_ROUND, "turn 0.20"),
        ([0.25, 0.01, 0.0], &[], AHEAD, "turn -3.10"),
        ([-0.25, 0.01, 0.0], &[], BEHIND, "turn 3.10"),
        ([-0.25, 0.0, 0.0], &[], Sight::default(), "NOT_OBSERVED"),
        ([-0.5, 0.0, 0.0], &[], ALL_ROUND, "move 0.50"),
        ([-0.51, 0.0, 0.0], &[], ALL_ROUND, "LIMIT_EXCEEDED"),
        ([0.0, 0.51, 0.0], &[], ALL_ROUND, "LIMIT_EXCEEDED"),
        ([-0.25, 0.0, 0.0], &[moved], ALL_ROUND, "LIMIT_EXCEEDED"),
        ([-0.1, 0.0, 0.0], &[turned; 6], ALL_ROUND, "move 0.10"),
        ([-0.1, 0.0, 0.0], &[turned; 7], ALL_ROUND, "LIMIT_EXCEEDED"),
        ([0.0, 0.0, 0.0], &[turned; 7], ALL_ROUND, "done"),
    ] {
        assert_eq!(next(&tight, offset, legs, sight), expected, "{offset:?} {legs:?} {sight:?}");
    }
    assert_eq!(tight.turn_back(Pose { yaw: 1.0, ..GOAL }, GOAL), Some(Leg::TurnRad(-1.0)));
    assert_eq!(tight.turn_back(Pose { yaw: 0.4, ..GOAL }, GOAL), None);
}

#[test]
fn a_trip_that_is_surely_within_its_tolerance_goes_closer_only_if_asked() {
    let (plain, keen) = (approach(go(GOAL)), approach(go_with("approach_m", json!(0.05))));
    assert_eq!(next(&plain, [-0.26, 0.0, 0.0], &[], AHEAD), "done");
    assert_eq!(next(&plain, [-0.28, 0.0, 0.0], &[], AHEAD), "move 0.28");
    assert_eq!(next(&keen, [-0.26, 0.0, 0.0], &[], AHEAD), "move 0.26");
    assert_eq!(
        next(&approach(go_with("approach_m", json!(2))), [-0.28, 0.0, 0.0], &[], AHEAD),
        "move 0.28"
    );
}

#[test]
fn a_leg_is_checked_against_the_map_like_any_move() {
    // The block's corner at (1, 0.5) lies between the two.
    let (at, target) = (Pose::new(0.78, 0.45, 0.0), Pose::new(1.05, 0.72, 0.0));
    let so_far = LastStretch { from: at, legs: Vec::new(), cut_short: None };
    let refusal = approach(go(target)).next_leg(at, target, &so_far, ALL_ROUND).unwrap_err();
    assert_eq!(refusal.error_code, code::PATH_BLOCKED);
}

#[test]
fn a_move_is_topped_up_only_along_its_line_and_a_turn_only_by_turning() {
    let (straight, spin) = (approach(drive(1.0)), approach(turn(1.0)));
    assert_eq!((straight.target(Some(START)), straight.target(None)), (Some(GOAL), None));
    assert_eq!(next(&straight, [-0.1, 0.1, 0.0], &[], AHEAD), "move 0.10");
    assert_eq!(next(&straight, [0.0, 0.06, 0.3], &[], AHEAD), "done");
    assert_eq!(next(&straight, [0.1, 0.0, 0.0], &[], AHEAD), "NOT_OBSERVED");
    assert_eq!(next(&straight, [-0.1, 0.0, 0.0], &[Leg::MoveM(0.1); 2], AHEAD), "LIMIT_EXCEEDED");
    assert_eq!(next(&spin, [-0.1, 0.0, -0.14], &[], AHEAD), "turn 0.14");
    assert_eq!(next(&spin, [-0.1, 0.0, 0.02], &[], AHEAD), "done");
    assert_eq!(next(&spin, [0.0, 0.0, -0.6], &[], AHEAD), "LIMIT_EXCEEDED");
    assert_eq!(straight.turn_back(Pose { yaw: 1.0, ..GOAL }, GOAL), None);
}

#[test]
fn the_last_stretch_is_slow_and_is_the_packs_to_allow() {
    let speeds = |step| {
        let drive = approach(step).drive_at(GOAL);
        (drive.speed_mps, drive.turn_radps)
    };
    assert_eq!(speeds(go(GOAL)), (0.1, 0.5));
    assert_eq!(speeds(go_with("speed_mps", json!(0.05))), (0.05, 0.5));
    assert_eq!(speeds(step("base.turn", json!({"angle_rad": 1, "speed_radps": 0.2}))).1, 0.2);
    let without = edited_pack(&[("last_stretch_m = 0.5", "")], true);
    let bench = Bench::of(vec![body_of(spec(Mode::Simulation), &without)]);
    assert!(approach_on(bench, go(GOAL)).is_none());
}

#[test]
fn a_robot_that_has_touched_its_dock_makes_no_further_leg() {
    let (approach, mut live) = (approach(go(GOAL)), healthy(Mode::Simulation));
    assert_eq!(approach.check_ready(&live), Ok(()));
    live.readings.insert("charging".into(), 1.into());
    assert_eq!(approach.check_ready(&live).unwrap_err().error_code.as_str(), "DOCKED");
}
