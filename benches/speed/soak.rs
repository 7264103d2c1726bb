//! `rosclaw up` under missions, faults, stops and viewers. Nothing may grow but the records.
//! `BENCH_SOAK_S` sets its length.

use crate::measure::{Table, Target, setting};
use crate::process::{self, cpu_percent, memory_mb};
use crate::stage::{Stage, files_in};
use crate::wire::Wire;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};
use tokio_tungstenite::tungstenite;

const SENTENCES: [&str; 8] = [
    "去充电桩",
    "go to the center",
    "先去1号角，再回起点",
    "turn left 90 degrees",
    "go to spawn, then wait 1 second, then go to the center",
    "回起点",
    "where are you?",
    "make me a sandwich",
];
const FAULTS: [&str; 15] = [
    "false_success",
    "abort",
    "abort_controller_drives_on",
    "inactive",
    "navigator_killed",
    "no_result",
    "no_feedback",
    "no_status",
    "odd_frames",
    "deaf",
    "drop_connections",
    "refuse_connections",
    "tf_stale",
    "ignore_speed_limit",
    "stuck",
];
/// These gain a little with every message, and are kept.
const RECORDS: [&str; 3] = ["daemon", "agent", "practice"];
const RECORD_KB_A_MESSAGE: f64 = 64.0;
/// SQLite's logs fill and are used again. The ledger's is cut back to this.
const LOG_MB: f64 = 32.0;
/// One SQLite connection's page cache, which fills as its database grows.
const MEMORY_SLACK_MB: f64 = 2.0;
/// Idle connections that wait in a pool.
const FILES_SLACK: f64 = 4.0;
const DISK_SLACK_KB: f64 = 16.0;
const STOP_A_MISSION_AFTER: Duration = Duration::from_secs(15);

/// Taken after each message, with the robot at rest and no viewer.
struct Sample {
    /// By process: resident MB, anonymous MB and open files.
    processes: Vec<[f64; 3]>,
    /// By top-level entry of the home, with SQLite's logs apart.
    disk_kb: BTreeMap<String, f64>,
}

pub fn run(table: &Table) {
    let (length, mut stage) = (Duration::from_secs(setting("BENCH_SOAK_S", 3600)), Stage::new());
    let (up, link) = stage.start(&["up", "--listen", "127.0.0.1:0", "--sim-speed", "10"]);
    let (pids, began) = (process::family(up), Instant::now());
    let (mut random, mut samples) = (StdRng::seed_from_u64(1), Vec::new());
    let cpu = cpu_percent(&pids, || {
        while began.elapsed() < length {
            one_message(&stage, &link, &mut random);
            assert_eq!(process::family(up), pids, "no process ends");
            samples.push(sample(&stage, &pids));
        }
    });
    stage.run(&["ledger", "verify"]);
    let mut outcomes = BTreeMap::<String, usize>::new();
    for receipt in stage.run(&["--json", "ledger", "list"]).lines() {
        let receipt: Value = serde_json::from_str(receipt).unwrap();
        *outcomes.entry(receipt["final_state"].as_str().unwrap().into()).or_default() += 1;
    }
    let title = format!("soak of {} s, {} messages", length.as_secs(), samples.len());
    table.row(&title, (cpu, "% of a core"), Target::None, &format!("{outcomes:?}"));
    assert!(outcomes.contains_key("COMPLETED"), "the robot arrived somewhere");
    assert!(judge(table, &pids, &samples), "something keeps growing");
}

fn one_message(stage: &Stage, link: &str, random: &mut StdRng) {
    let text = SENTENCES.choose(random).unwrap();
    let fault = FAULTS.choose(random).filter(|_| random.random_ratio(1, 3));
    // They read no further, as a page in a sleeping tab does not.
    let viewers = Vec::from_iter((0..random.random_range(0..4)).map(|_| Wire::viewer(link)));
    scope(|scope| {
        let (mission, began) = (scope.spawn(|| Wire::to_link(link).chat(text)), Instant::now());
        sleep(Duration::from_millis(random.random_range(0..400)));
        if let Some(fault) = fault {
            set_fault(stage, fault, true);
            // Past the 2.5 s after which a silent link is given up, and the 9 s for an unknown outcome.
            sleep(Duration::from_millis(*[500, 500, 1000, 3000, 10_000].choose(random).unwrap()));
            set_fault(stage, fault, false);
        }
        if random.random_ratio(1, 5) {
            Wire::to_link(link).chat("停");
        }
        while !mission.is_finished() {
            if began.elapsed() > STOP_A_MISSION_AFTER {
                stage.socket().call("POST /v1/stop", "{}");
            }
            sleep(Duration::from_millis(100));
        }
    });
    drop(viewers);
    stage.wait_until_ready();
    sleep(Duration::from_millis(200));
}

fn set_fault(stage: &Stage, name: &str, value: bool) {
    let url = format!("ws://127.0.0.1:{}", stage.status()["bridge_ports"][0]);
    let (mut socket, _) = tungstenite::connect(url).unwrap();
    let args = json!({"name": name, "value": value});
    let call = json!({"op": "call_service", "service": "/sim/set_fault", "args": args});
    socket.send(call.to_string().into()).unwrap();
    let frames = std::iter::repeat_with(|| socket.read().unwrap().to_string());
    let answer = { frames }.find(|frame| frame.contains("/sim/set_fault")).unwrap();
    assert!(answer.contains(r#""result":true"#), "{name}: {answer}");
}

fn sample(stage: &Stage, pids: &[u32]) -> Sample {
    let of = |&pid: &u32| {
        [memory_mb(pid, "VmRSS"), memory_mb(pid, "RssAnon"), process::open_files(pid) as f64]
    };
    let mut disk_kb = BTreeMap::new();
    for file in files_in(&stage.path("")) {
        let top = file.split('/').next().filter(|_| !file.ends_with("-wal")).unwrap_or(&file);
        let bytes = stage.path(&file).metadata().map_or(0, |it| it.len());
        *disk_kb.entry(top.into()).or_default() += bytes as f64 / 1024.0;
    }
    Sample { processes: pids.iter().map(of).collect(), disk_kb }
}

/// The first quarter warms up. The median of the last is held to that of the second.
fn judge(table: &Table, pids: &[u32], samples: &[Sample]) -> bool {
    let quarter = samples.len() / 4;
    assert!(quarter > 0, "the soak is too short to judge");
    let course = |read: &dyn Fn(&Sample) -> f64| {
        [quarter, 3 * quarter].map(|from| {
            let mut values = Vec::from_iter(samples[from..from + quarter].iter().map(read));
            *values.select_nth_unstable_by(quarter / 2, f64::total_cmp).1
        })
    };
    let mut bounded = true;
    let mut row = |measure: String, (value, unit), most, beside: String| {
        bounded &= value <= most;
        table.row(&measure, (value, unit), Target::AtMost(most), &beside);
    };
    for (at, role) in pids.iter().map(|pid| process::role(*pid)).enumerate() {
        let [resident, anonymous, files] = [0, 1, 2].map(|n| course(&|it| it.processes[at][n]));
        let (grown, beside) = (
            anonymous[1] - anonymous[0],
            format!("to {:.1} MB; resident {:.1} to {:.1}", anonymous[1], resident[0], resident[1]),
        );
        row(format!("{role}: anonymous memory gained"), (grown, "MB"), MEMORY_SLACK_MB, beside);
        let (grown, beside) = (files[1] - files[0], format!("to {}", files[1]));
        row(format!("{role}: open files gained"), (grown, ""), FILES_SLACK, beside);
    }
    for name in samples[samples.len() - 1].disk_kb.keys() {
        let kb = |sample: &Sample| sample.disk_kb.get(name).copied().unwrap_or(0.0);
        let [early, late] = course(&kb);
        let beside = format!("to {late:.0} KB");
        if name.ends_with("-wal") {
            let peak_mb = samples.iter().map(kb).fold(0.0, f64::max) / 1024.0;
            row(format!("`{name}` at most"), (peak_mb, "MB"), LOG_MB, String::new());
        } else if RECORDS.contains(&name.as_str()) {
            let each = (late - early) / (2 * quarter) as f64;
            row(format!("`{name}` gained, a message"), (each, "KB"), RECORD_KB_A_MESSAGE, beside);
        } else {
            row(format!("`{name}` gained"), (late - early, "KB"), DISK_SLACK_KB, beside);
        }
    }
    bounded
}
