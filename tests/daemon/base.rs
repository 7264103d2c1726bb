//! Straight moves and turns on the spot.

use crate::support::*;
use contracts::Pose;
use serde_json::{Value, json};

fn drive(distance_m: f64) -> Value {
    envelope("base.move", json!({"distance_m": distance_m}))
}

fn turn(angle_rad: f64) -> Value {
    envelope("base.turn", json!({"angle_rad": angle_rad}))
}

/// Each step is metres forward, or else radians left. Returns the worst true errors, in m and rad.
fn worst_errors(options: &[&str], steps: &[(f64, f64)]) -> (f64, f64) {
    let site = Site::daemon(&[&["--noise", "--sim-speed", "5"], options].concat());
    let (mut worst_m, mut worst_rad) = (0.0_f64, 0.0_f64);
    for &(distance_m, angle_rad) in steps {
        let aim = site.sim().state().pose.compose(Pose::new(distance_m, 0.0, angle_rad));
        let action = if angle_rad == 0.0 { drive(distance_m) } else { turn(angle_rad) };
        assert_ends(&site.submit(&action), "COMPLETED");
        let pose = site.sim().state().pose;
        worst_m = worst_m.max(pose.distance_to(aim));
        worst_rad = worst_rad.max(pose.turn_to(aim).abs());
    }
    assert!(worst_m < 0.02 && worst_rad < 1_f64.to_radians(), "{worst_m} m, {worst_rad} rad");
    let state = site.sim().state();
    assert!(
        state.peak_speed_mps <= 0.3001 && state.goals_received + state.collisions == 0,
        "{state:?}"
    );
    (worst_m, worst_rad)
}

fn moves_and_turns(options: &[&str]) {
    worst_errors(options, &[(0.5, 0.0), (0.0, -3.5), (-0.2, 0.0)]);
}

cases! { moves_and_turns:
    with_twist(&[]);
    with_twist_stamped(&["--distro", "kilted"]);
    without_nav2(&["--no-nav2", "--bridge", "2.0.8"]);
    with_twist_stamped_and_without_nav2(&["--no-nav2", "--distro", "kilted"]);
}

#[test]
#[ignore = "needs a minute or more"]
fn dozens_of_moves_and_turns_end_within_2_cm_and_1_degree() {
    let moves = [0.01, 0.05, 0.3, 1.0, 2.0, 4.4].map(|metres| [(metres, 0.0), (-metres, 0.0)]);
    let turns = [0.02, 0.2, 0.8, 1.57, 3.2, 6.25].map(|radians| [(0.0, radians), (0.0, -radians)]);
    for seed in ["1", "2"] {
        for (kind, steps) in [("moves", moves), ("turns", turns)] {
            let (metres, radians) = worst_errors(&["--seed", seed], steps.as_flattened());
            eprintln!(
                "seed {seed}, {kind}: at worst {metres:.4} m and {:.3}°",
                radians.to_degrees()
            );
        }
    }
}

#[test]
fn what_is_past_a_limit_or_through_a_wall_is_refused_and_never_shortened() {
    let site = Site::daemon(&[]);
    let cases = [
        (drive(5.01), "LIMIT_EXCEEDED", "max_move_m is 5"),
        (drive(-6.0), "LIMIT_EXCEEDED", "max_move_m is 5"),
        (turn(90.0), "LIMIT_EXCEEDED", "max_turn_rad"),
        (with(drive(1.0), "/arguments/speed_mps", 0.31), "LIMIT_EXCEEDED", "0.3"),
        (with(drive(1.0), "/arguments/speed_mps", -0.1), "ARGUMENTS_INVALID", "speed_mps"),
        (with(turn(1.0), "/arguments/speed_radps", 1.1), "LIMIT_EXCEEDED", "base_turn_radps"),
        (drive(-1.0), "PATH_BLOCKED", "obstacle"),
        (drive(4.9), "PATH_BLOCKED", "obstacle"),
    ];
    for (action, code, words) in cases {
        let receipt = site.submit(&action);
        assert_ends(&receipt, &format!("BLOCKED {code}"));
        assert_says(&receipt, words);
    }
    site.sim().assert_never_commanded();
}

fn fails(options: &[&str], settings: &str, distance_m: f64, expected: &str) {
    let mut site = Site::beside_simulator(options);
    site.write("rosclaw.toml", settings);
    site.start_daemon("SIMULATION");
    site.wait_until_ready();
    assert_ends(&site.submit(&drive(distance_m)), expected);
    site.sim().assert_still();
    assert_eq!(site.sim().state().collisions, 0);
}

const TWIST: &str = "bodies.turtlebot3.ros.velocity_type = \"twist\"";

cases! { fails:
    an_obstacle_on_the_scan(&["--fault", "obstacle=-1.2,-0.5,0.2"], "", 2.0, "FAILED OBSTACLE_AHEAD");
    an_obstacle_already_at_the_bumper(&["--fault", "obstacle=-1.68,-0.5,0.1"], "", 1.0, "FAILED OBSTACLE_AHEAD");
    a_wall_behind_a_base_with_no_map(&["--no-nav2"], "", -2.0, "FAILED OBSTACLE_AHEAD");
    a_stuck_base(&["--fault", "stuck"], "", 1.0, "FAILED BASE_DID_NOT_MOVE");
    the_wrong_message_type(&["--distro", "kilted"], TWIST, 1.0, "FAILED BASE_DID_NOT_MOVE");
}

fn interrupted_by(act: fn(&Site), expected: &str) {
    let site = Site::daemon(&["--no-nav2"]);
    let action_id = site.begin(&with(drive(3.0), "/arguments/speed_mps", SLOW_MPS));
    site.wait_until_under_way();
    act(&site);
    site.sim().wait_until_still();
    assert!(site.sim().state().pose.x < -0.5);
    site.sim().fault("tf_stale", false);
    assert_ends(&site.receipt(&action_id), expected);
}

cases! { interrupted_by:
    a_stop(|site| drop(site.run(&["stop"]).ok()), "CANCELLED STOPPED");
    stale_odometry(|site| site.sim().fault("tf_stale", true), "FAILED ODOMETRY_STALE");
}

#[test]
fn a_base_that_jams_on_the_way_meets_the_watchdog() {
    let site = Site::daemon(&[]);
    let action_id = site.begin(&drive(0.8));
    wait_until("some travel", || site.sim().state().pose.x > SPAWN[0] + 0.02);
    site.sim().fault("stuck", true);
    assert_ends(&site.receipt(&action_id), "FAILED MOTION_WATCHDOG");
}
