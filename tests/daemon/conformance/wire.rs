//! The protocol, spoken with no daemon in between.

use super::*;

fn send_goal(robot: &Robot, goal: Pose) -> Peer {
    let mut peer = robot.peer();
    let id = format!("conformance-{}", jiff::Timestamp::now());
    let target =
        json!({"header": {"frame_id": "map"}, "pose": msg::Pose::planar(goal.x, goal.y, goal.yaw)});
    peer.send(op::send_action_goal(
        &id,
        NAVIGATE,
        "nav2_msgs/action/NavigateToPose",
        json!({"pose": target}),
    ));
    peer
}

fn result(peer: &mut Peer) -> Value {
    peer.next(|frame| frame["op"] == "action_result")
}

fn cancel_all(robot: &Robot) -> Value {
    let mut peer = robot.peer();
    peer.send(op::cancel_all_goals("cancel", NAVIGATE));
    peer.next(|frame| frame["id"] == "cancel")["values"].take()
}

#[test]
fn latched_topics_reach_a_late_subscriber() {
    on_each_robot("1", |robot| {
        let grid = robot.first("/map", "nav_msgs/msg/OccupancyGrid");
        let map = rosclawd::read_map(&grid.to_string()).unwrap();
        assert_eq!(map.fit(CHARGER[0], CHARGER[1], 0.22), site::Fit::Fits);
        let fixed = robot.first("/tf_static", "tf2_msgs/msg/TFMessage");
        assert!(fixed["transforms"][0]["child_frame_id"].is_string(), "{fixed}");
    });
}

#[test]
fn nav2_answers_for_its_state_and_parameters() {
    on_each_robot("1", |robot| {
        let mut peer = robot.peer();
        assert_eq!(peer.call("/bt_navigator/get_state", json!({}))["current_state"]["id"], 3);
        let kind = peer.call("/rosapi/topic_type", json!({"topic": "/cmd_vel_nav"}));
        assert!(kind["type"].as_str().unwrap().starts_with("geometry_msgs/msg/Twist"), "{kind}");
        assert_eq!(peer.call("/rosapi/topic_type", json!({"topic": "/nothing"}))["type"], "");
        let names = json!({"names": ["use_sim_time", "no_such_parameter"]});
        assert_eq!(peer.call("/bt_navigator/get_parameters", names)["values"], json!([]));
        let checkers = robot.parameter("/controller_server", "goal_checker_plugins");
        assert_eq!(
            (&checkers["type"], &checkers["string_array_value"][0]),
            (&json!(9), &json!("general_goal_checker"))
        );
        let speeds = robot.parameter("/velocity_smoother", "max_velocity");
        assert!(speeds["type"] == 8 && speeds["double_array_value"][2].is_f64(), "{speeds}");
    });
}

#[test]
fn an_absent_service_is_said_not_to_exist() {
    on_each_robot("1", |robot| {
        let mut peer = robot.peer();
        peer.send(op::call_service("absent", "/nobody/get_state", json!({})));
        let answer = peer.next(|frame| frame["id"] == "absent");
        assert!(
            answer["result"] == false
                && answer["values"].as_str().unwrap().contains("does not exist"),
            "{answer}"
        );
    });
}

#[test]
fn a_goal_off_the_map_aborts_with_result_true() {
    on_each_robot("1", |robot| {
        let ended = result(&mut send_goal(robot, Pose::new(500.0, 0.0, 0.0)));
        assert!(ended["result"] == true && ended["status"] == 6, "{ended}");
    });
}

#[test]
fn a_goal_outlives_its_connection_and_the_cancel_service_ends_it() {
    on_each_robot("0.5", |robot| {
        assert_eq!(cancel_all(robot), json!({"return_code": 0, "goals_canceling": []}));
        let (start, _, goal) = robot.far_place();
        let mut sender = send_goal(robot, goal);
        let feedback = sender.next(|frame| frame["op"] == "action_feedback");
        assert_eq!(feedback["values"]["current_pose"]["header"]["frame_id"], "map");
        drop(sender);
        robot.wait_until_away_from(start);
        assert_eq!(cancel_all(robot)["goals_canceling"].as_array().unwrap().len(), 1);
        assert!(robot.rest().distance_to(goal) > 0.3);
        let goals =
            robot.first("/navigate_to_pose/_action/status", "action_msgs/msg/GoalStatusArray");
        assert!(
            goals["status_list"].as_array().unwrap().iter().any(|it| it["status"] == 5),
            "{goals}"
        );
    });
}

#[test]
fn a_goal_blocks_its_connection_unless_the_bridge_is_threaded() {
    on_each_robot("3", |robot| {
        let mode = robot.parameter("/rosbridge_websocket", "send_action_goals_in_new_thread");
        let mut peer = send_goal(robot, robot.far_place().2);
        peer.send(op::call_service("state", "/bt_navigator/get_state", json!({})));
        let first = peer.next(|frame| frame["id"] == "state" || frame["op"] == "action_result");
        assert_eq!(first["id"] == "state", mode["bool_value"] == true, "{first}");
        let ended = if first["id"] == "state" { result(&mut peer) } else { first };
        assert_eq!(ended["status"], 4, "{ended}");
    });
}

#[test]
fn the_deadman_trips_on_silence_lets_go_and_trips_again_on_a_late_heartbeat() {
    on_each_robot("1", |robot| {
        let mut peer = robot.subscribed("/rosclaw/deadman", "std_msgs/msg/String");
        peer.send(op::advertise("/rosclaw/heartbeat", "std_msgs/msg/String"));
        let action = format!("conformance-{}", jiff::Timestamp::now());
        let beat = json!({"version": 1, "action": action, "speed_limit_mps": 0.0}).to_string();
        let beat = op::publish("/rosclaw/heartbeat", json!({"data": beat}));
        let state = |peer: &mut Peer| {
            let frame = peer.next(|frame| frame["topic"] == "/rosclaw/deadman");
            serde_json::from_str::<Value>(frame["msg"]["data"].as_str().unwrap()).unwrap()["state"]
                .take()
        };
        wait_until("it to be idle", || state(&mut peer) == "idle");
        // A new publisher's first messages can be lost.
        wait_until("it to watch", || {
            peer.send(beat.clone());
            state(&mut peer) == "watching"
        });
        for wanted in ["tripped", "idle"] {
            wait_until(wanted, || state(&mut peer) == wanted);
        }
        peer.send(beat);
        assert_eq!(
            wait_for("a change", || Some(state(&mut peer)).filter(|it| it != "idle")),
            "tripped"
        );
        wait_until("it to let go", || state(&mut peer) == "idle");
    });
}
