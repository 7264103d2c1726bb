//! How near to a place chat gets, and whose word it gives for that.

use crate::chat::api::{Chat, FAST};
use crate::support::*;
use contracts::Pose;
use serde_json::json;

fn true_error_m(chat: &Chat, [x, y, _]: [f64; 3]) -> f64 {
    chat.site.sim().state().pose.distance_to(Pose::new(x, y, 0.0))
}

#[test]
fn the_charger_is_approached_to_five_centimetres() {
    let chat = Chat::start(FAST);
    chat.say("去充电桩", "done", "激光已确认");
    assert!(true_error_m(&chat, CHARGER) < 0.05);
}

#[test]
fn with_no_laser_the_charger_is_still_reached_on_the_robots_own_word() {
    let chat = Chat::start(&["--sim-speed", "5", "--fault", "no_laser"]);
    chat.say("go to the charger", "done", "only the robot's own word supports this");
    chat.say("去起点", "done", "只有机器人自己的说法为证");
}

#[test]
fn a_places_tolerance_binds_and_never_loosens_the_bodys() {
    let chat = Chat::start(FAST);
    let places = "[places.shelf]\nnames = ['shelf']\nx = -1.0\ny = -0.5\ntolerance_m = 0.06\n\
                  [places.hall]\nnames = ['hall']\nx = -2.0\ny = -0.5\ntolerance_m = 2\n";
    chat.site.write("semantic-places.toml", places);
    for (name, tolerance_m) in [("shelf", 0.06), ("hall", 0.3)] {
        let card = chat.say(&format!("go to the {name}"), "done", "The laser confirms it");
        assert_eq!(
            card["receipts"][0]["verification"]["tolerance"]["position_error_m"],
            tolerance_m
        );
    }
    chat.site.sim().fault("people", 60);
    chat.say("go to the shelf", "failed", "NAV2_FINAL_POSE_OUTSIDE_TOLERANCE");
}

#[test]
fn a_lost_robot_is_said_to_be_lost_and_is_taught_no_place() {
    let chat = Chat::start(FAST);
    chat.site.sim().fault("kidnap", json!(CORNER));
    chat.site.wait_until_refusing("NOT_LOCALISED");
    chat.say(
        "go to the charger",
        "refused",
        "The laser shows that the robot is not where it believes",
    );
    chat.site.run(&["places", "teach", "here"]).fails_with("does not know where it is");
}
