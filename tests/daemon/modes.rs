//! The modes that move nothing, and the wall between simulation and hardware.

use crate::support::*;
use serde_json::{Value, json};
use std::fs;

#[track_caller]
fn assert_checked(receipt: &Value, level: &str, domain: &str) {
    assert_ends(receipt, "CHECKED");
    assert_eq!([&receipt["evidence_level"], &receipt["evidence_domain"]], [level, domain]);
    assert!(receipt["sent"].is_null(), "{receipt:#}");
}

#[test]
fn fixture_and_dry_run_need_no_robot() {
    let mut site = Site::daemon(&[]);
    site.sim().fault("deaf", true);
    assert_checked(&site.submit(&in_mode("FIXTURE", go_to(CHARGER))), "SYNTHETIC", "FIXTURE");
    assert_checked(&site.submit(&in_mode("DRY_RUN", go_to(CHARGER))), "REQUESTED", "NONE");
    let tight = with(in_mode("FIXTURE", go_to(CHARGER)), "/arguments/goal_tolerance/xy_m", 0.01);
    assert_ends(&site.submit(&tight), "FAILED NAV2_FINAL_POSE_OUTSIDE_TOLERANCE");
    let in_pillar = in_mode("DRY_RUN", go_to([0.2, 0.6, 0.0]));
    assert_ends(&site.submit(&in_pillar), "BLOCKED GOAL_IN_OBSTACLE");

    // With no link at all, the map comes from a file.
    site.start(&["rosclawd"]);
    assert_ends(&site.submit(&in_mode("DRY_RUN", go_to(CHARGER))), "BLOCKED NO_MAP");
    fs::write(site.path("hall.pgm"), [&b"P5 8 8 255\n"[..], &[254; 64]].concat()).unwrap();
    let map = "image: hall.pgm\nresolution: 1\norigin: [-4, -4, 0]\nnegate: 0\n\
               occupied_thresh: 0.65\nfree_thresh: 0.196\n";
    site.write("hall.yaml", map);
    site.start(&["rosclawd", "--map", "hall.yaml"]);
    assert_checked(&site.submit(&in_mode("DRY_RUN", go_to(CHARGER))), "REQUESTED", "NONE");
    site.sim().assert_never_commanded();
}

#[test]
fn replay_judges_a_recorded_episode_again() {
    let site = Site::daemon(&["--sim-speed", "10"]);
    let trip = site.submit(&go_to(CHARGER));
    let replay =
        |goal| with(in_mode("REPLAY", go_to(goal)), "/replay_of", trip["action_id"].clone());

    let again = site.submit(&replay(CHARGER));
    assert_checked(&again, "TASK_VERIFIED", "REPLAY");
    assert_eq!(again["verification"], trip["verification"]);
    let tight = site.submit(&with(replay(CHARGER), "/arguments/goal_tolerance/xy_m", 0.01));
    assert_ends(&tight, "FAILED NAV2_FINAL_POSE_OUTSIDE_TOLERANCE");
    assert_eq!(tight["evidence_domain"], "REPLAY");
    assert_ends(&site.submit(&replay(CORNER)), "BLOCKED EPISODE_UNAVAILABLE");
    let of_nothing = with(replay(CHARGER), "/replay_of", "../../daemon");
    assert_ends(&site.submit(&of_nothing), "BLOCKED EPISODE_UNAVAILABLE");

    // A well-formed episode of the same command, but not the one that the ledger vouches for.
    let episodes = || {
        let files = files_under(&site.path("practice/sessions")).into_iter();
        Vec::from_iter(files.filter(|file| file.ends_with("episode.mcap")))
    };
    let [first] = &episodes()[..] else { panic!("{:?}", episodes()) };
    let second = site.submit(&go_to(CHARGER));
    let of_second = with(replay(CHARGER), "/replay_of", second["action_id"].clone());
    assert_ends(&site.submit(&of_second), "CHECKED");
    fs::copy(episodes().iter().find(|it| *it != first).unwrap(), first).unwrap();
    assert_ends(&site.submit(&replay(CHARGER)), "BLOCKED EPISODE_UNAVAILABLE");
    assert_eq!(site.sim().state().goals_received, 2);
}

#[test]
fn an_outside_robot_is_in_shadow_where_nothing_is_sent() {
    let mut site = Site::beside_simulator(&["--no-clock"]);
    let url = site.sim().url().to_owned();
    site.start(&["rosclawd", "--rosbridge", &url]);
    site.wait_until_ready();

    let trip = site.submit(&site.live("SHADOW", go_to(CORNER)));
    assert_checked(&trip, "REQUESTED", "SHADOW");
    assert_eq!(trip["would_send"]["op"], "send_action_goal");
    assert!(trip["planned"]["length_m"].as_f64().unwrap() > 3.0, "{trip:#}");
    let turn = envelope("base.turn", json!({"angle_rad": 1}));
    assert_checked(&site.submit(&site.live("SHADOW", turn)), "REQUESTED", "SHADOW");

    assert_ends(&site.submit(&in_mode("SHADOW", go_to(CORNER))), "BLOCKED FIELD_REQUIRED");
    for mode in ["SIMULATION", "REAL"] {
        assert_ends(&site.submit(&site.live(mode, go_to(CORNER))), "BLOCKED MODE_NOT_ALLOWED");
    }
    site.sim().assert_never_commanded();
    let state = site.sim().state();
    assert_eq!((state.cancel_calls, state.speed_limit_mps), (0, 0.0));
}

#[test]
fn a_robot_without_a_simulated_clock_is_no_simulation() {
    let mut site = Site::beside_simulator(&["--no-clock"]);
    site.start_daemon("SIMULATION");
    site.wait_until_refusing("NOT_A_SIMULATION");
    // A stray `/clock` does not make it one.
    let mut peer = site.sim().peer();
    wait_until("the clock to be heard", || {
        peer.publish(
            "/clock",
            "rosgraph_msgs/msg/Clock",
            json!({"clock": {"sec": 1, "nanosec": 0}}),
        );
        site.body()["condition"]["sim_clock"] == true
    });
    for action in [go_to(CHARGER), envelope("base.move", json!({"distance_m": 0.1}))] {
        assert_ends(&site.submit(&action), "BLOCKED NOT_A_SIMULATION");
    }
    site.sim().assert_never_commanded();
}

#[test]
fn a_simulation_is_no_hardware_and_a_body_once_real_is_never_simulated() {
    let mut site = Site::beside_simulator(&[]);
    site.operate(&["operator", "add", "ada"]).ok();
    site.start_daemon("REAL");
    site.operate(&["arm"]).ok();
    site.wait_until_refusing("MODE_NOT_ALLOWED");
    assert_ends(&site.submit(&site.live("REAL", go_to(CHARGER))), "BLOCKED MODE_NOT_ALLOWED");

    site.start_daemon("SIMULATION");
    wait_until("the map", || site.body()["map"].is_object());
    let receipt = site.submit(&go_to(CHARGER));
    assert_ends(&receipt, "BLOCKED NOT_A_SIMULATION");
    assert_says(&receipt, "has been in REAL");
    site.sim().assert_never_commanded();
}
