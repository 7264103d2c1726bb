use crate::rig::{Rig, SPAWN, planar};
use serde_json::{Value, json};
use sim::{Config, Distro};

fn forward(speed_mps: f64) -> Value {
    json!({"linear": {"x": speed_mps}})
}

fn bare() -> Rig {
    Rig::with(Config { nav2: false, ..Config::default() })
}

#[test]
fn one_velocity_command_lasts_a_second() {
    let mut rig = bare();
    rig.publish("/cmd_vel", forward(0.2));
    rig.run(3.0);
    let state = rig.state();
    assert!((state.pose.x - SPAWN.x - 0.2).abs() < 0.01 && !state.moving, "{state:?}");
    assert_eq!(state.velocity_commands, 1);
}

#[test]
fn a_bare_base_has_nothing_of_nav2() {
    let mut rig = bare();
    rig.subscribe("/tf");
    rig.publish("/cmd_vel_nav", forward(0.2));
    assert_eq!(rig.call("/rosapi/topic_type", json!({"topic": "/cmd_vel_nav"}))["type"], "");
    assert_eq!(
        rig.call("/bt_navigator/get_state", json!({})),
        "Service /bt_navigator/get_state does not exist"
    );
    assert_eq!(rig.trip(SPAWN)["values"], "No action server available");
    assert_eq!(rig.last("/tf")["transforms"][0]["header"]["frame_id"], "odom");
    assert_eq!(rig.state().pose, SPAWN);
}

#[test]
fn the_wrong_kind_of_twist_is_dropped() {
    let (plain, stamped) = (forward(0.2), json!({"twist": forward(0.2)}));
    for (distro, wrong, right) in
        [(Distro::Jazzy, &stamped, &plain), (Distro::Kilted, &plain, &stamped)]
    {
        let mut rig = Rig::with(Config { distro, ..Config::default() });
        for (message, moving) in [(wrong, false), (right, true)] {
            rig.publish("/cmd_vel_nav", message.clone());
            rig.run(0.5);
            assert_eq!(rig.state().moving, moving);
        }
    }
}

#[test]
fn zero_velocity_does_not_stop_a_goal() {
    let mut rig = Rig::new();
    rig.cruise();
    rig.publish("/cmd_vel", forward(0.0));
    rig.run(0.5);
    assert!(rig.state().moving);
}

#[test]
fn a_client_that_steers_by_odometry_is_as_exact_in_fast_time() {
    let mut rig = Rig::with(Config { speed: 50.0, noise: true, ..Config::default() });
    rig.subscribe("/odom");
    loop {
        rig.frames.clear();
        rig.run(0.02);
        let pose = &rig.last("/odom")["pose"]["pose"];
        let left_m = 2.0 - planar(&pose["position"], &pose["orientation"]).x;
        if left_m < 0.005 {
            break;
        }
        rig.publish("/cmd_vel", forward((2.0 * left_m).min(0.3)));
    }
    rig.publish("/cmd_vel", forward(0.0));
    rig.rest();
    assert!((rig.state().pose.distance_to(SPAWN) - 2.0).abs() < 0.02, "{:?}", rig.state());
}

#[test]
fn an_unmapped_disc_is_seen_and_stops_the_robot() {
    let mut rig = bare();
    rig.fault("obstacle", json!({"x": -1.0, "y": -0.5, "radius": 0.2}));
    rig.subscribe("/scan");
    rig.run(0.3);
    let range = |ray: usize| rig.last("/scan")["ranges"][ray].as_f64().unwrap();
    assert!((range(120) - 0.864).abs() < 1e-3 && (range(0) - 0.936).abs() < 1e-3);
    for _ in 0..8 {
        rig.publish("/cmd_vel", forward(0.3));
        rig.run(0.5);
    }
    let state = rig.state();
    assert!((-1.42..=-1.4).contains(&state.pose.x) && state.collisions == 1, "{state:?}");
    rig.publish("/cmd_vel", forward(-0.3));
    rig.run(1.0);
    assert!(rig.state().pose.x < -1.6);
}
