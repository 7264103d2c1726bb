//! The dependency rules of `docs/architecture.md`, checked against what cargo resolves.

use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

const ARCHITECTURE: &str = include_str!("../../docs/architecture.md");

/// Each workspace crate's own dependencies, without those that only its tests have.
fn dependencies() -> BTreeMap<String, Vec<String>> {
    let arguments = ["metadata", "--format-version=1", "--no-deps", "--offline"];
    let output = Command::new(env!("CARGO")).args(arguments).output().unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let name = |it: &Value| it["name"].as_str().unwrap().to_owned();
    let packages = metadata["packages"].as_array().unwrap().iter().map(|package| {
        let dependencies = package["dependencies"].as_array().unwrap().iter();
        (name(package), dependencies.filter(|it| it["kind"] != "dev").map(name).collect())
    });
    packages.collect()
}

fn reach<'a>(from: &str, graph: &'a BTreeMap<String, Vec<String>>) -> BTreeSet<&'a str> {
    let direct = graph.get(from).into_iter().flatten();
    direct.flat_map(|next| reach(next, graph).into_iter().chain([next.as_str()])).collect()
}

#[test]
fn no_crate_reaches_what_the_architecture_forbids_it() {
    let graph = dependencies();
    let quoted = |cell: &'static str| cell.split('`').skip(1).step_by(2);
    let table = ARCHITECTURE.lines().skip_while(|line| !line.starts_with("| crate")).skip(2);
    let mut listed = BTreeSet::new();
    for row in table.take_while(|line| line.starts_with('|')) {
        let cells: Vec<_> = row.split('|').collect();
        let name = quoted(cells[1]).next().unwrap();
        let reached = reach(name, &graph);
        assert!(!reached.contains("testkit"), "{name} depends on test code");
        for forbidden in quoted(cells[3]) {
            let is_known =
                graph.contains_key(forbidden) || graph.values().flatten().any(|it| it == forbidden);
            assert!(is_known, "the rule for {name} names {forbidden}, which nothing uses");
            assert!(!reached.contains(forbidden), "{name} must not depend on {forbidden}");
        }
        listed.insert(name);
    }
    assert_eq!(listed, graph.keys().map(String::as_str).collect(), "every crate has its row");
}

#[test]
fn the_pure_crates_read_no_clock_file_or_socket() {
    let crates = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut paths: Vec<_> =
        ["gate/src", "driver/src", "language/src"].map(|it| crates.join(it)).into();
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
            continue;
        }
        let source = std::fs::read_to_string(&path).unwrap();
        for impure in
            ["Instant", "SystemTime", "std::fs", "std::net", "std::thread", "std::process"]
        {
            assert!(!source.contains(impure), "{} uses {impure}", path.display());
        }
    }
}
