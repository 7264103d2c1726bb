//! An action's life: its id, its cancel, its deadline and its lease.

use crate::support::*;
use reqwest::Method;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use std::process::Stdio;

#[test]
fn an_id_names_one_action_for_good() {
    let mut site = Site::daemon(&["--sim-speed", "10"]);
    let envelope = with(go_to(CHARGER), "/action_id", "去/充电桩 #1?");
    let socket = site.socket();
    let receipts = std::thread::scope(|scope| {
        let callers =
            [(); 4].map(|()| scope.spawn(|| socket.post("/v1/actions?wait=true", &envelope)));
        callers.map(|caller| caller.join().unwrap().1)
    });
    assert_ends(&receipts[0], "COMPLETED");
    let receipts = receipts.each_ref().map(canonical);
    assert!(receipts.iter().all(|receipt| *receipt == receipts[0]), "{receipts:#?}");

    site.start_daemon("SIMULATION");
    assert_eq!(canonical(&site.submit(&envelope)), receipts[0]);
    let other = with(envelope, "/arguments/target_pose/x", -2.0);
    assert_refused(site.socket().post("/v1/actions", &other), (409, "ACTION_ID_CONFLICT"));
    assert_eq!((site.sim().state().goals_received, site.receipts().len()), (1, 1));
}

#[test]
fn a_body_does_one_thing_at_a_time_until_it_is_cancelled() {
    let site = Site::daemon(&[]);
    let running = site.set_off();
    assert_ends(&site.submit(&go_to(CHARGER)), "BLOCKED BODY_BUSY");
    assert_ends(&site.submit(&in_mode("DRY_RUN", go_to(CHARGER))), "CHECKED");
    let same_id = with(go_to(CHARGER), "/action_id", &*running);
    assert_refused(site.socket().post("/v1/actions", &same_id), (409, "ACTION_ID_CONFLICT"));

    let cancel = || site.socket().post(&format!("/v1/actions/{running}/cancel"), &json!({}));
    assert_eq!(cancel().0, 202);
    assert_ends(&site.receipt(&running), "CANCELLED CANCELLED_BY_CALLER");
    site.sim().assert_still();
    assert_refused(cancel(), (404, "NOT_FOUND"));
    assert_eq!(site.sim().state().goals_received, 1);
}

fn runs_out(field: &str, value: fn() -> i64, expected: &str) {
    let site = Site::daemon(&[]);
    let action_id = site.begin(&with(slow_trip(), field, value()));
    assert_ends(&site.receipt(&action_id), expected);
    site.sim().assert_still();
}

cases! { runs_out:
    a_deadline_stops_the_robot("/deadline_at", || time_in(2500), "TIMED_OUT DEADLINE_EXCEEDED");
    a_lease_nobody_renews_stops_the_robot("/lease_ttl_ms", || 1000, "TIMED_OUT LEASE_EXPIRED");
}

#[test]
fn a_renewed_lease_outlasts_its_term() {
    let site = Site::daemon(&[]);
    let trip = with(with(go_to(CHARGER), "/arguments/speed_mps", 0.15), "/lease_ttl_ms", 2000);
    assert_ends(
        &site.run_with_input(&["submit", "--json", "-"], trip.to_string()).ok().json(),
        "COMPLETED",
    );
}

fn caller_gets(signal: Signal, lease_ms: u64, expected: &str) {
    let site = Site::daemon(&[]);
    let trip = with(slow_trip(), "/lease_ttl_ms", lease_ms);
    site.write("trip.json", &trip.to_string());
    let mut caller = site.command(&["submit", "trip.json"]).stdout(Stdio::null()).spawn().unwrap();
    site.wait_until_under_way();
    kill_process(Pid::from_child(&caller), signal).unwrap();
    let receipt = site.receipt(trip["action_id"].as_str().unwrap());
    caller.kill().unwrap();
    caller.wait().unwrap();
    assert_ends(&receipt, expected);
    site.sim().assert_still();
}

cases! { caller_gets:
    a_killed_caller_loses_even_a_long_lease(Signal::KILL, 600_000, "TIMED_OUT LEASE_EXPIRED");
    a_frozen_caller_loses_its_lease(Signal::STOP, 2000, "TIMED_OUT LEASE_EXPIRED");
    an_interrupted_caller_cancels(Signal::INT, 600_000, "CANCELLED CANCELLED_BY_CALLER");
}

#[test]
fn every_http_error_has_a_code() {
    let site = Site::daemon(&[]);
    let cases = [
        ("/v1/nothing", (404, "NOT_FOUND")),
        ("/v1/actions/nothing", (404, "NOT_FOUND")),
        ("/v1/actions/nothing?wiat=true", (400, "BAD_REQUEST")),
        ("/v1/actions", (400, "BAD_REQUEST")),
        ("/v1/receipts?limit=many", (400, "BAD_REQUEST")),
        ("/v1/updates?scene=perhaps", (400, "BAD_REQUEST")),
        ("/v1/bodies/r2d2/map.png", (404, "UNKNOWN_BODY")),
    ];
    for (path, expected) in cases {
        assert_refused(site.socket().get(path), expected);
    }
    let renewed = site.socket().post("/v1/actions/nothing/renew", &Value::Null);
    assert_refused(renewed, (404, "NOT_FOUND"));
}

#[test]
fn agents_have_a_limited_number_of_update_streams() {
    let mut site = Site::empty();
    site.start(&["rosclawd"]);
    let socket = site.socket();
    let open = |http: &Http| {
        RUNTIME.block_on(async { http.request(Method::GET, "/v1/updates").send().await }).unwrap()
    };
    let mut streams: Vec<_> = (0..128).map(|_| open(&socket)).collect();
    assert!(streams.iter().all(|stream| stream.status() == 200));
    assert_eq!(open(&socket).status(), 429);
    let console = Http::at_link(site.run(&["console"]).ok().stdout.trim());
    assert_eq!(open(&console).status(), 200);
    streams.pop();
    wait_until("room for a stream", || open(&socket).status() == 200);
}

#[test]
fn the_api_page_lists_every_error_code() {
    let page = include_str!("../../docs/api.md");
    let codes = contracts::code::ALL.iter().map(|(code, _)| code);
    let missing: Vec<_> = codes.filter(|code| !page.contains(&format!("`{code}`"))).collect();
    assert!(missing.is_empty(), "docs/api.md lacks {missing:?}");
}
