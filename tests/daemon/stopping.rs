//! Stop and e-stop, whatever the bridge and however busy the daemon.

use crate::support::*;
use reqwest::Method;
use rustix::process::Signal;
use serde_json::{Value, json};
use std::io::Write;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

#[track_caller]
fn assert_stopped(site: &Site, action_id: &str, code: &str) {
    let receipt = site.receipt(action_id);
    assert_ends(&receipt, &format!("CANCELLED {code}"));
    let after_ms = |fact: &str| receipt["stop"][fact].as_u64().unwrap();
    assert!(after_ms("sent_after_ms") < after_ms("at_rest_after_ms"), "{receipt:#}");
    site.sim().assert_still();
}

fn stops_on(bridge: &str) {
    let site = Site::daemon(&["--bridge", bridge]);
    let trip = site.set_off();
    let answer = site.run(&["stop", "--json"]).ok().json();
    site.sim().assert_still();
    assert_eq!(answer["stopped"], json!([trip]));
    assert_stopped(&site, &trip, "STOPPED");

    // A cancel right behind its goal finds nothing, or is lost.
    site.wait_until_ready();
    let trip = site.begin(&slow_trip());
    site.socket().post("/v1/stop", &json!({}));
    assert_ends(&site.receipt(&trip), "CANCELLED STOPPED");
    site.sim().assert_still();

    site.wait_until_ready();
    assert_ends(&site.submit(&go_to(SPAWN)), "COMPLETED");
}

cases! { stops_on:
    bridge_2_7_1("2.7.1");
    bridge_2_1_0("2.1.0");
    bridge_2_1_0_threaded("2.1.0-threaded");
    bridge_2_0_8("2.0.8");
}

#[test]
fn an_odd_request_still_stops() {
    let site = Site::daemon(&[]);
    for body in ["", "stop!", r#"{"body_id": "r2d2"}"#] {
        let trip = site.set_off();
        let request = site.socket().request(Method::POST, "/v1/stop").body(body);
        assert_eq!(Http::try_send(request).unwrap().0, 200);
        assert_stopped(&site, &trip, "STOPPED");
    }
}

#[test]
fn a_stop_counts_though_its_sender_is_gone_before_it_is_read() {
    let mut site = Site::empty();
    site.start(&["rosclawd"]);
    let daemon = site.process.as_ref().unwrap();
    daemon.signal(Signal::STOP);
    let request = b"POST /v1/estop HTTP/1.1\r\nhost: localhost\r\ncontent-length: 2\r\n\r\n{}";
    UnixStream::connect(site.path("run/rosclawd.sock")).unwrap().write_all(request).unwrap();
    daemon.signal(Signal::CONT);
    wait_until("the latch", || site.body()["estop_latched"] == true);
}

#[test]
fn someone_elses_goal_is_not_driven_over_but_can_be_stopped() {
    let site = Site::daemon(&[]);
    site.sim().fault("preempt", json!([2.2, 1.6, 0.0]));
    wait_until("the other goal to be seen", || site.body()["condition"]["foreign_goal"] == true);
    assert_ends(&site.submit(&go_to(CHARGER)), "BLOCKED FOREIGN_GOAL_ACTIVE");
    site.run(&["stop"]).ok();
    site.sim().assert_still();
    assert!(site.sim().state().pose.x < 1.9);
}

#[test]
fn the_latch_outlasts_a_crash_and_only_the_operator_clears_it() {
    let mut site = Site::daemon(&[]);
    let trip = site.set_off();
    assert_eq!(site.console().post("/v1/estop", &json!({})).0, 200);
    assert_stopped(&site, &trip, "EMERGENCY_STOP");
    site.kill();
    site.start_daemon("SIMULATION");
    assert_ends(
        &site.submit(&envelope("base.turn", json!({"angle_rad": 1}))),
        "BLOCKED ESTOP_LATCHED",
    );

    let clear = json!({"do": "clear_estop"});
    assert_refused(site.socket().post("/v1/operator/orders", &clear), (404, "NOT_FOUND"));
    assert_refused(site.console().post("/v1/operator/orders", &clear), (401, "UNAUTHORIZED"));
    site.run(&["status"]).fails_with("ESTOP_LATCHED");

    site.run(&["estop", "clear"]).ok();
    site.start_daemon("SIMULATION");
    site.wait_until_ready();
    assert_ends(&site.submit(&go_to(SPAWN)), "COMPLETED");
}

#[test]
fn nothing_is_dispatched_after_an_emergency_stop_is_answered() {
    let site = Site::daemon(&[]);
    let socket = site.socket();
    for _ in 0..3 {
        site.wait_until_ready();
        std::thread::scope(|scope| {
            for _ in 0..6 {
                scope.spawn(|| socket.post("/v1/actions?wait=true", &slow_trip()));
            }
            socket.post("/v1/estop", &json!({}));
        });
        // A trip that slipped through would still run, or have ended as COMPLETED.
        site.sim().assert_still();
        site.run(&["estop", "clear"]).ok();
    }
    let stopped = |receipt: &Value| {
        ["BLOCKED", "CANCELLED"].map(Value::from).contains(&receipt["final_state"])
    };
    let receipts = site.receipts();
    assert!(receipts.len() == 18 && receipts.iter().all(stopped), "{receipts:#?}");
}

#[test]
fn the_emergency_topic_holds_a_simulated_body_for_a_while() {
    let site = Site::daemon(&[]);
    let trip = site.set_off();
    site.sim().signal_emergency(true);
    assert_stopped(&site, &trip, "EMERGENCY_STOP");
    site.sim().signal_emergency(true);
    site.wait_until_refusing("ESTOP_LATCHED");
    assert_ends(&site.submit(&go_to(SPAWN)), "BLOCKED ESTOP_LATCHED");
    assert_eq!(site.body()["estop_latched"], false);

    site.wait_until_ready();
    site.sim().signal_emergency(false);
    assert_ends(&site.submit(&go_to(SPAWN)), "COMPLETED");
}

#[test]
fn a_stop_passes_idle_connections_and_a_flood() {
    let site = Site::daemon(&[]);
    let trip = site.set_off();
    let unfinished =
        ["", "POST /v1/act", "POST /v1/actions HTTP/1.1\r\ncontent-length: 99\r\n\r\n{"];
    let open = |sent: &&str| {
        let mut connection = UnixStream::connect(site.path("run/rosclawd.sock")).unwrap();
        connection.write_all(sent.as_bytes()).unwrap();
        connection
    };
    // Under the 256 descriptors that a macOS shell gives the tests.
    let count = if cfg!(target_os = "linux") { 600 } else { 150 };
    let _idle: Vec<_> = unfinished.iter().cycle().take(count).map(open).collect();

    let (socket, over, answered) = (site.socket(), AtomicBool::new(false), AtomicUsize::new(0));
    let stop = std::thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(|| {
                while !over.load(Relaxed) && answered.fetch_add(1, Relaxed) < 20_000 {
                    socket.post("/v1/actions?wait=true", &in_mode("DRY_RUN", go_to(CHARGER)));
                }
            });
        }
        wait_until("the flood", || answered.load(Relaxed) > 100);
        let stop = site.run(&["estop"]);
        over.store(true, Relaxed);
        stop
    });
    stop.ok();
    assert_stopped(&site, &trip, "EMERGENCY_STOP");
}

#[test]
fn a_stop_that_reaches_no_robot_says_so() {
    let mut site = Site::empty();
    site.run(&["stop"]).fails_with("no stop was sent");
    site.start(&["rosclawd"]);
    assert_eq!(site.socket().post("/v1/stop", &json!({})).1["unreachable"], json!(["turtlebot3"]));
    site.run(&["stop"]).fails_with("NOT seen at rest: turtlebot3");
}
