//! Closing, by the laser, the gap that Nav2 leaves.

use crate::support::*;
use contracts::Pose;
use serde_json::{Value, json};

const MISSED: &str = "FAILED NAV2_FINAL_POSE_OUTSIDE_TOLERANCE";

fn within_5_cm(goal: [f64; 3]) -> Value {
    with(go_to(goal), "/arguments/goal_tolerance/xy_m", 0.05)
}

fn if_possible(goal: [f64; 3]) -> Value {
    with(go_to(goal), "/arguments/approach_m", 0.05)
}

fn true_error_m(site: &Site, [x, y, _]: [f64; 3]) -> f64 {
    site.sim().state().pose.distance_to(Pose::new(x, y, 0.0))
}

#[test]
fn five_centimetres_are_reached_in_one_action_whatever_the_robot_believes() {
    let site = Site::daemon(&["--sim-speed", "10", "--fault", "drift=0.12"]);
    for goal in [CHARGER, CORNER, [-2.0, -0.5, 1.5]] {
        let receipt = site.submit(&within_5_cm(goal));
        assert_ends(&receipt, "COMPLETED");
        assert!(true_error_m(&site, goal) < 0.05, "{receipt:#}");
        assert!(receipt["last_stretch"]["legs"][0].is_object(), "{receipt:#}");
        assert_eq!(receipt["sent"]["op"], "send_action_goal");
    }
    let state = site.sim().state();
    assert_eq!((state.goals_received, state.collisions), (3, 0));
}

#[test]
fn a_trip_within_its_tolerance_makes_no_further_motion() {
    let site = Site::daemon(&["--sim-speed", "10"]);
    assert!(site.submit(&go_to(CHARGER))["last_stretch"].is_null());
    assert_eq!(site.sim().state().velocity_commands, 0);
}

#[test]
fn an_obstacle_ends_the_approach_and_only_a_tolerance_makes_that_a_failure() {
    let site = Site::daemon(&["--sim-speed", "10"]);
    site.sim().fault("obstacle", json!([CHARGER[0] + 0.15, CHARGER[1], 0.05]));
    for (trip, expected) in [(if_possible(CHARGER), "COMPLETED"), (within_5_cm(CHARGER), MISSED)] {
        let receipt = site.submit(&trip);
        assert_ends(&receipt, expected);
        assert_eq!(receipt["last_stretch"]["cut_short"]["error_code"], "OBSTACLE_AHEAD");
    }
    let state = site.sim().state();
    assert_eq!((state.velocity_commands, state.collisions), (0, 0));
}

/// Begins a trip whose last stretch is a slow 0.2 m to the left, and waits until that leg drives.
fn crawl_sideways(site: &Site, trip: fn([f64; 3]) -> Value) -> (String, [f64; 3]) {
    let goal = [SPAWN[0], SPAWN[1] + 0.2, 0.0];
    let action_id = site.begin(&with(trip(goal), "/arguments/speed_mps", 0.02));
    wait_until("the straight leg", || site.sim().state().pose.y > SPAWN[1] + 0.005);
    (action_id, goal)
}

#[test]
fn someone_who_steps_in_ends_the_leg_and_the_robot_turns_back_as_it_stood() {
    let site = Site::daemon(&[]);
    let (action_id, goal) = crawl_sideways(&site, if_possible);
    site.sim().fault("obstacle", json!([goal[0], goal[1] + 0.22, 0.05]));
    let receipt = site.receipt(&action_id);
    assert_ends(&receipt, "COMPLETED");
    assert_says(&receipt, "It went no closer: The laser saw an obstacle");
    let state = site.sim().state();
    assert!(state.pose.yaw.abs() < 0.05 && state.collisions == 0, "{state:?}");
}

#[test]
fn a_stop_ends_the_last_stretch_for_good() {
    let site = Site::daemon(&[]);
    let (action_id, _) = crawl_sideways(&site, within_5_cm);
    site.run(&["stop"]).ok();
    let receipt = site.receipt(&action_id);
    assert_ends(&receipt, "CANCELLED STOPPED");
    assert_eq!(receipt["last_stretch"]["legs"].as_array().unwrap().len(), 2, "{receipt:#}");
    site.sim().assert_still();
    assert!(site.sim().state().peak_speed_mps <= 0.02);
}

#[test]
fn an_approach_that_is_only_wished_for_is_not_begun_near_the_deadline() {
    let site = Site::daemon(&["--sim-speed", "10"]);
    let receipt = site.submit(&with(if_possible(CHARGER), "/deadline_at", time_in(29_000)));
    assert_ends(&receipt, "COMPLETED");
    assert_eq!(receipt["last_stretch"]["cut_short"]["error_code"], "DEADLINE_EXCEEDED");
}

#[test]
fn a_gap_past_the_packs_bound_is_left() {
    let site = Site::daemon(&["--sim-speed", "10", "--fault", "false_success=0.7"]);
    let receipt = site.submit(&within_5_cm(CHARGER));
    assert_ends(&receipt, MISSED);
    assert_says(&receipt, "last_stretch_m");
    assert_eq!(site.sim().state().velocity_commands, 0);
}

#[test]
fn an_abort_with_the_robot_already_there_is_told_as_that() {
    let site = Site::daemon(&["--fault", "abort=105"]);
    let receipt = site.submit(&if_possible([SPAWN[0] + 0.27, SPAWN[1], 0.0]));
    assert_ends(&receipt, "COMPLETED");
    assert_eq!(receipt["claim"]["outcome"], "ABORTED");
    assert_says(&receipt, "there already");
    assert_eq!(site.sim().state().velocity_commands, 0);
}
