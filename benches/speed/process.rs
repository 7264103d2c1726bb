//! What a process uses, as Linux's `/proc` tells it.

use crate::measure::timed;
use std::fs;
use std::path::PathBuf;

/// A line of `status` or `smaps_rollup`, in MB. `NaN` where there is no `/proc`.
pub fn memory_mb(pid: u32, field: &str) -> f64 {
    let kilobytes = ["status", "smaps_rollup"].iter().find_map(|file| {
        let text = fs::read_to_string(format!("/proc/{pid}/{file}")).ok()?;
        let value = text.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'))?;
        value.split_whitespace().next()?.parse().ok()
    });
    kilobytes.unwrap_or(f64::NAN) / 1024.0
}

fn entries(pid: u32, folder: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(format!("/proc/{pid}/{folder}")).into_iter().flatten();
    entries.flatten().map(|entry| entry.path())
}

pub fn open_files(pid: u32) -> usize {
    entries(pid, "fd").count()
}

fn of_threads(pid: u32, file: &str) -> impl Iterator<Item = String> {
    entries(pid, "task").flat_map(move |thread| fs::read_to_string(thread.join(file)))
}

/// The process, and then all that it started.
pub fn family(pid: u32) -> Vec<u32> {
    let children: String = of_threads(pid, "children").collect();
    let below = children.split_whitespace().flat_map(|child| family(child.parse().unwrap()));
    [pid].into_iter().chain(below).collect()
}

/// The command that this `rosclaw` process runs.
pub fn role(pid: u32) -> String {
    let arguments = fs::read_to_string(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    let command = arguments.split('\0').nth(1).unwrap_or_default();
    if arguments.contains("--keep-places") { "places helper" } else { command }.into()
}

/// The share of one core that these processes use while `meanwhile` runs, in percent.
pub fn cpu_percent(pids: &[u32], meanwhile: impl FnOnce()) -> f64 {
    let used_ns = || -> f64 {
        let stats = pids.iter().flat_map(|pid| of_threads(*pid, "schedstat"));
        stats.filter_map(|stat| stat.split(' ').next()?.parse::<f64>().ok()).sum()
    };
    let before = used_ns();
    let took = timed(meanwhile);
    (used_ns() - before) / took.as_nanos() as f64 * 100.0
}
