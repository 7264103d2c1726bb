//! Teaching and importing places by chat, the API and `rosclaw places`.

use crate::deploy::sites::{up, write_room};
use crate::support::{Http, Site, assert_ends, assert_refused};
use reqwest::Method;
use serde_json::{Value, json};
use std::fs;

fn running() -> Site {
    let mut site = Site::empty();
    up(&mut site, &[]);
    site
}

#[track_caller]
fn say(site: &Site, text: &str, state: &str) -> Value {
    let (_, answer) = site.agent().post("/v1/chat", &json!({"text": text, "wait": true}));
    assert_eq!(answer["state"], state, "{text}: {answer:#}");
    answer
}

fn file(site: &Site) -> String {
    fs::read_to_string(site.path("semantic-places.toml")).unwrap()
}

fn listed(site: &Site, id: &str) -> Value {
    let places = site.run(&["places", "--json"]).ok().json()["places"].take();
    places.as_array().unwrap().iter().find(|place| place["id"] == id).cloned().unwrap_or_default()
}

#[test]
fn a_place_is_taught_used_renamed_and_forgotten_by_chat() {
    let site = running();
    say(&site, "去场地中心", "done");
    say(&site, "记住这里是打印机", "done");
    let (taught, body) = (listed(&site, "打印机"), site.body());
    assert_eq!(taught["map"], body["map"]["digest"]);
    let x = |pose: &Value| pose["x"].as_f64().unwrap();
    assert!((x(&taught["pose"]) - x(&body["condition"]["pose"])).abs() < 0.001);

    say(&site, "打印机也叫printer", "done");
    say(&site, "go to the charger", "done");
    say(&site, "rename the printer to copier", "done");
    say(&site, "go to the printer", "asking");
    let trip = say(&site, "go to the copier", "done");
    assert_eq!(trip["receipts"][0]["command"]["target"], taught["pose"]);

    let before = file(&site);
    for (text, state) in [
        ("call this the charger", "offering"),
        ("no", "answered"),
        ("call this the stop", "refused"),
        ("rename the copier to Charging Station", "refused"),
        ("这里是仓库", "offering"),
        ("forget the copier", "offering"),
    ] {
        say(&site, text, state);
        assert_eq!(file(&site), before, "{text}");
    }
    say(&site, "yes", "done");
    assert_eq!(file(&site), site::DEFAULT_PLACES);
}

#[test]
fn a_moving_robot_learns_no_place_and_still_stops() {
    let site = Site::chatting(&[]);
    site.agent().post("/v1/chat", &json!({"text": "以每秒0.03米去1号角"}));
    site.wait_until_under_way();
    say(&site, "call this the printer", "refused");
    say(&site, "forget corner 1", "done");
    site.sim().wait_until_still();
    assert_eq!(file(&site), site::DEFAULT_PLACES);
}

#[test]
fn a_changed_map_asks_before_a_taught_or_a_written_place_is_used() {
    let mut site = Site::empty();
    write_room(&site);
    site.write("semantic-places.toml", "[places.shelf]\nnames = ['shelf']\nx = 31\ny = 42\n");
    up(&mut site, &["--map", "room.yaml"]);
    say(&site, "call this the door", "done");

    let yaml = fs::read_to_string(site.path("room.yaml")).unwrap();
    site.write("room.yaml", &yaml.replace("[30, 40,", "[29.98, 40,"));
    up(&mut site, &[]);
    assert_eq!(site.run(&["places"]).ok().stdout.matches("set on another map").count(), 2);
    for (text, state) in [
        ("go to the door", "offering"),
        ("no", "answered"),
        ("turn left, then go to the shelf", "offering"),
        ("stop", "done"),
        ("yes", "refused"),
        ("go to the shelf", "offering"),
    ] {
        say(&site, text, state);
    }
    assert_eq!(site.receipts(), [Value::Null; 0]);
    assert_ends(&say(&site, "yes", "done")["receipts"][0], "COMPLETED");
    say(&site, "go to the shelf", "done");
    say(&site, "go to the door", "offering");
    site.run(&["places", "bind", "--all"]).ok();
    say(&site, "go to the door", "done");
}

#[test]
fn the_command_line_edits_with_or_without_a_daemon() {
    let mut site = Site::empty();
    site.run(&["places", "teach", "desk"]).fails_with("--at");
    site.run(&["places", "teach", "desk", "--at", "-1.2,-0.5"]).ok();
    site.run(&["places", "teach", "DESK", "--at", "0,0"]).fails_with("PLACE_NAME_TAKEN");
    up(&mut site, &[]);
    site.run(&["places", "teach", "home"]).ok();
    site.run(&["places", "teach", "moon", "--at", "90,0"]).fails_with("not on the map");
    site.run(&["places", "alias", "desk", "工位"]).ok();
    say(&site, "去工位", "done");
    site.run(&["places", "delete", "工位"]).ok();
    say(&site, "go to the desk", "asking");
    assert_eq!(listed(&site, "home")["pose"], json!({"x": -2.0, "y": -0.5, "yaw": 0.0}));
}

#[test]
fn edits_from_the_api_and_the_command_line_at_once_are_all_kept() {
    let site = running();
    let agent = site.agent();
    std::thread::scope(|scope| {
        for number in 0..6 {
            let (site, agent) = (&site, &agent);
            scope.spawn(move || site.run(&["places", "teach", &format!("desk {number}")]).ok());
            scope.spawn(move || {
                let teach = json!({"edit": "teach", "name": format!("shelf {number}")});
                assert_eq!(agent.post("/v1/places", &teach).0, 200);
            });
        }
    });
    assert_eq!(agent.get("/v1/places").1["places"].as_array().unwrap().len(), 16);
    for (edit, refusal) in [
        (json!({"edit": "teach", "name": "一號角"}), (409, "PLACE_NAME_TAKEN")),
        (
            json!({"edit": "alias", "place": "charger", "name": "急停"}),
            (409, "PLACE_NAME_UNUSABLE"),
        ),
        (json!({"edit": "delete", "place": "attic"}), (404, "NOT_FOUND")),
        (json!({"edit": "teach", "name": "a", "file": "rosclaw.toml"}), (400, "BAD_REQUEST")),
    ] {
        assert_refused(agent.post("/v1/places", &edit), refusal);
    }
}

#[test]
fn a_linked_places_file_is_edited_where_it_lies() {
    let mut site = Site::empty();
    fs::create_dir(site.path("kept")).unwrap();
    site.write("kept/places.toml", site::DEFAULT_PLACES);
    std::os::unix::fs::symlink("kept/places.toml", site.path("semantic-places.toml")).unwrap();
    up(&mut site, &[]);
    say(&site, "call this the printer", "done");
    assert!(site.path("semantic-places.toml").is_symlink() && file(&site).contains("printer"));
}

#[test]
fn an_import_is_previewed_before_it_changes_anything() {
    let site = running();
    let csv = "Name;X;Y;Yaw (deg)\r\n打印机;-1,2;0;90\r\ncharger;0;0;0\r\nattic;70;0;0\r\n";
    site.write("new.csv", csv);
    site.run(&["places", "import", "new.csv"]).fails_with("2 new, 1 refused");
    site.run(&["places", "import", "new.csv", "--yes"]).fails_with("nothing was imported");
    let import = |query: &str| {
        let request = site.agent().request(Method::POST, &format!("/v1/places/import{query}"));
        Http::try_send(request.body(csv)).unwrap().1
    };
    let preview = import("?skip_refused=true");
    assert_eq!(
        (&preview["applied"], &preview["rows"][2]["note"]),
        (&json!(false), &json!("off the robot's map"))
    );
    assert_eq!(file(&site), site::DEFAULT_PLACES);

    assert_eq!(import("?apply=true&skip_refused=true")["applied"], true);
    say(&site, "去打印机", "done");
    let again = site.run(&["places", "import", "new.csv", "--yes", "--replace"]).ok();
    assert!(again.stdout.contains("1 moved, 2 unchanged"), "{again:?}");
}
