//! Nav2's word is a claim. The verdict comes from the resting pose.

use crate::support::*;
use contracts::Pose;
use serde_json::json;
use std::f64::consts::PI;

#[test]
fn a_false_success_fails() {
    let site = Site::daemon(&["--sim-speed", "10"]);
    for short_by in [json!(true), json!(0.8)] {
        site.sim().fault("false_success", short_by);
        let receipt = site.submit(&go_to(CORNER));
        assert_ends(&receipt, "FAILED NAV2_FINAL_POSE_OUTSIDE_TOLERANCE");
        assert_eq!(receipt["claim"]["outcome"], "SUCCEEDED");
        assert_eq!(receipt["evidence_level"], "PHYSICALLY_OBSERVED");
        let true_m = site.sim().state().pose.distance_to(Pose::new(CORNER[0], CORNER[1], 0.0));
        let measured_m = receipt["verification"]["position_error_m"].as_f64().unwrap();
        assert!((measured_m - true_m).abs() < 0.01, "{true_m}: {receipt:#}");
    }
}

#[test]
fn headings_are_compared_across_pi() {
    // The robot already stands within Nav2's tolerance, on the other side of ±π.
    let site = Site::daemon(&["--sim-speed", "10", "--start=-2,-0.5,3.1"]);
    for yaw in [-3.1, -PI, PI, 3.1 - 2.0 * PI] {
        let receipt = site.submit(&go_to([SPAWN[0], SPAWN[1], yaw]));
        assert_ends(&receipt, "COMPLETED");
        assert!(receipt["verification"]["yaw_error_rad"].as_f64().unwrap() < 0.1, "{receipt:#}");
    }
    site.sim().fault("false_success", true);
    site.sim().fault("no_laser", true);
    assert_ends(&site.submit(&go_to(SPAWN)), "FAILED NAV2_FINAL_POSE_OUTSIDE_TOLERANCE");
}

#[test]
fn a_tightened_tolerance_is_held_to() {
    let site = Site::daemon(&["--sim-speed", "10", "--fault", "no_laser"]);
    let receipt = site.submit(&with(go_to(CHARGER), "/arguments/goal_tolerance/xy_m", 0.01));
    assert_ends(&receipt, "FAILED NAV2_FINAL_POSE_OUTSIDE_TOLERANCE");
    assert_eq!(receipt["verification"]["tolerance"]["position_error_m"], 0.01);
}

#[test]
fn an_abort_becomes_advice() {
    let site = Site::daemon(&[]);
    for (code, words) in [(105, "stuck"), (208, "no path"), (0, "no reason")] {
        site.sim().fault("abort", code);
        let receipt = site.submit(&slow_trip());
        assert_ends(&receipt, "FAILED NAV2_ABORTED");
        assert_says(&receipt, words);
        site.sim().assert_still();
    }
}

/// A whole trip ends as `expected`, and the body is then fit for another.
fn trip(options: &[&str], expected: &str) {
    let site = Site::daemon(&[&["--sim-speed", "10"], options].concat());
    let receipt = site.submit(&go_to(CHARGER));
    assert_ends(&receipt, expected);
    site.sim().assert_still();
    assert_eq!(site.sim().state().goals_received, 1);
    site.wait_until_ready();
}

cases! { trip:
    on_humble(&["--distro", "humble", "--bridge", "2.0.8"], "COMPLETED");
    on_kilted(&["--distro", "kilted"], "COMPLETED");
    with_the_status_inside_values(&["--fault", "status_in_values"], "COMPLETED");
    among_odd_frames(&["--fault", "odd_frames"], "COMPLETED");
    with_no_feedback(&["--fault", "no_feedback"], "COMPLETED");
    under_lag(&["--fault", "lag=300"], "COMPLETED");
    no_status_is_never_success(&["--fault", "no_status"], "FAILED NAV2_LOST");
    no_result_is_never_success(&["--fault", "no_result"], "FAILED NAV2_LOST");
    an_abort_on_humble_has_no_code(&["--distro", "humble", "--fault", "abort"], "FAILED NAV2_ABORTED");
}

#[test]
fn the_speed_limit_is_set_and_put_back() {
    let site = Site::daemon(&["--sim-speed", "10"]);
    assert_ends(&site.submit(&with(go_to(CHARGER), "/arguments/speed_mps", 0.15)), "COMPLETED");
    site.sim().wait_until_limited_to(0.0);

    // The site's own, lower limit is neither raised nor lost.
    let theirs = json!({"percentage": false, "speed_limit": 0.12});
    site.sim().peer().publish("/speed_limit", "nav2_msgs/msg/SpeedLimit", theirs);
    assert_ends(&site.submit(&go_to(CORNER)), "COMPLETED");
    site.sim().wait_until_limited_to(0.12);
    let peak_mps = site.sim().state().peak_speed_mps;
    assert!(peak_mps > 0.1 && peak_mps <= 0.1501, "{peak_mps}");
}

#[test]
fn overspeed_stops_the_robot() {
    let site = Site::daemon(&["--fault", "ignore_speed_limit"]);
    assert_ends(&site.submit(&slow_trip()), "FAILED OVERSPEED");
    site.sim().assert_still();
}
