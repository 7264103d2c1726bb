//! What must move nothing, and say why.

use crate::support::*;
use reqwest::Method;
use serde_json::{Value, json};

#[test]
fn a_bad_proposal_gets_a_receipt_that_names_the_cause() {
    let site = Site::daemon(&[]);
    let misspelt = json!({"target_pos": {"frame_id": "map", "x": 0, "y": 0, "yaw": 0}});
    let no_position = json!({"frame_id": "map", "yaw": 0});
    let cases: [(&str, Value, &str, &str); _] = [
        ("/arguments/target_pose/x", json!(50), "GOAL_OFF_MAP", "50"),
        ("/arguments/target_pose/y", json!(-1e300), "GOAL_OFF_MAP", "map"),
        ("/arguments/target_pose/x", json!(-3.3), "GOAL_IN_OBSTACLE", "not in mapped free space"),
        ("/arguments/target_pose/frame_id", json!("base_link"), "FRAME_NOT_ALLOWED", "base_link"),
        ("/arguments/target_pose/yaw", json!(90), "YAW_OUT_OF_BOUNDS", "90"),
        ("/arguments/target_pose/x", json!("1"), "ARGUMENTS_INVALID", "/target_pose/x"),
        ("/arguments/target_pose", no_position, "ARGUMENTS_INVALID", "\"x\""),
        ("/arguments", misspelt, "ARGUMENTS_INVALID", "target_pos"),
        ("/arguments/approved", json!(true), "ARGUMENTS_INVALID", "approved"),
        ("/arguments/goal_tolerance/xy_m", json!(0.31), "TOLERANCE_LOOSENED", "0.31"),
        ("/arguments/goal_tolerance/yaw_rad", json!(3), "TOLERANCE_LOOSENED", "yaw_rad"),
        ("/arguments/speed_mps", json!(2), "LIMIT_EXCEEDED", "nav_speed_mps"),
        ("/arguments/speed_mps", json!(0), "ARGUMENTS_INVALID", "speed_mps"),
        ("/body_id", json!("r2d2"), "UNKNOWN_BODY", "turtlebot3"),
        ("/capability_id", json!("nav2.fly"), "UNKNOWN_CAPABILITY", "nav2.navigate_to_pose"),
        ("/body_snapshot_hash", json!("0".repeat(64)), "SNAPSHOT_MISMATCH", "snapshot"),
        ("/execution_mode", json!("SHADOW"), "MODE_NOT_ALLOWED", "SIMULATION"),
        ("/execution_mode", json!("REAL"), "MODE_NOT_ALLOWED", "SIMULATION"),
        ("/execution_mode", json!("REPLAY"), "FIELD_REQUIRED", "replay_of"),
        ("/deadline_at", json!("2020-01-01T00:00:00Z"), "DEADLINE_INVALID", "deadline"),
        ("/deadline_at", json!("2200-01-01T00:00:00Z"), "DEADLINE_INVALID", "deadline"),
        ("/lease_ttl_ms", json!(0), "LEASE_INVALID", "lease"),
        ("/lease_ttl_ms", json!(1u64 << 53), "LEASE_INVALID", "lease"),
    ];
    for (pointer, value, code, words) in &cases {
        let receipt = site.submit(&with(go_to(CHARGER), pointer, value.clone()));
        assert_ends(&receipt, &format!("BLOCKED {code}"));
        assert_says(&receipt, words);
        assert_eq!(receipt["evidence_domain"], "NONE");
        assert!(receipt["release"].is_null() && receipt["sent"].is_null(), "{receipt:#}");
    }
    site.sim().assert_never_commanded();
    assert_eq!(site.receipts().len(), cases.len());
}

#[test]
fn what_is_no_envelope_is_refused_alone() {
    let site = Site::daemon(&["--sim-speed", "10"]);
    let good = go_to(CHARGER).to_string();
    let changed = |pointer, value: Value| with(go_to(CHARGER), pointer, value).to_string();
    let cases = [
        (changed("/approved", json!(true)), "approved"),
        (changed("/execution_mode", json!("LIVE")), "LIVE"),
        (changed("/action_id", json!("")), "action_id"),
        (changed("/lease_ttl_ms", json!(-1)), "lease_ttl_ms"),
        (changed("/deadline_at", json!("tomorrow")), "deadline_at"),
        (good.replace("-1.2", "1e999"), "out of range"),
        (good.replace("-1.2", "NaN"), "bad JSON"),
        (good.replace("-1.2", "9007199254740993"), "2^53"),
        (good.replace("\"map\"", r#""\ud800""#), "bad JSON"),
        (good.replace("\"x\":", "\"x\":0,\"x\":"), "twice"),
        (good.replace("-1.2", &"[".repeat(5000)), "nested"),
        (good.replace("\"body_id\"", "\"body\""), "body"),
        (format!("[{good}]"), "one JSON object"),
        (String::new(), "bad JSON"),
    ];
    let post = |text: String| {
        let request = site.socket().request(Method::POST, "/v1/actions?wait=true");
        Http::try_send(request.body(text)).unwrap()
    };
    for (text, words) in cases {
        let answer = post(text);
        assert_says(&answer.1, words);
        assert_refused(answer, (400, "ENVELOPE_INVALID"));
    }
    assert_refused(post(good.clone() + &" ".repeat(65_536)), (413, "TOO_LARGE"));
    site.sim().assert_never_commanded();
    assert_eq!(site.receipts(), [] as [Value; 0]);
    assert_ends(&post(good).1, "COMPLETED");
}

#[test]
fn odd_but_valid_content_cannot_jam_the_ledger() {
    let mut site = Site::empty();
    site.start(&["rosclawd"]);
    let deep = (0..29).fold(json!(0), |inner, _| json!([inner]));
    let cases = [
        ("/action_id", json!("nul\0 and\nnewline \u{1b}[2J %2F 🤖")),
        ("/body_id", json!("\0")),
        ("/trace_id", json!("'; DROP TABLE events; --")),
        ("/arguments", json!([1e308, -0.0, 5e-324, 1e16, 1e19, 1e21, deep])),
        ("/arguments", json!({"$serde_json::private::RawValue": "{", "\u{ffff}": null, "": ""})),
        ("/arguments", Value::Null),
        ("/deadline_at", json!("-009999-01-03T00:00:00Z")),
        ("/deadline_at", json!("9999-12-29T23:59:59.999999999Z")),
        ("/mission", json!({"id": "m", "step": 1u64 << 53})),
    ];
    for (pointer, value) in &cases {
        let request = site.socket().request(Method::POST, "/v1/actions?wait=true");
        let envelope = with(go_to(CHARGER), pointer, value.clone());
        let (status, answer) =
            Http::try_send(request.header("x-rosclaw-caller", "小明".as_bytes()).json(&envelope))
                .unwrap();
        assert!(status == 400 || answer["caller"]["name"] == "小明", "{value}: {answer}");
    }
    site.start(&["rosclawd"]);
    assert_ends(&site.submit(&go_to(CHARGER)), "BLOCKED NO_MAP");
    site.run(&["ledger", "verify"]).ok();
    assert!(!site.run(&["ledger", "list"]).ok().stdout.contains('\u{1b}'));
}

#[test]
fn a_goal_in_or_near_a_pillar_offers_a_pose_that_works() {
    let site = Site::daemon(&["--sim-speed", "10"]);
    let cases =
        [([0.2, 0.6, 0.0], "GOAL_IN_OBSTACLE"), ([-1.0, -1.22, 1.0], "GOAL_TOO_CLOSE_TO_OBSTACLE")];
    for (trips, (goal, code)) in (0..).zip(cases) {
        let refusal = site.submit(&go_to(goal));
        assert_ends(&refusal, &format!("BLOCKED {code}"));
        assert_eq!(site.sim().state().goals_received, trips);
        let offered = ["x", "y", "yaw"].map(|it| refusal["nearest_pose"][it].as_f64().unwrap());
        assert_ends(&site.submit(&go_to(offered)), "COMPLETED");
    }
    assert_eq!(site.sim().state().collisions, 0);
}

#[test]
fn a_robot_that_is_not_ready_is_sent_nothing() {
    let site = Site::daemon(&[]);
    for (fault, code) in [("inactive", "NAV2_NOT_ACTIVE"), ("tf_stale", "LINK_DOWN")] {
        site.sim().fault(fault, true);
        site.wait_until_refusing(code);
        assert_ends(&site.submit(&go_to(CHARGER)), &format!("BLOCKED {code}"));
        site.run(&["status"]).fails_with(code);
        site.sim().fault(fault, false);
        site.wait_until_ready();
    }
    site.sim().assert_never_commanded();
}
