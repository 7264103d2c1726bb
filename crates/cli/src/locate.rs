//! `rosclaw locate`: the laser's verdict on each pose and scan of standard input.

use crate::context::report;
use crate::lines;
use anyhow::{Context, Result};
use contracts::{LaserFix, Pose, Scans};
use serde::Deserialize;
use serde_json::value::RawValue;
use site::Map;
use std::io::{self, Write};
use std::path::PathBuf;

const EXAMPLE: &str = r#"{"pose": {"x": 0, "y": 0, "yaw": 0}, "scan": {…}}"#;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The map's YAML file, as Nav2 reads it
    #[arg(long, value_name = "FILE")]
    map: PathBuf,
}

#[derive(Deserialize)]
struct Line {
    /// Where the robot believes its laser to be.
    pose: Pose,
    scan: Box<RawValue>,
}

/// A bad line is reported and still gets its answer, so that the lines after it keep theirs.
pub fn run(args: Args) -> Result<bool> {
    let (map, mut all_read) = (Map::load(&args.map)?, true);
    for (number, line) in lines::read(io::stdin().lock(), EXAMPLE) {
        let fix = line.and_then(|line| locate(&map, &line));
        let fix = fix.with_context(|| format!("line {number}")).inspect_err(report);
        all_read &= fix.is_ok();
        writeln!(io::stdout(), "{}", serde_json::to_string(&fix.unwrap_or_default())?)?;
    }
    Ok(all_read)
}

fn locate(map: &Map, line: &Line) -> Result<LaserFix> {
    let scan = serde_json::from_str(line.scan.get()).context("`scan` is no LaserScan")?;
    let sweeps = vec![driver::sweep_of(&scan)];
    let scans = Scans { believed: line.pose, sweeps, ..Scans::default() };
    Ok(site::match_scans(Some(map), scans.into()).fix)
}
