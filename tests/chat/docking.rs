//! Docking, undocking and the battery, by chat and by envelope.

use crate::chat::api::{Chat, FAST};
use crate::support::{Site, assert_ends, cases, envelope, go_to, wait_until};
use serde_json::{Value, json};

fn with_battery(site: &Site, is_there: bool) {
    wait_until("the battery's reading", || {
        site.body()["condition"]["readings"]["charging"].is_number() == is_there
    });
}

fn start(options: &[&str]) -> Chat {
    let chat = Chat::start(options);
    with_battery(&chat.site, true);
    chat
}

/// Each receipt's `"BODY CAPABILITY"`, or only the capability for the default body.
pub fn done_by(answer: &Value) -> Vec<String> {
    let name = |receipt: &Value| {
        let [body, capability] =
            ["body_id", "capability_id"].map(|it| receipt[it].as_str().unwrap());
        if body == "turtlebot3" { capability.into() } else { format!("{body} {capability}") }
    };
    answer["receipts"].as_array().unwrap().iter().map(name).collect()
}

cases! { charges:
    in_chinese(["去充电桩", "去充电", "还有多少电", "去起点"], ["正在充电", "已经在充电桩上", "电量"]);
    in_english(
        ["go to the charger", "go and charge", "how much battery is left?", "go to spawn"],
        ["reports charging", "on the dock already", "It is charging"],
    );
}

fn charges([to_charger, charge, battery, leave]: [&str; 4], [docked, already, level]: [&str; 3]) {
    let chat = crate::chat::seeing::in_the_office();
    with_battery(&chat.site, true);
    assert_eq!(done_by(&chat.say(to_charger, "done", "")), ["nav2.navigate_to_pose"]);
    assert!(!chat.site.sim().state().charging);

    let answer = chat.say(charge, "done", docked);
    assert_eq!(done_by(&answer), ["nav2.dock"]);
    assert_eq!(answer["receipts"][0]["evidence"]["readings"]["charging"]["value"], 1);
    assert!(chat.site.sim().state().charging);
    chat.say(charge, "done", already);
    assert_eq!(chat.site.sim().state().dock_goals_received, 1);
    chat.say(battery, "answered", level);

    assert_eq!(done_by(&chat.say(leave, "done", "")), ["nav2.undock", "nav2.navigate_to_pose"]);
    let state = chat.site.sim().state();
    assert_eq!((state.docked, state.collisions), (false, 0));
}

cases! { fails_without_charge:
    docking_that_times_out_fails("no_charge", "FAILED COMMAND_FAILED", "got no charge");
    docking_that_claims_success_fails("false_dock", "FAILED NOT_CHARGING", "NOT_CHARGING");
}

fn fails_without_charge(fault: &str, ending: &str, words: &str) {
    let chat = start(FAST);
    chat.site.sim().fault(fault, true);
    assert_ends(&chat.say("go and charge", "failed", words)["receipts"][0], ending);
    assert!(chat.site.sim().state().docked);
}

#[test]
fn the_gate_lets_nobody_undock_off_the_dock_or_drive_on_it() {
    let chat = start(FAST);
    assert_ends(&chat.say("undock", "refused", "")["receipts"][0], "BLOCKED NOT_DOCKED");
    assert_eq!(chat.site.sim().state().dock_goals_received, 0);

    assert_ends(&chat.site.submit(&envelope("nav2.dock", json!({}))), "COMPLETED");
    let forward = envelope("base.move", json!({"distance_m": 0.2}));
    let turn = envelope("base.turn", json!({"angle_rad": 1.0}));
    for drive in [go_to(crate::support::SPAWN), forward, turn] {
        assert_ends(&chat.site.submit(&drive), "BLOCKED DOCKED");
    }
}

#[test]
fn a_mission_leaves_the_dock_that_it_went_to() {
    let answer = start(FAST).say("去充电，然后左转90度", "done", "3 步全部完成");
    assert_eq!(done_by(&answer), ["nav2.dock", "nav2.undock", "base.turn"]);
}

#[test]
fn with_no_battery_reading_it_offers_the_trip_alone() {
    let chat = Chat::start(&["--sim-speed", "5", "--fault", "battery_silent"]);
    chat.say("how much battery is left?", "answered", "no battery reading");
    assert_ends(&chat.say("go and charge", "offering", "")["receipts"][0], "BLOCKED NOT_OBSERVED");
    assert_eq!(done_by(&chat.say("yes", "done", "Arrived")), ["nav2.navigate_to_pose"]);
    assert_eq!(chat.site.sim().state().dock_goals_received, 0);
}

#[test]
fn a_stop_ends_docking_on_the_way_and_on_the_approach() {
    // From the second start, the docking server drives by itself from the first moment.
    for from in ["1,1,0", "-1.6,-0.5,3.1"] {
        let chat = start(&["--start", from]);
        let id = chat.begin("go and charge");
        chat.site.sim().wait_until_moving();
        chat.say("stop", "done", "at rest");
        assert_ends(&chat.outcome(&id)["steps"][0]["receipt"], "CANCELLED STOPPED");
        chat.site.sim().assert_still();
    }
}

#[test]
fn the_deadman_ends_docking() {
    let mut site = Site::daemon(&["--sim-speed", "0.5", "--start", "-1.6,-0.5,3.1"]);
    with_battery(&site, true);
    site.begin(&envelope("nav2.dock", json!({})));
    site.wait_until_under_way();
    site.kill();
    site.sim().wait_until_still();
    assert!(!site.sim().state().docked);
}
