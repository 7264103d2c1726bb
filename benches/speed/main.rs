//! `cargo bench`: every path through the real binaries, beside one disk commit in the same run.
//! Arguments name the groups to run. See `docs/performance.md`.

mod actions;
mod files;
mod fleet;
mod history;
mod hosts;
mod laser;
mod learning;
mod measure;
mod process;
mod robot;
mod robots;
mod soak;
mod stage;
mod warehouse;
mod wire;

use measure::Table;

type Group = (&'static str, fn(&Table));

/// Runs only when it is named.
const SOAK: &str = "soak";

const GROUPS: &[Group] = &[
    ("chat", actions::chat),
    ("submit", actions::submit),
    ("stop", actions::stop),
    ("idle", actions::idle),
    ("history", history::run),
    ("robots", robots::run),
    ("mcp", hosts::mcp),
    ("page", hosts::page),
    ("files", files::run),
    ("laser", laser::run),
    ("fleet", fleet::run),
    ("memory", learning::run),
    (SOAK, soak::run),
];

fn main() {
    // `cargo test --all-targets` runs this too, without the flag.
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if !arguments.iter().any(|argument| argument == "--bench") {
        return;
    }
    let named = Vec::from_iter(arguments.iter().filter(|argument| !argument.starts_with('-')));
    let is_wanted =
        |name: &str| named.iter().any(|it| *it == name) || named.is_empty() && name != SOAK;
    let table = Table::start();
    for (_, run) in GROUPS.iter().filter(|(name, _)| is_wanted(name)) {
        run(&table);
    }
}
