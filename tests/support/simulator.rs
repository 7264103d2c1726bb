//! `rosclaw sim`, and a connection of the test's own to set its faults and read the truth.

use super::process::{Process, rosclaw};
use serde_json::{Value, json};
use std::net::TcpStream;
use tokio_tungstenite::tungstenite::{self, WebSocket, stream::MaybeTlsStream};

pub struct Simulator {
    pub process: Process,
}

/// A plain rosbridge client.
pub struct Peer(WebSocket<MaybeTlsStream<TcpStream>>);

impl Peer {
    pub fn connect(url: &str) -> Self {
        let (socket, _) = tungstenite::connect(url).unwrap();
        if let MaybeTlsStream::Plain(stream) = socket.get_ref() {
            stream.set_read_timeout(Some(super::PATIENCE)).unwrap();
        }
        Self(socket)
    }

    pub fn send(&mut self, frame: Value) {
        self.0.send(frame.to_string().into()).unwrap();
    }

    pub fn next(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let frame =
                serde_json::from_slice(&self.0.read().unwrap().into_data()).unwrap_or_default();
            if wanted(&frame) {
                return frame;
            }
        }
    }

    pub fn call(&mut self, service: &str, args: Value) -> Value {
        self.send(json!({"op": "call_service", "id": "test", "service": service, "args": args}));
        let mut answer = self.next(|frame| frame["op"] == "service_response");
        assert_eq!(answer["result"], true, "{answer}");
        answer["values"].take()
    }

    /// Returns once the simulator has it.
    pub fn publish(&mut self, topic: &str, message_type: &str, message: Value) {
        self.send(json!({"op": "advertise", "topic": topic, "type": message_type}));
        self.send(json!({"op": "publish", "topic": topic, "msg": message}));
        self.call("/sim/state", json!({}));
    }
}

impl Simulator {
    pub fn start(options: &[&str]) -> Self {
        let mut command = rosclaw();
        command.args(["sim", "--listen", "127.0.0.1:0"]).args(options);
        Self { process: Process::start(command) }
    }

    pub fn url(&self) -> &str {
        &self.process.url
    }

    pub fn peer(&self) -> Peer {
        Peer::connect(self.url())
    }

    pub fn fault(&self, name: &str, value: impl Into<Value>) {
        self.peer().call("/sim/set_fault", json!({"name": name, "value": value.into()}));
    }

    /// What is true, whatever the robot's topics say.
    pub fn state(&self) -> sim::State {
        serde_json::from_value(self.peer().call("/sim/state", json!({}))).unwrap()
    }

    /// Asserts that the robot rests, and that no goal could move it.
    #[track_caller]
    pub fn assert_still(&self) {
        let state = self.state();
        assert!(!state.moving && !state.goal_active, "{state:?}");
    }

    pub fn signal_emergency(&self, data: bool) {
        self.peer().publish("/emergency_stop", "std_msgs/msg/Bool", json!({"data": data}));
    }

    pub fn wait_until_moving(&self) {
        super::wait_until("the robot to move", || self.state().moving);
    }

    /// To Nav2, 0 means no limit.
    #[track_caller]
    pub fn wait_until_limited_to(&self, mps: f64) {
        super::wait_until("the speed limit", || self.state().speed_limit_mps == mps);
    }

    pub fn wait_until_still(&self) {
        super::wait_until(
            "the robot to rest",
            || matches!(self.state(), it if !it.moving && !it.goal_active),
        );
    }

    #[track_caller]
    pub fn assert_never_commanded(&self) {
        let state = self.state();
        assert_eq!((state.goals_received, state.velocity_commands), (0, 0), "{state:?}");
    }
}
