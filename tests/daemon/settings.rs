//! Settings and envelopes as people write and save them.

use crate::support::*;
use serde_json::json;

fn as_notepad_saves(text: &str) -> String {
    format!("\u{feff}{}\r\n\r\n", text.replace('\n', "\r\n"))
}

#[test]
fn files_from_windows_mean_the_same() {
    let mut site = Site::beside_simulator(&["--sim-speed", "10"]);
    let settings = format!(
        "[bodies.turtlebot3]\nnames = [\"小车\"]\nrosbridge = \"{}\"\nmode = \"simulation\"\n\
         limits = {{ nav_speed_mps = 0.2 }}\n\
         tolerances.\"nav2.navigate_to_pose\".position_error_m = 0.4",
        site.sim().url()
    );
    site.write("rosclaw.toml", &as_notepad_saves(&settings));
    site.start(&["rosclawd"]);
    site.wait_until_ready();
    assert_eq!(site.body()["names"], json!(["小车"]));

    let trip = with(go_to(CHARGER), "/arguments/goal_tolerance/xy_m", 0.4);
    site.write("trip.json", &as_notepad_saves(&format!("{trip:#}")));
    let receipt = site.run(&["submit", "--json", "trip.json"]).ok().json();
    assert_eq!(canonical(&receipt), canonical(&site.submit(&trip)));
    assert_eq!(receipt["command"]["speed_mps"], 0.2);
}

#[test]
fn a_bad_setting_is_named_and_nothing_starts() {
    let site = Site::empty();
    let cases = [
        ("format = 2", "format 2"),
        ("[bodies.a]\nradius = 0.2", "radius"),
        ("[bodies.a]\nradius_m = nan", "radius_m"),
        ("[bodies.a]\nmode = \"REAL\"", "needs a rosbridge"),
        ("[bodies.a]\nrosbridge = \"robot:9090\"", "ws://"),
        ("[bodies.a]\nmap = \"missing.yaml\"", "missing.yaml"),
        ("[bodies.a]\npacks = [\"../daemon\"]", "not a pack's name"),
        ("[bodies.a]\nlimits.nav_speed_mps = 3", "up to 0.5"),
        ("[bodies.a]\nlimits.nav_sped_mps = 0.1", "nav_sped_mps"),
        ("[bodies.a]\ntolerances.\"base.move\".position_error_m = 1", "up to 0.15"),
        ("[bodies.a]\nros.scan_topik = \"scan\"", "scan_topik"),
        ("[bodies.\"小车\"]", "names"),
        ("[body.a]", "line 1"),
        ("[bodies.a]\nrosbridge = ws://robot/?key=hunter2", "line 2"),
    ];
    for (settings, words) in cases {
        site.write("rosclaw.toml", settings);
        assert!(!site.run(&["rosclawd"]).fails_with(words).stderr.contains("hunter2"));
    }
}

#[test]
fn status_names_a_places_file_that_cannot_be_used() {
    let site = Site::up(&[]);
    site.run(&["status"]).ok();
    site.write("semantic-places.toml", "[places.door]\nx = ");
    wait_until("the problem", || site.run(&["status"]).code == Some(1));
    site.run(&["status"]).fails_with("semantic-places.toml");
}

#[test]
fn a_mode_in_the_file_does_not_carry_over_to_another_robot() {
    let mut site = Site::beside_simulator(&[]);
    site.write("rosclaw.toml", "[bodies.turtlebot3]\nmode = \"SIMULATION\"");
    let url = site.sim().url().to_owned();
    site.start(&["rosclawd", "--rosbridge", &url]);
    assert_eq!(site.body()["mode"], "SHADOW");
}

#[test]
fn each_body_has_its_own_action_and_its_own_latch() {
    let (mut site, other) = (Site::beside_simulator(&[]), Simulator::start(&[]));
    let body = |id, url| format!("[bodies.{id}]\nrosbridge = \"{url}\"\nmode = \"SIMULATION\"\n");
    site.write(
        "rosclaw.toml",
        &(body("turtlebot3", site.sim().url()) + &body("waffle", other.url())),
    );
    site.start(&["rosclawd"]);
    site.wait_until_ready();
    let trip = site.set_off();
    let on_other = || site.submit(&with(go_to(SPAWN), "/body_id", "waffle"));
    wait_until("the other body's trip", || on_other()["final_state"] == "COMPLETED");
    site.run(&["estop", "--body", "waffle"]).ok();
    assert_ends(&on_other(), "BLOCKED ESTOP_LATCHED");
    assert_eq!(site.body()["action"]["phase"], "running");
    assert_eq!(site.run(&["stop", "--json"]).ok().json()["stopped"], json!([trip]));
}
