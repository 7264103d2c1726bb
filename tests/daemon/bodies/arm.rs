//! The UR5e in real MuJoCo. `.ci/arm` installs it and runs these.

use super::*;
use rand::{RngExt, SeedableRng, rngs::StdRng};

const REACH: &str = "sandbox.reach";

fn reach(target: [f64; 3]) -> Value {
    to_arm(REACH, target, 0.0)
}

/// `rosclaw up`, with the MuJoCo that `TEST_MUJOCO` names.
fn up(speed: &str) -> Site {
    let mut site = Site::empty();
    let mut command = site.command(&["up", "--listen", "127.0.0.1:0", "--sim-speed", speed]);
    command.env("ROSCLAW_MUJOCO", std::env::var("TEST_MUJOCO").expect("run .ci/arm"));
    site.start_logged(command);
    wait_until("the arm", || arm(&site)["condition"]["at_rest"] == true);
    site
}

fn arm(site: &Site) -> Value {
    site.socket().get("/v1/status").1["bodies"][1].take()
}

/// By the home in its working folder, so that no other worker can be meant.
fn worker_pid(site: &Site) -> Pid {
    let folder = site.path("daemon/workers/ur5e").canonicalize().unwrap();
    let mut processes = std::fs::read_dir("/proc").unwrap().flatten();
    let worker =
        processes.find(|it| it.path().join("cwd").read_link().is_ok_and(|cwd| cwd == folder));
    Pid::from_raw(worker.unwrap().file_name().to_str().unwrap().parse().unwrap()).unwrap()
}

/// The flange by the published Denavit-Hartenberg table, with nothing of the model or MuJoCo.
fn flange(joints: &Value) -> [f64; 3] {
    // a, d, and alpha in quarter turns.
    const TABLE: [[f64; 3]; 6] = [
        [0.0, 0.1625, 1.0],
        [-0.425, 0.0, 0.0],
        [-0.3922, 0.0, 0.0],
        [0.0, 0.1333, 1.0],
        [0.0, 0.0997, -1.0],
        [0.0, 0.0996, 0.0],
    ];
    TABLE.into_iter().enumerate().rfold([0.0; 3], |[x, y, z], (index, [a, d, alpha])| {
        let (sin, cos) = (alpha * std::f64::consts::FRAC_PI_2).sin_cos();
        let [x, y, z] = [x + a, y * cos - z * sin, y * sin + z * cos + d];
        let (sin, cos) = joints[index].as_f64().unwrap().sin_cos();
        [x * cos - y * sin, x * sin + y * cos, z]
    })
}

fn distance_m(a: [f64; 3], b: [f64; 3]) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1]).hypot(a[2] - b[2])
}

#[test]
fn without_mujoco_there_is_no_arm_and_doctor_says_how_to_add_it() {
    let mut site = Site::empty();
    let without = |site: &Site, arguments: &[&str]| {
        let mut command = site.command(arguments);
        command.env("ROSCLAW_MUJOCO", site.path("absent"));
        command
    };
    site.start_logged(without(&site, &["up", "--listen", "127.0.0.1:0"]));
    assert_ends(&site.submit(&reach([0.4, 0.0, 0.4])), "BLOCKED UNKNOWN_BODY");
    assert!(Run::of(without(&site, &["doctor"]), b"").stdout.contains("mujoco-core"));
}

#[test]
#[ignore = "needs MuJoCo"]
fn random_reachable_targets_verify_within_2_mm() {
    let (site, mut rng) = (up("100"), StdRng::seed_from_u64(7));
    assert_eq!(site.body()["body_id"], "turtlebot3");
    let (mut errors_m, mut misses) = (Vec::new(), Vec::new());
    while errors_m.len() + misses.len() < 200 {
        // Evenly through all that the description calls reachable.
        let target: [f64; 3] =
            [-0.85..0.85, -0.85..0.85, 0.01..1.02].map(|it| rng.random_range(it));
        let [x, y, z] = target;
        if distance_m(target, [0.0, 0.0, 0.1625]) > 0.85 || (x.hypot(y) < 0.15 && z < 0.3) {
            continue;
        }
        let action = to_arm(REACH, target, rng.random_range(0.0..5.0));
        let receipt = site.submit(&with(action, "/arguments/tolerance_m", 0.002));
        if receipt["final_state"] != "COMPLETED" {
            assert_ends(&receipt, "BLOCKED REHEARSAL_FAILED");
            misses.push(format!("{target:?}: {}", receipt["message"]));
            continue;
        }
        let error_m =
            distance_m(flange(&receipt["evidence"]["readings"]["joints"]["value"]), target);
        assert!(error_m <= 0.002, "{receipt:#}");
        assert!(receipt["rehearsal"]["clearance_m"].as_f64().unwrap() > 0.0);
        errors_m.push(error_m);
    }
    let worst_mm = errors_m.iter().fold(0.0, |worst, it| it.max(worst)) * 1000.0;
    println!(
        "{} of 200 verified, the worst {worst_mm:.3} mm off. Refused: {misses:#?}",
        errors_m.len()
    );
    assert!(errors_m.len() >= 198);
}

#[test]
#[ignore = "needs MuJoCo"]
fn what_cannot_be_done_is_refused_before_any_motion_with_a_target_that_would_do() {
    let site = up("100");
    for (target, code) in [
        ([1.5, 0.2, 0.3], "OUT_OF_REACH"),
        ([0.4, 0.2, -0.1], "OUT_OF_REACH"),
        ([0.0, 0.0, 0.1], "OUT_OF_REACH"),
        ([0.0, 0.0, 3.0], "OUT_OF_REACH"),
        ([-2.0, -2.0, -2.0], "OUT_OF_REACH"),
        // The wrist is offset sideways, so the tool cannot get onto the base's axis.
        ([0.0, 0.0, 0.6], "REHEARSAL_FAILED"),
    ] {
        let before = arm(&site)["condition"]["readings"].take();
        let receipt = site.submit(&reach(target));
        assert_ends(&receipt, &format!("BLOCKED {code}"));
        assert_eq!(receipt["rehearsal"].is_object(), code == "REHEARSAL_FAILED");
        assert_eq!(arm(&site)["condition"]["readings"], before);
        let nearest = serde_json::from_value(receipt["breach"]["nearest_target"].clone());
        assert_ends(&site.submit(&reach(nearest.unwrap())), "COMPLETED");
    }
    assert_ends(&site.submit(&to_arm(REACH, [0.4, 0.0, 0.4], 5.1)), "BLOCKED PAYLOAD_EXCEEDED");
}

fn interrupt(how: fn(&Site), ending: &str) {
    let site = up("0.1");
    let action_id = site.begin(&reach([0.5, 0.1, 0.4]));
    wait_until("the arm to move", || arm(&site)["condition"]["at_rest"] == false);
    how(&site);
    assert_ends(&site.receipt(&action_id), ending);
    wait_until(
        "the arm to be ready",
        || matches!(arm(&site), it if it["not_ready"].is_null() && it["condition"]["at_rest"] == true),
    );
    let [x, y, z] =
        serde_json::from_value::<[f64; 3]>(arm(&site)["condition"]["readings"]["tool"].take())
            .unwrap();
    assert_ends(&site.submit(&reach([x, y, z - 0.02])), "COMPLETED");
}

#[test]
#[ignore = "needs MuJoCo"]
fn a_stop_brings_it_to_rest() {
    interrupt(|site| drop(site.run(&["stop"]).ok()), "CANCELLED STOPPED");
}

#[test]
#[ignore = "needs MuJoCo"]
fn a_killed_worker_leaves_the_outcome_unknown() {
    interrupt(|site| signal(worker_pid(site), Signal::KILL), "OUTCOME_UNKNOWN WORKER_LOST");
}

#[test]
#[ignore = "needs MuJoCo"]
fn a_hung_worker_leaves_the_outcome_unknown() {
    interrupt(|site| signal(worker_pid(site), Signal::STOP), "OUTCOME_UNKNOWN WORKER_LOST");
}
