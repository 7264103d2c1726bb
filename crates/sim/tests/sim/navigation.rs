use crate::rig::{CHARGER, CORNER, Rig, SPAWN, STATUS, outcome, planar, shared, stamped};
use contracts::Pose;
use places::Places;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use sim::{Config, Distro};
use site::{DEFAULT_PLACES, Fit, Grid, Map};

#[track_caller]
fn assert_reaches(rig: &mut Rig, goal: Pose) {
    let from = rig.state().pose;
    assert_eq!(outcome(&rig.trip(goal)), (4, 0), "{from} to {goal}");
    let state = rig.state();
    assert!(
        state.pose.distance_to(goal) <= 0.26 && state.pose.turn_to(goal).abs() <= 0.25,
        "{goal}: {state:?}"
    );
    assert_eq!(state.collisions, 0, "{from} to {goal}");
    rig.frames.clear();
}

fn compute_path(rig: &mut Rig, goal: Pose) -> Value {
    let id = rig.request(json!({"op": "send_action_goal", "action": "/compute_path_to_pose",
        "action_type": "nav2_msgs/ComputePathToPose", "args": {"goal": stamped(goal)}}));
    rig.wait_for(id)
}

/// Visits random poses where the robot fits, however tightly, skipping those that no path reaches.
fn wander(map: &Map, start: Pose, trips: usize) {
    let mut rig =
        Rig::on(map.clone(), Config { start, speed: 50.0, noise: true, ..Config::default() });
    let (mut rng, grid) = (StdRng::seed_from_u64(1), map.grid());
    let (mut made, mut unreachable) = (0, 0);
    while made < trips {
        let mut along = |cells| rng.random_range(0.0..f64::from(cells) * grid.resolution_m);
        let goal =
            grid.origin.compose(Pose::new(along(grid.width), along(grid.height), along(1000)));
        if map.fit(goal.x, goal.y, 0.22) != Fit::Fits {
            continue;
        }
        if compute_path(&mut rig, goal)["status"] == 4 {
            assert_reaches(&mut rig, goal);
            made += 1;
        } else {
            unreachable += 1;
            assert!(unreachable < trips, "too many goals have no path");
        }
    }
}

#[test]
fn every_place_is_reached_from_every_other_at_any_speed() {
    let places = Places::parse(DEFAULT_PLACES).unwrap();
    for speed in [1.0, 50.0] {
        let mut rig = Rig::with(Config { speed, ..Config::default() });
        for (from, to) in places.iter().flat_map(|from| places.iter().map(move |to| (from, to))) {
            assert_reaches(&mut rig, from.pose);
            assert_reaches(&mut rig, to.pose);
        }
    }
}

#[test]
fn random_goals_in_the_arena_are_reached_without_a_touch() {
    wander(&Map::arena(), SPAWN, 150);
}

#[test]
#[ignore = "needs ../shared/maps"]
fn random_goals_on_real_maps_are_reached_without_a_touch() {
    for (name, near, trips) in [
        ("tb3_sandbox", SPAWN, 60),
        ("depot", SPAWN, 8),
        ("warehouse", SPAWN, 6),
        ("willow-2010-02-18-0.10", Pose::new(30.0, 20.0, 0.0), 6),
    ] {
        let map = Map::load(&shared(&format!("maps/{name}.yaml"))).unwrap();
        wander(&map, map.nearest_fit(near, 0.4).unwrap(), trips);
    }
}

#[test]
fn a_door_is_passed_if_the_robot_fits_through() {
    for (door_cells, status) in [(10, 4), (8, 6)] {
        let is_wall = |i: u32| i % 120 == 60 && !(30..30 + door_cells).contains(&(i / 120));
        let cells = (0..120 * 80).map(|i| if is_wall(i) { 100 } else { 0 }).collect();
        let grid = Grid {
            width: 120,
            height: 80,
            resolution_m: 0.05,
            origin: Pose::new(-3.0, -1.0, 0.0),
            cells,
        };
        let mut rig =
            Rig::on(Map::from_grid(grid).unwrap(), Config { speed: 20.0, ..Config::default() });
        assert_eq!(rig.trip(Pose::new(0.4, -0.5, 0.0))["status"], status);
        assert_eq!(rig.state().collisions, 0);
    }
}

#[test]
fn it_stops_at_the_edge_of_its_tolerance_and_turns_on_after_the_result() {
    let mut rig = Rig::new();
    let goal = Pose { yaw: 3.1, ..CHARGER };
    let id = rig.go(goal);
    rig.wait_for(id);
    let at_result = rig.state();
    assert!(at_result.moving);
    rig.rest();
    assert!((0.1..0.4).contains(&at_result.pose.turn_to(rig.state().pose).abs()));
    assert!((0.22..0.25).contains(&rig.state().pose.distance_to(goal)));
}

#[test]
fn a_blocked_goal_is_moved_and_still_succeeds() {
    let (mut rig, pillar) = (Rig::new(), Pose::new(0.2, 0.6, 0.0));
    let planned = compute_path(&mut rig, pillar);
    let end = &planned["values"]["path"]["poses"].as_array().unwrap().last().unwrap()["pose"];
    assert!(
        (0.3..0.5).contains(&planar(&end["position"], &end["orientation"]).distance_to(pillar))
    );
    assert_eq!(rig.state().pose, SPAWN);
    assert_eq!(outcome(&rig.trip(pillar)), (4, 0));
    assert!(rig.state().pose.distance_to(pillar) > 0.3);
}

#[test]
fn a_goal_off_the_map_aborts_at_once_and_one_out_of_reach_after_recoveries() {
    let mut rig = Rig::new();
    assert_eq!(outcome(&rig.trip(Pose::new(1e300, 50.0, 0.0))), (6, 204));
    assert_eq!((rig.state().pose, rig.frames.len()), (SPAWN, 1));
    assert_eq!(outcome(&rig.trip(Pose::new(3.35, 2.85, 0.0))), (6, 208));
    assert!(rig.state().pose.distance_to(SPAWN) > 0.2);
}

#[test]
fn results_follow_the_distribution() {
    for (distro, values) in [
        (Distro::Humble, json!({"result": {}})),
        (Distro::Jazzy, json!({"error_code": 0, "error_msg": ""})),
        (Distro::Kilted, json!({"error_code": 9002, "error_msg": ""})),
    ] {
        let mut rig = Rig::with(Config { distro, ..Config::default() });
        let id = rig.send_goal(json!({"pose": {"header": {"frame_id": "nowhere"}}}));
        let result = rig.wait_for(id);
        assert_eq!((&result["status"], &result["values"]), (&json!(6), &values));
    }
}

#[test]
fn a_cancel_stops_the_robot_within_a_few_centimetres() {
    let mut rig = Rig::new();
    rig.subscribe(STATUS);
    let goal = rig.cruise();
    let cancelled_at = rig.state().pose;
    assert_eq!(rig.cancel("navigate_to_pose"), 1);
    assert_eq!(outcome(&rig.wait_for(goal)), (5, 0));
    rig.rest();
    assert!((0.01..0.12).contains(&rig.state().pose.distance_to(cancelled_at)));
    let statuses: Vec<_> =
        rig.messages(STATUS).iter().map(|msg| &msg["status_list"][0]["status"]).collect();
    assert_eq!(statuses, [2, 3, 5]);
    assert_eq!(rig.cancel("navigate_to_pose"), 0);
    let ended = json!({"goal_info": rig.last(STATUS)["status_list"][0]["goal_info"]});
    assert_eq!(rig.call("/navigate_to_pose/_action/cancel_goal", ended)["return_code"], 3);
}

#[test]
fn the_speed_limit_outlasts_a_goal_and_zero_lifts_it() {
    let mut rig = Rig::new();
    rig.publish("/speed_limit", json!({"percentage": true, "speed_limit": 30}));
    rig.trip(CHARGER);
    rig.trip(CORNER);
    assert_eq!(rig.state().peak_speed_mps, 0.15);
    rig.publish("/speed_limit", json!({"speed_limit": 0.0}));
    rig.trip(SPAWN);
    assert_eq!(rig.state().peak_speed_mps, 0.5);
}

#[test]
fn tf_composes_to_the_true_pose_and_is_still_at_rest() {
    let mut rig = Rig::with(Config { noise: true, ..Config::default() });
    rig.trip(CORNER);
    rig.subscribe("/tf");
    rig.run(2.0);
    let links: Vec<_> = (rig.messages("/tf").iter().map(|msg| &msg["transforms"][0]["transform"]))
        .map(|link| planar(&link["translation"], &link["rotation"]))
        .collect();
    assert!(links.len() > 20 && links.chunks(2).all(|pair| pair == &links[..2]));
    assert!(links[0].compose(links[1]).distance_to(rig.state().pose) < 1e-9);
    assert!(links[0].distance_to(SPAWN) > 1e-5, "the wheels never slipped");
}

#[test]
fn a_seed_repeats_a_run() {
    let run = |seed| {
        let mut rig = Rig::with(Config { noise: true, seed, ..Config::default() });
        rig.subscribe("/scan");
        rig.subscribe(STATUS);
        rig.trip(CHARGER);
        rig.frames
    };
    assert!(run(1) == run(1) && run(1) != run(2));
}
