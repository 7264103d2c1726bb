use crate::rig::{CORNER, Rig};
use serde_json::{Value, json};

fn beat(rig: &mut Rig, action: Option<&str>) {
    let data = json!({"version": 1, "action": action, "speed_limit_mps": 0.4}).to_string();
    rig.publish("/rosclaw/heartbeat", json!({"data": data}));
}

fn report(rig: &Rig) -> Value {
    serde_json::from_str(rig.last("/rosclaw/deadman")["data"].as_str().unwrap()).unwrap()
}

#[test]
fn it_trips_once_when_the_heartbeat_ends_during_an_action() {
    let mut rig = Rig::new();
    rig.subscribe("/rosclaw/deadman");
    rig.publish("/speed_limit", json!({"speed_limit": 0.2}));
    let goal = rig.go(CORNER);
    for _ in 0..4 {
        beat(&mut rig, Some("a"));
        rig.run(0.59);
    }
    assert!(rig.state().moving);
    assert_eq!(report(&rig), json!({"version": 1, "state": "watching", "hears_heartbeat": true}));
    rig.run(0.4);
    let state = rig.state();
    assert_eq!((state.moving, state.speed_limit_mps), (false, 0.2));
    assert_eq!(report(&rig)["state"], "tripped");
    assert_eq!(rig.wait_for(goal)["status"], 5);
    rig.run(4.0);
    assert_eq!(report(&rig), json!({"version": 1, "state": "idle", "hears_heartbeat": false}));
    assert_eq!((rig.state().deadman_trips, rig.state().speed_limit_mps), (1, 0.4));
}

#[test]
fn a_tripped_actions_late_heartbeats_stop_the_goal_that_comes_with_them() {
    let mut rig = Rig::new();
    beat(&mut rig, Some("a"));
    rig.run(3.0);
    beat(&mut rig, Some("a"));
    assert_eq!(rig.trip(CORNER)["status"], 5);
    rig.run(3.0);
    assert_eq!(rig.trip(CORNER)["status"], 4);
}

#[test]
fn it_leaves_other_peoples_goals_alone() {
    let mut rig = Rig::new();
    beat(&mut rig, Some("a"));
    beat(&mut rig, None);
    assert_eq!(rig.trip(CORNER)["status"], 4);
    assert_eq!(rig.state().deadman_trips, 0);
}

#[test]
fn behind_a_deaf_bridge_only_the_deadman_stops_the_robot() {
    for has_deadman in [true, false] {
        let mut rig = Rig::new();
        rig.fault("no_deadman", !has_deadman);
        rig.subscribe("/tf");
        rig.cruise();
        beat(&mut rig, Some("a"));
        rig.fault("deaf", true);
        rig.frames.clear();
        for _ in 0..10 {
            beat(&mut rig, Some("a"));
            rig.start_call("/navigate_to_pose/_action/cancel_goal", json!({}));
            rig.run(0.1);
        }
        assert!(rig.frames.is_empty());
        assert_eq!(rig.call("/sim/state", json!({}))["moving"], !has_deadman);
    }
}
