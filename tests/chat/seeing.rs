//! Looking, branching on what is seen, and going to a thing, in the office.

use crate::chat::api::Chat;
use crate::chat::docking::done_by;
use crate::support::{Site, assert_ends, cases};
use contracts::Pose;
use serde_json::{Value, json};
use site::Bundled;

const GO: &str = "nav2.navigate_to_pose";
const LOOK: &str = "vision.observe";

pub fn in_the_office() -> Chat {
    let chat = Chat::on(Site::daemon(&["--site", "office", "--sim-speed", "10"]), &[]);
    chat.site.write("semantic-places.toml", Bundled::Office.places());
    chat
}

fn set_objects(chat: &Chat, objects: Value) {
    chat.site.sim().peer().call("/sim/set_objects", json!({"objects": objects}));
}

#[track_caller]
fn assert_near(chat: &Chat, place: Pose, within_m: f64) {
    let state = chat.site.sim().state();
    assert!(state.pose.distance_to(place) < within_m && state.collisions == 0, "{state:?}");
}

cases! { looks:
    looks_in_chinese("去厨房看看有没有人", "如果有人就回来", ["有人。", "没有人", "我看不到"]);
    looks_in_english(
        "go to the kitchen and see if anyone is there",
        "if someone is there, come back",
        ["Yes, I see", "I see no person", "I could not see"],
    );
}

fn looks(go_and_look: &str, come_back_if: &str, [yes, no, blind]: [&str; 3]) {
    let chat = in_the_office();
    let both = format!("{go_and_look}, {come_back_if}");
    let answer = chat.say(&both, "done", yes);
    assert_eq!(done_by(&answer), [GO, LOOK, GO]);
    let seen =
        answer["receipts"][1]["evidence"]["readings"]["objects"]["value"].as_array().unwrap();
    let person = seen.iter().find(|it| it["label"] == "person").unwrap();
    assert!((person["x"].as_f64().unwrap() - 18.7).abs() < 0.05, "{person}");
    assert_near(&chat, Bundled::Office.spawn(), 0.3);

    assert_eq!(done_by(&chat.say(go_and_look, "done", yes)), [GO, LOOK]);
    assert_eq!(done_by(&chat.say(come_back_if, "done", yes)), [LOOK, GO]);
    assert_near(&chat, Bundled::Office.spawn(), 0.6);

    set_objects(&chat, json!([]));
    assert_eq!(done_by(&chat.say(&both, "done", no)), [GO, LOOK]);
    chat.site.sim().fault("detector_silent", true);
    let answer = chat.say(come_back_if, "failed", blind);
    assert_eq!(done_by(&answer), [LOOK]);
    assert_ends(&answer["receipts"][0], "FAILED NOT_OBSERVED");
    assert_near(&chat, Bundled::Office.place("kitchen"), 0.3);
}

cases! { goes_to_a_cup:
    finds_a_cup_in_chinese(["去红色杯子那里", "去茶水间", "右边那个", "去绿色杯子那里"], "没有绿色杯子");
    finds_a_cup_in_english(
        ["go to the red cup", "go to the pantry", "the right one", "go to the green cup"],
        "I see no green cup",
    );
}

fn goes_to_a_cup([red, pantry, right, green]: [&str; 4], not_seen: &str) {
    let chat = in_the_office();
    assert_eq!(done_by(&chat.say(green, "failed", not_seen)), [LOOK]);
    chat.site.sim().assert_never_commanded();
    assert_eq!(done_by(&chat.say(red, "done", "")), [LOOK, GO]);
    assert_near(&chat, Pose::new(8.35, 6.5, 0.0), 1.0);

    chat.say(pantry, "done", "");
    assert_eq!(done_by(&chat.say(red, "asking", "2. ")), [LOOK]);
    assert_eq!(done_by(&chat.say(right, "done", "")), [LOOK, GO]);
    assert_near(&chat, Pose::new(14.8, 12.4, 0.0), 0.9);
}

#[test]
fn a_stop_voids_the_question_and_a_cup_that_has_gone_is_not_driven_to() {
    let chat = in_the_office();
    let cup = |x: f64| json!({"label": "cup", "x": x, "y": 8.0});
    set_objects(&chat, json!([cup(9.0), cup(10.5)]));
    chat.say("go to the red cup", "failed", "can't tell");
    chat.say("go to the cup", "asking", "Which one?");
    chat.say("stop", "done", "");
    assert_eq!(chat.post(json!({"text": "the second", "wait": true}))["receipts"], json!([]));

    chat.say("go to the cup", "asking", "Which one?");
    set_objects(&chat, json!([cup(9.0)]));
    assert_eq!(done_by(&chat.say("the second", "failed", "did not go on")), [LOOK]);
    chat.site.sim().assert_never_commanded();
}
