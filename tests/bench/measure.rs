//! Timing, the disk's floor, and the table.

use std::time::{Duration, Instant};

pub struct Samples(pub Vec<Duration>);

pub fn timed(work: impl FnOnce()) -> Duration {
    let began = Instant::now();
    work();
    began.elapsed()
}

impl Samples {
    pub fn of(count: usize, sample: impl FnMut(usize) -> Duration) -> Self {
        Self((0..count).map(sample).collect())
    }

    pub fn percentile_ms(&self, percent: usize) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort();
        sorted[(sorted.len() * percent).div_ceil(100) - 1].as_secs_f64() * 1e3
    }

    pub fn median_ms(&self) -> f64 {
        self.percentile_ms(50)
    }
}

/// The least that a durable record can cost: one small row, WAL, `synchronous=FULL`.
pub struct Floor {
    db: rusqlite::Connection,
    samples: Samples,
    _folder: tempfile::TempDir,
}

impl Floor {
    pub fn new() -> Self {
        let folder = crate::stage::scratch();
        let db = rusqlite::Connection::open(folder.path().join("floor.sqlite3")).unwrap();
        db.execute_batch(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE rows (body)",
        )
        .unwrap();
        Self { db, samples: Samples(Vec::new()), _folder: folder }
    }

    /// Called between the samples that it is compared with, so that both meet the same disk.
    pub fn sample(&mut self) {
        let mut insert = self.db.prepare_cached("INSERT INTO rows VALUES (zeroblob(500))").unwrap();
        self.samples.0.push(timed(|| _ = insert.execute([]).unwrap()));
    }

    pub fn ms(&self) -> f64 {
        self.samples.median_ms()
    }
}

pub enum Target {
    AtMost(f64),
    AtLeast(f64),
    None,
}

pub struct Table;

impl Table {
    pub fn start() -> Self {
        println!(
            "| measure | result | target | met | beside it |\n| --- | --- | --- | --- | --- |"
        );
        Self
    }

    pub fn row(&self, measure: &str, (value, unit): (f64, &str), target: Target, beside: &str) {
        let show = |value: f64| format!("{value:.*} {unit}", if value < 10.0 { 2 } else { 0 });
        let (target, met) = match target {
            Target::AtMost(most) => (format!("≤ {}", show(most)), Some(value <= most)),
            Target::AtLeast(least) => (format!("≥ {}", show(least)), Some(value >= least)),
            Target::None => (String::new(), None),
        };
        let met = met.map_or("", |met| if met { "yes" } else { "**no**" });
        println!("| {measure} | {} | {target} | {met} | {beside} |", show(value));
    }
}

/// A line of `/proc/PID/status`, in MB. `NaN` where there is no `/proc`.
pub fn memory_mb(pid: u32, field: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let kilobytes = status
        .lines()
        .find_map(|line| line.strip_prefix(field)?.split_whitespace().nth(1)?.parse().ok());
    kilobytes.unwrap_or(f64::NAN) / 1024.0
}

/// The share of one core that these processes use while `meanwhile` runs, in percent.
pub fn cpu_percent(pids: &[u32], meanwhile: impl FnOnce()) -> f64 {
    let used_ns = || -> f64 {
        let threads = pids
            .iter()
            .flat_map(|pid| std::fs::read_dir(format!("/proc/{pid}/task")))
            .flatten()
            .flatten();
        let stats =
            threads.flat_map(|thread| std::fs::read_to_string(thread.path().join("schedstat")));
        stats.filter_map(|stat| stat.split(' ').next()?.parse::<f64>().ok()).sum()
    };
    let before = used_ns();
    let took = timed(meanwhile);
    (used_ns() - before) / took.as_nanos() as f64 * 100.0
}
