//! `compose.yaml` itself, with the built-in simulator. `.ci/containers` runs this.

use crate::support::*;
use serde_json::{Value, json};
use std::net::TcpListener;
use std::process::Command;

struct Stack {
    project: String,
    profile: &'static str,
    ports: [u16; 3],
}

fn docker(arguments: &[&str]) -> String {
    let mut command = Command::new("docker");
    command.args(arguments);
    Run::of(command, b"").ok().stdout.trim().into()
}

impl Stack {
    fn new(profile: &'static str) -> Self {
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let ports = listeners.each_ref().map(|it| it.local_addr().unwrap().port());
        Self { project: format!("rosclaw-test-{profile}{}", std::process::id()), profile, ports }
    }

    fn compose(&self, arguments: &[&str]) -> Run {
        let mut command = Command::new(std::env::var("ROSCLAW_TEST_COMPOSE").unwrap());
        command
            .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
            .env("ROSCLAW_SIM", "builtin")
            .env("ROSCLAW_CHAT_PORT", self.ports[0].to_string())
            .env("ROSCLAW_CONSOLE_PORT", self.ports[1].to_string())
            .env("ROSCLAW_MQTT_PORT", self.ports[2].to_string())
            .env("COMPOSE_PROFILES", self.profile)
            .args(["--project-name", &self.project])
            .args(arguments);
        Run::of(command, b"")
    }

    fn container(&self, service: &str) -> String {
        format!("{}-{service}-1", self.project)
    }

    fn exec(&self, service: &str, program: &[&str]) -> Run {
        let mut command = Command::new("docker");
        command.args(["exec", &self.container(service)]).args(program);
        Run::of(command, b"")
    }

    fn inspect(&self, service: &str) -> Value {
        serde_json::from_str(&docker(&["inspect", "-f", "{{json .}}", &self.container(service)]))
            .unwrap()
    }

    fn robot_network(&self) -> String {
        format!("{}_robot", self.project)
    }

    fn bridge_address(&self) -> String {
        let networks = &self.inspect("ros-sim")["NetworkSettings"]["Networks"];
        format!("{}:9090", networks[self.robot_network()]["IPAddress"].as_str().unwrap())
    }

    /// The simulator's own account of the robot.
    fn truth(&self) -> sim::State {
        let mut peer = Peer::connect(&format!("ws://{}", self.bridge_address()));
        serde_json::from_value(peer.call("/sim/state", json!({}))).unwrap()
    }

    fn wait_until_ready(&self) {
        wait_until("the stack to be ready", || {
            let status = self.exec("agentd", &["rosclaw", "status"]);
            status.code == Some(0) && status.stdout.contains("at rest")
        });
    }

    /// By the link that compose shows.
    fn chat(&self) -> Http {
        let logs = self.compose(&["logs", "agentd"]).ok().stdout;
        Http::at_link(logs.lines().rev().find_map(|line| line.split_once("ready: ")).unwrap().1)
    }

    fn receipts(&self) -> Vec<Value> {
        let listed = self.exec("rosclawd", &["rosclaw", "ledger", "list", "--json"]).ok().stdout;
        listed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Breaks something during a slow trip, and mends it. Gives the trip's receipt.
    fn interrupt(&self, fault: impl FnOnce(), mend: impl FnOnce(&dyn Fn() -> Value)) -> Value {
        self.wait_until_ready();
        let words = json!({"text": "以每秒0.05米的速度去1号角"});
        let (_, card) = self.chat().post("/v1/chat", &words);
        wait_until(&format!("the robot to move after {card}"), || self.truth().moving);
        fault();
        let of_trip = || self.receipts().into_iter().find(|it| it["trace_id"] == card["id"]);
        let receipt = || wait_for("the trip's receipt", of_trip);
        mend(&receipt);
        self.wait_until_ready();
        let state = self.truth();
        assert!(!state.moving && !state.goal_active && state.pose.x < 0.5, "{state:?}");
        receipt()
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.compose(&["logs"]).stdout);
        }
        self.compose(&["down", "--volumes", "--rmi", "all"]);
    }
}

#[test]
#[ignore = "needs Docker and a base image: run .ci/containers"]
fn the_stack_does_the_main_job_and_survives_its_faults() {
    let stack = Stack::new("");
    stack.compose(&["up", "--wait"]).ok();
    stack.wait_until_ready();
    let (_, answer) = stack.chat().post("/v1/chat", &json!({"text": "去充电桩", "wait": true}));
    assert_ends(&answer["receipts"][0], "COMPLETED");
    assert_eq!(answer["receipts"][0]["caller"]["uid"], 10002);
    let (status, taught) =
        stack.chat().post("/v1/places", &json!({"edit": "teach", "name": "printer"}));
    assert_eq!(status, 200, "{taught}");
    assert!(stack.exec("rosclawd", &["rosclaw", "doctor"]).ok().stdout.contains("printer"));

    let learned = || stack.exec("learner", &["rosclaw", "memory", "list"]).ok().stdout;
    assert!(learned().contains("was reached 1 of 1"), "{}", learned());

    only_loopback_is_published(&stack);
    agentd_is_kept_apart(&stack);
    a_cut_link_leaves_the_stop_to_the_deadman(&stack);
    a_killed_daemon_leaves_the_stop_to_the_deadman(&stack);
    a_killed_simulator_is_no_arrival(&stack);

    let before = stack.receipts();
    stack.compose(&["down"]).ok();
    stack.compose(&["up", "--wait"]).ok();
    assert_eq!((before.len(), stack.receipts()), (4, before));
    stack.exec("rosclawd", &["rosclaw", "ledger", "verify"]).ok();
}

#[test]
#[ignore = "needs Docker and a base image: run .ci/containers"]
fn the_fleet_profile_drives_two_sites_and_a_witness_sees_both() {
    let stack = Stack::new("fleet");
    stack.compose(&["up", "--wait"]).ok();
    for (site, daemon) in [("site-a", "rosclawd"), ("site-b", "rosclawd-b")] {
        let order = with(
            crate::integrations::fleet::order("trip", &crate::integrations::fleet::PATH[..2], 0, 2),
            "/serialNumber",
            site,
        );
        let (topic, order) = (format!("uagv/v2/rosclaw/{site}/order"), order.to_string());
        wait_until("two verified receipts", || {
            stack
                .exec(
                    "mosquitto",
                    &["mosquitto_pub", "-h", "127.0.0.1", "-t", &topic, "-m", &order],
                )
                .ok();
            let listed = stack.exec(daemon, &["rosclaw", "ledger", "list", "--json"]).ok().stdout;
            listed.lines().filter(|line| line.contains("TASK_VERIFIED")).count() == 2
        });
        wait_until("the witness", || {
            let rows =
                stack.exec(daemon, &["rosclaw", "ledger", "checkpoint"]).json()["length"].take();
            let told = stack.exec("witness", &["rosclaw", "ledger", "witness"]).stdout;
            told.contains(&format!("OK {site}: {rows} rows"))
        });
    }
}

fn only_loopback_is_published(stack: &Stack) {
    for (service, count) in [("ros-sim", 0), ("rosclawd", 1), ("agentd", 1)] {
        let published = docker(&["port", &stack.container(service)]);
        assert_eq!(published.lines().count(), count, "{service}: {published}");
        assert!(published.lines().all(|line| line.contains("-> 127.0.0.1:")), "{published}");
        assert_ne!(stack.exec(service, &["id", "-u"]).ok().stdout.trim(), "0");
    }
}

/// From a shell in its container, which Landlock does not bind. rosclawd is the control.
fn agentd_is_kept_apart(stack: &Stack) {
    let connect = |service, address: &str| {
        let curl = ["curl", "-s", "-m", "2", "-w", "%{num_connects}", &format!("http://{address}")];
        stack.exec(service, &curl).stdout
    };
    let bridge = stack.bridge_address();
    assert_eq!([connect("rosclawd", &bridge), connect("agentd", &bridge)], ["1", "0"]);
    let networks = stack.inspect("agentd")["NetworkSettings"]["Networks"].take();
    assert_eq!(
        Vec::from_iter(networks.as_object().unwrap().keys()),
        [&format!("{}_chat", stack.project)]
    );

    let find = ["find", "/var/lib/rosclaw", "-name", "ledger.sqlite3", "-o", "-name", "admin.sock"];
    let found = |service| stack.exec(service, &find).ok().stdout.lines().count();
    assert_eq!([found("rosclawd"), found("agentd")], [2, 0]);
    stack.exec("agentd", &["rm", "/var/lib/rosclaw/run/rosclawd.sock"]).fails_with("Read-only");
}

fn a_cut_link_leaves_the_stop_to_the_deadman(stack: &Stack) {
    let (network, daemon) = (stack.robot_network(), stack.container("rosclawd"));
    let cut = || drop(docker(&["network", "disconnect", &network, &daemon]));
    let receipt = stack.interrupt(cut, |receipt| {
        receipt();
        wait_until("the robot to rest", || !stack.truth().moving);
        docker(&["network", "connect", &network, &daemon]);
    });
    assert_ends(&receipt, "OUTCOME_UNKNOWN LINK_LOST");
}

fn a_killed_daemon_leaves_the_stop_to_the_deadman(stack: &Stack) {
    let daemon = stack.container("rosclawd");
    let receipt = stack.interrupt(
        || drop(docker(&["kill", &daemon])),
        |_| {
            wait_until("the robot to rest", || !stack.truth().moving);
            docker(&["start", &daemon]);
        },
    );
    assert_ends(&receipt, "OUTCOME_UNKNOWN DAEMON_RESTARTED");
}

fn a_killed_simulator_is_no_arrival(stack: &Stack) {
    let simulator = stack.container("ros-sim");
    let receipt = stack.interrupt(
        || drop(docker(&["kill", &simulator])),
        |receipt| {
            receipt();
            docker(&["start", &simulator]);
        },
    );
    assert_ends(&receipt, "OUTCOME_UNKNOWN LINK_LOST");
    assert_eq!(stack.truth().goals_received, 0, "the goal was sent again");
}
