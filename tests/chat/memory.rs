//! Facts from receipts, through the CLI, chat and HTTP, and the learner that keeps them.

use crate::chat::api::{Chat, FAST};
use crate::support::{CHARGER, Process, SPAWN, Site, assert_ends, go_to, in_mode, wait_until};
use rustix::process::Signal;
use serde_json::{Value, json};

fn facts(site: &Site) -> Vec<Value> {
    site.run(&["memory", "list", "--json"]).ok().json_lines()
}

fn database(site: &Site) -> rusqlite::Connection {
    rusqlite::Connection::open(site.path("agent/memory.db")).unwrap()
}

/// Read from the file, since every command would catch up by itself.
fn wait_until_learned(site: &Site, receipt: &Value) {
    let last =
        || database(site).query_one("SELECT * FROM progress", [], |row| row.get::<_, String>(0));
    wait_until("the learner", || last().is_ok_and(|id| receipt["action_id"] == id));
}

#[test]
fn facts_cite_their_receipts_verify_and_can_be_forgotten_with_no_daemon() {
    let mut site = Site::daemon(FAST);
    site.write("semantic-places.toml", site::DEFAULT_PLACES);
    site.submit(&in_mode("FIXTURE", go_to(CHARGER)));
    assert_eq!(facts(&site).len(), 0);
    let ids = [CHARGER, SPAWN, CHARGER].map(|goal| site.submit(&go_to(goal))["action_id"].take());
    let map = site.body()["map"]["digest"].take();
    site.process = None;

    let usual = |facts: Vec<Value>| {
        let is_it =
            |fact: &Value| fact["text"].as_str().unwrap().starts_with("spawn to charger usually");
        facts.into_iter().find(is_it)
    };
    let fact = usual(facts(&site)).unwrap();
    assert_eq!(fact["action_ids"], json!([ids[2], ids[0]]));
    assert_eq!((&fact["evidence_domain"], &fact["map"]), (&"SIMULATION".into(), &map));
    assert!(site.run(&["memory", "list"]).ok().stdout.contains("charger was reached 2 of 2 times"));

    let id = fact["id"].as_str().unwrap();
    site.run(&["memory", "forget", id]).ok();
    site.run(&["memory", "forget", id]).fails_with("no fact");
    assert_eq!(usual(facts(&site)), None);
    site.run(&["memory", "verify"]).ok();

    let edit = "UPDATE experiences SET experience = json_set(experience, '$.what.Trip.end.Arrived.seconds', 99)";
    database(&site).execute(edit, []).unwrap();
    site.run(&["memory", "verify"]).fails_with("is not what its receipts say");
    std::fs::remove_file(site.path("agent/memory.db")).unwrap();
    site.run(&["memory", "verify"]).ok();
}

#[test]
fn chat_answers_from_memory_in_both_languages() {
    let chat = Chat::start(FAST);
    chat.say("how long does it take to get to the charger?", "answered", "can't tell");
    chat.say("今天哪里失败最多", "answered", "今天没有失败");
    chat.say("where did you last see the red cup", "answered", "no record");
    chat.say("go to the charger, then go to spawn", "done", "Arrived");
    chat.say("去充电桩要多久", "answered", "这段路最近 1 次");
    chat.say("how long to corner 1", "answered", "my pace on other trips (2)");
    chat.say("how much longer?", "answered", "not on my way");

    for _ in 0..2 {
        chat.site.submit(&go_to([0.2, 0.6, 0.0]));
    }
    chat.site.sim().fault("abort", 105);
    assert_ends(&chat.site.submit(&go_to(CHARGER)), "FAILED NAV2_ABORTED");
    chat.say("今天哪里失败最多", "answered", "(0.2, 0.6)（2 次）、充电桩（1 次）");
    chat.say("how reliable is the charger?", "answered", "charger on 1 of the last 2 tries");

    let cup = json!({"objects": [{"label": "red cup", "x": -1.0, "y": -0.5}]});
    chat.site.sim().peer().call("/sim/set_objects", cup);
    chat.say("what do you see?", "done", "red cup");
    chat.say(
        "where did you last see the red cup",
        "answered",
        "at (-1, -0.5), 0.2 m from charger.",
    );
    chat.say("你上次在哪里看到蓝色的杯子", "answered", "没有看到过");
    chat.site.sim().peer().call("/sim/set_objects", json!({"objects": []}));
    chat.say("what do you see?", "done", "nothing");
    chat.say("杯子上次在哪", "answered", "已经看不到了");

    let (_, shown) = chat.http().get("/v1/memory");
    let forget = format!("/v1/memory/{}/forget", shown[0]["id"].as_str().unwrap());
    assert_eq!(chat.http().post(&forget, &json!({})).1["kind"], "sighting");
    chat.say("where is the cup?", "answered", "no record");
}

#[test]
fn what_was_learned_in_simulation_does_not_count_for_the_live_robot() {
    let mut site = Site::chatting(FAST);
    site.run(&["say", "go to the charger, then go to spawn"]).ok();
    let ask = |site: &Site| site.run(&["say", "how long to the charger?"]).ok().stdout;
    assert!(ask(&site).contains("About"));
    site.start_up("SHADOW");
    assert!(ask(&site).contains("can't tell"));
}

#[test]
fn a_trip_gets_an_estimate_once_it_is_under_way() {
    let chat = Chat::start(&[]);
    let _learner = Process::start(chat.site.command(&["learner"]));
    let first = chat.say("go to the charger", "done", "Arrived");
    wait_until_learned(&chat.site, &first["receipts"][0]);
    // It cannot arrive before the test has looked.
    chat.site.sim().fault("no_result", true);
    let id = chat.begin("go to corner 1");
    chat.card_when(&id, |card| card["steps"][0]["estimate_s"].as_f64() > Some(0.0));
}

#[test]
fn a_frozen_or_killed_learner_changes_no_action_and_catches_up_from_the_ledger() {
    let chat = Chat::start(FAST);
    let mut learner = Process::start(chat.site.command(&["learner"]));
    let go =
        |place: &str| chat.say(&format!("go to {place}"), "done", "Arrived")["receipts"][0].take();
    wait_until_learned(&chat.site, &go("the charger"));

    learner.signal(Signal::STOP);
    // As if it were frozen in the middle of a write, which would hold up anyone who waited for it.
    let lock = database(&chat.site);
    lock.execute_batch("BEGIN IMMEDIATE").unwrap();
    let while_frozen = go("spawn");
    drop(lock);
    learner.signal(Signal::CONT);
    wait_until_learned(&chat.site, &while_frozen);

    learner.end_with(Signal::KILL);
    go("the charger");
    let while_dead = go("spawn");
    let _again = Process::start(chat.site.command(&["learner"]));
    wait_until_learned(&chat.site, &while_dead);
    assert_eq!(facts(&chat.site).iter().filter(|it| it["tries"] == 2).count(), 2);
}

#[test]
fn a_broken_memory_file_is_named_and_keeps_no_robot_from_driving() {
    let mut site = Site::empty();
    std::fs::create_dir(site.path("agent")).unwrap();
    site.write("agent/memory.db", &"not a database".repeat(99));
    site.start(&["up", "--listen", "127.0.0.1:0", "--sim-speed", "10"]);
    site.run(&["say", "go to the charger"]).ok();
    site.run(&["memory", "list"]).fails_with("memory.db");
}
