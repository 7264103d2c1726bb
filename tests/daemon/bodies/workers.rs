//! A pack's worker process: what it may decide, and what happens when it fails.

use super::*;

fn ready() -> Site {
    let site = scripted(WORKER);
    site.wait_until_ready();
    site
}

#[test]
fn a_killed_worker_leaves_a_truthful_receipt_and_starts_again_from_the_signed_bytes() {
    let site = ready();
    let action_id = site.begin(&to_script("grip", ENDLESS));
    site.wait_until_under_way();
    for copy in ["packs/mine/worker.sh", "daemon/workers/ur5e/worker.sh"] {
        std::fs::remove_file(site.path(copy)).unwrap();
        site.write(copy, "#!/bin/sh\nexit 1\n");
    }
    signal(script_pid(&site), Signal::KILL);
    assert_ends(&site.receipt(&action_id), "OUTCOME_UNKNOWN WORKER_LOST");
    site.wait_until_ready();
    let receipt = site.submit(&to_script("grip", HONEST));
    assert_ends(&receipt, "COMPLETED");
    assert_eq!(receipt["evidence"]["readings"]["grip"]["value"], "shut");
}

#[test]
fn a_worker_that_ignores_a_stop_is_killed() {
    let site = ready();
    let (pid, action_id) = (script_pid(&site), site.begin(&to_script("grip", UNSTOPPABLE)));
    site.wait_until_under_way();
    assert_eq!(site.socket().post("/v1/stop", &json!({})).0, 200);
    assert_ends(&site.receipt(&action_id), "OUTCOME_UNKNOWN STOPPED");
    wait_until_gone(pid);
    site.wait_until_ready();
}

#[test]
fn a_worker_that_keeps_ending_is_given_up_on() {
    let site = scripted("#!/bin/sh\nexit 3\n");
    site.wait_until_refusing("WORKER_GAVE_UP");
    assert_ends(&site.submit(&to_script("grip", HONEST)), "BLOCKED WORKER_GAVE_UP");
    assert_ends(&site.submit(&in_mode("FIXTURE", to_script("grip", HONEST))), "CHECKED");
}

#[test]
fn a_worker_that_does_not_say_it_simulates_is_not_moved_as_a_simulation() {
    let site = scripted(&WORKER.replace(r#"simulated\":true"#, r#"simulated\":false"#));
    site.wait_until_refusing("NOT_A_SIMULATION");
    assert_ends(&site.submit(&to_script("grip", HONEST)), "BLOCKED NOT_A_SIMULATION");
}

#[test]
fn a_packs_program_runs_only_where_the_settings_say_so() {
    let mut site = ready();
    site.process = None;
    site.write("rosclaw.toml", "[bodies.ur5e]\npacks = [\"mine\"]\n");
    site.run(&["rosclawd"]).fails_with("worker = \"mine\"");
    site.write("rosclaw.toml", "[bodies.ur5e]\nworker = \"nav2-sim\"\n");
    site.run(&["rosclawd"]).fails_with("has no worker");
}

fn ends_with_rosclawd(program: &str, how: Signal) {
    let mut site = scripted(program);
    let pid = script_pid(&site);
    site.process.take().unwrap().end_with(how);
    wait_until_gone(pid);
}

cases! { ends_with_rosclawd:
    a_worker_ends_when_rosclawd_is_killed(WORKER, Signal::KILL);
    one_that_lingers_is_ended_by_a_shutdown(&format!("{WORKER}\nsleep 100\n"), Signal::TERM);
}

#[test]
fn a_grant_that_names_no_body_is_for_the_only_base() {
    let mut site = scripted(WORKER);
    site.write("rosclaw.toml", "[bodies.arm]\nworker = 'mine'\n[bodies.base]");
    site.start(&["rosclawd"]);
    let desk = site.run(&["grant", "--caller", "fleet", "--json"]).ok().json();
    assert_eq!(desk["grants"][0]["bodies"], json!(["base"]));
}
