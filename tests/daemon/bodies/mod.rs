//! Capabilities and bodies that come from pack files alone.

mod arm;
mod declared;
mod executors;
mod workers;

use crate::support::*;
use pack::Files;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

fn put(files: &mut Files, file: &str, text: &str) {
    files.0.insert(file.into(), text.into());
}

fn text(files: &Files, file: &str) -> String {
    String::from_utf8(files.0[file].clone()).unwrap()
}

/// Signs the pack in the folder `name`, and installs it as first-party.
fn sign_and_install(site: &Site, name: &str) {
    let key = site.run(&["pack", "keygen"]).ok().stdout;
    site.run(&["pack", "sign", name]).ok();
    site.run(&["pack", "install", name, "--trust", key.trim(), "--first-party"]).ok();
}

/// A capability `id` that takes any arguments, with `rest` after the keys that all have.
fn add_capability(files: &mut Files, id: &str, rest: &str) {
    let text = format!(
        "id = {id:?}\ncontract = \"any\"\ndescription = \"A test.\"\neffect_domain = \"simulation_state\"\n\
         deadline_ms = {{ default = 600_000, max = 600_000 }}\nlease_ms = {{ default = 120_000, max = 600_000 }}\n{rest}"
    );
    put(files, &format!("capabilities/{id}.toml"), &text);
    put(files, "schemas/any.json", r#"{"type": "object"}"#);
}

/// rosclawd on a simulator, with the scaffold's pack and this capability, `test`, beside Nav2's.
fn declaring(capability: &str, simulator_options: &[&str]) -> Site {
    let mut site = Site::beside_simulator(simulator_options);
    let mut files = pack::scaffold("mine").unwrap();
    let more = r#"
        [readings.run_m]
        topic = "odom"
        type = "nav_msgs/msg/Odometry"
        field = "/pose/pose/position/x"
        [readings.absent]
        topic = "absent"
        type = "std_msgs/msg/Bool"
        [limits]
        nav_speed_mps = 0.1
        localisation_xy_m = 0.6
        localisation_yaw_rad = 0.5
    "#;
    let manifest = text(&files, "pack.toml") + more;
    put(&mut files, "pack.toml", &manifest);
    add_capability(&mut files, "test", &format!("executor = \"ros\"\n{capability}"));
    files.write(&site.path("mine")).unwrap();
    sign_and_install(&site, "mine");
    site.write("rosclaw.toml", "[bodies.turtlebot3]\npacks = [\"nav2-sim\", \"mine\"]\n");
    site.start_daemon("SIMULATION");
    site.wait_until_ready();
    site
}

/// rosclawd with one body, `ur5e`: the arm's pack, with `program` in place of MuJoCo.
fn scripted(program: &str) -> Site {
    let mut site = Site::empty();
    let mut files = Files::bundled("ur5e-sim").unwrap();
    let manifest = text(&files, "pack.toml")
        .replace("ur5e-sim", "mine")
        .replace("builtin = \"arm\"", "program = \"worker.sh\"");
    put(&mut files, "pack.toml", &(manifest + "pid = { show = true }\ngrip = {}\n"));
    put(&mut files, "worker.sh", program);
    let grip = "executor = \"worker\"\nfixture = { grip = \"shut\" }\nobserve_within_ms = 200\n\
        expects = [{ reading = \"grip\", require = { one_of = [\"shut\"] }, code = \"NOT_GRIPPED\" }]";
    add_capability(&mut files, "grip", grip);
    files.write(&site.path("mine")).unwrap();
    sign_and_install(&site, "mine");
    site.write("rosclaw.toml", "[bodies.ur5e]\nworker = \"mine\"\n");
    site.start(&["rosclawd"]);
    site
}

/// Its payload tells it how to behave.
const WORKER: &str = include_str!("worker.sh");
const HONEST: f64 = 0.0;
const ENDLESS: f64 = 1.5;
const LYING: f64 = 2.5;
const UNSTOPPABLE: f64 = 3.5;

fn to_arm(capability_id: &str, target: [f64; 3], payload_kg: f64) -> Value {
    let arguments = json!({"target": target, "payload_kg": payload_kg});
    with(envelope(capability_id, arguments), "/body_id", "ur5e")
}

fn to_script(capability_id: &str, behaviour: f64) -> Value {
    to_arm(capability_id, [0.4, 0.0, 0.4], behaviour)
}

fn script_pid(site: &Site) -> Pid {
    let pid = wait_for("the worker", || site.body()["condition"]["readings"]["pid"].as_i64());
    Pid::from_raw(pid as i32).unwrap()
}

fn signal(pid: Pid, signal: Signal) {
    kill_process(pid, signal).unwrap();
}

/// A process that has ended but was not yet waited for counts as gone.
fn wait_until_gone(pid: Pid) {
    wait_until("the worker to end", || {
        let mut ps = std::process::Command::new("ps");
        let state = ps.args(["-o", "stat=", "-p", &pid.as_raw_pid().to_string()]).output().unwrap();
        state.stdout.trim_ascii().first().is_none_or(|letter| *letter == b'Z')
    });
}
