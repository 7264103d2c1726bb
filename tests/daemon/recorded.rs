//! Recordings of real Nav2, played to the real daemon over a real socket.

use crate::support::{Site, assert_ends, go_to, with};
use serde_json::Value;
use std::{fs, path::Path, time::Duration};
use testkit::playback::{Playback, takes};
use testkit::serve::Served;

/// The receipt for the transcript's first goal, and the result that was recorded for it.
fn play(transcript: &str) -> (Value, Option<Value>) {
    let take = takes(transcript).remove(0);
    let (target, recorded) = (take.target, take.result.clone());
    let robot = Served::start(Playback::new(take), Duration::from_millis(10));
    let mut site = Site::empty();
    site.start(&["rosclawd", "--rosbridge", &robot.url, "--mode", "SIMULATION"]);
    site.wait_until_ready();
    let mut envelope = go_to([target.x, target.y, target.yaw]);
    if recorded.is_none() {
        let soon = std::time::SystemTime::now() + Duration::from_secs(10);
        envelope = with(envelope, "/deadline_at", contracts::Timestamp::from(soon).0);
    }
    (site.submit(&envelope), recorded)
}

#[test]
fn whole_trips_get_the_right_verdict() {
    let (charger, _) = play(include_str!("../../crates/testkit/captures/whole_trip_charger.jsonl"));
    assert_ends(&charger, "COMPLETED");
    let (corner, _) = play(include_str!("../../crates/testkit/captures/whole_trip_corner1.jsonl"));
    assert_ends(&corner, "FAILED NAV2_FINAL_POSE_OUTSIDE_TOLERANCE");
    for (receipt, error_m) in [(charger, 0.229), (corner, 0.482)] {
        let measured_m = receipt["verification"]["position_error_m"].as_f64().unwrap();
        assert!((measured_m - error_m).abs() < 0.001, "{receipt:#}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_goal_transcript_gives_the_claim_that_nav2_made() {
    let captures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/captures");
    let folders = fs::read_dir(captures).unwrap().flat_map(|it| fs::read_dir(it.unwrap().path()));
    let files = folders
        .flatten()
        .map(Result::unwrap)
        .filter(|it| it.file_name().to_string_lossy().starts_with("goal_"));
    let transcripts = files.map(|file| (file.path(), fs::read_to_string(file.path()).unwrap()));
    let transcripts: Vec<_> = transcripts.filter(|(_, text)| !takes(text).is_empty()).collect();
    assert!(transcripts.len() > 20);
    // They play in real time, so all at once.
    std::thread::scope(|scope| {
        for (file, transcript) in &transcripts {
            scope.spawn(move || {
                let (receipt, recorded) = play(transcript);
                let recorded = recorded.unwrap_or_default();
                let outcome = recorded["status"]
                    .as_u64()
                    .map(|it| ["SUCCEEDED", "CANCELLED", "ABORTED"][it as usize - 4]);
                assert_eq!(receipt["claim"]["outcome"].as_str(), outcome, "{file:?}: {receipt:#}");
                assert_eq!(
                    receipt["claim"]["error_code"], recorded["values"]["error_code"],
                    "{file:?}"
                );
            });
        }
    });
}
