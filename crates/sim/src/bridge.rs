//! The rosbridge side: connections, their subscriptions, and the frames on their way out.

use crate::faults::{Faults, Switch};
use serde::Deserialize;
use serde_json::Value;
use std::collections::{BTreeMap, VecDeque};
use std::fmt::Display;
use std::time::Duration;

/// For each connection: frames waiting behind a blocking call, subscriptions, and advertised topics.
const MAX_ENTRIES: usize = 4096;
const MAX_LAGGING_FRAMES: usize = 100_000;
/// With `odd_frames`, one of these precedes every answer and every tenth message.
const ODD_FRAMES: [&str; 9] = [
    "not JSON",
    "[]",
    r#"{"op":"status","level":"warning","msg":"odd"}"#,
    r#"{"op":"fragment","id":0,"data":"{\"op\"","num":0,"total":3.915715}"#,
    r#"{"op":"publish","topic":"/tf","msg":{"transforms":[{"header":null,"transform":{"translation":{"x":null}}}]}}"#,
    r#"{"op":"publish","topic":"/odom","msg":"odd"}"#,
    r#"{"op":"action_result","action":"/navigate_to_pose","values":{},"status":4,"result":true,"id":"someone else's"}"#,
    r#"{"op":"service_response","values":null,"id":7}"#,
    r#"{"op":"publish","topic":"/clock","msg":{"clock":{"sec":NaN"#,
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConnectionId(u64);

/// What the sockets have to do.
#[derive(Debug, Clone, PartialEq)]
pub enum Output {
    Send(ConnectionId, String),
    Close(ConnectionId),
}

/// A client's frame. Which fields count depends on `op`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Request {
    pub op: String,
    pub id: Value,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub topic: String,
    pub throttle_rate: u32,
    pub msg: Value,
    pub service: String,
    pub action: String,
    pub action_type: Option<String>,
    pub args: Value,
    pub feedback: bool,
}

/// Where an answer goes.
#[derive(Clone)]
pub(crate) struct Caller {
    pub connection: ConnectionId,
    pub id: Value,
    /// The service or the action.
    pub name: String,
}

impl Caller {
    /// Completes a frame whose `key` holds the name called.
    pub fn frame(&self, op: &str, key: &str, values: Value) -> Value {
        let mut frame = Value::from_iter([("op", op), (key, &self.name)]);
        frame["values"] = values;
        if !self.id.is_null() {
            frame["id"] = self.id.clone();
        }
        frame
    }
}

#[derive(Default)]
pub(crate) struct Subscription {
    ids: Vec<Value>,
    throttle: Duration,
    quiet_until: Duration,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Client,
    /// It came while connections are refused, and may only turn out to be `Control`.
    Unwelcome,
    /// Its last frame was for `/sim`, so `drop_connections` spares it.
    Control {
        welcome: bool,
    },
}

pub(crate) struct Connection {
    pub role: Role,
    pub blocked: bool,
    waiting: VecDeque<Request>,
    subscriptions: BTreeMap<String, Subscription>,
    pub advertised: BTreeMap<String, String>,
    /// The types that it gave when subscribing.
    pub expected: BTreeMap<String, String>,
}

#[derive(Default)]
pub(crate) struct Bridge {
    pub connections: BTreeMap<ConnectionId, Connection>,
    opened: u64,
    /// Frames not yet exposed to the link's faults, and whether each is an answer.
    fresh: Vec<(ConnectionId, String, bool)>,
    lagging: VecDeque<(Duration, Output)>,
    pub outputs: VecDeque<Output>,
    sent: usize,
    odd_sent: usize,
}

impl Bridge {
    pub fn open(&mut self, role: Role) -> ConnectionId {
        self.opened += 1;
        let id = ConnectionId(self.opened);
        let connection = Connection {
            role,
            blocked: false,
            waiting: VecDeque::new(),
            subscriptions: BTreeMap::new(),
            advertised: BTreeMap::new(),
            expected: BTreeMap::new(),
        };
        self.connections.insert(id, connection);
        id
    }

    pub fn close(&mut self, id: ConnectionId) {
        if self.connections.remove(&id).is_some() {
            self.outputs.push_back(Output::Close(id));
        }
    }

    pub fn enqueue(&mut self, id: ConnectionId, request: Request) {
        let Some(connection) = self.connections.get_mut(&id) else { return };
        let ids = connection.subscriptions.get(&request.topic).map_or(0, |found| found.ids.len());
        let sizes =
            [connection.waiting.len(), connection.expected.len(), connection.advertised.len(), ids];
        if sizes.iter().any(|size| *size >= MAX_ENTRIES) {
            return self.close(id);
        }
        connection.waiting.push_back(request);
    }

    /// The next frame of any connection that is free to handle one.
    pub fn next_request(&mut self) -> Option<(ConnectionId, Request)> {
        let mut free = self.connections.iter_mut().filter(|(_, connection)| !connection.blocked);
        free.find_map(|(id, connection)| Some((*id, connection.waiting.pop_front()?)))
    }

    pub fn set_blocked(&mut self, id: ConnectionId, blocked: bool) {
        if let Some(connection) = self.connections.get_mut(&id) {
            connection.blocked = blocked;
        }
    }

    pub fn subscribe(&mut self, id: ConnectionId, request: &Request, kind: String) {
        let Some(connection) = self.connections.get_mut(&id) else { return };
        connection.expected.insert(request.topic.clone(), kind);
        let subscription = connection.subscriptions.entry(request.topic.clone()).or_default();
        subscription.throttle = Duration::from_millis(request.throttle_rate.into());
        if !subscription.ids.contains(&request.id) {
            subscription.ids.push(request.id.clone());
        }
    }

    pub fn unsubscribe(&mut self, id: ConnectionId, request: &Request) {
        let Some(connection) = self.connections.get_mut(&id) else { return };
        let Some(subscription) = connection.subscriptions.get_mut(&request.topic) else { return };
        subscription.ids.retain(|id| !request.id.is_null() && *id != request.id);
        if subscription.ids.is_empty() {
            connection.subscriptions.remove(&request.topic);
            connection.expected.remove(&request.topic);
        }
    }

    pub fn is_subscribed(&self, topic: &str) -> bool {
        self.connections.values().any(|connection| connection.subscriptions.contains_key(topic))
    }

    /// Sends to every subscriber. The message is made only if there is one.
    pub fn publish<M: Display>(&mut self, topic: &str, now: Duration, message: impl FnOnce() -> M) {
        let mut due = self.connections.iter_mut().filter_map(|(id, connection)| {
            let subscription =
                connection.subscriptions.get_mut(topic).filter(|it| now >= it.quiet_until)?;
            subscription.quiet_until = now + subscription.throttle;
            Some(*id)
        });
        let Some(first) = due.next() else { return };
        let frame = publish_frame(topic, message());
        self.fresh.extend(due.chain([first]).map(|id| (id, frame.clone(), false)));
    }

    /// Gives a late subscriber what was latched.
    pub fn replay(&mut self, id: ConnectionId, topic: &str, message: impl Display) {
        self.fresh.push((id, publish_frame(topic, message), false));
    }

    pub fn send(&mut self, id: ConnectionId, frame: &Value) {
        self.fresh.push((id, frame.to_string(), false));
    }

    /// Sends the answer that a blocked connection was waiting for.
    pub fn answer(&mut self, id: ConnectionId, frame: &Value) {
        self.set_blocked(id, false);
        self.fresh.push((id, frame.to_string(), true));
    }

    /// Puts new frames through the link, and releases those whose lag is over.
    pub fn flush(&mut self, faults: &Faults, now: Duration) {
        for (id, frame, is_answer) in self.fresh.drain(..) {
            let lost = faults.has(Switch::Deaf) || self.lagging.len() >= MAX_LAGGING_FRAMES;
            if lost || !self.connections.contains_key(&id) {
                continue;
            }
            self.sent += 1;
            if faults.has(Switch::OddFrames) && (is_answer || self.sent.is_multiple_of(10)) {
                let odd = ODD_FRAMES[self.odd_sent % ODD_FRAMES.len()];
                self.odd_sent += 1;
                self.lagging.push_back((now, Output::Send(id, odd.into())));
            }
            self.lagging.push_back((now, Output::Send(id, frame)));
        }
        while let Some((_, output)) =
            self.lagging.pop_front_if(|(made, _)| *made + faults.lag <= now)
        {
            self.outputs.push_back(output);
        }
    }

    pub fn next_release(&self, faults: &Faults) -> Option<Duration> {
        self.lagging.front().map(|(made, _)| *made + faults.lag)
    }
}

fn publish_frame(topic: &str, message: impl Display) -> String {
    format!(r#"{{"op":"publish","topic":{},"msg":{message}}}"#, Value::from(topic))
}
