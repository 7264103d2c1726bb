//! One body: chat, submit, stop, and doing nothing.

use crate::measure::{Floor, Samples, Table, Target, timed};
use crate::process::{cpu_percent, family, memory_mb, role};
use crate::robot::Robot;
use crate::stage::{Stage, envelope};
use crate::wire::Wire;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

const BODY: &str = "turtlebot3";
const CLIENTS: usize = 8;

pub fn start_daemon(stage: &mut Stage, robot: &Robot) -> u32 {
    let (pid, _) =
        stage.start(&["rosclawd", "--rosbridge", &robot.served.url, "--mode", "SIMULATION"]);
    stage.wait_until_ready();
    pid
}

pub fn start_agent(stage: &mut Stage) -> (u32, String) {
    stage.write("semantic-places.toml", site::DEFAULT_PLACES);
    stage.start(&["agentd", "--listen", "127.0.0.1:0"])
}

pub fn chat(table: &Table) {
    let (robot, mut stage, mut floor) = (Robot::start(false), Stage::new(), Floor::new());
    start_daemon(&mut stage, &robot);
    let mut agent = Wire::to_link(&start_agent(&mut stage).1);
    let sentences = ["去充电桩", "please go to the center", "麻烦回到起点吧", "go to corner 1"];
    let samples = Samples::of(200, |serial| {
        // People do not type back to back, and a disk or a core that has rested is slower.
        sleep(Duration::from_millis(30));
        floor.sample();
        sleep(Duration::from_millis(30));
        let began = Instant::now();
        let answer = agent.chat(sentences[serial % 4]);
        assert!(answer.contains("COMPLETED"), "{answer}");
        robot.next_arrival() - began
    });
    let beside = format!("one commit after a pause: {:.2} ms", floor.ms());
    table.row(
        "chat sentence to goal on the wire, p50",
        (samples.median_ms(), "ms"),
        Target::AtMost(floor.ms() + 1.0),
        &beside,
    );
}

fn submit_fixture(socket: &mut Wire<std::os::unix::net::UnixStream>, client: &str, serial: usize) {
    let receipt =
        socket.call("POST /v1/actions?wait=true", &envelope(client, BODY, "FIXTURE", serial));
    assert!(receipt.contains("CHECKED"), "{receipt}");
}

/// Keeps eight clients submitting while `meanwhile` runs. Returns their actions a second.
fn saturated(stage: &Stage, meanwhile: impl FnOnce()) -> f64 {
    let (done, began) = (AtomicBool::new(false), Instant::now());
    let submit = |client: usize| {
        let (mut socket, name) = (stage.socket(), format!("client{client}"));
        (0..)
            .take_while(|_| !done.load(Ordering::Relaxed))
            .inspect(|&n| submit_fixture(&mut socket, &name, n))
            .count()
    };
    let actions: usize = scope(|scope| {
        let clients: Vec<_> =
            (0..CLIENTS).map(|client| scope.spawn(move || submit(client))).collect();
        meanwhile();
        done.store(true, Ordering::Relaxed);
        clients.into_iter().map(|client| client.join().unwrap()).sum()
    });
    actions as f64 / began.elapsed().as_secs_f64()
}

pub fn submit(table: &Table) {
    let (robot, mut stage, mut floor) = (Robot::start(false), Stage::new(), Floor::new());
    let pid = start_daemon(&mut stage, &robot);
    let mut socket = stage.socket();
    let samples = Samples::of(3000, |serial| {
        floor.sample();
        timed(|| submit_fixture(&mut socket, "alone", serial))
    });
    let beside = format!("one commit: {:.2} ms", floor.ms());
    table.row(
        "submit to durable receipt, p50",
        (samples.median_ms(), "ms"),
        Target::AtMost(2.0 * floor.ms() + 0.4),
        &beside,
    );
    let rate = saturated(&stage, || sleep(Duration::from_secs(5)));
    table.row("actions a second, 8 clients", (rate, ""), Target::AtLeast(5000.0), &beside);
    table.row("rosclawd's memory after that", (memory_mb(pid, "VmRSS"), "MB"), Target::None, "");
}

/// Sends a body off, and times a stop from the request to its cancel reaching the robot.
pub fn time_stops(stage: &Stage, body: &str, robot: &Robot, count: usize) -> Samples {
    let mut socket = stage.socket();
    Samples::of(count, |serial| {
        socket.call("POST /v1/actions", &envelope("trip", body, "SIMULATION", serial));
        robot.next_arrival();
        sleep(Duration::from_millis(5));
        let began = Instant::now();
        socket.call("POST /v1/stop", &format!(r#"{{"body_id":"{body}"}}"#));
        let took = robot.next_arrival() - began;
        let receipt = socket.call(&format!("GET /v1/actions/trip-{serial}?wait=true"), "");
        assert!(receipt.contains("CANCELLED"), "{receipt}");
        took
    })
}

pub fn stop(table: &Table) {
    let (robot, mut stage, mut samples) = (Robot::start(true), Stage::new(), Samples(Vec::new()));
    start_daemon(&mut stage, &robot);
    let rate = saturated(&stage, || samples = time_stops(&stage, BODY, &robot, 500));
    let beside = format!("p50 {:.2} ms, under {rate:.0} actions a second", samples.median_ms());
    table.row(
        "stop to cancel on the wire, saturated, p99",
        (samples.percentile_ms(99), "ms"),
        Target::AtMost(2.0),
        &beside,
    );
}

pub fn idle(table: &Table) {
    let (robot, mut stage) = (Robot::start(false), Stage::new());
    let daemon = start_daemon(&mut stage, &robot);
    let (agent, link) = start_agent(&mut stage);
    Wire::to_link(&link).chat("去充电桩");
    let pids = [family(daemon), family(agent)].concat();
    let cpu = cpu_percent(&pids, || sleep(Duration::from_secs(5)));
    table.row("idle CPU, both daemons, TF at 50 Hz", (cpu, "% of a core"), Target::None, "");
    let targets = [Target::AtMost(15.0), Target::AtMost(25.0), Target::None];
    for (&pid, target) in pids.iter().zip(targets) {
        let [resident, share, own] = ["VmRSS", "Pss", "RssAnon"].map(|it| memory_mb(pid, it));
        let beside = format!("Pss {share:.1} MB, anonymous {own:.1} MB");
        table.row(&format!("idle memory, {}", role(pid)), (resident, "MB"), target, &beside);
    }
    let status = Samples::of(50, |_| timed(|| stage.run(&["status"])));
    table.row("`status`, p50", (status.median_ms(), "ms"), Target::AtMost(10.0), "");
}
