//! Chat with several bodies: names, asking which, and missions that pass from one to another.

use crate::chat::api::Chat;
use crate::chat::docking::done_by;
use crate::support::{Simulator, Site, assert_ends, wait_until};
use serde_json::json;

fn two_bases(options: &[&str]) -> (Chat, [Simulator; 2]) {
    let simulators = [0, 1].map(|_| Simulator::start(options));
    let table = |(number, name): (usize, &str)| {
        let url = simulators[number - 1].url();
        format!(
            "[bodies.r{number}]\nnames = [\"{name}\", \"robot {number}\"]\n\
             rosbridge = \"{url}\"\nmode = \"SIMULATION\"\n"
        )
    };
    let mut site = Site::empty();
    site.write("rosclaw.toml", &[(1, "一号车"), (2, "二号车")].map(table).concat());
    site.start(&["rosclawd"]);
    wait_until("both bases to be ready", || {
        let status = site.socket().get("/v1/status").1;
        let mut bases = status["bodies"].as_array().unwrap().iter().take(2);
        bases.all(|it| it["not_ready"].is_null() && it["condition"]["at_rest"] == true)
    });
    (Chat::on(site, &[]), simulators)
}

#[test]
fn a_command_goes_to_the_body_that_is_named_and_otherwise_asks() {
    let (chat, [one, two]) = two_bases(&["--site", "office", "--sim-speed", "10"]);
    chat.site.write("semantic-places.toml", site::Bundled::Office.places());
    chat.say("去前台", "asking", "一号车、二号车");
    chat.say("让三号车去前台", "refused", "");
    two.assert_never_commanded();
    assert_eq!(done_by(&chat.say("让二号车去前台", "done", "前台")), ["r2 nav2.navigate_to_pose"]);

    chat.say("turn left", "asking", "robot 1, robot 2");
    assert_eq!(done_by(&chat.say("robot 2", "done", "")), ["r2 base.turn"]);
    chat.say("让二号车去会议室", "asking", "会议室A");
    assert_eq!(done_by(&chat.say("会议室B", "done", "")), ["r2 nav2.navigate_to_pose"]);
    chat.say("where are you?", "answered", "robot 1: [simulation] I am at spawn");
    chat.say("where is robot 2?", "answered", "meeting room B");
    one.assert_never_commanded();

    let chosen = chat.post(json!({"text": "turn left", "body_id": "r1", "wait": true}));
    assert_eq!(done_by(&chosen), ["r1 base.turn"]);
    let both = chat.say("have robot 2 turn right, then have robot 1 turn right", "done", "");
    assert_eq!(done_by(&both), ["r2 base.turn", "r1 base.turn"]);
}

#[test]
fn a_named_stop_stops_one_and_any_other_stops_all() {
    let (chat, [one, two]) = two_bases(&[]);
    let slow = |name: &str| chat.begin(&format!("{name}, go to corner 1 at 0.05 m/s"));
    let cards = ["robot 1", "robot 2"].map(slow);
    [&one, &two].into_iter().for_each(Simulator::wait_until_moving);
    chat.say("二号车停", "done", "");
    two.assert_still();
    assert!(one.state().goal_active);
    assert_eq!(chat.outcome(&cards[1])["state"], "stopped");

    slow("robot 2");
    two.wait_until_moving();
    chat.post(json!({"text": "everyone stop", "body_id": "r2", "wait": true}));
    [&one, &two].into_iter().for_each(Simulator::assert_still);
    assert_eq!(chat.outcome(&cards[0])["state"], "stopped");
}

#[test]
fn stopping_a_body_that_waits_its_turn_ends_the_whole_mission() {
    let (chat, [one, two]) = two_bases(&[]);
    let id = chat.begin("send robot 1 to corner 1, then send robot 2 to the charger");
    one.wait_until_moving();
    chat.say("robot 2, turn left", "refused", "still busy");
    chat.site.socket().post("/v1/stop", &json!({"body_id": "r2"}));
    assert_eq!(chat.outcome(&id)["state"], "stopped");
    one.assert_still();
    two.assert_never_commanded();
}

/// `.ci/arm` runs every test whose path holds `bodies::arm::`.
mod arm {
    use super::*;

    #[test]
    #[ignore = "needs MuJoCo"]
    fn the_arm_takes_its_steps_and_a_refusal_becomes_an_offer() {
        let mut site = Site::empty();
        let mut command = site.command(&["up", "--listen", "127.0.0.1:0", "--sim-speed", "5"]);
        command.env("ROSCLAW_MUJOCO", std::env::var("TEST_MUJOCO").expect("run .ci/arm"));
        site.start_logged(command);
        let say = |text: &str, state: &str, words: &str| {
            let answer = site.agent().post("/v1/chat", &json!({"text": text, "wait": true})).1;
            crate::chat::api::assert_reply(&answer, state, words);
            answer
        };
        let both = say(
            "send the base to the charger, then have the arm reach to 0.4 0.2 0.3",
            "done",
            " mm ",
        );
        assert_eq!(done_by(&both), ["nav2.navigate_to_pose", "ur5e sandbox.reach"]);
        assert_eq!(done_by(&say("让机械臂伸到初始位置", "done", "毫米")), ["ur5e sandbox.reach"]);
        for target in ["front", "left", "right", "table"] {
            say(&format!("reach to the {target}"), "done", target);
        }
        assert_eq!(done_by(&say("turn left", "done", "")), ["base.turn"]);

        let refused = say("reach to 1.5 0 0.3", "offering", "Reach there?");
        assert_ends(&refused["receipts"][0], "BLOCKED OUT_OF_REACH");
        assert_eq!(done_by(&say("yes", "done", "")), ["ur5e sandbox.reach"]);
        let heavy = say("带着50公斤伸到 0.4 0.2 0.3", "refused", "负载");
        assert_ends(&heavy["receipts"][0], "BLOCKED PAYLOAD_EXCEEDED");
        say("ur5e, go to the charger", "refused", "cannot do");
    }
}
