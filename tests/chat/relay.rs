//! Chat for ROS-side users, on `/nl_command`, `/robot_say` and `/action_cmd`.

use crate::support::*;
use serde_json::{Value, json};

const STRING: &str = "std_msgs/msg/String";

fn chatting_with(settings: &str) -> Site {
    let mut site = Site::beside_simulator(&["--sim-speed", "10"]);
    site.write("rosclaw.toml", settings);
    site.start_up("SIMULATION");
    site
}

fn publish(site: &Site, topic: &str, text: &str) {
    site.sim().peer().publish(topic, STRING, json!({"data": text}));
}

#[test]
fn a_command_on_the_topic_is_carried_out_answered_and_echoed() {
    let site = chatting_with("bodies.turtlebot3.ros.relay_chat = true");
    let [mut replies, mut echoes] = ["/robot_say", "/action_cmd"].map(|topic| {
        let mut peer = site.sim().peer();
        peer.send(json!({"op": "subscribe", "topic": topic, "type": STRING}));
        peer.call("/rosapi/get_time", json!({}));
        peer
    });
    // What arrives just after rosclawd connects may be an old latched message, and is dropped.
    wait_until("a trip", || {
        publish(&site, "/nl_command", "去充电桩");
        std::thread::sleep(std::time::Duration::from_millis(300));
        site.sim().state().goals_received > 0
    });
    let echo = echoes.next(|frame| frame["op"] == "publish");
    let text = echo["msg"]["data"].as_str().unwrap();
    let action: Value = serde_json::from_str(text).unwrap();
    let receipt = site.receipt(action["action_id"].as_str().unwrap());
    assert_ends(&receipt, "COMPLETED");
    assert_eq!(receipt["command"], action["command"]);
    replies.next(|frame| frame["msg"]["data"].as_str().is_some_and(|it| it.contains("充电桩")));
}

#[test]
fn the_relay_is_off_unless_asked_for() {
    let site = chatting_with("");
    for _ in 0..4 {
        publish(&site, "/nl_command", "去充电桩");
        publish(&site, "/action_cmd", &go_to(CHARGER).to_string());
        std::thread::sleep(std::time::Duration::from_millis(400));
    }
    site.run(&["say", "go to spawn"]).ok();
    assert_eq!((site.sim().state().goals_received, site.receipts().len()), (1, 1));
}
