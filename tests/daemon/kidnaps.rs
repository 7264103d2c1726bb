//! Seeded kidnaps and jumps in mid-trip. `KIDNAP_SEEDS=FROM..TO` chooses others than the quick share.

use crate::support::*;
use contracts::Pose;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};
use site::{Bundled, Fit, Map};
use std::collections::BTreeMap;
use std::f64::consts::PI;

/// A pose with room for the robot, between these distances from `centre`.
fn free_pose(map: &Map, centre: Pose, away_m: [f64; 2], rng: &mut StdRng) -> Pose {
    loop {
        let facing = Pose { yaw: rng.random_range(-PI..PI), ..centre };
        let (away_m, yaw) = (rng.random_range(away_m[0]..away_m[1]), rng.random_range(-PI..PI));
        let pose = facing.compose(Pose::new(away_m, 0.0, yaw));
        if map.fit(pose.x, pose.y, 0.3) == Fit::Fits {
            return pose;
        }
    }
}

/// Puts the robot somewhere, knowing where it is.
fn place(site: &Site, pose: Pose) {
    site.sim().fault("jump", false);
    site.sim().fault("carry", json!(pose));
    wait_until("the robot to be seen there", || {
        let believed = serde_json::from_value::<Pose>(site.body()["condition"]["pose"].take());
        believed.is_ok_and(|it| it.distance_to(site.sim().state().belief) < 1e-3)
    });
    site.wait_until_ready();
}

/// One trip, on which the robot or its belief is moved. Returns how it ended.
fn run_seed(site: &Site, bundled: Bundled, seed: u64) -> String {
    let (map, rng) = (bundled.map(), &mut StdRng::seed_from_u64(seed));
    let start = free_pose(&map, bundled.spawn(), [0.0, 9.0], rng);
    let goal = free_pose(&map, start, [1.0, 2.5], rng);
    site.sim().fault("drift", rng.random_range(0.0..0.12));
    site.sim().fault("people", rng.random_range(0..5));
    place(site, start);
    let tolerance_m = [0.3, 0.3, 0.05][rng.random_range(0..3)];
    let trip =
        with(go_to([goal.x, goal.y, goal.yaw]), "/arguments/goal_tolerance/xy_m", tolerance_m);
    let (status, action) = site.socket().post("/v1/actions", &with(trip, "/lease_ttl_ms", 120_000));
    if status != 202 {
        return format!("refused as {}", action["error_code"]);
    }
    let action_id = action["action_id"].as_str().unwrap();
    let has_ended = || site.socket().get(&format!("/v1/actions/{action_id}")).0 == 200;
    let after_m = rng.random_range(0.05..0.6);
    wait_until("the robot to set off", || {
        site.sim().state().pose.distance_to(start) > after_m || has_ended()
    });
    let now = site.sim().state();
    let (fault, mut to) = match rng.random_range(0..6) {
        0 => ("kidnap", free_pose(&map, now.pose, [0.1, 0.6], rng)),
        1 | 2 => ("kidnap", free_pose(&map, now.pose, [0.6, 8.0], rng)),
        3 => ("jump", free_pose(&map, now.pose, [0.1, 0.6], rng)),
        4 => ("jump", free_pose(&map, now.pose, [0.6, 3.0], rng)),
        _ => ("jump", goal),
    };
    to.yaw = if rng.random_bool(0.6) { now.pose.yaw } else { to.yaw };
    site.sim().fault(fault, json!(to));
    // On a busy machine the robot may have arrived before the fault could strike.
    let was_in_time = site.sim().state().goal_active || now.pose.distance_to(goal) > 0.7;
    let receipt: Value = site.receipt(action_id);
    let truth = site.sim().state().pose;
    if receipt["final_state"] == "COMPLETED" && was_in_time {
        let is_there = truth.distance_to(goal) <= tolerance_m && truth.turn_to(goal).abs() <= 0.5;
        assert!(is_there, "seed {seed}: {fault} to {to}, and truly at {truth}: {receipt:#}");
    }
    let ended = receipt["error_code"].as_str().unwrap_or("COMPLETED");
    format!("{}{ended}", if was_in_time { "" } else { "too late, " })
}

fn completed_means_truly_there(bundled: Bundled) {
    let seeds = std::env::var("KIDNAP_SEEDS").unwrap_or("0..8".into());
    let (from, to) = seeds.split_once("..").expect("KIDNAP_SEEDS is FROM..TO");
    let site = Site::daemon(&["--sim-speed", "8", "--site", bundled.name()]);
    let mut endings = BTreeMap::<String, u32>::new();
    for seed in from.parse().unwrap()..to.parse().unwrap() {
        *endings.entry(run_seed(&site, bundled, seed)).or_default() += 1;
    }
    println!("{}: {endings:?}", bundled.name());
    assert!(endings.contains_key("NOT_LOCALISED"), "no fault bit: {endings:?}");
}

cases! { completed_means_truly_there:
    in_the_arena(Bundled::Arena);
    in_the_office(Bundled::Office);
}
