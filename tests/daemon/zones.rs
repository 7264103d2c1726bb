//! The operator's zones, against a planner that knows them and one that does not.

use crate::deploy::sites::up;
use crate::support::{
    CHARGER, SPAWN, Site, assert_ends, assert_says, envelope, go_to, wait_for, with,
};
use serde_json::json;
use std::fs;

/// Across the straight way from spawn to [`BEYOND`].
const PUDDLE: &str = "[keep_out.puddle]\n\
                      polygon = [[-0.8, -0.9], [-0.3, -0.9], [-0.3, -0.1], [-0.8, -0.1]]\n";
const BEYOND: [f64; 3] = [0.6, -0.5, 0.0];

/// rosclawd with these zones, on a simulator that knows nothing of them.
fn guarded_by(zones: &str, prepare: impl FnOnce(&Site)) -> Site {
    let mut site = Site::beside_simulator(&["--sim-speed", "3"]);
    site.write("zones.toml", zones);
    prepare(&site);
    site.start_daemon("SIMULATION");
    site.wait_until_ready();
    site
}

#[test]
fn a_goal_a_route_or_a_move_into_a_zone_is_refused_with_nothing_sent() {
    let site = guarded_by(PUDDLE, |_| {});
    for request in [
        go_to([-0.5, -0.5, 0.0]),
        go_to([-0.9, -0.5, 0.0]),
        go_to(BEYOND),
        envelope("base.move", json!({"distance_m": 1.5})),
    ] {
        let receipt = site.submit(&request);
        assert_ends(&receipt, "BLOCKED KEEP_OUT_ZONE");
        assert_says(&receipt, "puddle");
    }
    site.sim().assert_never_commanded();

    let nearest = site.submit(&go_to([-0.9, -0.5, 0.0]))["nearest_pose"].take();
    let [x, y] = ["x", "y"].map(|axis| nearest[axis].as_f64().unwrap());
    assert!(x < -1.019, "{nearest}");
    assert_ends(&site.submit(&go_to([x, y, 0.0])), "COMPLETED");
}

#[test]
fn a_planner_that_knows_the_zones_goes_around_them() {
    let mut site = Site::empty();
    site.write("zones.toml", PUDDLE);
    up(&mut site, &[]);
    let receipt = site.submit(&go_to(BEYOND));
    assert_ends(&receipt, "COMPLETED");
    assert!(receipt["planned"]["length_m"].as_f64().unwrap() > 2.9, "{receipt:#}");

    let (status, zones) = site.agent().get("/v1/bodies/turtlebot3/zones");
    assert_eq!(
        (status, &zones[0]["name"], &zones[0]["kind"]),
        (200, &json!("puddle"), &json!("keep_out"))
    );
}

#[test]
fn a_robot_that_strays_into_a_zone_is_stopped() {
    let site = guarded_by(PUDDLE, |_| {});
    let action_id = site.begin(&with(go_to([-2.0, 0.6, 1.57]), "/arguments/speed_mps", 0.03));
    site.wait_until_under_way();
    site.sim().fault("carry", json!({"x": -0.5, "y": -0.5, "yaw": 0.0}));
    assert_ends(&site.receipt(&action_id), "FAILED KEEP_OUT_ZONE");
    site.sim().wait_until_still();
}

#[test]
fn a_robot_inside_a_zone_may_leave_it_and_not_come_back() {
    let site = guarded_by(
        "[keep_out.a]\npolygon = [[-2.2, -1], [-1.8, -1], [-1.8, 0], [-2.2, 0]]",
        |_| {},
    );
    assert_ends(&site.submit(&go_to(CHARGER)), "COMPLETED");
    assert_ends(&site.submit(&go_to(SPAWN)), "BLOCKED KEEP_OUT_ZONE");
}

#[test]
fn a_mask_lies_where_its_own_origin_puts_it() {
    let site = guarded_by("[keep_out.rack]\nmask = 'mask.yaml'", |site| {
        fs::write(site.path("mask.pgm"), b"P5 2 2 255\n\xff\xff\xff\x00").unwrap();
        let yaml = "image: mask.pgm\nresolution: 0.2\norigin: [-1.5, -0.6, 0]\nnegate: 0\n\
                    occupied_thresh: 0.65\nfree_thresh: 0.25\n";
        site.write("mask.yaml", yaml);
    });
    assert_ends(&site.submit(&go_to(CHARGER)), "BLOCKED KEEP_OUT_ZONE");
    assert_ends(&site.submit(&go_to([-1.6, 0.0, 0.0])), "COMPLETED");
}

#[test]
fn a_speed_zone_slows_the_robot_and_the_limit_is_put_back() {
    let zones = "[speed.slow]\npolygon = [[-0.6, -2], [3, -2], [3, 2], [-0.6, 2]]\nmax_mps = 0.1\n";
    let site = guarded_by(zones, |_| {});
    let action_id = site.begin(&go_to([0.3, -0.5, 0.0]));
    let inside = wait_for("the robot to be in the zone", || {
        Some(site.sim().state()).filter(|state| state.pose.x > -0.6)
    });
    assert_eq!(inside.speed_limit_mps, 0.1);
    assert_ends(&site.receipt(&action_id), "COMPLETED");
    assert!(site.sim().state().peak_speed_mps > 0.2);
    wait_for("no limit", || (site.sim().state().speed_limit_mps == 0.0).then_some(()));
}

#[test]
fn zones_are_part_of_the_body_and_a_faulty_file_keeps_the_daemon_from_starting() {
    let mut site = guarded_by(PUDDLE, |_| {});
    let before = site.body()["snapshot_hash"].take();
    site.write("zones.toml", &PUDDLE.replace("-0.9", "-1.0"));
    site.start_daemon("SIMULATION");
    site.wait_until_ready();
    assert_ne!(site.body()["snapshot_hash"], before);

    site.process = None;
    for (zones, cause) in [
        (format!("{PUDDLE}bodies = ['turtlebot']"), "turtlebot"),
        (PUDDLE.replace("polygon", "poligon"), "poligon"),
    ] {
        site.write("zones.toml", &zones);
        site.run(&["rosclawd"]).fails_with(cause);
    }
}
