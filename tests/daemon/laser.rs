//! The laser as a second witness, against a localiser as bad as AMCL.

use crate::support::*;
use contracts::Pose;
use serde_json::{Value, json};

const FAST: [&str; 2] = ["--sim-speed", "10"];

fn verdict(receipt: &Value) -> &Value {
    &receipt["verification"]["laser"]["verdict"]
}

fn pose_of(value: &Value) -> Pose {
    serde_json::from_value(value.clone()).unwrap()
}

/// REAL, with a standing approval for the test's own caller.
fn granted(options: &[&str]) -> Site {
    let site = Site::armed(options);
    let covered = ["--capability", "nav2.navigate_to_pose", "--capability", "nav2.dock"];
    site.operate(&[&["grant", "--caller", "unnamed"], &covered[..]].concat()).ok();
    site
}

fn replay(site: &Site, envelope: &Value) -> Value {
    let again =
        with(in_mode("REPLAY", envelope.clone()), "/replay_of", envelope["action_id"].clone());
    site.submit(&with(again, "/action_id", format!("again-{}", envelope["action_id"])))
}

#[test]
fn errors_are_measured_from_the_lasers_estimate_which_replay_finds_again() {
    let site = Site::daemon(&["--sim-speed", "10", "--fault", "drift=0.2", "--fault", "people=4"]);
    let trip = go_to(CORNER);
    let receipt = site.submit(&trip);
    assert_ends(&receipt, "COMPLETED");
    let (measured, truth) = (&receipt["verification"], site.sim().state().pose);
    assert_eq!(verdict(&receipt), "confirmed");
    assert!(pose_of(&measured["laser"]["pose"]).distance_to(truth) < 0.03, "{receipt:#}");
    assert!(pose_of(&measured["pose"]).distance_to(truth) > 0.05, "{receipt:#}");
    let true_m = truth.distance_to(Pose::new(CORNER[0], CORNER[1], 0.0));
    assert!((measured["position_error_m"].as_f64().unwrap() - true_m).abs() < 0.03, "{receipt:#}");

    let again = replay(&site, &trip);
    assert_ends(&again, "CHECKED");
    assert_eq!(again["verification"], *measured);
    let id = receipt["action_id"].as_str().unwrap();
    let story = site.socket().get(&format!("/v1/audit/story?action_id={id}")).1;
    let (echoes, map) = (story["echoes"].as_array().unwrap(), site::Map::arena());
    let on_a_wall =
        |it: &&Value| map.clearance_m(it[0].as_f64().unwrap(), it[1].as_f64().unwrap()) < 0.1;
    assert!(echoes.iter().filter(on_a_wall).count() > echoes.len().max(200) / 2, "{echoes:?}");
}

#[test]
fn a_belief_that_jumps_onto_the_goal_is_not_an_arrival() {
    let site = Site::daemon(&[]);
    let trip = with(go_to(CHARGER), "/arguments/speed_mps", 0.02);
    let action_id = site.begin(&trip);
    site.wait_until_under_way();
    site.sim().fault("jump", json!(CHARGER));
    let receipt = site.receipt(&action_id);
    assert_ends(&receipt, "FAILED NOT_LOCALISED");
    assert_eq!(verdict(&receipt), "contradicted");
    assert!(receipt["last_stretch"].is_null() && site.sim().state().velocity_commands == 0);
    let again = replay(&site, &trip);
    assert_ends(&again, "FAILED NOT_LOCALISED");
    assert_eq!(again["verification"]["laser"], receipt["verification"]["laser"]);
}

#[test]
fn a_kidnapped_robot_is_stopped_and_the_operator_accepts_the_lasers_pose() {
    let site = granted(&[]);
    site.operate(&["accept-pose"]).fails_with("nothing to accept");
    let action_id = site.propose(&site.live("REAL", slow_trip()));
    site.wait_until_under_way();
    site.sim().fault("kidnap", json!([1.0, 1.0, -2.0]));
    assert_ends(&site.receipt(&action_id), "FAILED NOT_LOCALISED");
    site.sim().assert_still();
    for drives in [go_to(CHARGER), envelope("nav2.dock", json!({}))] {
        assert_ends(&site.submit(&site.live("REAL", drives)), "BLOCKED NOT_LOCALISED");
    }
    let found = wait_for("the laser to find it", || {
        serde_json::from_value::<Pose>(site.body()["condition"]["laser"]["pose"].take()).ok()
    });
    assert!(found.distance_to(site.sim().state().pose) < 0.05, "{found}");
    site.run(&["status"]).fails_with("accept-pose");

    site.operate(&["accept-pose"]).ok();
    site.wait_until_ready();
    let nearby = site.live("REAL", go_to([1.0, 1.0, -2.0]));
    let receipt = site.submit(&nearby);
    assert_ends(&receipt, "COMPLETED");
    assert_eq!(receipt["release"]["released_by"]["kind"], "STANDING_APPROVAL");
}

/// In REAL, a trip and a docking complete, and `doctor` finds the pose sound.
fn drives_with(fault: &str) {
    let site = granted(&["--sim-speed", "10", "--fault", fault]);
    for step in [go_to(CORNER), envelope("nav2.dock", json!({}))] {
        let receipt = site.submit(&site.live("REAL", step));
        assert_ends(&receipt, "COMPLETED");
    }
    let checks = site.run(&["doctor", "--json"]).json()["checks"].take();
    let tf = checks.as_array().unwrap().iter().find(|it| it["check"] == "tf").unwrap().to_string();
    assert!(tf.contains("The laser confirms"), "{tf}");
}

cases! { drives_with:
    a_covariance_that_swells_on_a_good_trip("swelling_covariance");
    a_covariance_far_past_the_limit("poor_localisation");
    no_covariance_at_all("no_covariance");
}

#[test]
fn without_the_lasers_word_the_receipt_says_whose_word_it_rests_on() {
    for (fault, laser) in
        [("no_laser", Value::Null), ("people=60", json!({"verdict": "cannot_tell", "pose": null}))]
    {
        let site = Site::daemon(&["--sim-speed", "10", "--fault", fault]);
        let receipt = site.submit(&with(go_to(CHARGER), "/arguments/approach_m", 0.05));
        assert_ends(&receipt, "COMPLETED");
        assert_says(&receipt, "only the robot's own word");
        assert_eq!(receipt["verification"].get("laser"), Some(&laser));
        assert_eq!(site.sim().state().velocity_commands, 0);
    }
}

#[test]
fn slip_that_odometry_misses_is_made_up_or_told() {
    let site = Site::daemon(&["--sim-speed", "10", "--fault", "slip=0.03"]);
    let receipt = site.submit(&envelope("base.turn", json!({"angle_rad": std::f64::consts::TAU})));
    assert_ends(&receipt, "COMPLETED");
    assert!(site.sim().state().pose.yaw.abs() < 0.05, "{receipt:#}");
    assert!(receipt["last_stretch"]["legs"][0]["turn_rad"].as_f64().unwrap() > 0.1, "{receipt:#}");

    site.sim().fault("slip", 1.0);
    let receipt = site.submit(&envelope("base.move", json!({"distance_m": 0.1})));
    assert_ends(&receipt, "FAILED MOTION_OUTSIDE_TOLERANCE");
}

#[test]
fn a_map_that_slam_draws_on_keeps_approvals_and_its_name_across_a_restart() {
    let mut site = granted(&FAST);
    let first = site.body()["map"].take();
    let redraw = |site: &Site, columns: u32| {
        site.sim().fault("slam", columns);
        let width = first["width"].as_u64().unwrap() + u64::from(columns);
        wait_until("the new map", || site.body()["map"]["width"] == width);
        assert_eq!(site.body()["map"]["digest"], first["digest"]);
    };
    let trip = site.live("REAL", go_to(CORNER));
    redraw(&site, 7);
    let receipt = site.submit(&trip);
    assert_ends(&receipt, "COMPLETED");
    assert_eq!((&receipt["map"], verdict(&receipt)), (&first["digest"], &json!("confirmed")));
    redraw(&site, 9);
    assert_ends(&replay(&site, &with(trip, "/deadline_at", time_in(60_000))), "CHECKED");
    site.start_daemon("REAL");
    redraw(&site, 20);
}
