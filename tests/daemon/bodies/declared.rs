//! From `rosclaw pack new` to a verified receipt, with no Rust.

use super::*;
use crate::integrations::mcp::host::{Host, Over};

#[test]
fn a_new_pack_runs_through_mcp_to_a_verified_receipt() {
    let mut site = Site::empty();
    site.run(&["pack", "new", "Lamp"]).fails_with("lower-case");
    site.run(&["pack", "new", "lamp"]).ok();
    site.run(&["pack", "new", "lamp"]).fails_with("exists");
    sign_and_install(&site, "lamp");
    site.write("rosclaw.toml", "[bodies.turtlebot3]\npacks = [\"nav2-sim\", \"lamp\"]\n");
    site.start(&["up", "--listen", "127.0.0.1:0"]);
    let mut host = Host::connect(&site, Over::Stdio);
    assert!(host.tools().iter().any(|tool| tool["name"] == "lamp_set"));
    for on in [true, false] {
        let receipt = host.call("lamp_set", json!({"on": on}));
        assert_ends(&receipt, "COMPLETED");
        assert_eq!(receipt["evidence_level"], "TASK_VERIFIED");
        assert_eq!(receipt["evidence"]["readings"]["lamp_on"]["value"], on, "{receipt:#}");
        assert_eq!(site.body()["condition"]["readings"]["lamp_on"], on);
    }
    let lit = site.submit(&envelope("lamp.set", json!({"on": true})));
    assert_eq!(lit["sent"], json!({"op": "publish", "topic": "/lamp", "msg": {"data": true}}));
    let shown = site.run(&["ledger", "show", lit["action_id"].as_str().unwrap()]).ok().stdout;
    assert!(shown.contains("lamp_on = true, from /lamp_state"), "{shown}");
    wait_until("the episode to be closed", || {
        let again = in_mode("REPLAY", envelope("lamp.set", json!({"on": true})));
        site.submit(&with(again, "/replay_of", lit["action_id"].clone()))["final_state"]
            == "CHECKED"
    });
    site.run(&["ledger", "verify"]).ok();
}

#[test]
fn verify_names_every_problem_and_its_place() {
    let site = Site::empty();
    site.run(&["pack", "new", "lamp"]).ok();
    let capability = "capabilities/lamp.set.toml";
    let mut expected = vec![json!(["signature.toml", null, null])];
    for (file, old, new, column) in [
        ("pack.toml", "\"forbidden\"", "\"allowed\"", 24),
        ("pack.toml", "show = true", "shwo = true", 1),
        ("pack.toml", "field = \"/data\"", "field = \"data\"", 9),
        (capability, "default = 30_000", "default = 90_000", 15),
        (capability, "data = \"$/on\"", "data = \"$/onn\"", 11),
        (capability, "reading = \"lamp_on\"", "reading = \"lamp\"", 11),
        ("schemas/lamp.set.v1.json", "[\"on\"]", "\"on\"", 15),
    ] {
        let path = format!("lamp/{file}");
        let text = std::fs::read_to_string(site.path(&path)).unwrap();
        let line = text.lines().position(|line| line.contains(old)).unwrap() + 1;
        site.write(&path, &text.replacen(old, new, 1));
        expected.push(json!([file, line, column]));
    }
    let report =
        site.run(&["pack", "verify", "lamp", "--json"]).fails_with("pack.toml:9:24: direct");
    let problems = report.json()["problems"].as_array().unwrap().clone();
    let places: Vec<_> =
        problems.iter().map(|it| json!([it["file"], it["line"], it["column"]])).collect();
    assert!(expected.iter().all(|it| places.contains(it)), "{expected:?} in {problems:#?}");
    assert!(places.iter().all(|it| expected.contains(it)), "{expected:?} in {problems:#?}");
}

const LAMP_ON: &str = r#"
    fixture.lamp_on = true
    expects = [{ reading = "lamp_on", require.one_of = [true], code = "DARK" }]
"#;

#[test]
fn a_precondition_refuses_and_what_is_done_is_not_sent_again() {
    let rest = r#"
        skip_if_done = true
        command = { topic = "lamp", type = "std_msgs/msg/Bool", message.data = true }
        requires = [{ reading = "run_m", require.between = [-0.1, 0.1], code = "AWAY" }]
    "#;
    let site = declaring(&format!("{LAMP_ON}{rest}"), &["--sim-speed", "5"]);
    wait_until("the readings", || site.body()["condition"]["readings"]["lamp_on"] == false);
    let light = || site.submit(&envelope("test", json!({})));
    for is_sent in [true, false] {
        let receipt = light();
        assert_ends(&receipt, "COMPLETED");
        assert_eq!(receipt["sent"].is_object(), is_sent);
    }
    assert_ends(&site.submit(&go_to(CHARGER)), "COMPLETED");
    assert_ends(&light(), "BLOCKED AWAY");
}

#[test]
fn a_silent_topic_is_could_not_see() {
    let rules = "fixture.absent = 1\nobserve_within_ms = 200\n\
        expects = [{ reading = \"absent\", require = \"any\", code = \"UNUSED\" }]";
    let receipt = declaring(rules, &[]).submit(&envelope("test", json!({})));
    assert_ends(&receipt, "FAILED NOT_OBSERVED");
    assert_eq!(receipt["evidence_level"], "REQUESTED");
}

#[test]
fn a_server_that_is_absent_fails_the_command() {
    let command = r#"command = { service = "absent", type = "std_srvs/srv/Trigger" }"#;
    let site = declaring(&format!("{LAMP_ON}{command}"), &[]);
    assert_ends(&site.submit(&envelope("test", json!({}))), "FAILED COMMAND_FAILED");
}

#[test]
fn a_declared_stop_is_sent_on_a_stop_and_when_the_aim_is_missed() {
    let rest = r#"
        observe_within_ms = 3000
        fixture.run_m = 1
        expects = [{ reading = "run_m", require.between = [1, 2], code = "NOT_THERE" }]
        command = { topic = "lamp", type = "std_msgs/msg/Bool", message.data = true }
        stop = [{ topic = "lamp", type = "std_msgs/msg/Bool", message.data = false }]
    "#;
    let site = declaring(rest, &[]);
    let lamp_turns = |on: bool| {
        wait_until("the lamp to switch", || site.body()["condition"]["readings"]["lamp_on"] == on)
    };
    let missed = site.begin(&envelope("test", json!({})));
    lamp_turns(true);
    assert_ends(&site.receipt(&missed), "FAILED NOT_THERE");
    lamp_turns(false);
    assert_ends(&site.submit(&envelope("lamp.set", json!({"on": true}))), "COMPLETED");
    site.run(&["stop"]).ok();
    lamp_turns(false);
}
