//! Transcripts of real rosbridge and Nav2, played through the driver and the gate to a receipt.

use contracts::{Envelope, MissionStep, Mode, Receipt};
use serde_json::json;
use std::{fs, path::Path, sync::Arc, time::Duration};
use testkit::playback::{Playback, Take, takes};
use testkit::rig::{BODY, Rig};

fn play(take: Take) -> Arc<Receipt> {
    let (target, mut cancel_after) = (take.target, take.cancel_after);
    let mut rig = Rig::new(Playback::new(take), Mode::Simulation, 0);
    rig.run_until(Duration::from_secs(2), |_| false);
    let pose = json!({"frame_id": "map", "x": target.x, "y": target.y, "yaw": target.yaw});
    let step = MissionStep {
        capability_id: "nav2.navigate_to_pose".into(),
        arguments: json!({"target_pose": pose}),
    };
    let (lease_ttl_ms, deadline_at) = (Some(600_000), Some(contracts::Timestamp(100_000)));
    rig.submit(Envelope {
        lease_ttl_ms,
        deadline_at,
        ..Envelope::new("take", BODY, Mode::Simulation, step)
    });
    rig.run_until(Duration::from_secs(200), |rig| {
        let since_goal = rig.world.sent.as_ref().map(|(at, _)| rig.now - *at);
        if cancel_after.take_if(|after| Some(*after) <= since_goal).is_some() {
            rig.stop(false);
        }
        rig.is_idle() || rig.receipt("take").is_some()
    });
    rig.receipt("take").expect("every action ends in a receipt")
}

fn ending(receipt: &Receipt) -> String {
    let code = receipt.error_code.as_ref().map(|code| format!(" {code}"));
    format!("{}{}", receipt.final_state, code.unwrap_or_default())
}

#[test]
fn whole_trips_get_the_verdict_that_their_resting_pose_deserves() {
    for (transcript, expected, error_m) in [
        (include_str!("../captures/whole_trip_charger.jsonl"), "COMPLETED", 0.229),
        (
            include_str!("../captures/whole_trip_corner1.jsonl"),
            "FAILED NAV2_FINAL_POSE_OUTSIDE_TOLERANCE",
            0.482,
        ),
    ] {
        let receipt = play(takes(transcript).remove(0));
        assert_eq!(ending(&receipt), expected);
        assert_eq!(receipt.claim.as_ref().unwrap().outcome.to_string(), "SUCCEEDED");
        let measured_m = receipt.verification.as_ref().unwrap().position_error_m;
        assert!((measured_m - error_m).abs() < 0.001, "{measured_m}");
    }
}

/// Each line of `endings.txt` is a transcript, then the ending of each of its goals in turn.
#[test]
#[ignore = "needs ../shared"]
fn every_recorded_goal_ends_in_the_truthful_receipt() {
    let shared = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/captures");
    let folders =
        fs::read_dir(&shared).unwrap().map(|it| it.unwrap().path()).filter(|it| it.is_dir());
    let mut files: Vec<_> =
        folders.flat_map(|it| fs::read_dir(it).unwrap()).map(|it| it.unwrap().path()).collect();
    files.sort();
    let mut table = String::new();
    for file in files {
        let name = file.strip_prefix(&shared).unwrap().with_extension("");
        let endings: Vec<_> =
            takes(&fs::read_to_string(&file).unwrap()).into_iter().map(checked_ending).collect();
        if !endings.is_empty() {
            let runs = endings.chunk_by(PartialEq::eq).map(|run| match run.len() {
                1 => run[0].clone(),
                times => format!("{} x{times}", run[0]),
            });
            table += &format!("{}: {}\n", name.display(), runs.collect::<Vec<_>>().join(", "));
        }
    }
    assert!(table == include_str!("endings.txt"), "the endings are now:\n{table}");
}

/// The claim must be the recorded status, and the measured pose the recorded one.
fn checked_ending(take: Take) -> String {
    let (name, result, final_pose) = (take.name.clone(), take.result.clone(), take.final_pose);
    let receipt = play(take);
    let recorded = result.map(|result| match result["status"].as_i64().unwrap() {
        4 => "SUCCEEDED",
        5 => "CANCELLED",
        6 => "ABORTED",
        _ => "REJECTED",
    });
    if let Some(claim) = &receipt.claim {
        assert_eq!(Some(claim.outcome.to_string().as_str()), recorded, "{name}");
        let measured = receipt.verification.as_ref().and_then(|it| it.pose);
        assert!(
            measured.is_none_or(|pose| pose.distance_to(final_pose) < 0.01),
            "{name}: {receipt:#?}"
        );
    }
    let claim = receipt.claim.as_ref().map_or("no claim".into(), |claim| claim.outcome.to_string());
    format!("{} ({claim})", ending(&receipt))
}
