//! Crashes, and the record that outlives them.

use crate::support::*;
use reqwest::Method;
use rustix::process::Signal;
use serde_json::Value;
use std::collections::HashMap;
use std::sync::Mutex;

#[test]
fn an_orphan_is_stopped_and_sealed_and_never_sent_again() {
    let mut site = Site::daemon(&["--fault", "no_deadman"]);
    let trip = with(slow_trip(), "/lease_ttl_ms", 120_000);
    let action_id = site.begin(&trip);
    site.wait_until_under_way();
    site.kill();
    let state = site.sim().state();
    assert!(state.goal_active && state.speed_limit_mps == SLOW_MPS, "{state:?}");

    // A second crash, before the robot could be reached, must not make rosclawd forget it.
    site.sim().fault("refuse_connections", true);
    site.start_daemon("SIMULATION");
    let receipt = site.receipt(&action_id);
    assert_ends(&receipt, "OUTCOME_UNKNOWN DAEMON_RESTARTED");
    site.kill();
    site.sim().fault("refuse_connections", false);
    site.start_daemon("SIMULATION");
    site.wait_until_ready();
    site.sim().assert_still();

    assert_eq!(site.submit(&trip), receipt);
    let state = site.sim().state();
    assert!(state.pose.x < 0.5, "{state:?}");
    assert_eq!(state.goals_received, 1);
    site.sim().wait_until_limited_to(0.0);
}

fn deadman_after(signal: Signal) {
    let site = Site::daemon(&[]);
    site.set_off();
    site.process.as_ref().unwrap().signal(signal);
    site.sim().wait_until_still();
    assert_eq!(site.sim().state().deadman_trips, 1);
    site.sim().wait_until_limited_to(0.0);
}

cases! { deadman_after:
    the_deadman_stops_the_robot_of_a_dead_daemon(Signal::KILL);
    the_deadman_stops_the_robot_of_a_frozen_daemon(Signal::STOP);
}

#[test]
fn two_daemons_cannot_share_a_home() {
    let site = Site::daemon(&[]);
    site.run(&["rosclawd"]).fails_with("another rosclawd");
    site.run(&["up", "--listen", "127.0.0.1:0"]).fails_with("another rosclawd");
    assert_ends(&site.submit(&go_to(SPAWN)), "COMPLETED");
    site.run(&["estop", "clear"]).ok();
}

/// Submits from several callers until the daemon is gone, and keeps each receipt that it answered.
fn under_load<T>(socket: &Http, answered: &Mutex<Vec<Value>>, meanwhile: impl FnOnce() -> T) -> T {
    let proposals: [fn() -> Value; _] = [
        || in_mode("DRY_RUN", go_to(CHARGER)),
        || in_mode("FIXTURE", go_to(CHARGER)),
        || go_to([50.0, 0.0, 0.0]),
        || go_to(CHARGER),
        || go_to(SPAWN),
    ];
    std::thread::scope(|scope| {
        for proposal in proposals {
            scope.spawn(move || {
                let submit =
                    || socket.request(Method::POST, "/v1/actions?wait=true").json(&proposal());
                while let Ok((200, receipt)) = Http::try_send(submit()) {
                    answered.lock().unwrap().push(canonical(&receipt));
                }
            });
        }
        meanwhile()
    })
}

fn recorded(site: &Site) -> Vec<Value> {
    site.receipts().iter().map(canonical).collect()
}

fn wait_for_more(answered: &Mutex<Vec<Value>>, more: usize) {
    let wanted = answered.lock().unwrap().len() + more;
    wait_until("more receipts", || answered.lock().unwrap().len() >= wanted);
}

/// `ROSCLAW_TEST_KILLS` sets how often.
#[test]
fn kills_under_load_lose_no_acknowledged_receipt() {
    let kills = std::env::var("ROSCLAW_TEST_KILLS").map_or(5, |it| it.parse().unwrap());
    let mut site = Site::beside_simulator(&["--sim-speed", "10"]);
    let answered = Mutex::new(Vec::new());
    for kill in 0..kills {
        site.start_daemon("SIMULATION");
        // The other kills fall into the daemon's own recovery.
        if kill % 4 == 0 {
            site.wait_until_ready();
        }
        under_load(&site.socket(), &answered, || {
            wait_for_more(&answered, 5 + kill * 37 % 60);
            site.kill();
        });
    }
    site.start_daemon("SIMULATION");
    site.wait_until_ready();
    site.run(&["ledger", "verify"]).ok();

    let (receipts, answered) = (recorded(&site), answered.into_inner().unwrap());
    let by_id: HashMap<_, _> = receipts.iter().map(|it| (&it["action_id"], it)).collect();
    assert_eq!(by_id.len(), receipts.len());
    for receipt in &answered {
        assert_eq!(by_id.get(&receipt["action_id"]), Some(&receipt));
    }
    let events = site.run(&["ledger", "export", "--format", "jsonl"]).ok().stdout;
    assert_eq!(events.matches(r#""kind":"SUBMITTED""#).count(), receipts.len());
    let moved = |it: &&Value| it["execution_mode"] == "SIMULATION" && it["release"].is_object();
    let (permits, goals) =
        (receipts.iter().filter(moved).count(), site.sim().state().goals_received);
    assert!(goals as usize <= permits, "{goals} goals on {permits} permits");
    eprintln!(
        "{kills} kills: {} receipts answered, {goals} goals on {permits} permits",
        answered.len()
    );
}

#[test]
fn a_backup_taken_under_load_is_whole() {
    let mut site = Site::daemon(&[]);
    let (copy, answered) = (Site::empty(), Mutex::new(Vec::new()));
    let (backup, before) = under_load(&site.socket(), &answered, || {
        wait_for_more(&answered, 50);
        let before = answered.lock().unwrap().clone();
        let backup = site.run(&["ledger", "backup", copy.path("daemon").to_str().unwrap()]);
        site.kill();
        (backup, before)
    });
    backup.ok();
    copy.run(&["ledger", "verify"]).ok();
    let kept = recorded(&copy);
    assert!(before.iter().all(|receipt| kept.contains(receipt)));
}
