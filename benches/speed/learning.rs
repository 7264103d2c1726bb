//! The learner beside the actions, and questions to a long memory.

use crate::actions::{start_agent, start_daemon};
use crate::history::lengthen;
use crate::measure::{Samples, Table, Target, timed};
use crate::robot::Robot;
use crate::stage::{Stage, envelope};
use crate::wire::Wire;
use contracts::{Command, Pose, Receipt, code};
use rustix::process::{Pid, Signal, kill_process};
use std::thread::sleep;
use std::time::{Duration, Instant};

const TRIPS: usize = 5000;
const GOALS: usize = 40;

pub fn run(table: &Table) {
    beside_actions(table);
    let measures = [
        "the learner catches up on 5,000 trips",
        "chat: an arrival estimate from them",
        "chat: today's failures among them",
        "the page's facts",
        "`memory list`",
        "`memory verify`",
    ];
    table.scaled(measures, |scale| questions(TRIPS * scale));
}

/// Each has a site of its own, and they take turns, so that all meet the same machine.
fn beside_actions(table: &Table) {
    let mut sites = [Signal::CONT, Signal::STOP, Signal::KILL].map(|signal| {
        let (robot, mut stage) = (Robot::start(false), Stage::new());
        start_daemon(&mut stage, &robot);
        let agent = Wire::to_link(&start_agent(&mut stage).1);
        let learner = Pid::from_raw(stage.start(&["learner"]).0 as i32).unwrap();
        kill_process(learner, signal).unwrap();
        (agent, learner, stage, robot, Samples(Vec::new()))
    });
    for sentence in ["去充电桩", "go to corner 1"].iter().cycle().take(100) {
        for (agent, _, _, robot, samples) in &mut sites {
            sleep(Duration::from_millis(30));
            let began = Instant::now();
            assert!(agent.chat(sentence).contains("COMPLETED"));
            samples.0.push(robot.next_arrival() - began);
        }
    }
    let [running, frozen, killed] = sites.map(|(_, learner, _stage, _robot, samples)| {
        kill_process(learner, Signal::CONT).unwrap();
        samples.median_ms()
    });
    let beside = format!("frozen: {frozen:.2} ms; killed: {killed:.2} ms; all trips completed");
    table.row(
        "chat to the wire with the learner running, p50",
        (running, "ms"),
        Target::None,
        &beside,
    );
}

/// From one of the goals to another, and every tenth is given up.
fn vary(serial: usize, receipt: &mut Receipt) {
    let goal =
        |n: usize| Pose::new(-2.0 + (n % 8) as f64 * 0.7, -0.5 + (n % GOALS / 8) as f64 * 0.7, 0.0);
    let (from, target) = (goal(serial), goal(serial / GOALS));
    receipt.command = Some(Command::Navigate { target, speed_mps: 0.5 });
    let measured = receipt.verification.as_mut().unwrap();
    (measured.start_pose, measured.pose, measured.route_m) = (Some(from), Some(from), Some(3.0));
    if serial.is_multiple_of(10) {
        (receipt.final_state, receipt.error_code) =
            (contracts::FinalState::Failed, Some(code::NAV2_ABORTED));
        receipt.claim.as_mut().unwrap().error_code = Some(105);
    }
}

fn questions(trips: usize) -> [Samples; 6] {
    let (robot, mut stage) = (Robot::start(false), Stage::new());
    start_daemon(&mut stage, &robot);
    stage
        .socket()
        .call("POST /v1/actions?wait=true", &envelope("old", "turtlebot3", "SIMULATION", 0));
    stage.end_all();
    lengthen(&stage, trips * 4, vary);
    start_daemon(&mut stage, &robot);
    let last = Some(format!("old-{trips}"));
    let caught_up = timed(|| {
        stage.start(&["learner"]);
        let memory = memory::Memory::open(&contracts::Home::new(stage.path(""))).unwrap();
        while memory.cursor().unwrap() != last {
            sleep(Duration::from_millis(5));
        }
    });
    let mut agent = Wire::to_link(&start_agent(&mut stage).1);
    let mut ask =
        |text, wanted| Samples::of(21, |_| timed(|| assert!(agent.chat(text).contains(wanted))));
    let (estimates, failures) =
        (ask("how long to corner 1?", "About"), ask("今天哪里失败最多", "最常放弃"));
    let facts = Samples::of(11, |_| timed(|| agent.call("GET /v1/memory", "")));
    let [list, verify] =
        ["list", "verify"].map(|it| Samples::of(3, |_| timed(|| stage.run(&["memory", it]))));
    [Samples(vec![caught_up]), estimates, failures, facts, list, verify]
}
