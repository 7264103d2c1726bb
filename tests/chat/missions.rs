//! Missions of several steps, and every way in which one ends early.

use crate::chat::api::{Chat, FAST, assert_reply};
use crate::support::{Site, assert_ends, wait_for, wait_until};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use std::process::Stdio;

/// At the simulator's usual speed, its first step lasts long enough to act during it.
const LONG: &str = "go to corner 1, then turn left";

fn phases(card: &Value) -> Vec<&str> {
    card["steps"].as_array().unwrap().iter().map(|step| step["phase"].as_str().unwrap()).collect()
}

fn under_way() -> (Chat, Value) {
    let chat = Chat::start(&[]);
    let id = chat.begin(LONG);
    chat.site.sim().wait_until_moving();
    (chat, id)
}

#[test]
fn steps_run_in_order_each_with_its_receipt() {
    let chat = Chat::start(FAST);
    let answer = chat.say("前进半米，等0.1秒，然后左转90度", "done", "3 步全部完成");
    let receipts = answer["receipts"].as_array().unwrap();
    let capabilities: Vec<_> = receipts.iter().map(|receipt| &receipt["capability_id"]).collect();
    assert_eq!(capabilities, ["base.move", "base.turn"]);
    let pose = chat.site.sim().state().pose;
    assert!((pose.x + 1.5).abs() < 0.05 && (pose.yaw.to_degrees() - 90.0).abs() < 3.0, "{pose}");
}

#[test]
fn a_limit_refuses_a_distance_and_lowers_a_speed() {
    let chat = Chat::start(FAST);
    chat.say(
        "turn left, then move forward 9 meters",
        "refused",
        "step 2: 9 m is past the limit of 5 m",
    );
    chat.site.sim().assert_never_commanded();
    chat.say("why did it fail?", "answered", "limit of 5 m");

    let answer = chat.say("move forward 0.4 m at 2 m/s", "done", "The limit is 0.3 m/s");
    assert_eq!(answer["receipts"][0]["command"]["distance_m"], 0.4);
}

#[test]
fn the_first_failure_ends_the_mission_with_an_account() {
    let chat = Chat::start(FAST);
    let off_the_map = "turn left 20 degrees, then go to (50, 50)";
    chat.say(off_the_map, "refused", "Refused to turn left 20°, then go to (50, 50)");
    chat.site.sim().assert_never_commanded();

    let into_the_wall = "turn left 20 degrees, then move back 4 m, then go to the charger";
    let answer = chat.say(into_the_wall, "refused", "Done before that: turn left 20°");
    assert_reply(&answer, "refused", "Not done: go to charger");
    assert_ends(&answer["receipts"][1], "BLOCKED PATH_BLOCKED");
    assert_eq!(chat.site.sim().state().goals_received, 0);
}

#[test]
fn the_nearest_pose_is_offered_and_only_a_direct_yes_goes_there() {
    let chat = Chat::start(FAST);
    let in_a_pillar = "go to (0.2, 0.6)";
    for between in ["no", "stop", "where are you?"] {
        chat.say(in_a_pillar, "offering", "Go there?");
        chat.post(json!({"text": between, "wait": true}));
        chat.say("yes", "refused", "Nothing is waiting");
    }
    chat.say(in_a_pillar, "offering", "Go there?");
    assert_eq!(chat.post(json!({"text": "yes", "reply_to": "another"}))["state"], "refused");
    chat.site.sim().assert_never_commanded();

    let offer = chat.say(in_a_pillar, "offering", "Go there?");
    let trip = chat.say("yes", "done", "Arrived");
    assert_eq!(trip["receipts"][0]["command"]["target"], offer["receipts"][0]["nearest_pose"]);
}

#[test]
fn a_stop_ends_the_step_and_the_rest() {
    let (chat, id) = under_way();
    chat.say("are you there yet?", "answered", "Not yet");
    let stop = chat.say("停", "done", "已停稳");
    assert!(!chat.site.sim().state().moving);
    assert_ends(&stop["receipts"][0], "CANCELLED STOPPED");
    assert_reply(&chat.outcome(&id), "stopped", "Not done: turn left 90°");
    assert_eq!(chat.site.receipts().len(), 1);
}

#[test]
fn nothing_is_left_running_by_a_stop_right_behind_its_command() {
    let chat = Chat::start(&[]);
    for _ in 0..8 {
        let id = chat.begin(LONG);
        chat.say("stop", "done", "at rest");
        assert!(chat.site.body()["action"].is_null());
        let card = chat.outcome(&id);
        assert_eq!(card["state"], "stopped", "{card:#}");
        // A stop that comes before the command is planned leaves it no steps.
        assert!(matches!(phases(&card)[..], [] | [_, "not_done"]), "{card:#}");
    }
    assert!(chat.site.receipts().iter().all(|receipt| receipt["final_state"] != "COMPLETED"));
}

#[test]
fn a_stop_from_elsewhere_ends_a_waiting_mission() {
    let chat = Chat::start(FAST);
    for (text, waiting) in [
        ("wait 600 seconds, then go to the charger", 0),
        ("turn left 10 degrees, wait 600 seconds, then go to the charger", 1),
    ] {
        let id = chat.begin(text);
        chat.card_when(&id, |card| phases(card).get(waiting) == Some(&"running"));
        chat.site.run(&["stop"]).ok();
        assert_reply(&chat.outcome(&id), "stopped", "go to charger");
        chat.site.wait_until_ready();
    }
    assert_eq!(chat.site.sim().state().goals_received, 0);
}

#[test]
fn a_busy_robot_refuses_a_command_and_takes_an_instead() {
    let (chat, id) = under_way();
    chat.say("go to the charger", "refused", "instead");
    chat.say("go to the charger instead", "done", "Arrived at charger");
    assert_eq!(phases(&chat.outcome(&id)), ["ended", "not_done"]);
    assert_eq!(chat.site.sim().state().goals_received, 2);
}

#[test]
fn ctrl_c_in_say_stops_the_robot() {
    let chat = Chat::start(&[]);
    let say = chat.site.command(&["say", "--json", LONG]).stdout(Stdio::piped()).spawn().unwrap();
    chat.site.sim().wait_until_moving();
    kill_process(Pid::from_child(&say), Signal::INT).unwrap();
    let output = say.wait_with_output().unwrap();
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_ends(&answer["receipts"][0], "CANCELLED STOPPED");
    chat.site.sim().wait_until_still();
}

#[test]
fn say_stops_the_robot_when_agentd_hangs_or_is_gone() {
    for signal in [Signal::STOP, Signal::KILL] {
        let chat = Chat::start(&[]);
        chat.agentd.signal(signal);
        let action_id = chat.site.begin(&crate::support::go_to(crate::support::CORNER));
        chat.site.sim().wait_until_moving();
        chat.site.run(&["say", "停"]).ok();
        assert_ends(&chat.site.receipt(&action_id), "CANCELLED STOPPED");
    }
}

#[test]
fn a_restart_of_agentd_resumes_nothing() {
    for signal in [Signal::TERM, Signal::KILL] {
        let (mut chat, id) = under_way();
        chat.card_when(&id, |card| card["state"] == "running");
        chat.restart_agentd(signal);
        let card = chat.card_when(&id, |card| phases(card) == ["ended", "not_done"]);
        assert_reply(&card, "interrupted", "Not done: turn left");
        assert_ne!(card["steps"][0]["receipt"]["final_state"], "COMPLETED");
        chat.site.sim().wait_until_still();
        assert_eq!(chat.site.receipts().len(), 1);
    }
}

#[test]
fn agentd_outlives_rosclawd_and_the_card_learns_the_truth() {
    let (mut chat, id) = under_way();
    chat.site.process.as_mut().unwrap().end_with(Signal::KILL);
    assert_reply(&chat.outcome(&id), "interrupted", "don't know how it ended");
    chat.say("go to the charger", "failed", "nothing was sent");
    chat.say("stop", "failed", "did NOT get through");

    chat.site.start_daemon("SIMULATION");
    let card = chat.card_when(&id, |card| phases(card) == ["ended", "not_done"]);
    assert_ends(&card["steps"][0]["receipt"], "OUTCOME_UNKNOWN DAEMON_RESTARTED");
    chat.site.wait_until_ready();
    chat.say("turn right 10 degrees", "done", "Done");
    assert_eq!(chat.site.sim().state().goals_received, 1);
}

#[test]
fn one_approval_covers_a_real_mission() {
    const PASSPHRASE: &str = "a long passphrase\n";
    let mut site = Site::beside_simulator(&["--no-clock"]);
    let operate = |site: &Site, command: &[&str]| {
        site.run_with_input(&[command, &["--passphrase-stdin"]].concat(), PASSPHRASE).ok()
    };
    operate(&site, &["operator", "add", "op"]);
    site.start_daemon("REAL");
    wait_until("the robot's map", || !site.body()["map"].is_null());
    operate(&site, &["arm"]);
    site.wait_until_ready();
    let chat = Chat::on(site, &[]);

    let id = chat.begin("turn left 10 degrees, wait 0.1 seconds, then move forward 0.1 m");
    if chat.site.socket().get("/v1/status").1["can_confine"] == false {
        return assert_reply(&chat.outcome(&id), "refused", "CALLER_NOT_SEPARATED");
    }
    let action_id = wait_for("the approval to be asked for", || {
        let card =
            chat.card_when(&id, |card| phases(card).first().is_some_and(|it| *it != "planned"));
        assert_eq!(card["state"], "running", "{card:#}");
        (phases(&card)[0] == "awaiting_approval").then(|| card["steps"][0]["action_id"].clone())
    });
    chat.site.sim().assert_never_commanded();
    operate(&chat.site, &["approve", action_id.as_str().unwrap()]);
    let card = chat.outcome(&id);
    assert_reply(&card, "done", "[real robot]");
    assert_eq!(card["steps"][2]["receipt"]["release"]["released_by"]["kind"], "MISSION_APPROVAL");
}
