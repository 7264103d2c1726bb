//! MCP on standard input and output, and over HTTP.

pub mod host;

use crate::deploy::sites::{up, write_room};
use crate::support::*;
use host::{Host, Over};
use serde_json::{Value, json};

const NAVIGATE: &str = "nav2_navigate_to_pose";
const GO: &str = "rosclaw_go_to_place";
const REQUEST: &str = "rosclaw_request_action";

fn names(tools: &[Value]) -> Vec<&str> {
    tools.iter().map(|tool| tool["name"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_told(result: &Value, is_error: bool, words: &str) {
    let said = result["summary"].as_str().unwrap().contains(words);
    assert!(said && result["isError"] == is_error, "{words}: {result:#}");
}

fn drives_and_reports(over: Over) {
    let site = Site::chatting(&["--sim-speed", "5"]);
    let mut host = Host::connect(&site, over);
    let tools = host.tools();
    let navigate = tools.iter().find(|tool| tool["name"] == NAVIGATE).unwrap();
    assert_eq!(navigate["inputSchema"]["required"], json!(["target_pose"]));
    assert!(navigate["description"].as_str().unwrap().contains("rosclaw.sim.nav2_mcp"));
    for name in names(&tools) {
        assert!(!["approve", "arm", "clear"].iter().any(|it| name.contains(it)), "{name}");
    }

    let arguments = go_to(CHARGER)["arguments"].take();
    let checked = host.call(NAVIGATE, with(arguments.clone(), "/execution_mode", "DRY_RUN"));
    assert_told(&checked, false, "CHECKED in DRY_RUN");
    assert_told(&host.call(NAVIGATE, with(arguments, "/approved", true)), true, "approved");
    assert_told(&host.call(GO, json!({"place": "charger", "mode": "DRY_RUN"})), true, "`mode`");
    assert_told(&host.call(GO, json!({"place": "charge"})), true, "No place");
    let unknown = host.begin("rosclaw_approve", json!({}));
    assert_eq!(host.answer(unknown)["error"]["code"], -32602);
    site.sim().assert_never_commanded();

    let trip = host.call(GO, json!({"place": "充电桩"}));
    assert_told(&trip, false, "COMPLETED in SIMULATION (not a real robot)");
    assert_eq!(trip["caller"]["name"], "mcp");
    let looked_up = host.call("rosclaw_action_status", json!({"action_id": trip["action_id"]}));
    assert_eq!(canonical(&looked_up), canonical(&trip));
    let receipts = host.call("rosclaw_list_receipts", json!({"limit": 1}));
    assert_eq!(receipts["receipts"][0]["action_id"], trip["action_id"]);
    let recalled = host.call("rosclaw_recall", json!({"about": "充电桩"}));
    assert_told(&recalled, false, "newest first: 2.");
    assert_eq!(recalled["facts"][0]["action_ids"], json!([trip["action_id"]]));
    assert_told(&host.call("rosclaw_estimate_trip", json!({"place": "corner 1"})), false, "About");

    let map = host.call("rosclaw_get_map", json!({}));
    let number = |pointer: &str| map.pointer(pointer).unwrap().as_f64().unwrap();
    let x = number("/top_left/x") + number("/robot/pixel/0") * number("/metres_per_pixel");
    let y = number("/top_left/y") - number("/robot/pixel/1") * number("/metres_per_pixel");
    assert!((x - CHARGER[0]).hypot(y - CHARGER[1]) < 0.35, "{map:#}");
}

cases! { drives_and_reports:
    stdio_drives_and_reports(Over::Stdio);
    http_drives_and_reports(Over::Http);
}

#[test]
fn the_map_shows_and_lists_the_zones() {
    let mut site = Site::empty();
    up(&mut site, &["--site", "office"]);
    let map = Host::connect(&site, Over::Stdio).call("rosclaw_get_map", json!({}));
    let zone = &map["zones"][0];
    assert_eq!([&zone["name"], &zone["kind"]], ["server_room", "keep_out"], "{map:#}");
    assert!(zone["pixels"]["left"].as_u64() < zone["pixels"]["right"].as_u64(), "{zone}");
    assert_told(&map, false, "keep-out");
}

fn ends_its_trip(over: Over, leave: fn(&mut Host, u64), ending: &str) {
    let site = Site::chatting(&[]);
    let mut host = Host::connect(&site, over);
    let call = host.begin(NAVIGATE, slow_trip()["arguments"].take());
    site.wait_until_under_way();
    let action_id = site.body()["action"]["action_id"].as_str().unwrap().to_owned();
    let progress = host.next(|message| message["method"] == "notifications/progress");
    assert_says(&progress["params"], &action_id);
    leave(&mut host, call);
    assert_ends(&site.receipt(&action_id), ending);
    site.sim().wait_until_still();
}

fn cancel_call(host: &mut Host, id: u64) {
    let params = json!({"requestId": id});
    host.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params}));
}

fn cancel_by_tool(host: &mut Host, _: u64) {
    let open = host.call("rosclaw_action_status", json!({}))["open"][0]["action"].take();
    let cancelled = host.call("rosclaw_cancel_action", json!({"action_id": open["action_id"]}));
    assert_told(&cancelled, false, "CANCELLED");
}

fn stop_by_tool(host: &mut Host, call: u64) {
    host.begin("rosclaw_stop", json!({"body_id": 7, "why": "odd arguments"}));
    assert_eq!(host.answer(call)["result"]["isError"], true);
}

const CANCELLED: &str = "CANCELLED CANCELLED_BY_CALLER";

cases! { ends_its_trip:
    a_call_cancelled_on_stdio(Over::Stdio, cancel_call, CANCELLED);
    a_call_cancelled_over_http(Over::Http, cancel_call, CANCELLED);
    closed_input(Over::Stdio, |host, _| host.hang_up(), CANCELLED);
    a_closed_connection(Over::Http, |host, _| host.hang_up(), CANCELLED);
    a_killed_process(Over::Stdio, |host, _| host.end(), "TIMED_OUT LEASE_EXPIRED");
    a_deleted_session(Over::Http, |host, _| host.end(), CANCELLED);
    the_cancel_tool(Over::Http, cancel_by_tool, CANCELLED);
    the_stop_tool(Over::Stdio, stop_by_tool, "CANCELLED STOPPED");
}

#[test]
fn a_stop_does_not_overtake_the_call_just_before_it() {
    let site = Site::daemon(&[]);
    let mut host = Host::connect(&site, Over::Stdio);
    let trip = host.begin(NAVIGATE, slow_trip()["arguments"].take());
    host.begin("rosclaw_stop", json!({}));
    assert_eq!(host.answer(trip)["result"]["isError"], true);
    site.sim().wait_until_still();
}

#[test]
fn a_capability_that_only_a_pack_names_is_a_tool_and_runs() {
    let mut site = Site::beside_simulator(&["--sim-speed", "5"]);
    pack::Files::bundled("nav2-sim").unwrap().write(&site.path("mine")).unwrap();
    let read = |file: &str| std::fs::read_to_string(site.path(file)).unwrap();
    let spin = read("mine/capabilities/base.turn.toml").replace("\"base.turn\"", "\"demo.spin\"");
    site.write("mine/capabilities/demo.spin.toml", &spin);
    site.write("mine/pack.toml", &read("mine/pack.toml").replace("nav2-sim", "mine"));
    let key = site.run(&["pack", "keygen"]).ok().stdout;
    site.run(&["pack", "sign", "mine"]).ok();
    site.run(&["pack", "install", "mine", "--trust", key.trim(), "--first-party"]).ok();
    site.write("rosclaw.toml", "[bodies.turtlebot3]\npacks = [\"mine\"]\n");
    site.start_daemon("SIMULATION");
    site.wait_until_ready();
    let mut host = Host::connect(&site, Over::Stdio);
    assert!(names(&host.tools()).contains(&"demo_spin"));
    assert_ends(&host.call("demo_spin", json!({"angle_rad": 0.5})), "COMPLETED");
}

fn sloppy_request() -> Value {
    json!({
        "capability_id": "nav2.navigate_to_pose", "risk_tier": "LOW",
        "arguments": r#"{"target_pose": {"x": -1.2, "y": -0.5, "yaw": 0}}"#,
        "expected_effect": "the robot reaches the charger",
    })
}

#[test]
fn slips_are_repaired_in_simulation_alone_and_listed_in_the_ledger() {
    let site = Site::daemon(&["--sim-speed", "5"]);
    let mut host = Host::connect(&site, Over::Stdio);
    let refused = host.call(REQUEST, with(sloppy_request(), "/execution_mode", "DRY_RUN"));
    assert_ends(&refused, "BLOCKED ARGUMENTS_INVALID");
    let flood = with(go_to(CHARGER), "/repairs", vec!["x"; 17]);
    assert_refused(site.socket().post("/v1/actions", &flood), (400, "ENVELOPE_INVALID"));

    let trip = host.call(REQUEST, sloppy_request());
    assert_ends(&trip, "COMPLETED");
    let recorded = site.receipt(trip["action_id"].as_str().unwrap())["repairs"].to_string();
    for repair in ["JSON in a string", "frame_id was missing", "the robot reaches the charger"] {
        assert!(recorded.contains(repair), "{recorded}");
        assert_told(&trip, false, repair);
    }
}

#[test]
fn shadow_is_named_and_gets_no_repairs() {
    let mut site = Site::beside_simulator(&[]);
    site.start_up("SHADOW");
    site.wait_until_ready();
    let mut host = Host::connect(&site, Over::Http);
    assert_ends(&host.call(REQUEST, sloppy_request()), "BLOCKED ARGUMENTS_INVALID");
    let rehearsal = host.call(GO, json!({"place": "Charging Station"}));
    assert_told(&rehearsal, false, "CHECKED in SHADOW");
    assert_told(&rehearsal, false, "Nothing moved");
    site.sim().assert_never_commanded();
}

#[test]
fn real_waits_for_the_operator_and_an_emergency_stop_stays_latched() {
    let site = Site::armed(&[]);
    let mut host = Host::connect(&site, Over::Stdio);
    let call = host.begin("base_turn", json!({"angle_rad": 1}));
    let progress = host.next(|message| message["method"] == "notifications/progress");
    assert_says(&progress["params"], "approval");
    host.begin("rosclaw_stop", json!({"emergency": true}));
    assert_ends(&host.answer(call)["result"]["structuredContent"], "CANCELLED EMERGENCY_STOP");
    assert_eq!(site.body()["estop_latched"], true);
    assert_eq!(site.sim().state().goals_received, 0);
}

fn refuses_a_place_of_another_map(over: Over) {
    let mut site = Site::empty();
    write_room(&site);
    site.write("semantic-places.toml", "[places.written]\nnames = ['written']\nx = 31\ny = 42\n");
    up(&mut site, &["--map", "room.yaml"]);
    site.run(&["say", "call this the door"]).ok();
    let yaml = std::fs::read_to_string(site.path("room.yaml")).unwrap();
    site.write("room.yaml", &yaml.replace("[30, 40,", "[29.98, 40,"));
    up(&mut site, &[]);

    let mut host = Host::connect(&site, over);
    let listed = host.call("rosclaw_list_places", json!({}));
    for (index, place) in ["written", "door"].into_iter().enumerate() {
        assert_told(&host.call(GO, json!({"place": place})), true, "another map");
        assert_eq!(listed["places"][index]["from_another_map"], true);
    }
    assert_eq!(site.receipts(), [Value::Null; 0]);
}

cases! { refuses_a_place_of_another_map:
    stdio_refuses_a_place_of_another_map(Over::Stdio);
    http_refuses_a_place_of_another_map(Over::Http);
}

#[test]
fn without_a_daemon_each_tool_says_what_to_start_and_the_rest_appear_later() {
    let mut site = Site::beside_simulator(&[]);
    let mut host = Host::connect(&site, Over::Stdio);
    let tools = host.tools();
    assert!(!names(&tools).contains(&NAVIGATE));
    for tool in &tools {
        let required = tool["inputSchema"]["required"].as_array().unwrap().iter();
        let arguments = required.map(|name| (name.as_str().unwrap(), "x")).collect();
        assert_told(&host.call(tool["name"].as_str().unwrap(), arguments), true, "rosclaw up");
    }
    assert_told(&host.call(NAVIGATE, json!({})), true, "rosclaw up");
    site.start_daemon("SIMULATION");
    host.next(|message| message["method"] == "notifications/tools/list_changed");
    assert!(names(&host.tools()).contains(&NAVIGATE));
}

#[test]
fn http_needs_the_token_and_refuses_other_sites_and_huge_requests() {
    let site = Site::chatting(&[]);
    let status = |request| Http::try_send(request).unwrap().0;
    let hello = |agent: &Http| host::post(agent, &host::initialize());
    assert_eq!(status(hello(&site.agent())), 200);
    assert_eq!(status(hello(&site.agent().with_token("wrong"))), 401);
    assert_eq!(status(hello(&site.agent()).header("origin", "http://other.example")), 403);
    assert_eq!(status(hello(&site.agent()).header("host", "other.example")), 403);
    let huge = with(host::initialize(), "/params/clientInfo/name", "x".repeat(300_000));
    assert_eq!(status(host::post(&site.agent(), &huge)), 413);
}
