//! `cargo bench`: every path through the real binaries, beside one disk commit in the same run.
//! An argument runs only the groups whose name contains it. See `docs/performance.md`.

mod actions;
mod history;
mod measure;
mod robot;
mod robots;
mod stage;

use measure::Table;

type Group = (&'static str, fn(&Table));

const GROUPS: [Group; 6] = [
    ("chat", actions::chat),
    ("submit", actions::submit),
    ("stop", actions::stop),
    ("idle", actions::idle),
    ("history", history::run),
    ("robots", robots::run),
];

fn main() {
    // `cargo test --all-targets` runs this too, without the flag.
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if !arguments.iter().any(|argument| argument == "--bench") {
        return;
    }
    let filter = arguments.iter().find(|argument| !argument.starts_with('-'));
    let table = Table::start();
    for (_, run) in GROUPS.iter().filter(|(name, _)| filter.is_none_or(|it| name.contains(it))) {
        run(&table);
    }
}
