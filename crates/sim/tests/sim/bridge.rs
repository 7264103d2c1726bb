use crate::rig::{CHARGER, CORNER, Rig, STATUS, outcome};
use serde_json::json;
use sim::BridgeProfile::{V2_0_8, V2_1_0, V2_1_0Threaded, V2_7_1};
use sim::Config;

fn cancel_by_id(rig: &mut Rig, goal: u64) {
    rig.send(json!({"op": "cancel_action_goal", "action": "/navigate_to_pose", "id": goal}));
}

#[test]
fn whether_a_cancel_by_id_works_depends_on_the_bridge() {
    for (profile, own_connection, other_connection, at_once) in
        [(V2_7_1, 5, 4, 5), (V2_1_0, 4, 5, 4), (V2_1_0Threaded, 5, 5, 4), (V2_0_8, 4, 4, 4)]
    {
        for (delay_s, elsewhere, status) in
            [(1.0, false, own_connection), (1.0, true, other_connection), (0.0, false, at_once)]
        {
            let mut rig = Rig::behind(profile);
            let goal = rig.go(CHARGER);
            rig.run(delay_s);
            if elsewhere {
                rig.connect();
            }
            cancel_by_id(&mut rig, goal);
            assert_eq!(rig.wait_for(goal)["status"], status, "{profile:?} {delay_s} {elsewhere}");
        }
    }
}

#[test]
fn the_cancel_service_misses_a_goal_in_transit_and_stops_an_orphan() {
    for profile in [V2_7_1, V2_1_0, V2_1_0Threaded, V2_0_8] {
        let mut rig = Rig::behind(profile);
        rig.go(CORNER);
        rig.sim.disconnect(rig.line);
        rig.connect();
        assert_eq!(rig.cancel("navigate_to_pose"), 0);
        rig.run(1.0);
        assert!(rig.state().moving);
        assert_eq!(rig.cancel("navigate_to_pose"), 1);
        rig.run(1.0);
        assert!(!rig.state().moving);
    }
}

#[test]
fn only_the_newest_bridge_reports_a_rejected_goal() {
    for (profile, answered, blocked) in
        [(V2_7_1, true, false), (V2_1_0Threaded, false, false), (V2_1_0, false, true)]
    {
        let mut rig = Rig::behind(profile);
        rig.fault("inactive", true);
        let goal = rig.go(CHARGER);
        rig.run(1.0);
        rig.fault("inactive", false);
        let call = rig.start_call("/bt_navigator/get_state", json!({}));
        rig.run(30.0);
        assert_eq!((rig.answer(goal).is_some(), rig.answer(call).is_none()), (answered, blocked));
    }
}

#[test]
fn a_goal_with_a_bad_field_fails_in_the_bridge() {
    let mut rig = Rig::new();
    for args in [
        json!({"speed": 1}),
        json!({"pose": {"pose": {"position": {"x": "1"}}}}),
        json!({"pose": {"header": {"stamp": {"sec": 0.0}}}}),
    ] {
        let goal = rig.send_goal(args);
        let result = rig.wait_for(goal);
        assert!(
            result["result"] == false && result["status"] == 0 && result["values"].is_string(),
            "{result}"
        );
    }
}

#[test]
fn nonsense_gets_no_reply_and_harms_nothing() {
    let mut rig = Rig::new();
    for text in
        ["", "{", "[1]", "null", r#"{"op":"nope"}"#, r#"{"op":"subscribe"}"#, &"[".repeat(100_000)]
    {
        rig.sim.receive(rig.line, text, rig.now);
    }
    rig.send(json!({"op": "subscribe", "topic": "/tf", "type": "std_msgs/msg/Bool"}));
    rig.publish("/cmd_vel", json!({"linear": {"x": "fast"}}));
    rig.run(1.0);
    assert!(rig.frames.is_empty() && rig.closed.is_empty());
    rig.publish("/speed_limit", json!({"percentage": true, "speed_limit": -1e308}));
    rig.publish("/cmd_vel", json!({"angular": {"z": 1e308}}));
    assert_eq!(outcome(&rig.trip(CHARGER)), (4, 0));
}

#[test]
fn what_one_client_publishes_reaches_the_others() {
    let mut rig = Rig::new();
    let listener = rig.line;
    rig.send(json!({"op": "subscribe", "topic": "/emergency_stop", "type": "std_msgs/Bool"}));
    let speaker = rig.connect();
    rig.send(json!({"op": "advertise", "topic": "/emergency_stop", "type": "std_msgs/msg/Bool"}));
    rig.publish("/emergency_stop", json!({"data": true}));
    rig.line = listener;
    rig.send(json!({"op": "unsubscribe", "topic": "/emergency_stop"}));
    rig.line = speaker;
    rig.publish("/emergency_stop", json!({"data": false}));
    assert_eq!(rig.messages("/emergency_stop"), [&json!({"data": true})]);
}

#[test]
fn latched_topics_reach_a_late_subscriber() {
    let mut rig = Rig::with(Config { clock: false, ..Config::default() });
    rig.trip(CHARGER);
    for topic in ["/map", "/tf_static", "/amcl_pose", STATUS] {
        rig.subscribe(topic);
        assert_eq!(rig.messages(topic).len(), 1, "{topic}");
    }
    assert_eq!(rig.last("/map")["data"], json!(site::Map::arena().grid().cells));
}

#[test]
fn a_real_robot_has_no_clock() {
    for clock in [true, false] {
        let mut rig = Rig::with(Config { clock, ..Config::default() });
        rig.send(json!({"op": "subscribe", "topic": "/clock", "type": "rosgraph_msgs/msg/Clock"}));
        rig.run(1.0);
        assert_eq!(!rig.frames.is_empty(), clock);
        let answer = rig.call("/bt_navigator/get_parameters", json!({"names": ["use_sim_time"]}));
        assert_eq!(answer["values"][0]["bool_value"], clock);
    }
}

#[test]
fn rates_are_bounded_at_any_speed_and_nothing_wakes_an_idle_simulator() {
    let mut rig = Rig::with(Config { speed: 100.0, ..Config::default() });
    assert_eq!(rig.sim.next_wake(), None);
    rig.publish("/speed_limit", json!({"speed_limit": 0.02}));
    for topic in ["/tf", "/clock", "/scan", "/plan"] {
        rig.subscribe(topic);
    }
    rig.send(json!({"op": "subscribe", "topic": "/odom", "throttle_rate": 200}));
    rig.go(CORNER);
    rig.run(1.0);
    for (topic, most) in [("/tf", 102), ("/clock", 51), ("/scan", 51), ("/plan", 2), ("/odom", 6)] {
        assert!((most / 2..=most).contains(&rig.messages(topic).len()), "{topic}");
    }
    rig.sim.disconnect(rig.line);
    rig.run(10.0);
    assert_eq!(rig.sim.next_wake(), None);
}
