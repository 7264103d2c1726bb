//! The worker that runs an arm in MuJoCo. It speaks the protocol of docs/workers.md on standard
//! input and output, and says what it sees: whether that is good enough, rosclawd decides.

mod library;
mod mujoco;
mod plan;
mod rig;
mod servo;

pub use library::{find_library, how_to_add};

use anyhow::{Context, Result, bail, ensure};
use glam::DVec3;
use mujoco::Part;
use plan::Planner;
use rig::{Description, Rig};
use serde::Deserialize;
use serde_json::{Value, json};
use servo::Servo;
use std::io::{self, Write};
use std::time::{Duration, Instant};
use std::{path::Path, sync::mpsc};

const PROTOCOL: u32 = 1;
const FRAME: Duration = Duration::from_millis(10);
/// A simulation that has fallen further behind than this slows down, so that a stop is still read.
const MAX_CATCH_UP_S: f64 = 0.5;
/// With no word from rosclawd for this long, a moving arm stops.
const DEADMAN: Duration = Duration::from_secs(3);

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
enum Order {
    Hello { protocol: u32, arm: Description, limits: Limits, speed: f64 },
    Look { look: u64 },
    Rehearse { id: String, target: [f64; 3], payload_kg: f64 },
    Run { id: String },
    Stop,
}

#[derive(Deserialize)]
struct Limits {
    joint_speed_radps: f64,
}

struct Reach {
    id: String,
    target: DVec3,
    payload_kg: f64,
    stops: Vec<Vec<f64>>,
    was_stopped: bool,
}

struct Worker {
    rig: Rig,
    arm: Servo,
    understudy: Servo,
    /// The only reach that can be run.
    rehearsed: Option<Reach>,
    running: Option<Reach>,
}

/// Runs until standard input closes. The pack's files are in the working folder.
pub fn run(library: &Path) -> Result<()> {
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || {
        io::stdin().lines().map_while(Result::ok).for_each(|line| _ = sender.send(line));
        // From here, so that the process ends with rosclawd even if the simulation hangs.
        std::process::exit(0);
    });
    let read = |line: String| serde_json::from_str::<Order>(&line).context("an unknown line");
    let Order::Hello { protocol, arm, limits, speed } = read(lines.recv()?)? else {
        bail!("the first line must be hello");
    };
    ensure!(protocol == PROTOCOL, "protocol {protocol} is not known; expected {PROTOCOL}");
    let rig = Rig::load(library, arm, limits.joint_speed_radps)?;
    let (arm, understudy) = (Servo::at_home(&rig)?, Servo::at_home(&rig)?);
    let mut worker = Worker { rig, arm, understudy, rehearsed: None, running: None };
    let (mut heard, mut owed_s) = (Instant::now(), 0.0);
    loop {
        let (began, was_moving) = (Instant::now(), worker.arm.is_moving());
        while owed_s > 0.0 && worker.arm.is_moving() {
            owed_s -= worker.arm.step();
        }
        worker.report_end()?;
        // At rest, nothing is simulated.
        let line = if was_moving { lines.recv_timeout(FRAME).ok() } else { Some(lines.recv()?) };
        let passed_s = began.elapsed().as_secs_f64() * speed;
        owed_s = if was_moving { (owed_s + passed_s).min(MAX_CATCH_UP_S) } else { 0.0 };
        match line {
            Some(line) => {
                worker.obey(read(line)?)?;
                heard = Instant::now();
            }
            None if heard.elapsed() > DEADMAN => worker.obey(Order::Stop)?,
            None => {}
        }
    }
}

fn say(message: Value) -> Result<()> {
    Ok(writeln!(io::stdout(), "{message}")?)
}

fn refuse(id: &str, why: &str) -> Result<()> {
    say(json!({"op": "ended", "id": id, "outcome": "REJECTED", "message": why}))
}

impl Worker {
    fn obey(&mut self, order: Order) -> Result<()> {
        match order {
            Order::Hello { .. } => bail!("a second hello"),
            Order::Look { look } => say(self.state(look))?,
            Order::Rehearse { id, .. } if self.running.is_some() => {
                refuse(&id, "The arm is moving.")?
            }
            Order::Rehearse { id, target, payload_kg } => {
                self.rehearse(id, target.into(), payload_kg)?
            }
            Order::Run { id } => match self.rehearsed.take().filter(|reach| reach.id == id) {
                Some(reach) => {
                    self.arm.start(&self.rig, &reach.stops, reach.payload_kg);
                    self.running = Some(reach);
                }
                None => refuse(&id, "The arm runs only what it has just rehearsed.")?,
            },
            Order::Stop => {
                self.rehearsed = None;
                self.running.iter_mut().for_each(|reach| reach.was_stopped = true);
                self.arm.brake();
            }
        }
        Ok(())
    }

    fn state(&mut self, look: u64) -> Value {
        self.arm.state.locate();
        let tool = self.arm.state.place(self.rig.tool());
        let to_tenth_mm = |point: DVec3| ((point * 1e4).round() / 1e4).to_array();
        let links: Vec<_> = self.rig.points(&self.arm.state).into_iter().map(to_tenth_mm).collect();
        let joints = self.arm.state.get(Part::Positions);
        json!({
            "op": "state", "look": look, "simulated": true, "deadman": true,
            "at_rest": !self.arm.is_moving() && self.arm.is_still(),
            "running": self.running.as_ref().map(|reach| &reach.id),
            "remaining": self.running.as_ref().map(|reach| reach.target.distance(tool)),
            "readings": {"tool": tool.to_array(), "links": links, "joints": joints},
        })
    }

    fn rehearse(&mut self, id: String, target: DVec3, payload_kg: f64) -> Result<()> {
        let start = self.arm.setpoint();
        let mut planner = Planner { rig: &self.rig, scratch: &mut self.understudy.state };
        let plan = planner.plan(start, target);
        let mut around = Planner::around(target).filter(|_| !plan.is_clean);
        let nearest = around.find(|other| planner.plan(start, *other).is_clean);
        self.understudy.copy_from(&self.arm);
        self.understudy.start(&self.rig, &plan.stops, payload_kg);
        let mut rehearsal = self.understudy.rehearse(&self.rig);
        rehearsal.nearest_target = nearest.map(Into::into);
        say(json!({"op": "rehearsed", "id": id, "rehearsal": rehearsal}))?;
        self.rehearsed =
            Some(Reach { id, target, payload_kg, stops: plan.stops, was_stopped: false });
        Ok(())
    }

    fn report_end(&mut self) -> Result<()> {
        let Some(reach) = self.running.take_if(|_| !self.arm.is_moving()) else { return Ok(()) };
        let outcome = if reach.was_stopped { "CANCELLED" } else { "SUCCEEDED" };
        say(json!({"op": "ended", "id": reach.id, "outcome": outcome}))
    }
}
