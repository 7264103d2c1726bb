//! A fleet manager of the test's own. It holds every message that it hears to the standard's schemas.

use crate::support::{RUNTIME, wait_for, wait_until, with};
use rumqttc::{AsyncClient, Event, MqttOptions, Packet, QoS};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

const SCHEMAS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/vda5050");

/// The path of most tests, from spawn.
pub const PATH: [(&str, f64, f64); 4] =
    [("a", -2.0, -0.5), ("b", -1.2, -0.5), ("c", -0.6, 0.5), ("d", -1.8, 0.5)];

pub struct Master {
    client: AsyncClient,
    heard: Arc<Mutex<Vec<(String, Value)>>>,
    pub serial: String,
    listening: tokio::task::JoinHandle<()>,
}

impl Master {
    pub fn connect(port: u16) -> Self {
        let options = MqttOptions::new("master", "127.0.0.1", port);
        let (client, mut connection) = AsyncClient::new(options, 100);
        connection.mqtt_options.set_max_packet_size(1 << 24, 1 << 24);
        let heard = Arc::new(Mutex::new(Vec::new()));
        let (subscriber, log) = (client.clone(), heard.clone());
        let listening = RUNTIME.spawn(async move {
            loop {
                let note = |topic, message| log.lock().unwrap().push((topic, message));
                match connection.poll().await {
                    Ok(Event::Incoming(Packet::ConnAck(_))) => {
                        subscriber.try_subscribe("#", QoS::AtLeastOnce).unwrap();
                    }
                    Ok(Event::Incoming(Packet::SubAck(_))) => note("subscribed".into(), json!(0)),
                    Ok(Event::Incoming(Packet::Publish(it))) => {
                        note(it.topic, serde_json::from_slice(&it.payload).unwrap_or_default());
                    }
                    Ok(_) => {}
                    Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
                }
            }
        });
        let master = Self { client, heard, serial: "turtlebot3".into(), listening };
        wait_until("the master to connect", || !master.on("subscribed").is_empty());
        master
    }

    pub fn topic(&self, name: &str) -> String {
        format!("uagv/v2/rosclaw/{}/{name}", self.serial)
    }

    pub fn on(&self, topic: &str) -> Vec<Value> {
        let heard = self.heard.lock().unwrap();
        heard.iter().filter(|(on, _)| on == topic).map(|(_, message)| message.clone()).collect()
    }

    pub fn all(&self, name: &str) -> Vec<Value> {
        self.on(&self.topic(name))
    }

    /// Waits until the latest message on one of the vehicle's topics is as wanted.
    #[track_caller]
    pub fn latest(&self, name: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        wait_for(name, || self.all(name).pop().filter(&wanted))
    }

    #[track_caller]
    pub fn state(&self, wanted: impl Fn(&Value) -> bool) -> Value {
        self.latest("state", wanted)
    }

    #[track_caller]
    pub fn sees_connection(&self, state: &str) {
        self.latest("connection", |it| it["connectionState"] == state);
    }

    #[track_caller]
    pub fn sees_done_at(&self, node: &str) -> Value {
        self.state(|it| it["lastNodeId"] == node && it["nodeStates"] == json!([]))
    }

    #[track_caller]
    pub fn sees_error(&self, error_type: &str) -> Value {
        let find = |state: &Value| {
            state["errors"].as_array()?.iter().find(|it| it["errorType"] == error_type).cloned()
        };
        find(&self.state(|state| find(state).is_some())).unwrap()
    }

    #[track_caller]
    pub fn sees_action(&self, action_id: &str, status: &str) -> Value {
        let is_it = |it: &Value| it["actionId"] == action_id && it["actionStatus"] == status;
        self.state(|state| state["actionStates"].as_array().unwrap().iter().any(is_it))
    }

    pub fn publish(&self, topic: &str, message: &Value, retain: bool) {
        self.client.try_publish(topic, QoS::AtLeastOnce, retain, message.to_string()).unwrap();
    }

    pub fn send(&self, order: &Value) {
        let order = with(order.clone(), "/serialNumber", &*self.serial);
        self.publish(&self.topic("order"), &order, false);
    }

    /// Sends an instant action whose id is its type, and returns the message.
    pub fn act(&self, action_type: &str) -> Value {
        let message = with_header(json!({"actions": [action(action_type)]}));
        self.publish(&self.topic("instantActions"), &message, false);
        message
    }
}

fn with_header(mut message: Value) -> Value {
    static HEADER_ID: AtomicU32 = AtomicU32::new(0);
    message["headerId"] = HEADER_ID.fetch_add(1, SeqCst).into();
    message["timestamp"] = jiff::Timestamp::now().to_string().into();
    (message["version"], message["manufacturer"]) = ("2.1.0".into(), "rosclaw".into());
    message["serialNumber"] = "turtlebot3".into();
    message
}

/// An order along `path[from..]`, whose base ends before `path[horizon]`.
pub fn order(id: &str, path: &[(&str, f64, f64)], from: usize, horizon: usize) -> Value {
    let nodes = (from..path.len()).map(|n| {
        json!({
            "nodeId": path[n].0, "sequenceId": 2 * n, "released": n < horizon, "actions": [],
            "nodePosition": {"x": path[n].1, "y": path[n].2, "mapId": "map"},
        })
    });
    let edges = (from + 1..path.len()).map(|n| {
        json!({
            "edgeId": format!("e{n}"), "sequenceId": 2 * n - 1, "released": n < horizon,
            "startNodeId": path[n - 1].0, "endNodeId": path[n].0, "actions": [],
        })
    });
    let (nodes, edges) = (Value::from_iter(nodes), Value::from_iter(edges));
    with_header(json!({"orderId": id, "orderUpdateId": from, "nodes": nodes, "edges": edges}))
}

pub fn action(action_type: &str) -> Value {
    json!({"actionId": action_type, "actionType": action_type, "blockingType": "HARD"})
}

impl Drop for Master {
    fn drop(&mut self) {
        self.listening.abort();
        if std::thread::panicking() {
            return eprintln!("the last state: {:#}", self.all("state").pop().unwrap_or_default());
        }
        let mut validators = BTreeMap::new();
        let heard = self.heard.lock().unwrap();
        for (topic, message) in heard.iter().filter(|(topic, _)| topic.starts_with("uagv/")) {
            let name = topic.rsplit('/').next().unwrap();
            let validator = validators.entry(name).or_insert_with(|| {
                let schema = std::fs::read(format!("{SCHEMAS}/{name}.schema")).unwrap();
                let options = jsonschema::options().should_validate_formats(true);
                options.build(&serde_json::from_slice(&schema).unwrap()).unwrap()
            });
            validator.validate(message).unwrap_or_else(|error| panic!("{topic}: {error}"));
        }
    }
}
