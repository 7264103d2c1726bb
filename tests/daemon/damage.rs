//! A ledger that was tampered with is caught by the audit and by the daemon.

use crate::support::*;
use rusqlite::Connection;
use serde_json::json;

fn tamper(site: &Site, sql: &str) {
    Connection::open(site.path("daemon/ledger.sqlite3")).unwrap().execute_batch(sql).unwrap();
}

fn refusal() -> serde_json::Value {
    go_to([50.0, 0.0, 0.0])
}

fn is_caught(sql: &str, kind: &str, seq: Option<u64>) {
    let mut site = Site::empty();
    site.start(&["rosclawd"]);
    for _ in 0..4 {
        site.submit(&refusal());
    }
    site.process = None;
    site.run(&["ledger", "verify"]).ok();
    tamper(&site, sql);

    let report = site.run(&["ledger", "verify", "--json"]).fails_with(kind).json();
    assert_eq!(report["kind"], kind);
    assert!(seq.is_none_or(|seq| report["seq"] == seq), "{report}");
    site.run(&["rosclawd"]).fails_with("fails verification");

    site.run(&["ledger", "set-aside"]).ok();
    site.start(&["rosclawd"]);
    assert_eq!(site.body()["estop_latched"], true);
    site.run(&["estop", "clear"]).ok();
    site.run(&["ledger", "verify"]).ok();
}

cases! { is_caught:
    an_edited_row("UPDATE events SET body = replace(body, 'BLOCKED', 'COMPLETED') WHERE seq = 3", "edited", Some(3));
    a_deleted_row("DELETE FROM events WHERE seq = 4", "deleted", Some(4));
    reordered_rows(
        "UPDATE events SET seq = -seq WHERE seq IN (4, 5); UPDATE events SET seq = 9 + seq WHERE seq < 0",
        "reordered",
        Some(4),
    );
    a_cut_off_end("DELETE FROM events WHERE seq > 7", "cut_off", None);
}

#[test]
fn damage_further_back_than_a_start_looks_is_found_in_the_background() {
    let mut site = Site::empty();
    site.start(&["rosclawd"]);
    let socket = site.socket();
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| (0..70).for_each(|_| drop(socket.post("/v1/actions", &refusal()))));
        }
    });
    site.process = None;
    tamper(&site, "DELETE FROM events WHERE seq = 4");
    site.start(&["rosclawd"]);
    wait_until("the refusal", || site.socket().get("/v1/status").1["refusing"].is_object());
    assert_refused(site.socket().post("/v1/actions", &refusal()), (503, "LEDGER_UNAVAILABLE"));
    site.run(&["status"]).fails_with("at row 4");
}

#[test]
fn damage_under_a_running_daemon_stops_the_robot() {
    let site = Site::daemon(&[]);
    site.set_off();
    tamper(&site, "DELETE FROM events WHERE seq = (SELECT max(seq) FROM events)");
    assert_refused(site.socket().post("/v1/actions", &refusal()), (503, "LEDGER_UNAVAILABLE"));
    site.sim().wait_until_still();
    assert!(site.sim().state().pose.x < 0.5);
    assert_eq!(site.socket().post("/v1/estop", &json!({})).0, 200);
    assert_eq!(site.body()["estop_latched"], true);
}
