use super::*;
use crate::api::Place;
use crate::chat::itinerary;
use std::f64::consts::{FRAC_PI_2, TAU};

fn capability(id: &str) -> CapabilityInfo {
    let limits = json!({
        "nav_speed_mps": 0.5, "base_speed_mps": 0.3, "base_turn_radps": 1.0,
        "max_move_m": 5.0, "max_turn_rad": TAU,
    });
    serde_json::from_value(json!({
        "body_id": "b", "capability_id": id, "contract": "", "pack": "", "description": "",
        "schema": {}, "limits": limits, "tolerance": {},
        "default_deadline_ms": 60_000, "default_lease_ms": 2000,
    }))
    .unwrap()
}

/// The robot stands at (1, 1), and its last mission began at (7, 7).
fn prepare(plan: Value) -> Result<(Vec<Value>, Vec<String>), String> {
    let door = Place {
        precision: Default::default(),
        id: "door".into(),
        names: vec!["door".into()],
        pose: Pose::new(2.0, 0.0, 4.0),
        map: None,
    };
    let planner = Planner {
        id: "b",
        name: "b".into(),
        docked: false,
        targets: &Targets::default(),
        site: &Site::new(vec![door]),
        capabilities: &[NAVIGATE, MOVE, TURN].map(capability),
        lang: Lang::En,
        pose: Some(Pose::new(1.0, 1.0, 0.0)),
        origin: Some(Pose::new(7.0, 7.0, 0.0)),
    };
    let prepared = itinerary::prepare(&mut [planner], &serde_json::from_value(plan).unwrap())?;
    let arguments = prepared.legs.into_iter().map(|leg| match leg.work {
        Work::Act { step, .. } => step.arguments,
        Work::Wait(time) => json!(time.as_secs_f64()),
    });
    Ok((arguments.collect(), prepared.notes))
}

fn arguments(step: Value) -> Value {
    prepare(json!({"steps": [step]})).unwrap().0.remove(0)
}

fn pose(x: f64, y: f64, yaw: f64) -> Value {
    json!({"target_pose": {"frame_id": "map", "x": x, "y": y, "yaw": yaw}})
}

#[test]
fn each_step_becomes_its_capability_s_arguments() {
    for (step, expected) in [
        (json!({"do": "goto", "place": "door"}), pose(2.0, 0.0, wrap_angle(4.0))),
        (json!({"do": "goto_pose", "x": 1, "y": 3}), pose(1.0, 3.0, FRAC_PI_2)),
        (json!({"do": "return"}), pose(7.0, 7.0, 0.0)),
        (json!({"do": "move", "direction": "forward"}), json!({"distance_m": 0.5})),
        (
            json!({"do": "move", "direction": "backward", "a_little": true}),
            json!({"distance_m": -0.2}),
        ),
        (json!({"do": "move", "direction": "forward", "seconds": 2}), json!({"distance_m": 0.6})),
        (json!({"do": "turn", "direction": "right"}), json!({"angle_rad": -FRAC_PI_2})),
        (json!({"do": "turn", "direction": "either", "angle_deg": 360}), json!({"angle_rad": TAU})),
        (
            json!({"do": "turn", "direction": "left", "speed": "slow"}),
            json!({"angle_rad": FRAC_PI_2, "speed_radps": 0.5}),
        ),
    ] {
        assert_eq!(arguments(step.clone()), expected, "{step}");
    }
}

#[test]
fn too_high_a_speed_is_lowered_and_said_once_and_the_distance_stays() {
    let step = json!({"do": "move", "direction": "forward", "seconds": 2});
    let (steps, notes) = prepare(json!({"steps": [step, step], "speed": {"mps": 1}})).unwrap();
    assert_eq!(steps[1], json!({"distance_m": 2.0, "speed_mps": 0.3}));
    assert_eq!(notes, ["The limit is 0.3 m/s, not 1, so this will take longer."]);
}

#[test]
fn coming_back_within_a_mission_means_to_its_start() {
    let steps = json!([{"do": "goto", "place": "door"}, {"do": "return"}]);
    assert_eq!(prepare(json!({"steps": steps})).unwrap().0[1], pose(1.0, 1.0, 0.0));
}

#[test]
fn a_later_step_past_a_limit_refuses_the_whole_plan_and_names_the_limit() {
    let forward = |metres: f64, speed: f64| json!({"do": "move", "direction": "forward", "distance_m": metres, "speed": {"mps": speed}});
    for (step, says) in [
        (forward(5.01, 0.3), "limit of 5 m"),
        (forward(0.0, 0.3), "zero"),
        (forward(1.0, 0.01), "0.02 m/s"),
        (forward(5.0, 0.05), "100 s"),
        (json!({"do": "turn", "direction": "right", "angle_deg": -361}), "limit of 360°"),
        (json!({"do": "wait", "seconds": 1e300}), "3600 s"),
        (json!({"do": "wait", "seconds": -1}), "usable number"),
        (json!({"do": "goto", "place": "gone"}), "no place called gone"),
    ] {
        let refusal =
            prepare(json!({"steps": [{"do": "goto", "place": "door"}, step]})).unwrap_err();
        assert!(refusal.contains("step 2") && refusal.contains(says), "{refusal}");
    }
}
