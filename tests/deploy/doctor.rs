//! `rosclaw doctor`: each fault is named with its fix, and only what matters fails.

use crate::support::*;
use serde_json::{Value, json};

/// The findings that are not `ok`, as `verdict check`. Each must have a fix.
fn problems(run: &Run) -> Vec<String> {
    let report = run.json();
    assert_eq!(run.code, Some(i32::from(report["ready"] == false)), "{run:#?}");
    let problems = report["checks"].as_array().unwrap().iter().filter(|it| it["verdict"] != "ok");
    let name = |it: &Value| {
        assert!(it["fix"].as_str().is_some_and(|fix| !fix.is_empty()), "{it}");
        format!("{} {}", it["verdict"].as_str().unwrap(), it["check"].as_str().unwrap())
    };
    problems.map(name).collect()
}

#[track_caller]
fn assert_finds(run: &Run, expected: &[&str]) {
    let found = problems(run);
    // These depend on the kernel, on optional parts, or on there being no daemon.
    let aside = ["note confinement", "note model", "note mujoco", "fail socket", "fail agentd"];
    let found: Vec<_> = found.iter().filter(|it| !aside.contains(&it.as_str())).collect();
    assert_eq!(found, expected, "{:#}", run.json());
}

#[test]
fn a_working_home_passes_and_a_stopped_or_latched_one_does_not() {
    let mut site = Site::empty();
    site.run(&["doctor"]).fails_with("fix: Start it with `rosclaw up`");
    assert_eq!(std::fs::read_dir(site.path("")).unwrap().count(), 0);
    site.start(&["up", "--listen", "127.0.0.1:0"]);
    let healthy = site.run(&["doctor", "--json"]).ok();
    assert_finds(&healthy, &[]);
    assert!(healthy.stdout.contains("Nav2 stops within 0.25 m"), "{healthy:?}");
    site.run(&["estop"]).ok();
    site.run(&["doctor"]).fails_with("rosclaw estop clear");
}

#[test]
fn a_stopped_home_is_checked_on_the_site_that_it_remembers() {
    let mut site = Site::up(&["--site", "office"]);
    assert_finds(&site.run(&["doctor", "--json"]).ok(), &[]);
    site.process = None;
    assert_finds(&site.run(&["doctor", "--json"]).fails_with("not answering"), &[]);
}

#[test]
fn each_fault_of_the_robot_is_named_and_nothing_is_sent_to_it() {
    let stamped = "[bodies.a.ros]\nvelocity_type = 'twist'";
    let tight = "[bodies.a.tolerances.'nav2.navigate_to_pose']\nposition_error_m = 0.1";
    let unsure = ["--no-clock", "--fault", "poor_localisation", "--fault", "no_laser"];
    let cases: [(&[&str], &str, &str, &[&str]); 14] = [
        (&["--bridge", "2.0.8"], "SIMULATION", "", &["note threading"]),
        (&["--fault", "inactive"], "SIMULATION", "", &["fail nav2"]),
        (&["--no-nav2"], "SIMULATION", "", &["fail nav2", "fail tf", "fail map"]),
        (&["--fault", "tf_stale"], "SIMULATION", "", &["fail tf"]),
        (&["--no-clock"], "SIMULATION", "", &["fail clock"]),
        (&["--fault", "no_deadman"], "SIMULATION", "", &["note deadman"]),
        (&["--distro", "kilted"], "SIMULATION", stamped, &["fail cmd_vel"]),
        (&[], "SIMULATION", "[bodies.a.ros]\nscan_topic = 'laser'", &["note scan"]),
        (&[], "SIMULATION", tight, &[]),
        (&["--fault", "no_laser"], "SIMULATION", tight, &["note scan", "fail tolerance"]),
        (&["--fault", "kidnap=1,1,2"], "SIMULATION", "", &["fail tf"]),
        (&["--no-clock", "--fault", "no_deadman"], "REAL", "", &["fail deadman", "note braking"]),
        (&unsure[..3], "REAL", "", &["note braking"]),
        (&unsure, "REAL", "", &["fail tf", "note scan", "note braking"]),
    ];
    std::thread::scope(|scope| {
        for (simulator, mode, settings, expected) in cases {
            scope.spawn(move || {
                let site = Site::beside_simulator(simulator);
                site.write("rosclaw.toml", settings);
                let doctor = ["doctor", "--json", "--rosbridge", site.sim().url(), "--mode", mode];
                assert_finds(&site.run(&doctor), expected);
                site.sim().assert_never_commanded();
                assert_eq!(site.sim().state().cancel_calls, 0);
            });
        }
    });
}

#[test]
fn it_sends_no_heartbeat_that_would_call_off_the_deadman() {
    let site = Site::beside_simulator(&[]);
    let mut peer = site.sim().peer();
    peer.send(rosbridge::op::subscribe("/rosclaw/heartbeat", "std_msgs/msg/String"));
    peer.call("/sim/state", json!({}));
    site.run(&["doctor", "--rosbridge", site.sim().url()]).fails_with("ok    deadman");
    peer.send(rosbridge::op::call_service("last", "/sim/state", json!({})));
    assert_eq!(peer.next(|_| true)["id"], "last");
}

#[test]
fn a_bridge_that_is_down_is_named_without_its_secret() {
    let url = format!("{}/?key=s3cret", Simulator::start(&[]).url());
    let run = Site::empty().run(&["doctor", "--json", "--rosbridge", &url]);
    assert_finds(&run, &["fail rosbridge"]);
    assert!(!run.stdout.contains("s3cret"));
}

#[test]
fn each_fault_of_the_home_is_named() {
    let in_pillar = "[places.a]\nnames = ['a']\nx = 0.2\ny = 0.6\n";
    let one_good = format!("{in_pillar}[places.b]\nnames = ['b']\nx = -2.0\ny = -0.5");
    let cases: [(&str, &str, &[&str], &str); 8] = [
        ("zones.toml", "[zones", &["fail zones"], "zones.toml"),
        ("rosclaw.toml", "[bodies.a]\nradius = 1", &["fail settings"], "radius"),
        ("rosclaw.toml", "[bodies.a]\npacks = ['mine']", &["fail packs"], "mine"),
        ("rosclaw.toml", "[bodies.a]\nmap = 'gone.yaml'", &["fail map"], "gone.yaml"),
        ("rosclaw.toml", "[[agent.models]]\nurl = 'x'\nmodel = 'm'", &["fail model"], "`url`"),
        ("semantic-places.toml", "[places.a]\nx = 1", &["fail places"], "names"),
        ("semantic-places.toml", &one_good, &["note places"], "The nearest pose that fits"),
        ("semantic-places.toml", in_pillar, &["fail places", "note places"], "no place"),
    ];
    for (file, text, expected, words) in cases {
        let site = Site::empty();
        site.write(file, text);
        assert_finds(&site.run(&["doctor", "--json"]).fails_with(words), expected);
    }
}

#[test]
fn a_map_whose_unknown_cells_load_as_free_is_pointed_out() {
    let site = Site::empty();
    site.write("map.pgm", &format!("P2 8 8 255 {}", "205 ".repeat(64)));
    site.write("semantic-places.toml", "[places.a]\nnames = ['a']\nx = 4.0\ny = 4.0");
    let yaml =
        "image: map.pgm\nresolution: 1.0\norigin: [0, 0, 0]\nnegate: 0\noccupied_thresh: 0.65";
    site.write("map.yaml", &format!("{yaml}\nfree_thresh: 0.25"));
    let run = site.run(&["doctor", "--json", "--map", "map.yaml"]).fails_with("free_thresh: 0.196");
    assert_finds(&run, &["note map"]);
}

#[test]
fn an_edited_ledger_fails() {
    let mut site = Site::daemon(&[]);
    site.process = None;
    let ledger = rusqlite::Connection::open(site.path("daemon/ledger.sqlite3")).unwrap();
    ledger
        .set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)
        .unwrap();
    ledger.execute("UPDATE events SET body = body || ' ' WHERE seq = 1", []).unwrap();
    drop(ledger);
    assert_finds(&site.run(&["doctor", "--json"]).fails_with("set-aside"), &["fail ledger"]);
}
