//! Several robots on one rosclawd.

use crate::support::*;
use rustix::process::Signal;
use serde_json::{Value, json};

fn bases(site: &Site) -> Vec<Value> {
    let mut bodies = site.socket().get("/v1/status").1["bodies"].take();
    bodies.as_array_mut().unwrap().drain(..).filter(|it| !it["map"].is_null()).collect()
}

fn trip_of(body_id: &str, envelope: Value) -> Value {
    with(envelope, "/body_id", body_id)
}

#[test]
fn up_simulates_robots_with_their_own_ids_names_and_starts() {
    let site = Site::up(&["--robots", "3", "--sim-speed", "5"]);
    let before = bases(&site);
    let ids = Vec::from_iter(before.iter().map(|it| &it["body_id"]));
    assert_eq!(ids, ["turtlebot3", "turtlebot3-2", "turtlebot3-3"]);
    assert_eq!(before[1]["names"], json!(["二号车", "2号车", "robot 2"]));
    let pose = |it: &Value| -> contracts::Pose {
        serde_json::from_value(it["condition"]["pose"].clone()).unwrap()
    };
    for (a, b) in [(0, 1), (0, 2), (1, 2)] {
        assert!(pose(&before[a]).distance_to(pose(&before[b])) > 0.5, "{before:#?}");
    }

    assert_ends(&site.submit(&trip_of("turtlebot3-2", go_to(CORNER))), "COMPLETED");
    let after = bases(&site);
    let moved = [0, 1, 2].map(|n| pose(&before[n]).distance_to(pose(&after[n])) > 0.01);
    assert_eq!(moved, [false, true, false]);
}

#[test]
fn only_a_simulated_base_is_copied() {
    let site = Site::empty();
    site.write("rosclaw.toml", "[bodies.a]\n[bodies.b]\n");
    site.run(&["up", "--robots", "2"]).fails_with("one base");
    assert_eq!(site.run(&["up", "--robots", "0"]).code, Some(2));
}

/// The other robot's trouble never ends, so anything that waited for it would never end either.
fn the_other_goes_on(trouble: impl Fn(&Simulator)) {
    let [ill, well] = [&[][..], &["--sim-speed", "5"]].map(Simulator::start);
    let mut site = Site::empty();
    let body = |id, sim: &Simulator| {
        format!("[bodies.{id}]\nrosbridge = {:?}\nmode = \"SIMULATION\"\n", sim.url())
    };
    site.write("rosclaw.toml", &(body("ill", &ill) + &body("well", &well)));
    site.start(&["rosclawd"]);
    let is_ready = |it: &Value| it["not_ready"].is_null() && it["condition"]["at_rest"] == true;
    wait_until("both robots", || bases(&site).iter().filter(|it| is_ready(it)).count() == 2);
    let stuck = site.begin(&trip_of("ill", with(slow_trip(), "/arguments/speed_mps", 0.02)));
    ill.wait_until_moving();
    trouble(&ill);
    assert_eq!(site.socket().post("/v1/stop", &json!({"body_id": "ill"})).0, 200);

    assert_ends(&site.submit(&trip_of("well", go_to(CHARGER))), "COMPLETED");
    let trip = site.begin(&trip_of("well", with(slow_trip(), "/arguments/speed_mps", 0.02)));
    well.wait_until_moving();
    assert_eq!(site.socket().post("/v1/stop", &json!({})).0, 200);
    assert_ends(&site.receipt(&trip), "CANCELLED STOPPED");
    well.assert_still();

    assert_eq!(site.receipt(&stuck)["final_state"], "OUTCOME_UNKNOWN");
    assert_eq!(bases(&site)[0]["condition"]["stopping"], true, "its stop is still unanswered");
    assert_ends(&site.submit(&trip_of("well", go_to(SPAWN))), "COMPLETED");
}

cases! { the_other_goes_on:
    a_dead_robot_holds_up_no_other(|sim| sim.process.signal(Signal::KILL));
    a_frozen_robot_holds_up_no_other(|sim| sim.process.signal(Signal::STOP));
    a_slow_robot_holds_up_no_other(|sim| sim.fault("lag", 60_000));
}
