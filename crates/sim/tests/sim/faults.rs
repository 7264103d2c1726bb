use crate::rig::{CHARGER, CORNER, Rig, SPAWN, STATUS, outcome, stamped};
use contracts::Pose;
use serde_json::{Value, json};
use sim::{BridgeProfile, Config, Fault};

/// A rig started with a fault as the command line gives it.
fn faulty(fault: &str) -> Rig {
    Rig::with(Config { faults: vec![fault.parse().unwrap()], ..Config::default() })
}

#[test]
fn a_fault_that_cannot_be_read_says_why() {
    for (text, cause) in
        [("dead", "deaf"), ("lag=soon", "milliseconds"), ("preempt=1,2", "yaw"), ("deaf=3", "true")]
    {
        let error = text.parse::<Fault>().unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
    let mut rig = Rig::new();
    let call = rig.start_call("/sim/set_fault", json!({"name": "dead", "value": true}));
    assert_eq!(rig.wait_for(call)["result"], false);
}

#[test]
fn false_success_comes_at_once_or_short_of_the_goal() {
    let mut rig = faulty("false_success");
    assert_eq!(outcome(&rig.trip(CORNER)), (4, 0));
    assert_eq!(rig.state().pose, SPAWN);
    rig.fault("false_success", 1.0);
    assert_eq!(outcome(&rig.trip(CORNER)), (4, 0));
    assert!((0.9..1.0).contains(&rig.state().pose.distance_to(CORNER)));
}

#[test]
fn abort_repeats_unless_it_is_once() {
    for (fault, second) in [("abort=105", (6, 105)), (r#"abort={"code":105,"once":true}"#, (4, 0))]
    {
        let mut rig = faulty(fault);
        assert_eq!(outcome(&rig.trip(SPAWN)), (6, 105));
        assert_eq!(outcome(&rig.trip(CHARGER)), second);
    }
}

#[test]
fn only_its_own_cancel_stops_a_controller_that_drives_on() {
    let mut rig = faulty("abort_controller_drives_on");
    let goal = rig.cruise();
    assert_eq!(outcome(&rig.wait_for(goal)), (6, 104));
    assert_eq!((rig.cancel("navigate_to_pose"), rig.cancel("spin")), (0, 0));
    rig.run(1.0);
    assert!(rig.state().moving);
    assert_eq!(rig.cancel("follow_path"), 1);
    rig.run(1.0);
    assert!(!rig.state().moving);
}

#[test]
fn a_killed_navigator_hangs_its_callers_while_the_robot_drives_on() {
    for (profile, times_out) in [(BridgeProfile::V2_7_1, true), (BridgeProfile::V2_1_0, false)] {
        let mut rig = Rig::behind(profile);
        let goal = rig.cruise();
        rig.connect();
        rig.fault("navigator_killed", true);
        let call = rig.start_call("/navigate_to_pose/_action/cancel_goal", json!({}));
        rig.run(25.0);
        assert_eq!(rig.answer(call).is_some(), times_out);
        assert!(rig.answer(goal).is_none() && rig.state().pose.distance_to(CORNER) < 0.3);
        rig.connect();
        assert!(
            rig.call("/bt_navigator/get_state", json!({}))
                .as_str()
                .unwrap()
                .ends_with("does not exist")
        );
    }
}

#[test]
fn a_pause_aborts_the_goal_with_no_code() {
    let mut rig = Rig::new();
    let goal = rig.cruise();
    rig.fault("inactive", true);
    assert_eq!(outcome(&rig.wait_for(goal)), (6, 0));
    assert_eq!(rig.call("/bt_navigator/get_state", json!({}))["current_state"]["id"], 2);
    assert_eq!(rig.call("/lifecycle_manager_navigation/is_active", json!({}))["success"], false);
}

#[test]
fn a_preemption_lists_the_new_goal_before_the_old_one_aborts() {
    let mut rig = Rig::new();
    rig.subscribe(STATUS);
    let goal = rig.cruise();
    rig.fault("preempt", json!({"x": 2.0, "y": -1.0, "yaw": 0.0}));
    assert_eq!(outcome(&rig.wait_for(goal)), (6, 0));
    rig.rest();
    let statuses = |msg: &&Value| {
        msg["status_list"].as_array().unwrap().iter().map(|it| it["status"].clone()).collect()
    };
    assert_eq!(
        rig.messages(STATUS).iter().map(statuses).collect::<Vec<Value>>(),
        [json!([2]), json!([2, 2]), json!([6, 2]), json!([6, 4])]
    );
    assert!(rig.state().pose.distance_to(Pose::new(2.0, -1.0, 0.0)) < 0.3);
}

#[test]
fn each_silence_takes_away_only_its_own_frames() {
    let kinds = ["action_result", "action_feedback", "/tf", "/odom", "/clock"];
    for (fault, silent) in
        [("no_result", &kinds[..1]), ("no_feedback", &kinds[1..2]), ("tf_stale", &kinds[2..4])]
    {
        let mut rig = faulty(fault);
        kinds[2..].iter().for_each(|topic| rig.subscribe(topic));
        rig.go(CHARGER);
        rig.rest();
        for kind in kinds {
            let heard =
                rig.frames.iter().any(|frame| frame["op"] == kind || frame["topic"] == kind);
            assert_eq!(heard, !silent.contains(&kind), "{fault}: {kind}");
        }
    }
}

#[test]
fn the_status_can_hide_or_be_missing() {
    let result = faulty("status_in_values").trip(SPAWN);
    assert!(result["status"].is_null() && result["values"]["status"] == 4);
    assert!(!faulty("no_status").trip(SPAWN).to_string().contains("status"));
}

#[test]
fn odd_frames_come_beside_the_real_ones() {
    let mut rig = faulty("odd_frames");
    assert_eq!(outcome(&rig.trip(CHARGER)), (4, 0));
    assert!(rig.frames.iter().any(Value::is_string));
}

#[test]
fn lag_delays_answers_but_not_the_control() {
    let mut rig = faulty("lag=2000");
    let call = rig.start_call("/bt_navigator/get_state", json!({}));
    assert_eq!(rig.call("/sim/state", json!({}))["moving"], false);
    rig.run(1.99);
    assert!(rig.answer(call).is_none());
    rig.run(0.02);
    assert!(rig.answer(call).is_some());
}

#[test]
fn connections_are_dropped_and_refused_but_the_control_gets_through() {
    let mut rig = Rig::new();
    let first = rig.line;
    rig.connect();
    rig.fault("refuse_connections", true);
    rig.fault("drop_connections", true);
    let (silent, talking) = (rig.connect(), rig.connect());
    rig.subscribe("/tf");
    rig.connect();
    rig.call("/sim/state", json!({}));
    rig.run(2.0);
    rig.fault("refuse_connections", false);
    rig.connect();
    assert_eq!(rig.trip(CHARGER)["status"], 4);
    assert_eq!(rig.closed, [first, talking, silent]);
}

#[test]
fn a_stuck_robot_gives_up_and_a_careless_one_speeds() {
    let mut rig = faulty("stuck");
    assert_eq!(outcome(&rig.trip(CHARGER)), (6, 105));
    assert_eq!(rig.state().pose, SPAWN);
    let mut rig = faulty("ignore_speed_limit");
    rig.publish("/speed_limit", json!({"speed_limit": 0.1}));
    rig.trip(CORNER);
    assert_eq!((rig.state().speed_limit_mps, rig.state().peak_speed_mps), (0.1, 0.5));
}

#[test]
fn an_initial_pose_cures_poor_localisation() {
    let mut rig = faulty("poor_localisation");
    rig.subscribe("/amcl_pose");
    rig.publish(
        "/initialpose",
        json!({"header": {"frame_id": "map"}, "pose": {"pose": stamped(CHARGER)["pose"]}}),
    );
    let variances: Vec<_> =
        rig.messages("/amcl_pose").iter().map(|msg| &msg["pose"]["covariance"][0]).collect();
    assert_eq!(variances, [4.0, 0.0025]);
    assert_eq!(rig.state().pose, CHARGER);
}
