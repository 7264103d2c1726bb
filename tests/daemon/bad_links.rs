//! Links that are slow, and frames that are missing or odd.

use crate::support::*;
use contracts::Pose;
use serde_json::json;

/// Moves and turns hold their tolerance though every pose comes this late.
fn steers_under(lag_ms: u32) {
    let lag = format!("lag={lag_ms}");
    let site = Site::daemon(&["--start=2.0,-0.5,0", "--fault", &lag]);
    assert_ends(&site.submit(&envelope("base.move", json!({"distance_m": 0.72}))), "COMPLETED");
    assert_ends(&site.submit(&envelope("base.turn", json!({"angle_rad": 1.0}))), "COMPLETED");
    let state = site.sim().state();
    let end = Pose::new(2.72, -0.5, 1.0);
    assert!(
        state.pose.distance_to(end) < 0.05 && state.pose.turn_to(end).abs() < 0.05,
        "{state:?}"
    );
    assert_eq!(state.collisions, 0);
}

cases! { steers_under:
    a_round_trip_of_300_ms(300);
    a_round_trip_of_700_ms(700);
}

#[test]
fn a_link_too_slow_to_steer_over_gets_no_velocity() {
    let site = Site::daemon(&["--fault", "lag=1700"]);
    let receipt = site.submit(&envelope("base.move", json!({"distance_m": 0.5})));
    assert_ne!(receipt["final_state"], "COMPLETED");
    assert_says(&receipt, "round trip");
    assert_eq!(site.sim().state().velocity_commands, 0);
}

#[test]
fn a_laser_that_tf_cannot_place_is_named_and_asked_for_again() {
    let site = Site::daemon(&["--sim-speed", "10", "--fault", "no_tf_static"]);
    wait_until("a scan", || site.body()["condition"]["unplaced_laser"] == "base_scan");
    let forward = || envelope("base.move", json!({"distance_m": 0.2}));
    let receipt = site.submit(&forward());
    assert_ends(&receipt, "BLOCKED NOT_OBSERVED");
    assert_says(&receipt, "base_scan");
    site.run(&["doctor"]).fails_with("base_scan");

    site.sim().fault("no_tf_static", false);
    wait_until("the laser", || site.body()["condition"]["laser"]["verdict"] == "confirmed");
    assert_ends(&site.submit(&forward()), "COMPLETED");
}

#[test]
fn a_controller_that_forgets_the_speed_limit_is_told_again() {
    // Slow time makes the trip long, and Nav2's own top speed is too near the limit to end it.
    let site = Site::daemon(&["--sim-speed", "0.2"]);
    site.begin(&with(go_to(CORNER), "/arguments/speed_mps", 0.45));
    site.wait_until_under_way();
    for _ in 0..3 {
        site.sim().fault("forget_speed_limit", true);
        site.sim().wait_until_limited_to(0.45);
    }
}
