//! The life of `rosclaw up`, and the exit statuses of the commands.
#![cfg(target_os = "linux")]

use crate::support::*;
use rustix::process::{Pid, Signal, kill_process};
use std::fs;

/// The id and command line of each live process that was started on this home by `up`.
fn children(site: &Site) -> Vec<(Pid, String)> {
    let home = format!("--home {} ", site.path("").components().as_path().display());
    let processes = fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| {
        let id = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        Some((id, fs::read_to_string(entry.path().join("cmdline")).ok()?.replace('\0', " ")))
    });
    processes.filter(|(_, line)| line.contains(&home)).collect()
}

fn child(site: &Site, name: &str) -> Option<Pid> {
    let named = |(_, line): &(Pid, String)| line.contains(&format!(" {name} --home"));
    children(site).into_iter().find(named).map(|(id, _)| id)
}

fn goes_to_the_charger(site: &Site) {
    let answer = site.run(&["say", "--json", "go to the charger"]).ok().json();
    assert_ends(&answer["receipts"][0], "COMPLETED");
}

#[test]
fn two_homes_run_at_once_and_are_ready_when_they_say_so() {
    let sites = [(); 2].map(|()| Site::up(&["--sim-speed", "10"]));
    for site in sites.iter().rev() {
        goes_to_the_charger(site);
        let link = &site.process.as_ref().unwrap().url;
        let (origin, token) = link.split_once("/#token=").unwrap();
        assert!(origin.starts_with("http://127.0.0.1:") && token.len() >= 32, "{link}");
        assert!(site.path("rosclaw.toml").exists() && site.path("semantic-places.toml").exists());
        assert_eq!(site.receipts().len(), 1);
    }
}

#[test]
fn each_simulated_body_is_a_robot_of_its_own() {
    let mut site = Site::empty();
    site.write("rosclaw.toml", "[bodies.turtlebot3]\n[bodies.waffle]");
    site.start(&["up", "--listen", "127.0.0.1:0", "--sim-speed", "10"]);
    assert_ends(&site.submit(&with(go_to(CHARGER), "/body_id", "waffle")), "COMPLETED");
    let other = site.submit(&go_to(CHARGER));
    assert_eq!(other["verification"]["start_pose"]["x"], SPAWN[0], "{other:#}");
}

fn ends_mid_trip(signal: Signal, status: Option<i32>) {
    let mut site = Site::up(&[]);
    let trip = site.set_off();
    assert!(
        ["sim", "rosclawd", "agentd", "learner"].iter().all(|name| child(&site, name).is_some())
    );
    assert_eq!(site.process.take().unwrap().end_with(signal), status);
    if status.is_some() {
        assert_eq!(children(&site), []);
    }
    wait_until("the children to end", || children(&site).is_empty());
    let [receipt] = &site.receipts()[..] else { panic!("{:#?}", site.receipts()) };
    assert_eq!(receipt["action_id"], trip);
    assert_ends(receipt, "CANCELLED SHUTTING_DOWN");
    assert!(receipt["stop"]["at_rest_after_ms"].is_u64(), "{receipt:#}");
}

cases! { ends_mid_trip:
    sigterm_stops_the_robot_then_all_three(Signal::TERM, Some(0));
    ctrl_c_stops_the_robot_then_all_three(Signal::INT, Some(0));
    its_children_stop_the_robot_and_die_with_it(Signal::KILL, None);
}

#[test]
fn a_shutdown_leaves_an_outside_robot_as_it_was_found() {
    let mut site = Site::chatting(&[]);
    site.set_off();
    site.process = None;
    site.sim().assert_still();
    site.sim().wait_until_limited_to(0.0);
    assert_eq!(site.sim().state().deadman_trips, 0);
}

#[test]
fn a_killed_child_is_started_again() {
    let site = Site::up(&["--sim-speed", "10"]);
    for name in ["sim", "rosclawd", "agentd", "learner"] {
        let killed = child(&site, name).unwrap();
        kill_process(killed, Signal::KILL).unwrap();
        wait_until("its restart", || child(&site, name).is_some_and(|id| id != killed));
        wait_until("a trip", || site.run(&["say", "go to the charger"]).code == Some(0));
    }
    // The link that was printed at the start still works.
    let chat = serde_json::json!({"text": "go to spawn", "wait": true});
    assert_ends(&site.agent().post("/v1/chat", &chat).1["receipts"][0], "COMPLETED");
}

#[test]
fn a_secret_in_the_bridge_url_reaches_no_command_line() {
    let mut site = Site::beside_simulator(&[]);
    let mut command = site.command(&["up", "--listen", "127.0.0.1:0"]);
    command.env("ROSCLAW_ROSBRIDGE", format!("{}/?key=hunter2", site.sim().url()));
    site.start_logged(command);
    assert_eq!(site.body()["mode"], "SHADOW");
    site.wait_until_ready();
    let children = children(&site);
    assert!(children.len() >= 2 && !format!("{children:?}").contains("hunter2"), "{children:?}");
}

#[test]
fn exit_statuses() {
    let mut site = Site::beside_simulator(&[]);
    let misuses: [&[&str]; _] = [
        &[],
        &["fly"],
        &["submit"],
        &["up", "--sim-speed", "0"],
        &["up", "--mode", "LIVE"],
        &["grant", "--caller", "cli", "--area", "1,2"],
    ];
    for arguments in misuses {
        assert_eq!(site.run(arguments).code, Some(2), "{arguments:?}");
    }
    site.write("trip.json", &go_to(SPAWN).to_string());
    for arguments in [&["status"][..], &["submit", "trip.json"], &["estop"], &["arm"], &["console"]]
    {
        site.run(arguments).fails_with("rosclawd is not answering");
    }
    assert_eq!(site.run(&["status", "--json"]).json()["ready"], false);

    site.start_daemon("SIMULATION");
    site.wait_until_ready();
    site.run(&["submit", "missing.json"]).fails_with("missing.json");
    site.run_with_input(&["submit", "-"], "{").fails_with("ENVELOPE_INVALID");
    site.run_with_input(&["submit", "-"], go_to([50.0, 0.0, 0.0]).to_string())
        .fails_with("GOAL_OFF_MAP");
    site.run(&["submit", "trip.json"]).ok();
    site.run(&["stop"]).ok();
}
