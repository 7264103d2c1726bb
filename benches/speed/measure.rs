//! Timing, the disk's floor, and the table.

use std::time::{Duration, Instant};

pub struct Samples(pub Vec<Duration>);

pub fn setting(name: &str, usual: u64) -> u64 {
    std::env::var(name).map_or(usual, |value| value.parse().expect(name))
}

pub fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let began = Instant::now();
    let _made = work();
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
        self.samples.0.push(timed(|| insert.execute([]).unwrap()));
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

    /// `sample` is given 1 for the usual size, and then 10.
    pub fn scaled<const N: usize>(
        &self,
        measures: [impl AsRef<str>; N],
        sample: impl FnMut(usize) -> [Samples; N],
    ) {
        let [usual, tenfold] = [1, 10].map(sample);
        for ((measure, usual), tenfold) in measures.iter().zip(usual).zip(tenfold) {
            let beside = format!("at ten times the size: {}", show(tenfold.median_ms(), "ms"));
            self.row(measure.as_ref(), (usual.median_ms(), "ms"), Target::None, &beside);
        }
    }

    pub fn row(&self, measure: &str, (value, unit): (f64, &str), target: Target, beside: &str) {
        let show = |value: f64| show(value, unit);
        let (target, met) = match target {
            Target::AtMost(most) => (format!("≤ {}", show(most)), Some(value <= most)),
            Target::AtLeast(least) => (format!("≥ {}", show(least)), Some(value >= least)),
            Target::None => (String::new(), None),
        };
        let met = met.map_or("", |met| if met { "yes" } else { "**no**" });
        println!("| {measure} | {} | {target} | {met} | {beside} |", show(value));
    }
}

fn show(value: f64, unit: &str) -> String {
    format!("{value:.*} {unit}", if value < 10.0 { 2 } else { 0 }).trim_end().into()
}
