//! The laser as a second witness: the rule for being localised, and the verdicts.

use crate::bench::*;
use contracts::operator::{Grant, Order};
use contracts::*;
use site::{Lineage, Map};
use std::f64::consts::TAU;

const UNSURE: Option<Uncertainty> = Some(Uncertainty { xy_m: 0.5, yaw_rad: 0.1 });
const SURE: Option<Uncertainty> = Some(Uncertainty { xy_m: 0.1, yaw_rad: 0.1 });
const CANNOT_TELL: Option<LaserFix> =
    Some(LaserFix { verdict: LaserVerdict::CannotTell, pose: None });

fn confirmed(pose: Pose) -> Option<LaserFix> {
    Some(LaserFix { verdict: LaserVerdict::Confirmed, pose: Some(pose) })
}

fn contradicted(pose: Option<Pose>) -> Option<LaserFix> {
    Some(LaserFix { verdict: LaserVerdict::Contradicted, pose })
}

fn matched(fix: Option<LaserFix>) -> Option<ScanMatch> {
    matched_at(START, fix)
}

fn matched_at(believed: Pose, fix: Option<LaserFix>) -> Option<ScanMatch> {
    let scans = Scans { believed, ..Scans::default() }.into();
    fix.map(|fix| ScanMatch { scans, fix, ..ScanMatch::default() })
}

fn under_way(step: MissionStep) -> Bench {
    let mut bench = Bench::new(Mode::Real);
    bench.ask(step);
    bench.approve();
    bench
}

fn beside(pose: Pose, left_m: f64) -> Pose {
    pose.compose(Pose::new(0.0, left_m, 0.0))
}

#[test]
fn the_laser_outranks_covariance_for_all_that_drives_by_the_map() {
    const LOST: &str = "BLOCKED NOT_LOCALISED";
    for (laser, uncertainty, expected) in [
        (confirmed(START), UNSURE, "AwaitingApproval"),
        (confirmed(START), None, "AwaitingApproval"),
        (contradicted(None), SURE, LOST),
        (contradicted(Some(GOAL)), SURE, LOST),
        (CANNOT_TELL, SURE, "AwaitingApproval"),
        (CANNOT_TELL, UNSURE, LOST),
        (CANNOT_TELL, None, "AwaitingApproval"),
        (None, UNSURE, LOST),
        (None, None, LOST),
    ] {
        for step in [go(GOAL), step("nav2.dock", serde_json::json!({}))] {
            let mut bench = Bench::new(Mode::Real);
            bench.observe(|live| {
                (live.laser, live.uncertainty) = (laser, uncertainty);
                live.readings.insert("charging".into(), 2.into());
            });
            assert_eq!(bench.ask(step.clone()), expected, "{laser:?} {uncertainty:?} {step:?}");
        }
    }
}

#[test]
fn a_lost_robot_may_still_be_nudged() {
    let mut bench = Bench::new(Mode::Simulation);
    bench.observe(|live| live.laser = contradicted(None));
    assert_eq!(bench.ask(drive(0.2)), "Running");
}

#[test]
fn one_bad_covariance_ends_nothing_and_a_lost_robot_is_stopped() {
    let worse = Some(Uncertainty { xy_m: 0.6, yaw_rad: 0.1 });
    for (samples, is_stopped) in [
        (&[(0, UNSURE), (2999, UNSURE)][..], false),
        (&[(0, UNSURE), (3000, UNSURE)], true),
        (&[(0, UNSURE), (100, worse)], true),
        (&[(0, UNSURE), (1000, SURE), (3000, worse), (1000, SURE)], false),
    ] {
        let mut bench = under_way(go(GOAL));
        for (after_ms, uncertainty) in samples {
            bench.wait(*after_ms);
            bench.observe(|live| live.uncertainty = *uncertainty);
        }
        assert_eq!(bench.instructions == ["NOT_LOCALISED"], is_stopped, "{samples:?}");
    }
    let mut bench = under_way(go(GOAL));
    for uncertainty in [UNSURE, worse, None] {
        bench.observe(|live| (live.laser, live.uncertainty) = (confirmed(START), uncertainty));
    }
    assert!(bench.instructions.is_empty());
    bench.observe(|live| live.laser = contradicted(None));
    assert_eq!(bench.instructions, ["NOT_LOCALISED"]);
}

#[test]
fn a_trip_is_measured_from_the_lasers_estimate() {
    const MISSED: &str = "FAILED NAV2_FINAL_POSE_OUTSIDE_TOLERANCE";
    for (believed_m, laser, uncertainty, expected, error_m, own_word) in [
        (0.1, confirmed(beside(GOAL, 0.35)), SURE, MISSED, 0.35, false),
        (0.35, confirmed(beside(GOAL, 0.1)), UNSURE, "COMPLETED", 0.1, false),
        (0.1, contradicted(None), SURE, "FAILED NOT_LOCALISED", 0.1, false),
        (0.5, contradicted(Some(GOAL)), SURE, "FAILED NOT_LOCALISED", 0.0, false),
        (0.1, CANNOT_TELL, SURE, "COMPLETED", 0.1, true),
        (0.1, CANNOT_TELL, UNSURE, "FAILED NOT_LOCALISED", 0.1, false),
        (0.1, None, SURE, "COMPLETED", 0.1, true),
    ] {
        let mut seen = Observation {
            match_at_rest: matched_at(beside(GOAL, believed_m), laser),
            ..arrived(beside(GOAL, believed_m))
        };
        seen.rest.as_mut().unwrap().uncertainty = uncertainty;
        let receipt = under_way(go(GOAL)).report(seen);
        let measured = receipt.verification.as_ref().unwrap();
        assert_eq!((ending(&receipt).as_str(), measured.laser), (expected, laser));
        assert!((measured.position_error_m - error_m).abs() < 1e-9, "{receipt:?}");
        assert_eq!(receipt.message.contains("own word"), own_word, "{}", receipt.message);
    }
}

#[test]
fn an_estimate_that_leans_on_odometry_vouches_for_no_tight_tolerance() {
    for (tolerance_m, laser) in [
        (0.16, confirmed(GOAL)),
        (0.15, CANNOT_TELL.map(|fix| LaserFix { pose: Some(GOAL), ..fix })),
    ] {
        let mut trip = go(GOAL);
        trip.arguments["goal_tolerance"]["xy_m"] = tolerance_m.into();
        let rough = matched(confirmed(GOAL)).map(|found| ScanMatch { is_rough: true, ..found });
        let receipt = under_way(trip).report(Observation { match_at_rest: rough, ..arrived(GOAL) });
        assert_eq!(receipt.laser(), laser);
    }
}

#[test]
fn what_the_laser_knew_before_it_lost_sight_is_still_measured_from() {
    let carried_pose = Some(beside(GOAL, 0.45));
    let seen = Observation { match_at_rest: matched(CANNOT_TELL), carried_pose, ..arrived(GOAL) };
    let receipt = under_way(go(GOAL)).report(seen);
    assert_eq!(ending(&receipt), "FAILED NAV2_FINAL_POSE_OUTSIDE_TOLERANCE");
}

#[test]
fn a_lost_robot_is_told_as_lost_and_never_placed_where_it_was_earlier() {
    for (matched_where, expected) in [(GOAL, Some(START)), (beside(GOAL, 0.1), None)] {
        let receipt = under_way(go(GOAL)).report(Observation {
            interruption: Some(code::NAV2_ABORTED.because("It gave up.")),
            match_at_rest: matched_at(matched_where, contradicted(Some(START))),
            ..arrived(GOAL)
        });
        assert_eq!(ending(&receipt), "FAILED NOT_LOCALISED");
        assert_eq!(receipt.laser(), contradicted(expected));
    }
}

#[test]
fn moves_and_turns_are_held_against_the_laser() {
    const MISSED: &str = "FAILED MOTION_OUTSIDE_TOLERANCE";
    let circle = Travel { turned_rad: TAU, ..Travel::default() };
    let metre = Travel { forward_m: 1.0, ..Travel::default() };
    let far = Travel { forward_m: 2.0, ..Travel::default() };
    let after = |x, yaw| confirmed(START.compose(Pose::new(x, 0.0, yaw)));
    for (asked, travel, start, end, expected, own_word) in [
        (turn(TAU), circle, confirmed(START), after(0.0, 0.0), "COMPLETED", false),
        (turn(TAU), circle, confirmed(START), after(0.0, -0.14), MISSED, false),
        (turn(TAU), Travel::default(), confirmed(START), after(0.0, 0.0), MISSED, false),
        (drive(1.0), metre, confirmed(START), after(0.98, 0.0), "COMPLETED", false),
        (drive(1.0), metre, confirmed(START), after(0.9, 0.0), MISSED, false),
        (
            drive(2.0),
            far,
            confirmed(START),
            confirmed(Pose::new(0.0, 0.055, 0.0)),
            "COMPLETED",
            false,
        ),
        (drive(2.0), far, confirmed(START), confirmed(Pose::new(0.0, 0.065, 0.0)), MISSED, false),
        (turn(TAU), circle, confirmed(START), after(0.055, 0.0), "COMPLETED", false),
        (turn(TAU), circle, confirmed(START), after(0.065, 0.0), MISSED, false),
        (drive(1.0), metre, contradicted(Some(START)), after(1.0, 0.0), "COMPLETED", false),
        (turn(TAU), circle, contradicted(Some(START)), after(0.27, 0.0), MISSED, false),
        (drive(1.0), metre, CANNOT_TELL, after(0.9, 0.0), "COMPLETED", true),
        (drive(1.0), metre, confirmed(START), CANNOT_TELL, "COMPLETED", true),
        (drive(1.0), metre, confirmed(START), contradicted(None), "FAILED NOT_LOCALISED", false),
    ] {
        let (match_at_start, match_at_rest) = (matched(start), matched(end));
        let mut seen = Observation { match_at_start, match_at_rest, ..arrived(START) };
        seen.rest.as_mut().unwrap().travel = travel;
        seen.start_pose = Some(START);
        let receipt = under_way(asked).report(seen);
        assert_eq!((ending(&receipt).as_str(), receipt.rests_on_own_word()), (expected, own_word));
    }
}

#[test]
fn an_abort_with_the_robot_already_there_is_an_arrival() {
    for (left_m, cause, expected) in [
        (0.2, code::NAV2_ABORTED, "COMPLETED"),
        (0.4, code::NAV2_ABORTED, "FAILED NAV2_ABORTED"),
        (0.2, code::NAV2_PAUSED, "FAILED NAV2_PAUSED"),
    ] {
        let receipt = under_way(go(GOAL)).report(Observation {
            claim: Some(Claim { outcome: ClaimedOutcome::Aborted, error_code: Some(105) }),
            interruption: Some(cause.because("It gave up.")),
            ..arrived(beside(GOAL, left_m))
        });
        assert_eq!(ending(&receipt), expected);
        assert_eq!(receipt.message.contains("there already"), expected == "COMPLETED");
    }
}

fn with_grant() -> Bench {
    let mut bench = Bench::new(Mode::Real);
    let grant = Grant {
        grant_id: "g".into(),
        caller: caller(),
        bodies: vec![BODY.into()],
        capabilities: vec!["nav2.navigate_to_pose".into()],
        area: None,
        count: 5,
        expires_at: bench.wall_in(60_000),
    };
    bench.order(Order::Grant(grant)).unwrap();
    bench
}

#[test]
fn only_the_pose_that_the_laser_found_can_be_accepted_and_that_keeps_the_approvals() {
    let mut bench = with_grant();
    let accept = |pose| Order::AcceptPose { body_id: BODY.into(), pose };
    for laser in [None, confirmed(GOAL), contradicted(None)] {
        bench.observe(|live| live.laser = laser);
        assert_eq!(bench.order(accept(GOAL)), Err(code::BAD_REQUEST), "{laser:?}");
    }
    bench.observe(|live| live.laser = contradicted(Some(GOAL)));
    assert!(bench.status().not_ready.unwrap().message.contains("accept-pose"));
    for other in [beside(GOAL, 0.11), Pose { yaw: 0.11, ..GOAL }] {
        assert_eq!(bench.order(accept(other)), Err(code::BAD_REQUEST));
    }
    assert_eq!(bench.order(accept(beside(GOAL, 0.02))), Ok(()));
    bench.observe(|_| {});
    assert_eq!(bench.ask(go(GOAL)), "Running");
    assert_eq!(bench.order(accept(GOAL)), Err(code::BODY_BUSY));
}

#[test]
fn a_map_that_is_drawn_on_is_used_at_once_and_voids_nothing() {
    let mut bench = with_grant();
    let (before, mut grid) = (bench.status(), floor());
    // The unknown part has been explored, and something stands on the goal.
    grid.cells.iter_mut().for_each(|cell| *cell = (*cell).max(0));
    grid.cells[40 * 80 + 30] = 100;
    let lineage = Lineage::of(&Map::from_grid(floor()).unwrap());
    let map = lineage.pass_on(Map::from_grid(grid).unwrap());
    bench.act(|gate, now| gate.set_map(BODY, map.into(), now));
    let (old, new) = (before.map.unwrap(), bench.status().map.unwrap());
    assert!(old.digest == new.digest && old.revision != new.revision);
    assert_eq!(bench.status().snapshot_hash, before.snapshot_hash);
    assert_eq!(bench.count(|event| matches!(event, Event::BodyChanged(_))), 0);
    assert_eq!(bench.ask(go(Pose::new(-0.95, 0.05, 0.0))), "BLOCKED GOAL_IN_OBSTACLE");
    assert_eq!(bench.last_receipt().map, Some(old.digest));
    assert_eq!(bench.ask(go(Pose::new(0.0, 3.4, 0.0))), "Running");
}
