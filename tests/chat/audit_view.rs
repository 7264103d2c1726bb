//! What the audit view reads, and the same trip as a picture.

use crate::chat::api::{Chat, FAST};
use crate::support::{CHARGER, Site, go_to, in_mode, with};
use rustix::process::Signal;
use serde_json::Value;
use std::fs;

#[test]
fn receipts_are_filtered_paged_and_exported_as_the_cli_does() {
    let chat = Chat::start(FAST);
    for _ in 0..52 {
        chat.site.submit(&in_mode("DRY_RUN", go_to(CHARGER)));
    }
    chat.site.submit(&with(go_to([9.0, 9.0, 0.0]), "/action_id", "=far"));
    let get = |path: &str| chat.http().get(&format!("/v1/audit/{path}"));
    let count = |page: &Value| page["receipts"].as_array().unwrap().len();

    let (_, first) = get("receipts?state=CHECKED");
    let (_, second) =
        get(&format!("receipts?state=CHECKED&after={}", first["next"].as_str().unwrap()));
    assert_eq!((count(&first), count(&second), &second["next"]), (50, 2, &Value::Null));
    assert_eq!(get("receipts").1["receipts"][0]["action_id"], "=far");
    assert_eq!(count(&get("receipts?until=2020-01-01T00:00:00Z").1), 0);
    for (path, status) in [
        ("receipts?state=FINE", 400),
        ("story?action_id=none", 404),
        ("export?format=bundle&caller=x", 400),
    ] {
        assert_eq!(get(path).0, status, "{path}");
    }

    let exported = |query| get(&format!("export?{query}")).1.as_str().unwrap().to_owned();
    let by_cli =
        |options: &[&str]| chat.site.run(&[&["ledger", "export"], options].concat()).ok().stdout;
    assert_eq!(exported("format=jsonl"), by_cli(&[]));
    let csv = exported("format=csv&state=BLOCKED");
    assert_eq!(
        csv.trim_start_matches('\u{feff}'),
        by_cli(&["--format", "csv", "--state", "blocked"])
    );
    chat.site.write("bundle.jsonl", &exported("format=bundle"));
    chat.site.run(&["ledger", "verify", "--bundle", "bundle.jsonl"]).ok();
}

#[test]
fn a_story_has_its_track_and_damage_to_either_record_is_told() {
    let chat = Chat::start(FAST);
    let answer = chat.say("go to the charger", "done", "Arrived");
    let action_id = answer["receipts"][0]["action_id"].as_str().unwrap();
    let get = |path: &str| chat.http().get(&format!("/v1/audit/{path}"));
    let story = || get(&format!("story?action_id={action_id}")).1;
    let xs = Vec::from_iter(
        story()["track"].as_array().unwrap().iter().map(|it| it["x"].as_f64().unwrap()),
    );
    assert!(xs[0] < -1.8 && xs[xs.len() - 1] > -1.5, "{xs:?}");
    assert!(get("verify").1["length"].as_u64().unwrap() >= 4);

    let episode = fs::read_dir(chat.site.path("practice/sessions")).unwrap().next().unwrap();
    fs::write(episode.unwrap().path().join("episode.mcap"), "another trip").unwrap();
    assert!(story()["track_problem"].as_str().unwrap().contains("hash"));
    chat.site.run(&["ledger", "show", action_id, "--svg"]).fails_with("hash");

    let ledger = rusqlite::Connection::open(chat.site.path("daemon/ledger.sqlite3")).unwrap();
    ledger
        .set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)
        .unwrap();
    ledger.execute("UPDATE events SET body = body || ' ' WHERE seq = 1", []).unwrap();
    assert!(get("verify").1["problem"].is_string());
    assert_eq!(get("export?format=csv").0, 503);
}

#[test]
fn a_trip_is_drawn_with_the_daemon_up_or_down_and_an_id_stays_text() {
    let mut site = Site::daemon(FAST);
    let id = "</text><script>&";
    site.submit(&with(go_to(CHARGER), "/action_id", id));
    // Any story waits for the episodes that are being written.
    site.socket().get("/v1/audit/story?action_id=none");
    let draw = |site: &Site| site.run(&["ledger", "show", id, "--svg"]).ok();
    let svg = draw(&site).stdout;
    for part in ["data:image/png;base64,", "COMPLETED in SIMULATION", "&lt;script&gt;&amp;"] {
        assert!(svg.contains(part), "{part:?} is not in {svg}");
    }
    let track = svg.split("points=\"").nth(1).unwrap().split('"').next().unwrap();
    assert!(track.split(' ').count() > 3, "{track}");

    site.process.as_mut().unwrap().end_with(Signal::TERM);
    let offline = draw(&site);
    assert!(offline.stdout.contains(track) && offline.stderr.contains("without the map"));
}
