//! Recovery: which failures chat follows up, how, and which never.

use crate::chat::api::{Chat, FAST, assert_reply};
use crate::support::{Site, assert_ends, cases};
use serde_json::{Value, json};

fn chat_with(recovery: &str, simulator: &[&str]) -> Chat {
    let site = Site::daemon(simulator);
    site.write("rosclaw.toml", &format!("[agent.recovery]\n{recovery}"));
    Chat::on(site, &[])
}

/// Each receipt's final state, and the position of the one that it follows up.
fn story(answer: &Value) -> Vec<String> {
    let receipts = answer["receipts"].as_array().unwrap();
    let told = |receipt: &Value| {
        let failed = receipts.iter().position(|it| it["action_id"] == receipt["retry_of"]);
        receipt["final_state"].as_str().unwrap().to_owned()
            + &failed.map_or(String::new(), |at| format!(" of {at}"))
    };
    receipts.iter().map(told).collect()
}

#[test]
fn a_passing_abort_is_tried_again_and_the_mission_goes_on() {
    let chat = Chat::start(FAST);
    chat.site.sim().fault("abort", json!({"code": 0, "once": true}));
    let answer = chat.say("去充电桩，然后回起点", "done", "再试一次");
    assert_eq!(story(&answer), ["FAILED", "COMPLETED of 0", "COMPLETED"]);
    assert_eq!(chat.site.receipts().len(), 3);
}

#[test]
fn a_miss_gets_one_slower_approach() {
    let chat = Chat::start(FAST);
    chat.site.sim().fault("false_success", 0.6);
    let answer = chat.say("go to the charger", "failed", "half the speed");
    assert_eq!(story(&answer), ["FAILED", "FAILED of 0"]);
    assert_eq!(answer["receipts"][1]["command"]["speed_mps"], 0.25);
}

fn is_bounded(recovery: &str, fault: Value, goals: u64) {
    let chat = chat_with(recovery, FAST);
    chat.site.sim().fault("abort", fault);
    chat.say("go to corner 1, then go to spawn", "failed", "Not done: go to spawn");
    assert_eq!(chat.site.sim().state().goals_received, goals);
}

cases! { is_bounded:
    a_blocked_path_is_tried_three_more_times("wait_s = 0", json!(105), 4);
    no_path_is_waited_for_twice("wait_s = 0", json!(208), 3);
    a_goal_off_nav2s_map_is_not_tried_again("wait_s = 0", json!(204), 1);
    the_setting_bounds_the_tries("tries = 0", json!(0), 1);
}

#[test]
fn a_shut_door_is_waited_for_then_gone_round_and_next_time_gone_round_at_once() {
    let mut site = Site::beside_simulator(&[
        "--site",
        "office",
        "--sim-speed",
        "20",
        "--start",
        "4.9,7.9,1.57",
    ]);
    site.write("rosclaw.toml", "[agent.recovery]\nwait_s = 0");
    site.start_in_office();
    site.wait_until_ready();
    site.sim().fault("obstacle", json!({"x": 4.5, "y": 9.0, "radius": 0.45}));
    for failures in [2, 1] {
        let answer = site.run(&["say", "--json", "go to meeting room A"]).json();
        assert_reply(&answer, "done", "take another way");
        let story = story(&answer);
        assert_eq!(
            story.iter().filter(|it| it.starts_with("FAILED")).count(),
            failures,
            "{answer}"
        );
        assert!(story[failures..].iter().all(|it| *it == format!("COMPLETED of {}", failures - 1)));
        site.sim().fault("carry", json!({"x": 4.9, "y": 7.9, "yaw": 1.57}));
        crate::support::wait_until("the new pose", || {
            site.body()["condition"]["pose"]["y"].as_f64() < Some(8.0)
        });
        site.wait_until_ready();
    }
}

fn is_left_alone(interfere: fn(&Chat), ending: &str) {
    let chat = chat_with("wait_s = 0", &[]);
    let id = chat.begin("go to corner 1 at 0.1 m/s");
    chat.site.wait_until_under_way();
    interfere(&chat);
    let card = chat.outcome(&id);
    assert_ends(&card["steps"][0]["receipt"], ending);
    assert!(card["steps"][0]["earlier"].is_null() && chat.site.receipts().len() == 1, "{card}");
}

cases! { is_left_alone:
    after_a_stop(|chat| drop(chat.site.run(&["stop"]).ok()), "CANCELLED STOPPED");
    after_a_pause(|chat| chat.site.sim().fault("inactive", true), "FAILED NAV2_PAUSED");
    after_a_preemption(|chat| chat.site.sim().fault("preempt", json!([0.0, -1.0, 0.0])), "FAILED NAV2_PREEMPTED");
    after_an_unknown_outcome(|chat| chat.site.sim().fault("deaf", true), "OUTCOME_UNKNOWN LINK_LOST");
}

fn ends_the_wait(stop: &[&str]) {
    let chat = chat_with("wait_s = 600", FAST);
    chat.site.sim().fault("abort", json!({"code": 105, "once": true}));
    let id = chat.begin("go to corner 1");
    let announced = |card: &Value| card["reply"].as_str().unwrap().contains("I will wait 600 s");
    assert_eq!(chat.card_when(&id, announced)["state"], "running");
    chat.site.run(stop).ok();
    assert_reply(&chat.outcome(&id), "stopped", "Not done: go to corner 1");
    assert_eq!(chat.site.sim().state().goals_received, 1);
}

cases! { ends_the_wait:
    a_stop_in_chat_ends_the_wait(&["say", "stop"]);
    a_stop_from_elsewhere_ends_the_wait(&["stop"]);
}

#[test]
fn a_relative_move_is_never_repeated() {
    let chat = chat_with("wait_s = 0", &["--fault", "stuck"]);
    assert_eq!(story(&chat.say("move forward 1 m", "failed", "")), ["FAILED"]);
}
