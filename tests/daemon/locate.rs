//! `rosclaw locate`: on a drawn room, and on real recordings.

use crate::support::*;
use contracts::{LaserFix, LaserVerdict, Pose};
use serde_json::{Value, json};
use std::f64::consts::{PI, TAU};
use std::path::Path;

const TRUTH: Pose = Pose::new(2.0, 1.5, 0.4);

/// A 6 m by 4 m room with a cupboard in one corner.
fn room(site: &Site) -> site::Map {
    let is_wall = |column, row| {
        !(1..119).contains(&column) || !(1..79).contains(&row) || (column > 95 && row < 20)
    };
    let cells = (0..120 * 80).map(|at| if is_wall(at % 120, at / 120) { 0 } else { 254 });
    let image = [&b"P5 120 80 255\n"[..], &Vec::from_iter(cells)].concat();
    std::fs::write(site.path("room.pgm"), image).unwrap();
    let yaml = "image: room.pgm\nresolution: 0.05\norigin: [0, 0, 0]\nnegate: 0\n\
                occupied_thresh: 0.65\nfree_thresh: 0.196\n";
    site.write("room.yaml", yaml);
    site::Map::load(&site.path("room.yaml")).unwrap()
}

#[test]
fn each_line_gets_its_verdict_and_a_bad_one_is_named() {
    let site = Site::empty();
    let ranges = sim::lidar::ranges(&room(&site), TRUTH, 360, 12.0, &[]);
    let line = |pose: Pose, (first_rad, step_rad): (f64, f64), ranges: &[Option<f64>]| {
        let scan = json!({
            "angle_min": first_rad, "angle_increment": step_rad,
            "range_min": 0.1, "range_max": 12, "ranges": ranges,
        });
        json!({"pose": pose, "scan": scan}).to_string()
    };
    let (near, far) = (Pose::new(2.1, 1.42, 0.45), Pose::new(2.9, 1.9, 0.4));
    let (usual, clockwise) = ((-PI, TAU / 360.0), (PI - TAU / 360.0, -TAU / 360.0));
    let input = [
        format!("\u{feff}{}", line(near, usual, &ranges)),
        String::new(),
        line(far, usual, &ranges),
        r#"{"pose": {"x": 1, "y": 1, "yaw": 0}, "scan": {}}"#.into(),
        line(near, clockwise, &Vec::from_iter(ranges.iter().rev().copied())),
        line(near, usual, &[None; 360]),
    ];
    let run = site.run_with_input(&["locate", "--map", "room.yaml"], input.join("\r\n"));
    let answers = run.fails_with("line 4: `scan` is no LaserScan").json_lines();
    let verdicts = Vec::from_iter(answers.iter().map(|it| it["verdict"].as_str().unwrap()));
    assert_eq!(verdicts, ["confirmed", "contradicted", "cannot_tell", "confirmed", "cannot_tell"]);
    for answer in [&answers[0], &answers[1], &answers[3]] {
        let pose: Pose = serde_json::from_value(answer["pose"].clone()).unwrap();
        assert!(pose.distance_to(TRUTH) < 0.03 && pose.turn_to(TRUTH).abs() < 0.01, "{answer}");
    }
    assert_eq!(answers[4], json!({"verdict": "cannot_tell", "pose": null}));
    site.run(&["locate", "--map", "none.yaml"]).fails_with("none.yaml");
}

/// Each case of one building: whether the belief was sound, the truth, and the verdict.
fn judged(folder: &Path) -> Vec<(bool, Pose, LaserFix)> {
    let cases = std::fs::read_to_string(folder.join("cases.jsonl")).unwrap();
    let map = folder.join("map.yaml");
    let run =
        Site::empty().run_with_input(&["locate", "--map", map.to_str().unwrap()], &cases).ok();
    let read = |(case, answer): (&str, Value)| {
        let mut case: Value = serde_json::from_str(case).unwrap();
        let truth = serde_json::from_value(case["truth"].take()).unwrap();
        (case["class"] == "sound", truth, serde_json::from_value(answer).unwrap())
    };
    assert_eq!(run.json_lines().len(), cases.lines().count());
    cases.lines().zip(run.json_lines()).map(read).collect()
}

#[test]
#[ignore = "`.ci/laser` makes the cases from ../shared"]
fn real_buildings_meet_the_targets() {
    let folders = std::fs::read_dir(std::env::var("ROSCLAW_TEST_LASER_CASES").unwrap()).unwrap();
    let cases = Vec::from_iter(folders.flat_map(|entry| judged(&entry.unwrap().path())));
    let percent = |sound: bool, verdict| {
        let of_kind = || cases.iter().filter(|(is_sound, ..)| *is_sound == sound);
        let count = of_kind().filter(|(.., fix)| fix.verdict == verdict).count();
        let percent = 100.0 * count as f64 / of_kind().count() as f64;
        println!("sound {sound}: {verdict:?} {count} of {}, {percent:.2}%", of_kind().count());
        percent
    };
    assert!(percent(false, LaserVerdict::Confirmed) <= 0.2);
    assert!(percent(false, LaserVerdict::Contradicted) >= 96.0);
    assert!(percent(true, LaserVerdict::Confirmed) >= 93.0);
    assert!(percent(true, LaserVerdict::Contradicted) <= 1.0);
    let errors =
        cases.iter().filter_map(|(_, truth, fix)| Some(fix.confirmed()?.distance_to(*truth)));
    let mut errors_m = Vec::from_iter(errors);
    errors_m.sort_by(f64::total_cmp);
    println!("median error {:.3} m", errors_m[errors_m.len() / 2]);
    assert!(errors_m[errors_m.len() / 2] <= 0.04);
}
