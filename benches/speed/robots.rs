//! Two hundred robots navigating on one rosclawd.

use crate::measure::{Table, Target};
use crate::process::{cpu_percent, memory_mb};
use crate::robot::Robot;
use crate::stage::{Stage, envelope};
use std::time::Duration;

const ROBOTS: usize = 200;

pub fn run(table: &Table) {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let Rlimit { maximum, .. } = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: maximum.or(Some(10_240)), maximum }).unwrap();

    let robots: Vec<_> = (0..=ROBOTS).map(|_| Robot::start(true)).collect();
    let mut stage = Stage::new();
    let pid = stage.start_bodies(&robots, "");
    let mut socket = stage.socket();
    for (n, robot) in robots.iter().enumerate().skip(1) {
        socket.call("POST /v1/actions", &envelope("all", &format!("r{n}"), "SIMULATION", n));
        robot.next_arrival();
    }
    let cpu = cpu_percent(&[pid], || std::thread::sleep(Duration::from_secs(5)));
    let stops = crate::actions::time_stops(&stage, "r0", &robots[0], 200);
    assert_eq!(
        socket.call("GET /v1/status", "").matches("\"running\"").count(),
        ROBOTS,
        "all are still under way"
    );
    let beside = format!("{:.0} MB", memory_mb(pid, "VmRSS"));
    table.row(
        "200 robots navigating, 100 Hz feedback",
        (cpu, "% of a core"),
        Target::AtMost(100.0),
        &beside,
    );
    let beside = format!("p50 {:.2} ms", stops.median_ms());
    table.row(
        "stop to cancel among them, p99",
        (stops.percentile_ms(99), "ms"),
        Target::AtMost(5.0),
        &beside,
    );
}
