//! Keep-out and speed zones: on the goal, on the route, and on the moving robot.

use crate::bench::*;
use contracts::*;
use site::Zones;

const ZONES: &str = "
[keep_out.lab]
polygon = [[-0.5, -0.5], [0.0, -0.5], [0.0, 0.5], [-0.5, 0.5]]
[keep_out.stairs]
polygon = [[-3.0, 2.0], [-2.0, 2.0], [-2.0, 2.5], [-3.0, 2.5]]
[speed.lobby]
polygon = [[-3.0, -3.0], [-1.0, -3.0], [-1.0, -2.0], [-3.0, -2.0]]
max_mps = 0.1
";
const IN_LAB: Pose = Pose::new(-0.25, 0.0, 0.0);
const ON_STAIRS: Pose = Pose::new(-2.5, 2.2, 0.0);

pub fn zones() -> std::sync::Arc<Zones> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, ZONES).unwrap();
    Zones::load(file.path(), BODY).unwrap().into()
}

fn among_zones(at: Pose) -> Bench {
    let mut bench = Bench::of(vec![body(Mode::Simulation).with_zones(zones())]);
    bench.observe(|it| it.pose = Some(at));
    bench
}

#[test]
fn a_goal_or_a_move_that_touches_a_keep_out_zone_is_refused() {
    for (at, step, expected) in [
        (START, go(Pose::new(-0.65, 0.0, 0.0)), "BLOCKED KEEP_OUT_ZONE"),
        (START, go(Pose::new(-0.75, 0.0, 0.0)), "Running"),
        (START, drive(1.45), "Running"),
        (START, drive(1.55), "BLOCKED KEEP_OUT_ZONE"),
        (START, drive(2.7), "BLOCKED KEEP_OUT_ZONE"),
        (IN_LAB, drive(-1.0), "Running"),
    ] {
        assert_eq!(among_zones(at).ask(step.clone()), expected, "{step:?}");
    }
    let mut bench = among_zones(START);
    for inside in [Pose::new(-0.45, 0.0, 0.0), Pose::new(-0.25, 0.45, 0.0)] {
        bench.ask(go(inside));
        assert!(bench.last_receipt().nearest_pose.unwrap().distance_to(inside) < 0.27);
    }
    bench.ask(go(IN_LAB));
    assert_eq!(bench.ask(go(bench.last_receipt().nearest_pose.unwrap())), "Running");
    assert_ne!(bench.status().snapshot_hash, body(Mode::Simulation).snapshot_hash());
}

#[test]
fn among_zones_a_move_needs_a_pose_and_a_turn_does_not() {
    let mut bench = among_zones(START);
    bench.observe(|it| it.pose = None);
    assert_eq!([bench.ask(drive(0.1)), bench.ask(turn(0.1))], ["BLOCKED NOT_LOCALISED", "Running"]);
}

#[test]
fn the_planners_route_may_leave_a_zone_and_enter_none() {
    for (route, allowed) in [
        (vec![START, GOAL], true),
        (vec![IN_LAB, IN_LAB, GOAL], true),
        (vec![START, IN_LAB, GOAL], false),
        (vec![IN_LAB, START, IN_LAB, GOAL], false),
        (vec![IN_LAB, ON_STAIRS, GOAL], false),
    ] {
        let mut bench = among_zones(route[0]);
        bench.ask(go(GOAL));
        let spent = bench.permits.remove(0).spend(
            bench.now().moment,
            None,
            &healthy(Mode::Simulation),
            &route,
        );
        assert_eq!(
            spent.err().map(|it| it.error_code),
            (!allowed).then_some(code::KEEP_OUT_ZONE),
            "{route:?}"
        );
    }
}

#[test]
fn a_moving_robot_is_stopped_in_a_keep_out_zone_and_slowed_ahead_of_a_speed_zone() {
    let south = |y| Pose::new(-2.0, y, 0.0);
    for (track, expected) in [
        (vec![START, IN_LAB], vec!["KEEP_OUT_ZONE"]),
        (vec![IN_LAB, IN_LAB, START], vec![]),
        (vec![IN_LAB, START, IN_LAB], vec!["KEEP_OUT_ZONE"]),
        (vec![IN_LAB, ON_STAIRS], vec!["KEEP_OUT_ZONE"]),
        (vec![START, south(-1.25)], vec![]),
        (vec![START, south(-1.35)], vec!["0.1"]),
        (vec![START, south(-1.35), south(-2.5), START], vec!["0.1", "0.5"]),
    ] {
        let mut bench = among_zones(track[0]);
        bench.ask(go(GOAL));
        track[1..].iter().for_each(|pose| bench.observe(|it| it.pose = Some(*pose)));
        assert_eq!(bench.instructions, expected, "{track:?}");
    }

    let mut bench = among_zones(south(-2.5));
    bench.ask(drive(0.2));
    let live = bench.status().condition;
    assert_eq!(
        bench.permits.remove(0).spend(bench.now().moment, None, &live, &[]).unwrap().speed_mps,
        Some(0.1)
    );
}
