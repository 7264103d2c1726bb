//! rosclawd's shell, done again without threads or sockets: every hand-over between the gate,
//! the ledger, the driver and the robot can be late, and a crash can fall between any two.

use crate::bridge::{Connection, World, open_floor};
use crate::millis;
use crate::weather::{Delayed, Weather, Wires};
use contracts::{
    Caller, Entry, Envelope, Mode, Moment, Now, Problem, Receipt, ScanMatch, Timestamp,
};
use driver::{Driver, Lane, Output, Wiring};
use gate::{Batch, Body, BodySpec, Effect, Gate, Request};
use ledger::Ledger;
use pack::{Files, Trust, VerifiedPack};
use rand::RngExt;
use std::sync::{Arc, LazyLock};

pub const BODY: &str = "turtlebot3";
const STEP: Moment = millis(25);

/// What an observer with perfect sight would write down.
pub enum Happening {
    Committed(Box<Entry>),
    /// On the way to the robot.
    Sent(String),
    /// The moment from which a stop counts as acknowledged, and when it was asked for.
    StopAcknowledged {
        asked: Moment,
    },
    Announced(Arc<Receipt>),
}

enum Instruction {
    FromGate(gate::Instruction),
    Stop { asked: Moment },
    Matched(ScanMatch),
}

struct Daemon {
    started: Moment,
    gate: Gate,
    driver: Driver,
    connections: [Option<Connection>; Lane::ALL.len()],
    writing: Option<(Moment, Batch)>,
    to_driver: Delayed<Instruction>,
    to_gate: Delayed<Output>,
}

pub struct Rig<W> {
    pub world: W,
    pub now: Moment,
    pub(crate) weather: Weather,
    pub ledger: Ledger,
    pub log: Vec<(Moment, Happening)>,
    pub mode: Mode,
    daemon: Option<Daemon>,
    up: Wires,
    down: Wires,
    /// A frame kept to be delivered again, long after its time.
    echo: Option<(Connection, String)>,
    pub(crate) runs: u32,
}

fn body(mode: Mode) -> Body {
    let spec = BodySpec { id: BODY.into(), mode, radius_m: 0.22, ..BodySpec::default() };
    let name = if mode == Mode::Real { "nav2-real" } else { "nav2-sim" };
    let pack = VerifiedPack::verify(&Files::bundled(name).unwrap(), &Trust::built_in()).unwrap();
    Body::new(spec, &[pack.into()])
        .unwrap()
        .with_map(site::Map::from_grid(open_floor()).unwrap().into())
}

static SIMULATED: LazyLock<Body> = LazyLock::new(|| body(Mode::Simulation));
static REAL: LazyLock<Body> = LazyLock::new(|| body(Mode::Real));

impl Daemon {
    fn clock(&self, now: Moment) -> Now {
        // Every reading of a real clock is later than the start.
        Now { moment: now - self.started + millis(1), wall: Timestamp(now.as_millis() as i64) }
    }
}

impl<W: World> Rig<W> {
    pub fn new(world: W, mode: Mode, seed: u64) -> Self {
        let (ledger, weather) = (Ledger::in_memory().unwrap(), Weather::calm(seed));
        let (now, log, daemon, up, down, echo, runs) = Default::default();
        let mut rig = Self { world, now, weather, ledger, log, mode, daemon, up, down, echo, runs };
        rig.start();
        rig
    }

    pub fn start(&mut self) {
        if self.daemon.is_some() {
            return;
        }
        self.runs += 1;
        let run_id = format!("run{}", self.runs);
        let body = if self.mode == Mode::Real { REAL.clone() } else { SIMULATED.clone() };
        let room = self.world.room();
        let body = room.iter().fold(body, |body, room| body.with_map(room.clone()));
        let (posture, orphans) =
            (self.ledger.posture().unwrap(), self.ledger.open_actions().unwrap());
        let now = Now { moment: Moment::ZERO, wall: Timestamp(self.now.as_millis() as i64) };
        let gate = Gate::start(run_id.clone(), vec![body], posture, orphans, now);
        let wiring = Wiring { has_laser: room.is_some(), ..Wiring::default() };
        let mut driver = Driver::new(&wiring, 0.22, false, run_id);
        if gate.posture().unsettled.contains(BODY) {
            driver.stop_orphan();
        }
        let (connections, writing, to_driver, to_gate) = Default::default();
        self.daemon = Some(Daemon {
            started: self.now,
            gate,
            driver,
            connections,
            writing,
            to_driver,
            to_gate,
        });
    }

    /// `kill -9`. A commit under way may or may not have reached the disk.
    pub fn crash(&mut self) {
        let Some(daemon) = self.daemon.take() else { return };
        if let Some((_, batch)) = daemon.writing.filter(|_| self.weather.rng.random()) {
            self.append(&batch);
        }
        for connection in daemon.connections.into_iter().flatten() {
            self.up.send(connection, None, &mut self.weather, self.now);
        }
    }

    /// `None` while the daemon is down.
    pub fn with_gate<T>(&mut self, act: impl FnOnce(&mut Gate, Now) -> T) -> Option<T> {
        let daemon = self.daemon.as_mut()?;
        let now = daemon.clock(self.now);
        let value = act(&mut daemon.gate, now);
        while let Some(effect) = daemon.gate.poll_effect() {
            match effect {
                Effect::Announce(receipt) => {
                    self.log.push((self.now, Happening::Announced(receipt)))
                }
                Effect::Instruct { instruction, .. } => daemon
                    .to_driver
                    .push(self.now + self.weather.stall(), Instruction::FromGate(instruction)),
            }
        }
        Some(value)
    }

    pub fn caller() -> Caller {
        Caller { name: "testkit".into(), uid: 1000 }
    }

    pub fn submit(&mut self, envelope: Envelope) {
        let earlier = self.ledger.receipt(&envelope.action_id).unwrap();

        self.with_gate(|gate, now| {
            let (caller, arrived) = (Self::caller(), now.moment);
            gate.submit(
                Request { envelope, caller, separated: true, arrived, earlier, recording: None },
                now,
            )
        });
    }

    /// As the daemon does it: the driver first, then the gate.
    pub fn stop(&mut self, latch: bool) {
        if let Some(daemon) = &mut self.daemon {
            daemon
                .to_driver
                .push(self.now + self.weather.stall(), Instruction::Stop { asked: self.now });
        }
        self.with_gate(|gate, now| gate.stop(None, "testkit", latch, now));
    }

    pub fn is_idle(&self) -> bool {
        self.daemon
            .as_ref()
            .is_some_and(|it| it.gate.is_idle() && it.driver.is_idle() && it.writing.is_none())
    }

    pub fn receipt(&self, action_id: &str) -> Option<Arc<Receipt>> {
        self.log.iter().rev().find_map(|(_, happening)| match happening {
            Happening::Announced(receipt) if receipt.action_id == action_id => {
                Some(receipt.clone())
            }
            _ => None,
        })
    }

    /// False if `done` never held.
    pub fn run_until(&mut self, within: Moment, mut done: impl FnMut(&mut Self) -> bool) -> bool {
        let until = self.now + within;
        while !done(self) {
            if self.now >= until {
                return false;
            }
            self.step();
        }
        true
    }

    pub fn step(&mut self) {
        self.now += STEP;
        while let Some((connection, frame)) = self.up.pop(self.now) {
            match frame {
                Some(text) => self.world.receive(connection, &text, self.now),
                None => self.world.bridge().disconnect(connection),
            }
        }
        self.world.advance(self.now);
        while let Some((connection, frame)) = self.world.bridge().outbox.pop_front() {
            self.carry_down(connection, frame);
        }
        self.run_driver();
        self.run_gate();
    }

    /// Drops, repeats, garbles, or keeps for later.
    fn carry_down(&mut self, connection: Connection, frame: Option<String>) {
        let Self { weather, down, now, .. } = self;
        if let Some(text) = frame.as_ref().filter(|_| weather.mishap()) {
            let extra = match weather.rng.random_range(0..4) {
                0 => return,
                1 => Some((connection, text.clone())),
                2 => Some((connection, text[..text.len() / 2].into())),
                _ => self.echo.replace((connection, text.clone())),
            };
            extra.into_iter().for_each(|(on, text)| down.send(on, Some(text), weather, *now));
        }
        down.send(connection, frame, weather, *now);
    }

    fn run_driver(&mut self) {
        let Some(daemon) = &mut self.daemon else { return };
        let now = daemon.clock(self.now).moment;
        for (lane, connection) in Lane::ALL.into_iter().zip(&mut daemon.connections) {
            if connection.is_none() && daemon.driver.uses(lane) {
                *connection =
                    self.world.bridge().connect().inspect(|_| daemon.driver.opened(lane, now));
            }
        }
        daemon.driver.tick(now);
        while self.pass_on() && self.feed_driver(now) {}
    }

    /// False when nothing is due.
    fn feed_driver(&mut self, now: Moment) -> bool {
        let Some(daemon) = &mut self.daemon else { return false };
        match daemon.to_driver.pop(self.now) {
            Some(Instruction::FromGate(instruction)) => daemon.driver.carry_out(instruction, now),
            Some(Instruction::Matched(found)) => daemon.driver.matched(found, now),
            Some(Instruction::Stop { asked }) => {
                daemon.driver.stop(Problem::stopped("testkit", false), now);
                self.log.push((self.now, Happening::StopAcknowledged { asked }));
            }
            None => {
                let Some((connection, frame)) = self.down.pop(self.now) else { return false };
                let index = daemon.connections.iter().position(|it| *it == Some(connection));
                match (index, frame) {
                    (Some(index), Some(text)) => {
                        daemon.driver.received(Lane::ALL[index], &text, now)
                    }
                    (Some(index), None) => {
                        daemon.connections[index] = None;
                        self.up.cut(connection);
                        daemon.driver.closed(Lane::ALL[index], now);
                    }
                    (None, _) => {}
                }
            }
        }
        true
    }

    fn pass_on(&mut self) -> bool {
        let Some(daemon) = &mut self.daemon else { return false };
        while let Some(output) = daemon.driver.poll_output() {
            match output {
                Output::Send(lane, text) => {
                    if text.contains("/navigate_to_pose\"") || text.contains("\"linear\"") {
                        self.log.push((self.now, Happening::Sent(text.clone())));
                    }
                    if let Some(connection) = daemon.connections[lane as usize] {
                        self.up.send(connection, Some(text), &mut self.weather, self.now);
                    }
                }
                Output::Replace(lane) => {
                    if let Some(connection) = daemon.connections[lane as usize].take() {
                        self.up.cut(connection);
                        self.world.bridge().disconnect(connection);
                    }
                    daemon.driver.closed(lane, daemon.clock(self.now).moment);
                }
                Output::Match(scans) => {
                    let found = site::match_scans(self.world.room().as_deref(), scans);
                    daemon
                        .to_driver
                        .push(self.now + self.weather.stall(), Instruction::Matched(found));
                }
                Output::Sample { .. } | Output::Progress { .. } => {}
                output => daemon.to_gate.push(self.now + self.weather.stall(), output),
            }
        }
        true
    }

    fn run_gate(&mut self) {
        while let Some(output) = self.daemon.as_mut().and_then(|it| it.to_gate.pop(self.now)) {
            self.with_gate(|gate, now| match output {
                Output::Condition(condition) => gate.observe(BODY, *condition, now),
                Output::Report { action_id, observation } => {
                    _ = gate.report(&action_id, &observation, now)
                }
                Output::Emergency(topic) => gate.emergency_signal(BODY, &topic, now),
                _ => {}
            });
        }
        self.with_gate(|gate, now| gate.tick(now));
        let Some(daemon) = &mut self.daemon else { return };
        match daemon.writing.take_if(|(due, _)| self.now >= *due) {
            Some((_, batch)) if self.weather.mishap() => {
                self.with_gate(|gate, now| gate.commit_failed(batch, "the disk is full", now));
            }
            Some((_, batch)) => {
                self.append(&batch);
                self.with_gate(|gate, now| gate.committed(batch, now));
            }
            None if daemon.writing.is_none() => {
                daemon.writing =
                    daemon.gate.take_batch().map(|it| (self.now + self.weather.stall(), it));
            }
            None => {}
        }
    }

    fn append(&mut self, batch: &Batch) {
        self.ledger.append(batch.entries()).expect("the ledger takes what the gate writes");
        self.log.extend(
            batch
                .entries()
                .iter()
                .map(|entry| (self.now, Happening::Committed(entry.clone().into()))),
        );
    }
}
