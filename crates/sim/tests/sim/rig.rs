//! Drives the core by its own wake-ups, with no real time passing.

use contracts::Pose;
use serde_json::{Value, json};
use sim::{BridgeProfile, Config, ConnectionId, Output, Simulator, State};
use site::Map;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub const SPAWN: Pose = Pose::new(-2.0, -0.5, 0.0);
pub const CHARGER: Pose = Pose::new(-1.2, -0.5, 0.0);
pub const CORNER: Pose = Pose::new(1.0, 1.0, 1.57);
pub const STATUS: &str = "/navigate_to_pose/_action/status";

pub struct Rig {
    pub sim: Simulator,
    pub now: Duration,
    /// The connection that requests go out on.
    pub line: ConnectionId,
    /// What has arrived; text that is no JSON is kept as a string.
    pub frames: Vec<Value>,
    pub closed: Vec<ConnectionId>,
    requests: u64,
}

pub fn shared(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared").join(path)
}

pub fn stamped(pose: Pose) -> Value {
    let (z, w) = (pose.yaw / 2.0).sin_cos();
    json!({"header": {"frame_id": "map"}, "pose": {"position": {"x": pose.x, "y": pose.y}, "orientation": {"z": z, "w": w}}})
}

pub fn planar(position: &Value, rotation: &Value) -> Pose {
    let number = |value: &Value| value.as_f64().unwrap();
    Pose::new(
        number(&position["x"]),
        number(&position["y"]),
        2.0 * number(&rotation["z"]).atan2(number(&rotation["w"])),
    )
}

impl Rig {
    pub fn new() -> Self {
        Self::with(Config::default())
    }

    pub fn with(config: Config) -> Self {
        Self::on(Map::arena(), config)
    }

    pub fn behind(bridge: BridgeProfile) -> Self {
        Self::with(Config { bridge, ..Config::default() })
    }

    pub fn on(map: Map, config: Config) -> Self {
        let mut sim = Simulator::new(map, config);
        let line = sim.connect(Duration::ZERO);
        Self { sim, now: Duration::ZERO, line, frames: Vec::new(), closed: Vec::new(), requests: 0 }
    }

    /// Moves on to a new connection, and leaves the old one open.
    pub fn connect(&mut self) -> ConnectionId {
        self.line = self.sim.connect(self.now);
        self.line
    }

    pub fn state(&self) -> State {
        self.sim.state()
    }

    pub fn send(&mut self, frame: Value) {
        self.sim.receive(self.line, &frame.to_string(), self.now);
        self.collect();
    }

    /// Sends a frame under a new id, and gives the id.
    pub fn request(&mut self, mut frame: Value) -> u64 {
        self.requests += 1;
        frame["id"] = self.requests.into();
        self.send(frame);
        self.requests
    }

    pub fn subscribe(&mut self, topic: &str) {
        self.send(json!({"op": "subscribe", "topic": topic}));
    }

    pub fn publish(&mut self, topic: &str, msg: Value) {
        self.send(json!({"op": "publish", "topic": topic, "msg": msg}));
    }

    pub fn start_call(&mut self, service: &str, args: Value) -> u64 {
        self.request(json!({"op": "call_service", "service": service, "args": args}))
    }

    pub fn call(&mut self, service: &str, args: Value) -> Value {
        let id = self.start_call(service, args);
        self.wait_for(id)["values"].clone()
    }

    /// Cancels all of an action's goals, and counts them.
    pub fn cancel(&mut self, action: &str) -> usize {
        self.call(&format!("/{action}/_action/cancel_goal"), json!({}))["goals_canceling"]
            .as_array()
            .unwrap()
            .len()
    }

    pub fn fault(&mut self, name: &str, value: impl Into<Value>) {
        let answer = self.call("/sim/set_fault", json!({"name": name, "value": value.into()}));
        assert_eq!(answer["success"], true, "{answer}");
    }

    pub fn send_goal(&mut self, args: Value) -> u64 {
        self.request(
            json!({"op": "send_action_goal", "action": "/navigate_to_pose", "feedback": true,
                            "action_type": "nav2_msgs/action/NavigateToPose", "args": args}),
        )
    }

    pub fn go(&mut self, to: Pose) -> u64 {
        self.send_goal(json!({"pose": stamped(to)}))
    }

    /// Starts a long trip and lets the robot gather speed.
    pub fn cruise(&mut self) -> u64 {
        let goal = self.go(CORNER);
        self.run(1.5);
        assert!(self.state().moving);
        goal
    }

    /// A whole trip, to rest. Gives the result frame.
    pub fn trip(&mut self, to: Pose) -> Value {
        let goal = self.go(to);
        let result = self.wait_for(goal);
        self.rest();
        result
    }

    pub fn rest(&mut self) {
        self.until(|rig| !rig.state().moving && !rig.state().goal_active);
    }

    pub fn answer(&self, id: u64) -> Option<&Value> {
        self.frames.iter().rev().find(|frame| frame["id"] == id && frame["op"] != "action_feedback")
    }

    pub fn wait_for(&mut self, id: u64) -> Value {
        let mut seen = self.frames.len();
        if self.answer(id).is_none() {
            self.until(|rig| {
                let new = &rig.frames[std::mem::replace(&mut seen, rig.frames.len())..];
                new.iter().any(|frame| frame["id"] == id && frame["op"] != "action_feedback")
            });
        }
        self.answer(id).unwrap().clone()
    }

    pub fn messages(&self, topic: &str) -> Vec<&Value> {
        self.frames
            .iter()
            .filter(|frame| frame["topic"] == topic)
            .map(|frame| &frame["msg"])
            .collect()
    }

    pub fn last(&self, topic: &str) -> &Value {
        self.messages(topic).pop().unwrap_or_else(|| panic!("nothing came on {topic}"))
    }

    pub fn run(&mut self, seconds: f64) {
        let end = self.now + Duration::from_secs_f64(seconds);
        while let Some(wake) = self.sim.next_wake().filter(|wake| *wake < end) {
            self.advance(wake);
        }
        self.advance(end);
    }

    #[track_caller]
    pub fn until(&mut self, mut done: impl FnMut(&Self) -> bool) {
        let limit = self.now + Duration::from_secs(600);
        while !done(self) {
            let wake =
                self.sim.next_wake().filter(|wake| *wake < limit).expect("it never happened");
            self.advance(wake);
        }
    }

    fn advance(&mut self, to: Duration) {
        self.now = self.now.max(to);
        self.sim.advance(self.now);
        self.collect();
    }

    fn collect(&mut self) {
        while let Some(output) = self.sim.poll_output() {
            match output {
                Output::Send(_, text) => {
                    self.frames.push(serde_json::from_str(&text).unwrap_or(text.into()))
                }
                Output::Close(id) => self.closed.push(id),
            }
        }
    }
}

/// A result's status and error code.
pub fn outcome(result: &Value) -> (u64, u64) {
    (result["status"].as_u64().unwrap(), result["values"]["error_code"].as_u64().unwrap())
}
