//! The scan matcher: one verdict, and what matching costs a running daemon.

use crate::measure::{Samples, Table, Target, timed};
use crate::process::cpu_percent;
use crate::stage::Stage;
use crate::warehouse;
use contracts::Pose;
use serde_json::json;
use std::f64::consts::{PI, TAU};
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Duration;

const RAYS: u32 = 720;

pub fn run(table: &Table) {
    let measures = ["`locate` in the warehouse, a sound belief", "the same, 1.5 m off"];
    table.scaled(measures, locate);
    let [blind, found, lost] = [&["no_laser"][..], &[], &["kidnap=1,1,2", "people=5"]].map(daemon);
    let beside = format!("with no laser: {:.2} ms", blind.0.percentile_ms(99));
    let measure = "a stop's answer while the laser matches a lost robot, p99";
    table.row(measure, (lost.0.percentile_ms(99), "ms"), Target::AtMost(2.0), &beside);
    let beside = format!("with no laser: {:.2}; lost among people: {:.2}", blind.1, lost.1);
    table.row("rosclawd's idle CPU with a laser", (found.1, "% of a core"), Target::None, &beside);
}

/// From a line's writing to its answer, among the racks and three people.
fn locate(scale: usize) -> [Samples; 2] {
    let mut stage = Stage::new();
    warehouse::write_map(&stage, scale);
    let map = site::Map::load(&stage.path("map.yaml")).unwrap();
    let mut command = stage.command(&["locate", "--map", "map.yaml"]);
    let child = stage.adopt(command.stdin(Stdio::piped()).stdout(Stdio::piped())).unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    // The racks repeat, so the laser often cannot tell, which is its slowest answer.
    [(0.05, "contradicted"), (1.5, "confirmed")].map(|(off_m, wrong)| {
        Samples::of(101, |serial| {
            let step = serial as f64;
            let truth = Pose::new(0.2 * step, 2.5 + step.sin() / 2.0, step);
            let people = Vec::from_iter(sim::lidar::people(3, truth, step));
            let scan = json!({
                "angle_min": -PI, "angle_increment": TAU / f64::from(RAYS), "range_min": 0.1,
                "range_max": 12, "ranges": sim::lidar::ranges(&map, truth, RAYS, 12.0, &people),
            });
            let line = format!(
                "{}\n",
                json!({"pose": Pose { y: truth.y - off_m, ..truth }, "scan": scan})
            );
            timed(|| {
                input.write_all(line.as_bytes()).unwrap();
                let answer = answers.next().unwrap().unwrap();
                assert!(
                    answer.contains("verdict") && !answer.contains(wrong),
                    "{answer} at {truth}"
                );
            })
        })
    })
}

/// The times of stops, and the idle load, beside the built-in simulator with these faults.
fn daemon(faults: &[&str]) -> (Samples, f64) {
    let (mut stage, mut options) = (Stage::new(), vec!["sim", "--listen", "127.0.0.1:0"]);
    options.extend(faults.iter().flat_map(|fault| ["--fault", fault]));
    let (_, url) = stage.start(&options);
    let (pid, _) = stage.start(&["rosclawd", "--rosbridge", &url, "--mode", "SIMULATION"]);
    let mut socket = stage.socket();
    let load = cpu_percent(&[pid], || std::thread::sleep(Duration::from_secs(20)));
    let stops = Samples::of(1000, |_| {
        std::thread::sleep(Duration::from_millis(20));
        timed(|| socket.call("POST /v1/stop", "{}"))
    });
    (stops, load)
}
