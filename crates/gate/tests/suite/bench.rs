//! A gate on the bench: the tests play its shell, its ledger and its executor.

use contracts::operator::Order;
use contracts::*;
use gate::{Admission, Body, BodySpec, Effect, Gate, Instruction, Permit, Request};
use pack::{Files, SecretKey, Trust, TrustedKey, VerifiedPack};
use serde_json::{Value, json};
use site::{Grid, Map};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

pub const BODY: &str = "bot";
pub const START: Pose = Pose::new(-2.0, 0.0, 0.0);
pub const GOAL: Pose = Pose::new(-1.0, 0.0, 0.0);
const EPOCH_MS: i64 = 1_800_000_000_000;

fn bundled(name: &str) -> Arc<VerifiedPack> {
    VerifiedPack::verify(&Files::bundled(name).unwrap(), &Trust::built_in()).unwrap().into()
}

pub static SIM_PACK: LazyLock<Arc<VerifiedPack>> = LazyLock::new(|| bundled("nav2-sim"));
pub static REAL_PACK: LazyLock<Arc<VerifiedPack>> = LazyLock::new(|| bundled("nav2-real"));
pub static ARM_PACK: LazyLock<Arc<VerifiedPack>> = LazyLock::new(|| bundled("ur5e-sim"));

/// The simulation pack with text replaced in its files, signed by a key of the test's own.
pub fn edited_pack(edits: &[(&str, &str)], first_party: bool) -> Arc<VerifiedPack> {
    let mut files = Files::bundled("nav2-sim").unwrap();
    for content in files.0.values_mut() {
        let text = String::from_utf8(content.clone()).unwrap();
        *content = edits.iter().fold(text, |text, (old, new)| text.replace(old, new)).into();
    }
    signed(files, first_party)
}

pub fn signed(mut files: Files, first_party: bool) -> Arc<VerifiedPack> {
    let key = SecretKey::generate();
    let packs = vec![pack::sign(&mut files, &key).unwrap().name];
    let trusted = TrustedKey { public_key: key.public(), packs, first_party };
    VerifiedPack::verify(&files, &Trust::of(vec![trusted])).unwrap().into()
}

/// 8 m square around the origin, with a block from x 1 to 2 and unknown cells from y 3 up.
pub fn floor() -> Grid {
    let cell = |index: u32| match (index % 80, index / 80) {
        (50..60, 35..45) => 100,
        (_, 70..) => -1,
        _ => 0,
    };
    let origin = Pose::new(-4.0, -4.0, 0.0);
    Grid { width: 80, height: 80, resolution_m: 0.1, origin, cells: (0..6400).map(cell).collect() }
}

pub fn spec(mode: Mode) -> BodySpec {
    BodySpec { id: BODY.into(), mode, radius_m: 0.2, ..BodySpec::default() }
}

pub fn body_of(spec: BodySpec, pack: &Arc<VerifiedPack>) -> Body {
    let body = Body::new(spec, std::slice::from_ref(pack)).unwrap();
    body.with_map(Map::from_grid(floor()).unwrap().into())
}

pub fn body(mode: Mode) -> Body {
    body_of(spec(mode), if mode > Mode::Simulation { &REAL_PACK } else { &SIM_PACK })
}

pub fn healthy(mode: Mode) -> Condition {
    let simulated = mode <= Mode::Simulation;
    Condition {
        link_up: true,
        pose: Some(START),
        uncertainty: (!simulated).then_some(Uncertainty { xy_m: 0.1, yaw_rad: 0.1 }),
        at_rest: true,
        sim_clock: simulated,
        navigator: Navigator::Active,
        navigator_on_sim_time: simulated,
        deadman: !simulated,
        ..Condition::default()
    }
}

pub fn caller() -> Caller {
    Caller { name: "agent".into(), uid: 1000 }
}

pub fn step(capability_id: &str, arguments: Value) -> MissionStep {
    MissionStep { capability_id: capability_id.into(), arguments }
}

pub fn go(Pose { x, y, yaw }: Pose) -> MissionStep {
    step(
        "nav2.navigate_to_pose",
        json!({"target_pose": {"frame_id": "map", "x": x, "y": y, "yaw": yaw}}),
    )
}

pub fn drive(distance_m: f64) -> MissionStep {
    step("base.move", json!({"distance_m": distance_m}))
}

pub fn turn(angle_rad: f64) -> MissionStep {
    step("base.turn", json!({"angle_rad": angle_rad}))
}

pub fn in_mission(id: &str, step: usize, steps: &[MissionStep], envelope: Envelope) -> Envelope {
    Envelope { mission: Some(Mission { id: id.into(), step, steps: steps.into() }), ..envelope }
}

/// The driver claimed success, and the body rests here.
pub fn arrived(pose: Pose) -> Observation {
    let rest = Rest {
        pose: Some(pose),
        travel: Travel::default(),
        source: "tf".into(),
        age_ms: 5,
        uncertainty: None,
    };
    Observation {
        sent: Some(json!({"op": "send_action_goal"})),
        acknowledged: true,
        claim: Some(Claim { outcome: ClaimedOutcome::Succeeded, error_code: None }),
        rest: Some(rest),
        ..Observation::default()
    }
}

pub fn ending(receipt: &Receipt) -> String {
    let code = receipt.error_code.as_ref().map(|code| format!(" {code}"));
    format!("{}{}", receipt.final_state, code.unwrap_or_default())
}

pub struct Bench {
    pub gate: Gate,
    pub mode: Mode,
    pub ms: u64,
    pub ledger: Vec<Event>,
    pub permits: Vec<Permit>,
    /// The code of each halt, and the value of each speed limit.
    pub instructions: Vec<String>,
    pub receipts: Vec<Arc<Receipt>>,
    serial: u32,
}

impl Bench {
    pub fn new(mode: Mode) -> Self {
        Self::of(vec![body(mode)])
    }

    /// Armed, where the body is REAL.
    pub fn of(bodies: Vec<Body>) -> Self {
        let mut bench = Self::restarted(bodies, Posture::default(), Vec::new());
        bench.observe(|_| {});
        if bench.mode == Mode::Real {
            bench.order(Order::Arm).unwrap();
        }
        bench
    }

    pub fn restarted(bodies: Vec<Body>, posture: Posture, orphans: Vec<OpenAction>) -> Self {
        let (mode, now) =
            (bodies[0].mode(), Now { moment: Duration::ZERO, wall: Timestamp(EPOCH_MS) });
        let gate = Gate::start("run".into(), bodies, posture, orphans, now);
        let (ledger, permits, instructions, receipts) = Default::default();
        let mut bench =
            Self { gate, mode, ms: 1000, ledger, permits, instructions, receipts, serial: 0 };
        bench.settle();
        bench
    }

    pub fn now(&self) -> Now {
        Now { moment: Duration::from_millis(self.ms), wall: self.wall_in(0) }
    }

    pub fn wall_in(&self, ms: i64) -> Timestamp {
        Timestamp(EPOCH_MS + self.ms as i64 + ms)
    }

    /// Acts on the gate, then commits all that follows.
    pub fn act<T>(&mut self, act: impl FnOnce(&mut Gate, Now) -> T) -> T {
        let now = self.now();
        let value = act(&mut self.gate, now);
        self.settle();
        value
    }

    pub fn settle(&mut self) {
        while let Some(batch) = self.gate.take_batch() {
            self.ledger.extend(batch.entries().iter().map(|entry| entry.event.clone()));
            self.gate.committed(batch, self.now());
        }
        while let Some(effect) = self.gate.poll_effect() {
            match effect {
                Effect::Announce(receipt) => self.receipts.push(receipt),
                Effect::Instruct { instruction, .. } => match instruction {
                    Instruction::Dispatch(permit) => self.permits.push(*permit),
                    Instruction::Halt { cause, .. } => {
                        self.instructions.push(cause.error_code.to_string())
                    }
                    Instruction::Limit { speed_mps, .. } => {
                        self.instructions.push(speed_mps.to_string())
                    }
                },
            }
        }
    }

    pub fn wait(&mut self, ms: u64) {
        self.ms += ms;
        self.act(Gate::tick);
    }

    /// Reports a healthy body, but for this change.
    pub fn observe(&mut self, change: impl FnOnce(&mut Condition)) {
        let mut condition = healthy(self.mode);
        change(&mut condition);
        self.act(|gate, now| gate.observe(BODY, condition, now));
    }

    pub fn order(&mut self, order: Order) -> Result<(), Code> {
        self.act(|gate, now| gate.order("ann", &order, now)).map_err(|problem| problem.error_code)
    }

    pub fn stop(&mut self, latch: bool) -> Vec<String> {
        let stopped = self.act(|gate, now| gate.stop(None, "someone", latch, now));
        self.ms += 1;
        stopped
    }

    /// In the body's mode, with all that the mode needs.
    pub fn envelope(&mut self, step: MissionStep) -> Envelope {
        self.serial += 1;
        let mut envelope = Envelope::new(&format!("a{}", self.serial), BODY, self.mode, step);
        if self.mode > Mode::Simulation {
            envelope.body_snapshot_hash =
                Some(self.gate.body(BODY).unwrap().snapshot_hash().into());
            (envelope.deadline_at, envelope.lease_ttl_ms) =
                (Some(self.wall_in(600_000)), Some(10_000));
        }
        envelope
    }

    pub fn request(&self, envelope: Envelope) -> Request {
        let arrived = self.now().moment;
        Request {
            envelope,
            caller: caller(),
            separated: true,
            arrived,
            earlier: None,
            recording: None,
        }
    }

    pub fn offer(&mut self, request: Request) -> Result<Admission, Code> {
        self.act(|gate, now| gate.submit(request, now)).map_err(|problem| problem.error_code)
    }

    /// Submits, and says where that left the action.
    pub fn put(&mut self, request: Request) -> String {
        let action_id = request.envelope.action_id.clone();
        assert_eq!(self.offer(request), Ok(Admission::Open));
        self.state(&action_id)
    }

    pub fn submit(&mut self, envelope: Envelope) -> String {
        self.put(self.request(envelope))
    }

    pub fn ask(&mut self, step: MissionStep) -> String {
        let envelope = self.envelope(step);
        self.submit(envelope)
    }

    /// The phase of an open action, or the ending of a finished one.
    pub fn state(&self, action_id: &str) -> String {
        match self.gate.action(action_id) {
            Some(open) => format!("{:?}", open.phase),
            None => ending(self.receipts.iter().find(|it| it.action_id == action_id).unwrap()),
        }
    }

    pub fn last_id(&self) -> String {
        format!("a{}", self.serial)
    }

    pub fn last_state(&self) -> String {
        self.state(&self.last_id())
    }

    pub fn last_receipt(&self) -> Arc<Receipt> {
        self.receipts.last().unwrap().clone()
    }

    pub fn status(&self) -> api::BodyStatus {
        self.gate.body_status(BODY, self.now()).unwrap()
    }

    /// The executor's report on the body's action.
    pub fn report(&mut self, observation: Observation) -> Arc<Receipt> {
        let action_id = self.status().action.unwrap().action_id;
        assert!(self.act(|gate, now| gate.report(&action_id, &observation, now)));
        self.last_receipt()
    }

    pub fn approve(&mut self) {
        let pending = self.gate.pending(self.now()).remove(0);
        let (action_id, envelope_hash) = (pending.envelope.action_id, pending.envelope_hash);
        self.order(Order::Approve { action_id, envelope_hash }).unwrap();
    }

    pub fn count(&self, is: impl Fn(&Event) -> bool) -> usize {
        self.ledger.iter().filter(|event| is(event)).count()
    }
}
