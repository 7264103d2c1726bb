//! Plays what a client sent to real rosbridge and Nav2, and compares what comes back.

use crate::rig::{Rig, shared};
use serde_json::Value;
use sim::BridgeProfile::{self, V2_0_8, V2_1_0, V2_1_0Threaded, V2_7_1};
use sim::Config;
use site::Map;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// Collects the path and the JSON type of every leaf. A `null` is a float that was not finite.
fn leaves(value: &Value, path: String, found: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Object(fields) => {
            return fields.iter().for_each(|(key, it)| leaves(it, format!("{path}.{key}"), found));
        }
        Value::Array(items) => {
            items.iter().for_each(|it| leaves(it, format!("{path}[]"), found));
            "list"
        }
        Value::Number(number) if !number.is_f64() => "integer",
        Value::Number(_) | Value::Null => "float",
        Value::String(_) => "text",
        Value::Bool(_) => "flag",
    };
    found.insert(format!("{path}: {kind}"));
}

fn shapes(frames: &[Value]) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for frame in frames
        .iter()
        .filter(|frame| frame["op"] != "fragment" && frame["topic"] != "/behavior_tree_log")
    {
        let name: String = ["op", "topic", "service", "action"]
            .iter()
            .filter_map(|key| frame[key].as_str())
            .collect();
        leaves(frame, name, &mut found);
    }
    found
}

fn results(frames: &[Value]) -> BTreeMap<String, String> {
    let results = frames.iter().filter(|frame| frame["op"] == "action_result");
    results
        .map(|it| {
            (
                it["id"].to_string(),
                format!("{} {} {}", it["result"], it["status"], it["values"]["error_code"]),
            )
        })
        .collect()
}

/// The real frames and ours.
fn replay(name: &str, bridge: BridgeProfile) -> (Vec<Value>, Vec<Value>) {
    let map = Map::load(&shared("maps/tb3_sandbox.yaml")).unwrap();
    let mut rig = Rig::on(map, Config { bridge, ..Config::default() });
    let (mut real, mut connections) = (Vec::new(), HashMap::new());
    for line in std::fs::read_to_string(shared(&format!("captures/{name}.jsonl"))).unwrap().lines()
    {
        let entry: Value = serde_json::from_str(line).unwrap();
        if entry["dir"] == "recv" {
            real.push(entry["frame"].clone());
        } else if entry["dir"] == "send" {
            rig.run((entry["t"].as_f64().unwrap() - rig.now.as_secs_f64()).max(0.0));
            rig.line = *connections.entry(entry["conn"].as_u64()).or_insert_with(|| rig.connect());
            rig.send(entry["frame"].clone());
        }
    }
    rig.run(20.0);
    (real, rig.frames)
}

#[test]
#[ignore = "needs ../shared/captures"]
fn frames_have_the_shapes_and_results_of_the_captures() {
    let scenarios = [
        (
            V2_7_1,
            "rosbridge_2.7.1",
            "goal_charger cancel_midway cancel_by_id_from_second_connection cancel_by_service_from_second_connection readiness subscribe_map_late subscribe_tf_clock whole_trip_charger whole_trip_corner1",
        ),
        (
            V2_0_8,
            "rosbridge_2.0.8",
            "cancel_midway cancel_by_id_from_second_connection cancel_by_service_from_second_connection",
        ),
        (
            V2_1_0,
            "nav2",
            "goal_already_there goal_base_link_frame goal_centre goal_corner1 goal_empty_frame goal_feedback_false goal_in_pillar goal_missing_args goal_missing_position goal_off_map goal_under_wrong_key goal_unknown_area goal_wrong_frame compute_path_to_pose cmd_vel_and_odom cmd_vel_zero_during_goal preempt_default preempt_from_second_connection_default speed_limit subscribe_plan subscribe_scan subscribe_tf",
        ),
        (V2_1_0Threaded, "nav2", "cancel_midway_threaded preempt_threaded"),
    ];
    let mut differences = Vec::new();
    for (bridge, folder, names) in scenarios {
        for name in names.split(' ').map(|name| format!("{folder}/{name}")) {
            let (real, ours) = replay(&name, bridge);
            assert!(!real.is_empty(), "{name}");
            if results(&real) != results(&ours) {
                differences.push(format!(
                    "{name}: {:?}, but ours {:?}",
                    results(&real),
                    results(&ours)
                ));
            }
            let (real, ours) = (shapes(&real), shapes(&ours));
            differences
                .extend(real.difference(&ours).take(2).map(|leaf| format!("{name} lacks {leaf}")));
            differences
                .extend(ours.difference(&real).take(2).map(|leaf| format!("{name} adds {leaf}")));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
