//! REAL, against the simulator with its `/clock` off: the operator, arming and approvals.

use crate::support::*;
use serde_json::{Value, json};

const FAST: [&str; 2] = ["--sim-speed", "10"];

fn real(site: &Site, envelope: Value) -> Value {
    site.live("REAL", envelope)
}

fn turn(angle_rad: f64) -> Value {
    envelope("base.turn", json!({"angle_rad": angle_rad}))
}

/// The action is left to the operator, who denies it.
#[track_caller]
fn assert_not_covered(site: &Site, envelope: Value) {
    let action_id = site.ask_approval(&real(site, envelope));
    site.operate(&["deny", &action_id]).ok();
    assert_ends(&site.receipt(&action_id), "BLOCKED APPROVAL_DENIED");
}

fn approved_slow_trip(site: &Site) -> String {
    let action_id = site.ask_approval(&real(site, slow_trip()));
    site.operate(&["approve", &action_id]).ok();
    site.wait_until_under_way();
    action_id
}

#[test]
fn arming_takes_the_passphrase() {
    let mut site = Site::beside_simulator(&["--no-clock"]);
    site.start_daemon("REAL");
    assert!(!site.path("daemon/operator.token").exists());
    site.operate(&["arm"]).fails_with("rosclaw operator add");
    site.run_with_input(&["operator", "add", "ada", "--passphrase-stdin"], "short")
        .fails_with("at least");
    site.operate(&["operator", "add", "ada"]).ok();
    let guess = |command: &[&str]| {
        let input = "a wrong guess\nanother passphrase\n";
        let run = site.run_with_input(&[command, &["--passphrase-stdin"]].concat(), input);
        run.fails_with("Wrong name or passphrase");
    };
    guess(&["operator", "add", "eve"]);

    site.start_daemon("REAL");
    site.run_with_input(&["arm", "--passphrase-stdin"], "a wrong guess").fails_with("Wrong name");
    wait_until("the map", || site.body()["map"].is_object());
    assert_ends(&site.submit(&real(&site, go_to(CHARGER))), "BLOCKED NOT_ARMED");
    site.run_with_input(&["arm", "--passphrase-stdin"], format!("{PASSPHRASE}\r\n")).ok();
    site.wait_until_ready();
    site.sim().assert_never_commanded();
}

#[test]
fn an_approval_releases_one_envelope_once() {
    let site = Site::armed(&FAST);
    let action_id = site.ask_approval(&real(&site, go_to(CHARGER)));
    assert!(site.operate(&["approvals"]).ok().stdout.contains("-1.2"));
    let login = json!({"name": "ada", "passphrase": PASSPHRASE});
    let (_, session) = site.console().post("/v1/operator/login", &login);
    let console = site.console().with_token(session["token"].as_str().unwrap());
    let other = json!({"do": "approve", "action_id": action_id, "envelope_hash": "0".repeat(64)});
    assert_refused(console.post("/v1/operator/orders", &other), (409, "ACTION_ID_CONFLICT"));
    site.sim().assert_never_commanded();

    site.operate(&["approve", &action_id]).ok();
    let receipt = site.receipt(&action_id);
    assert_ends(&receipt, "COMPLETED");
    assert_eq!(receipt["evidence_domain"], "HARDWARE");
    assert_eq!(receipt["release"]["released_by"], json!({"kind": "OPERATOR", "operator": "ada"}));
    assert!(receipt["verification"]["uncertainty"].is_object(), "{receipt:#}");
    assert!(site.run(&["ledger", "show", &action_id]).ok().stdout.contains("ada"));
    assert!(site.sim().state().peak_speed_mps <= 0.2501);

    site.operate(&["approve", &action_id]).fails_with("is waiting");
    assert_not_covered(&site, go_to(CHARGER));
    let unanswered = with(real(&site, go_to(SPAWN)), "/deadline_at", time_in(1500));
    assert_ends(&site.submit(&unanswered), "TIMED_OUT DEADLINE_EXCEEDED");
    assert_eq!(site.sim().state().goals_received, 1);
}

#[test]
fn a_mission_approval_covers_exactly_its_steps() {
    let site = Site::armed(&FAST);
    let angles = [0.2, -0.2, 0.3];
    let steps =
        angles.map(|it| json!({"capability_id": "base.turn", "arguments": {"angle_rad": it}}));
    let step =
        |n: usize, angle_rad| with(turn(angle_rad), "/mission", json!({"id": "m", "step": n}));

    let first = site.ask_approval(&real(&site, with(step(0, 0.2), "/mission/steps", json!(steps))));
    assert!(site.operate(&["approve", &first]).ok().stderr.contains("3. "));
    assert_ends(&site.receipt(&first), "COMPLETED");
    let second = site.submit(&real(&site, step(1, -0.2)));
    assert_ends(&second, "COMPLETED");
    assert_eq!(second["release"]["released_by"]["kind"], "MISSION_APPROVAL");

    assert_not_covered(&site, step(2, 3.0));
    // That departure from the plan ended the approval.
    assert_not_covered(&site, step(2, 0.3));
}

#[test]
fn a_standing_approval_holds_within_its_bounds() {
    let site = Site::armed(&FAST);
    let grant = |bounds: &[&str]| site.operate(&[&["grant"], bounds].concat()).ok();
    grant(&["--caller", "someone else"]);
    grant(&["--caller", "unnamed", "--uid", "54321"]);
    grant(&["--caller", "unnamed", "--for", "1s"]);
    wait_until("the short approval to expire", || {
        site.operate(&["approvals", "--json"]).ok().json()["grants"].as_array().unwrap().len() == 2
    });
    assert_not_covered(&site, go_to(CHARGER));

    grant(&["--caller", "unnamed", "--count", "2", "--area", "-2.8,-1.4,-0.5,0.5"]);
    assert_not_covered(&site, go_to(CORNER));
    assert_not_covered(&site, turn(0.2));
    site.sim().assert_never_commanded();
    let [there, back] = [CHARGER, SPAWN].map(|goal| site.submit(&real(&site, go_to(goal))));
    for receipt in [&there, &back] {
        assert_ends(receipt, "COMPLETED");
        assert_eq!(receipt["release"]["released_by"]["kind"], "STANDING_APPROVAL");
    }
    assert_ne!(there["release"]["permit_id"], back["release"]["permit_id"]);
    assert_not_covered(&site, go_to(CHARGER));
}

#[test]
fn revoking_or_disarming_stops_what_runs_and_voids_the_rest() {
    let site = Site::armed(&[]);
    let grant = || site.operate(&["grant", "--json", "--caller", "unnamed"]).ok().json();
    let withdraw_mid_trip = |command: &[&str]| {
        let trip = site.propose(&real(&site, slow_trip()));
        site.wait_until_under_way();
        site.operate(command).ok();
        assert_ends(&site.receipt(&trip), "CANCELLED AUTHORITY_WITHDRAWN");
        site.sim().assert_still();
    };
    withdraw_mid_trip(&["revoke", grant()["grants"][0]["grant_id"].as_str().unwrap()]);
    assert_not_covered(&site, go_to(CHARGER));
    grant();
    withdraw_mid_trip(&["disarm"]);

    site.arm();
    let waiting = site.ask_approval(&real(&site, go_to(CHARGER)));
    site.operate(&["disarm"]).ok();
    assert_ends(&site.receipt(&waiting), "CANCELLED AUTHORITY_WITHDRAWN");
    assert_eq!(site.sim().state().goals_received, 2);
}

#[test]
fn a_restart_disarms_and_voids() {
    let mut site = Site::armed(&[]);
    site.operate(&["grant", "--caller", "unnamed", "--capability", "base.turn"]).ok();
    let waiting = site.ask_approval(&real(&site, go_to(CHARGER)));
    site.kill();
    site.start_daemon("REAL");
    assert_ends(&site.receipt(&waiting), "CANCELLED DAEMON_RESTARTED");
    site.wait_until_refusing("NOT_ARMED");
    site.arm();
    assert_not_covered(&site, turn(0.2));
    site.sim().assert_never_commanded();
}

#[test]
fn an_unknown_outcome_is_reviewed_before_the_next_arming() {
    let mut site = Site::armed(&[]);
    let trip = approved_slow_trip(&site);
    site.kill();
    site.start_daemon("REAL");
    assert_ends(&site.receipt(&trip), "OUTCOME_UNKNOWN DAEMON_RESTARTED");
    site.start_daemon("REAL");
    site.operate(&["arm"]).fails_with("REVIEW_REQUIRED");
    site.run(&["status"]).fails_with(&trip);
    assert!(site.operate(&["recover"]).ok().stderr.contains(&trip));
    site.arm();
    assert_eq!(site.sim().state().goals_received, 1);
}

#[test]
fn with_no_laser_an_unsure_robot_gets_no_goal_until_its_pose_is_set() {
    let site = Site::real(&["--fault", "poor_localisation", "--fault", "no_laser"]);
    site.operate(&["arm"]).ok();
    wait_until("the covariance", || site.body()["condition"]["uncertainty"].is_object());
    site.wait_until_refusing("NOT_LOCALISED");
    assert_ends(&site.submit(&real(&site, go_to(CHARGER))), "BLOCKED NOT_LOCALISED");
    site.operate(&["set-pose", "50", "0", "0"]).fails_with("off the map");
    site.operate(&["set-pose", "-2", "0.2", "-0.5"]).ok();
    site.wait_until_ready();
    assert!((site.sim().state().pose.y - 0.2).abs() < 1e-6);

    let trip = approved_slow_trip(&site);
    site.operate(&["set-pose", "0", "0", "0"]).fails_with("BODY_BUSY");
    site.sim().fault("poor_localisation", true);
    assert_ends(&site.receipt(&trip), "FAILED NOT_LOCALISED");
    site.sim().assert_still();
}

#[test]
fn real_needs_a_deadman_before_and_during_a_trip() {
    let site = Site::armed(&[]);
    let trip = approved_slow_trip(&site);
    site.sim().fault("no_deadman", true);
    assert_ends(&site.receipt(&trip), "FAILED NO_DEADMAN");
    site.sim().assert_still();
    assert_ends(&site.submit(&real(&site, go_to(CHARGER))), "BLOCKED NO_DEADMAN");
}

#[test]
fn the_gates_are_checked_again_after_the_wait_for_approval() {
    let site = Site::armed(&[]);
    let waiting = site.ask_approval(&real(&site, go_to(CHARGER)));
    site.sim().fault("no_deadman", true);
    site.wait_until_refusing("NO_DEADMAN");
    site.operate(&["approve", &waiting]).ok();
    assert_ends(&site.receipt(&waiting), "BLOCKED NO_DEADMAN");
    site.sim().assert_never_commanded();
}

#[test]
fn the_emergency_topic_latches() {
    let mut site = Site::armed(&[]);
    let trip = approved_slow_trip(&site);
    site.sim().signal_emergency(true);
    assert_ends(&site.receipt(&trip), "CANCELLED EMERGENCY_STOP");
    site.start_daemon("REAL");
    assert_eq!(site.body()["estop_latched"], true);
    site.run_with_input(&["estop", "clear", "--passphrase-stdin"], "").fails_with("passphrase");
    site.operate(&["estop", "clear"]).ok();
    site.arm();
}

#[test]
fn a_laser_that_is_never_heard_rules_out_a_straight_move_unless_the_operator_says_there_is_none() {
    let mut site = Site::real(&[]);
    for has_laser in [true, false] {
        let settings =
            format!("[bodies.turtlebot3.ros]\nscan_topic = 'typo'\nhas_laser = {has_laser}");
        site.write("rosclaw.toml", &settings);
        site.start_daemon("REAL");
        site.operate(&["arm"]).ok();
        site.wait_until_ready();
        let forward = real(&site, envelope("base.move", json!({"distance_m": 0.2})));
        match has_laser {
            true => assert_says(&site.submit(&forward), "No laser scan"),
            false => drop(site.ask_approval(&forward)),
        }
    }
}
