//! Episodes: `rosclaw practice`, forgeries, retention, and a crash in mid-recording.

use crate::chat::api::FAST;
use crate::support::{CHARGER, SPAWN, Site, assert_ends, files_under, go_to, in_mode, wait_until};
use serde_json::Value;
use std::fs;
use std::path::PathBuf;

fn listed(site: &Site) -> Vec<Value> {
    site.run(&["practice", "list", "--json"]).ok().json_lines()
}

/// Returns the action's id and its episode's file.
fn trip(site: &Site, goal: [f64; 3]) -> (String, PathBuf) {
    let receipt = site.submit(&go_to(goal));
    let newest = listed(site).remove(0);
    assert_eq!(newest["action_id"], receipt["action_id"]);
    (newest["action_id"].as_str().unwrap().into(), newest["file"].as_str().unwrap().into())
}

#[test]
fn an_action_on_a_body_can_be_shown_and_judged_again_and_no_other_has_an_episode() {
    let mut site = Site::daemon(FAST);
    site.submit(&in_mode("FIXTURE", go_to(CHARGER)));
    assert_ends(&site.submit(&go_to([0.2, 0.6, 0.0])), "BLOCKED GOAL_IN_OBSTACLE");
    let (arrived, _) = trip(&site, CHARGER);
    site.sim().fault("false_success", true);
    let (missed, _) = trip(&site, SPAWN);
    assert_eq!(listed(&site).len(), 2);

    let again = site.run(&["practice", "replay", &arrived, "--json"]).ok().json();
    assert_eq!(
        (&again["final_state"], &again["evidence_domain"]),
        (&"CHECKED".into(), &"REPLAY".into())
    );
    site.run(&["practice", "replay", &missed]).fails_with("OUTSIDE_TOLERANCE");
    assert_eq!(site.sim().state().goals_received, 2);

    let look = site.submit(&crate::support::envelope("vision.observe", serde_json::json!({})));
    site.run(&["practice", "replay", look["action_id"].as_str().unwrap()]).ok();

    site.process = None;
    let shown = site.run(&["practice", "show", &arrived, "--json"]).ok().json();
    let track = shown["track"].as_array().unwrap();
    assert!(track.len() > 1 && shown["samples"] == track.len(), "{shown}");
    assert_ends(&shown["receipt"], "COMPLETED");
    assert!(site.run(&["practice", "list", "--limit", "2"]).ok().stdout.contains(&missed));
    site.run(&["practice", "show", "nothing"]).fails_with("no episode");
}

#[test]
fn a_forged_episode_manifest_or_folder_is_caught() {
    let site = Site::daemon(FAST);
    let [(first, file), (_, other)] = [CHARGER, SPAWN].map(|goal| trip(&site, goal));
    let is_caught = |words: &str| {
        site.run(&["practice", "verify"]).fails_with(words);
        site.run(&["memory", "verify"]).fails_with(words);
    };
    let manifest = file.with_file_name("manifest.json");
    let (true_episode, true_manifest) =
        (fs::read(&file).unwrap(), fs::read_to_string(&manifest).unwrap());

    // Both files agree with each other, and only the ledger knows better.
    fs::copy(&other, &file).unwrap();
    fs::copy(other.with_file_name("manifest.json"), &manifest).unwrap();
    is_caught("hash is not the one in the ledger");
    for command in ["show", "replay"] {
        site.run(&["practice", command, &first]).fails_with("hash is not the one in the ledger");
    }

    fs::write(&file, &true_episode).unwrap();
    fs::write(&manifest, true_manifest.replace("SIMULATION", "REAL")).unwrap();
    is_caught("manifest");

    fs::write(&manifest, &true_manifest).unwrap();
    assert_eq!(site.run(&["practice", "verify", "--json"]).ok().json()["checked"], 2);
    let facts = site.run(&["memory", "list", "--json"]).ok().stdout;
    let planted = site.path("practice/sessions").join("0".repeat(32));
    fs::create_dir(&planted).unwrap();
    fs::write(planted.join("episode.mcap"), true_episode).unwrap();
    fs::write(planted.join("manifest.json"), true_manifest.replace(&first, "never")).unwrap();
    is_caught("the ledger has no such episode");
    assert_eq!(site.run(&["memory", "list", "--json"]).ok().stdout, facts);
}

#[test]
fn retention_removes_the_oldest_episodes_and_no_ledger_row_or_fact() {
    let mut site = Site::beside_simulator(FAST);
    site.write("rosclaw.toml", "[daemon]\npractice_max_mb = 1");
    site.start_daemon("SIMULATION");
    site.wait_until_ready();
    let (oldest, file) = trip(&site, CHARGER);
    site.process = None;
    fs::write(&file, vec![1; 1 << 20]).unwrap();
    site.start_daemon("SIMULATION");
    site.wait_until_ready();
    let (_, newest) = trip(&site, SPAWN);

    assert_eq!(files_under(&site.path("practice")).len(), 2);
    assert!(newest.exists() && listed(&site)[1]["file"].is_null());
    site.run(&["practice", "show", &oldest]).fails_with("no longer on the disk");
    assert_eq!(site.receipts().len(), 2);
    site.run(&["ledger", "verify"]).ok();
    site.run(&["memory", "verify"]).ok();
    assert!(site.run(&["memory", "list", "--json"]).ok().stdout.contains(&oldest));
}

#[test]
fn a_start_salvages_the_track_of_an_action_that_a_crash_cut_short() {
    let mut site = Site::daemon(&[]);
    let action_id = site.set_off();
    wait_until("the episode's folder", || site.path("practice/sessions").exists());
    wait_until("a part of the track", || {
        let files = files_under(&site.path("practice"));
        files.iter().any(|file| file.metadata().unwrap().len() > 20_000)
    });
    site.kill();
    site.start_daemon("SIMULATION");
    let shown = site.run(&["practice", "show", &action_id, "--json"]).ok().json();
    assert_ends(&shown["receipt"], "OUTCOME_UNKNOWN DAEMON_RESTARTED");
    assert!(shown["salvaged"] == true && shown["samples"].as_u64() >= Some(20), "{shown}");
    site.run(&["practice", "replay", &action_id]).fails_with("EPISODE_UNAVAILABLE");
}
