//! Start-up and the audit commands, on an empty ledger and on a long one.
//! `BENCH_EVENTS` sets its length; ten million take about 9 GB.

use crate::measure::{Samples, Table, Target, setting, timed};
use crate::process::memory_mb;
use crate::robot::Robot;
use crate::stage::{Stage, envelope};
use contracts::{Entry, Event, Receipt};
use ledger::{Ledger, Reader};
use std::sync::Arc;

/// Repeats one real action's rows under new ids.
pub fn lengthen(stage: &Stage, events: usize, vary: fn(usize, &mut Receipt)) {
    let rows = Reader::open(&stage.path("daemon")).unwrap().story("old-0").unwrap();
    let copy = |serial: usize, entry: &Entry| {
        let (mut entry, id) = (entry.clone(), format!("old-{serial}"));
        match &mut entry.event {
            Event::Submitted(it) => Arc::make_mut(it).envelope.action_id = id,
            Event::Started(it) => it.action_id = id,
            Event::Episode { action_id, .. } => *action_id = id,
            Event::Finished { receipt } => {
                Arc::make_mut(receipt).action_id = id;
                vary(serial, Arc::make_mut(receipt));
            }
            other => panic!("{other:?}"),
        }
        entry
    };
    let mut ledger = Ledger::open(&stage.path("daemon")).unwrap();
    let serials: Vec<_> = (1..=events / rows.len()).collect();
    for serials in serials.chunks(2000) {
        let entries =
            serials.iter().flat_map(|&serial| rows.iter().map(move |row| copy(serial, &row.entry)));
        ledger.append(&entries.collect::<Vec<_>>()).unwrap();
    }
}

fn time_start(table: &Table, stage: &mut Stage, size: &str) {
    let mut memory = 0.0;
    let starts = Samples::of(9, |_| {
        let mut pid = 0;
        let took = timed(|| pid = stage.start(&["rosclawd"]).0);
        std::thread::sleep(std::time::Duration::from_millis(200));
        memory = memory_mb(pid, "VmRSS");
        stage.end_all();
        took
    });
    table.row(
        &format!("rosclawd start, {size}"),
        (starts.median_ms(), "ms"),
        Target::AtMost(50.0),
        &format!("{memory:.0} MB"),
    );
}

pub fn run(table: &Table) {
    let events = setting("BENCH_EVENTS", 1_000_000) as usize;
    let (size, mut stage) = (format!("{} million events", events as f64 / 1e6), Stage::new());
    crate::actions::start_daemon(&mut stage, &Robot::start(false));
    stage
        .socket()
        .call("POST /v1/actions?wait=true", &envelope("seed", "turtlebot3", "DRY_RUN", 0));
    stage.socket().call("POST /v1/actions?wait=true", &envelope("old", "turtlebot3", "FIXTURE", 0));
    stage.end_all();
    time_start(table, &mut stage, "new home");
    lengthen(&stage, events, |_, _| {});
    time_start(table, &mut stage, &size);

    let show = Samples::of(21, |n| {
        timed(|| stage.run(&["ledger", "show", &format!("old-{}", n * events / 64)]))
    });
    table.row(
        &format!("`ledger show`, {size}"),
        (show.median_ms(), "ms"),
        Target::AtMost(20.0),
        "",
    );
    let list = Samples::of(21, |_| timed(|| stage.run(&["ledger", "list", "--limit", "50"])));
    table.row(
        &format!("a page of `ledger list`, {size}"),
        (list.median_ms(), "ms"),
        Target::AtMost(20.0),
        "",
    );

    for (what, arguments, target) in [
        ("full ledger verification", &["ledger", "verify"][..], Target::AtLeast(700_000.0)),
        ("`ledger export`", &["ledger", "export"], Target::None),
        ("`ledger export` as CSV", &["ledger", "export", "--format", "csv"], Target::None),
    ] {
        let mut peak_mb: f64 = 0.0;
        let took = timed(|| {
            let mut child =
                stage.command(arguments).stdout(std::process::Stdio::null()).spawn().unwrap();
            while child.try_wait().unwrap().is_none() {
                peak_mb = peak_mb.max(memory_mb(child.id(), "VmHWM"));
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
            assert!(child.wait().unwrap().success());
        });
        let rate = events as f64 / took.as_secs_f64();
        table.row(
            &format!("{what}, {size}"),
            (rate, "events/s"),
            target,
            &format!("{peak_mb:.0} MB at most"),
        );
    }
}
