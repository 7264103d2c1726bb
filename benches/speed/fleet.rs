//! A VDA 5050 order, from a master through a real Mosquitto to the robot.

use crate::measure::{Samples, Table};
use crate::robot::Robot;
use crate::stage::Stage;
use rumqttc::{Client, Event, MqttOptions, Packet, QoS};
use serde_json::{Value, json};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

const TOPICS: &str = "uagv/v2/rosclaw/r0";

pub fn run(table: &Table) {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let mut beside = Stage::new();
    let settings = format!("listener {port} 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true");
    beside.write("broker.conf", settings);
    let mut broker = Command::new("mosquitto");
    if beside.adopt(broker.arg("-c").arg(beside.path("broker.conf")).stderr(Stdio::null())).is_err()
    {
        return eprintln!("The fleet's rows are left out: mosquitto is not on the PATH.");
    }
    (0..500).find(|_| TcpStream::connect(("127.0.0.1", port)).map_err(pause).is_ok()).unwrap();
    table.scaled(["a fleet order of 20 nodes to its goal on the wire"], |scale| {
        [time_orders(port, 20 * scale)]
    });
}

fn pause<T>(_: T) {
    sleep(Duration::from_millis(10));
}

fn time_orders(port: u16, nodes: usize) -> Samples {
    let (robots, mut stage) = ([Robot::start(false)], Stage::new());
    stage.start_bodies(&robots, "");
    let mut options = MqttOptions::new(format!("master-{nodes}"), "127.0.0.1", port);
    options.set_max_packet_size(1 << 20, 1 << 20);
    let (master, mut connection) = Client::new(options, 10);
    connection.eventloop.network_options.set_tcp_nodelay(true);
    master.subscribe(format!("{TOPICS}/state"), QoS::AtMostOnce).unwrap();
    stage.start(&["fleet", "--mqtt", &format!("mqtt://127.0.0.1:{port}")]);
    let mut until = |wanted: &dyn Fn(&Value) -> bool| loop {
        if let Event::Incoming(Packet::Publish(state)) = connection.recv().unwrap().unwrap() {
            let state: Value = serde_json::from_slice(&state.payload).unwrap();
            assert_eq!(state["errors"], json!([]));
            if wanted(&state) {
                break;
            }
        }
    };
    let send = |topic: &str, mut message: Value| {
        (message["headerId"], message["timestamp"]) = (json!(0), json!(jiff::Timestamp::now()));
        (message["version"], message["manufacturer"]) = (json!("2.1.0"), json!("rosclaw"));
        message["serialNumber"] = json!("r0");
        master
            .publish(format!("{TOPICS}/{topic}"), QoS::AtMostOnce, false, message.to_string())
            .unwrap();
        Instant::now()
    };
    Samples::of(30, |serial| {
        sleep(Duration::from_millis(60));
        let began = send("order", order(serial, nodes));
        until(&|state| state["lastNodeId"] == format!("n{serial}-1") && state["driving"] == false);
        let id = format!("c{serial}");
        let cancel = json!({"actionId": id, "actionType": "cancelOrder", "blockingType": "HARD"});
        send("instantActions", json!({"actions": [cancel]}));
        until(&|state| state["nodeStates"] == json!([]));
        // The first of two goals, since the vehicle drives to the first node too.
        robots[0].arrivals.try_iter().min().unwrap() - began
    })
}

/// From where the order before it ended. One edge is released, and the rest is the horizon.
fn order(serial: usize, count: usize) -> Value {
    let id = |n: usize| format!("n{serial}-{n}");
    let node = |n: usize| {
        let position = json!({"x": -(((serial + n) % 2) as f64), "y": 0.0, "mapId": "map"});
        json!({
            "nodeId": id(n), "sequenceId": 2 * n, "released": n < 2, "actions": [],
            "nodePosition": position,
        })
    };
    let edge = |n: usize| {
        json!({
            "edgeId": format!("e{n}"), "sequenceId": 2 * n - 1, "released": n < 2, "actions": [],
            "startNodeId": id(n - 1), "endNodeId": id(n),
        })
    };
    json!({
        "orderId": id(0), "orderUpdateId": 0,
        "nodes": Value::from_iter((0..count).map(node)),
        "edges": Value::from_iter((1..count).map(edge)),
    })
}
