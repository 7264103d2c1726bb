//! Times a ledger of ROWS rows: `cargo run --release -p ledger --example speed -- DIR [ROWS]`.

#[path = "../src/tests/events.rs"]
mod events;

use contracts::{Entry, FinalState, canonical_json};
use ledger::{Filter, Ledger, Reader};
use std::{error::Error, ops::ControlFlow, path::Path, time::Instant};

/// Prints the median and the 99th percentile of `work`, leaving out the time to make its input.
fn time<I, T>(name: &str, runs: usize, input: impl Fn(usize) -> I, mut work: impl FnMut(I) -> T) {
    let run = |input| {
        let start = Instant::now();
        let _result = std::hint::black_box(work(input));
        start.elapsed()
    };
    let mut times: Vec<_> = (0..runs).map(input).map(run).collect();
    times.sort();
    println!("{name:<44} p50 {:>9.1?}   p99 {:>9.1?}", times[runs / 2], times[runs * 99 / 100]);
}

/// Scattered over the index, as random ids are.
fn id(n: usize) -> String {
    contracts::sha256_hex(&n.to_be_bytes())[..32].into()
}

fn actions(first: usize, count: usize) -> Vec<Entry> {
    (first..first + count).flat_map(|n| events::action(&id(n))).collect()
}

/// The rows of the commit before dispatch, and of the one after.
fn two_commits(first: usize, count: usize) -> (Vec<Entry>, Vec<Entry>) {
    let opens = |entry: &Entry| !matches!(entry.event, contracts::Event::Finished { .. });
    actions(first, count).into_iter().partition(opens)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let dir = args.next().ok_or("give a new folder on the disk to measure")?;
    let dir = Path::new(&dir);
    let count = args.next().map_or(Ok(1_000_000), |rows| rows.parse::<usize>())? / 3;
    std::fs::create_dir(dir)?;
    let mut ledger = Ledger::open(dir)?;
    for first in (0..count).step_by(5000) {
        ledger.append(&actions(first, 5000.min(count - first)))?;
    }
    drop(ledger);

    let floor = rusqlite::Connection::open(dir.join("floor.sqlite3"))?;
    floor.execute_batch("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE t (x)")?;
    let commit = || floor.execute_batch("INSERT INTO t VALUES (1)").unwrap();
    time("two bare SQLite commits", 2000, drop, |()| (commit(), commit()));
    let mut ledger = Ledger::open(dir)?;
    let mut append = |(before, after): (Vec<Entry>, Vec<Entry>)| {
        ledger.append(&before).and_then(|()| ledger.append(&after)).unwrap();
    };
    time("one action, two commits", 2000, |n| two_commits(count + n, 1), &mut append);
    time("eight actions, two commits", 2000, |n| two_commits(count + 2000 + n * 8, 8), &mut append);
    drop(ledger);
    time("canonical JSON of a receipt", 2000, |n| actions(n, 1), |rows| canonical_json(&rows[2]));
    time("open", 20, drop, |()| Ledger::open(dir).unwrap());
    time("open in memory", 200, drop, |()| Ledger::in_memory().unwrap());

    let reader = Reader::open(dir)?;
    time("receipt, missing", 2000, |n| id(usize::MAX - n), |id| reader.receipt(&id).unwrap());
    time("open a reader and show", 200, id, |id| Reader::open(dir).unwrap().story(&id).unwrap());
    for (name, state) in [("a page of 50", None), ("a page, no match", Some(FinalState::Failed))] {
        let filter = Filter { state, newest_first: true, limit: Some(50), ..Filter::default() };
        let list = |()| reader.receipts(&filter, |_| ControlFlow::Continue(())).unwrap();
        time(name, 200, drop, list);
    }
    for _ in 0..3 {
        let start = Instant::now();
        let rows = ledger::verify(dir, None)?.length;
        println!("verify {rows} rows: {:.0} a second", rows as f64 / start.elapsed().as_secs_f64());
    }
    Ok(())
}
