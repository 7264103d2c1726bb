//! `cargo bench --bench learning`: the same seeded missions in the simulated office, with learning
//! and recovery on and off. See `docs/memory.md`.

#[expect(dead_code, unused_imports, unused_macros, reason = "the black-box tests use the rest")]
#[path = "../tests/support/mod.rs"]
mod support;

use contracts::{Pose, Receipt};
use places::{Place, Places};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::json;
use site::{Bundled, Zones};
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::Duration;
use support::{Site, wait_until};

const SPEED: f64 = 20.0;
const SPURIOUS_ABORTS: f64 = 0.10;
/// Nav2 aborts every goal of the mission, so that nothing can help.
const OUTAGES: f64 = 0.02;
/// Of the missions that lead through a door.
const SHUT_DOORS: f64 = 0.25;
/// The rest open again after 10 to 60 simulated seconds.
const DOORS_THAT_STAY_SHUT: f64 = 0.5;
const DOOR_RADIUS_M: f64 = 0.45;

struct Mission {
    goal: Place,
    abort: serde_json::Value,
    /// Where, and for how many simulated seconds.
    shut: Option<([f64; 2], f64)>,
}

#[derive(Default)]
struct Score {
    failed: usize,
    retried: usize,
    /// For each mission, how far off its estimate was, as a share of the time that it took.
    errors: Vec<f64>,
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect("a whole number"))
}

fn draw(seed: u64, count: u64, zones: &Zones) -> Vec<Mission> {
    #[derive(serde::Deserialize)]
    struct Floor {
        doorways: Vec<[f64; 2]>,
    }
    let Floor { doorways } =
        toml::from_str(include_str!("../crates/site/office/floor.toml")).unwrap();
    let places = Vec::from_iter(Places::parse(Bundled::Office.places()).unwrap().iter().cloned());
    let (map, mut rng) = (Bundled::Office.map().with_keep_out(zones), StdRng::seed_from_u64(seed));
    let mut at = places[0].pose;
    let mission = |_| {
        let elsewhere = Vec::from_iter(places.iter().filter(|place| place.pose != at));
        let goal = (*elsewhere.choose(&mut rng).unwrap()).clone();
        let route = map.route(std::mem::replace(&mut at, goal.pose), goal.pose, 0.22).unwrap();
        let is_passed = |&&[x, y]: &&[f64; 2]| {
            route.iter().any(|it| it.distance_to(Pose::new(x, y, 0.0)) < 0.5)
        };
        let door =
            Vec::from_iter(doorways.iter().filter(is_passed)).choose(&mut rng).map(|it| **it);
        let seconds =
            if rng.random_bool(DOORS_THAT_STAY_SHUT) { 1e6 } else { rng.random_range(10.0..60.0) };
        let abort = match rng.random::<f64>() {
            ..OUTAGES => json!(0),
            share if share < OUTAGES + SPURIOUS_ABORTS => json!({"code": 0, "once": true}),
            _ => json!(false),
        };
        Mission {
            goal,
            abort,
            shut: door.filter(|_| rng.random_bool(SHUT_DOORS)).map(|door| (door, seconds)),
        }
    };
    (0..count).map(mission).collect()
}

fn run(missions: &[Mission], zones: &str, settings: &str) -> Score {
    let speed = SPEED.to_string();
    let mut site = Site::beside_simulator(&[
        "--site",
        "office",
        "--sim-speed",
        &speed,
        "--zones",
        zones,
        "--body",
        "turtlebot3",
    ]);
    site.write("rosclaw.toml", settings);
    site.start_in_office();
    let (sim, agent, mut score) = (site.sim(), site.agent(), Score::default());
    for Mission { goal, abort, shut } in missions {
        site.wait_until_ready();
        sim.fault("abort", abort.clone());
        let answer = std::thread::scope(|scope| {
            let (_running, ended) = mpsc::channel::<()>();
            if let Some(([x, y], seconds)) = *shut {
                sim.fault("obstacle", json!({"x": x, "y": y, "radius": DOOR_RADIUS_M}));
                scope.spawn(move || {
                    let _ = ended.recv_timeout(Duration::from_secs_f64(seconds / SPEED));
                    sim.fault("obstacle", false);
                });
            }
            agent.post("/v1/chat", &json!({"text": format!("去{}", goal.names[0]), "wait": true})).1
        });
        let receipts: Vec<Receipt> = serde_json::from_value(answer["receipts"].clone()).unwrap();
        let card = agent.get(&format!("/v1/cards/{}", answer["id"].as_str().unwrap())).1;
        let (arrived, estimate_s) =
            (answer["state"] == "done", card["steps"][0]["estimate_s"].as_f64());
        score.failed += usize::from(!arrived);
        score.retried += usize::from(receipts.len() > 1);
        score.errors.push(match (&receipts[..], estimate_s) {
            ([only], Some(estimate_s)) if arrived => {
                let took_s = (only.finished_at.0 - only.submitted_at.0) as f64 / 1000.0;
                (estimate_s - took_s).abs() / took_s
            }
            // A mission with no estimate, a retry or a failure counts as wholly misjudged.
            _ => f64::INFINITY,
        });
        if !arrived {
            // So that both runs set out from the same places.
            sim.fault("carry", json!(goal.pose));
            let believed = || serde_json::from_value(site.body()["condition"]["pose"].take()).ok();
            wait_until("the new pose", || {
                believed().is_some_and(|it| goal.pose.distance_to(it) < 0.01)
            });
        }
    }
    site.run(&["memory", "verify"]).ok();
    score
}

fn main() -> ExitCode {
    let folder = tempfile::tempdir().unwrap();
    let zones = folder.path().join("zones.toml");
    std::fs::write(&zones, Bundled::Office.zones().unwrap()).unwrap();
    let (seed, count) = (setting("BENCH_SEED", 1), setting("BENCH_MISSIONS", 300));
    let missions = draw(seed, count, &Zones::load(&zones, "turtlebot3").unwrap());
    // The default wait, in the simulator's time.
    let settings = [
        "[agent]\nlearning = false\n[agent.recovery]\ntries = 0".into(),
        format!("[agent.recovery]\nwait_s = {}", 5.0 / SPEED),
    ];
    let [off, mut on] = std::thread::scope(|scope| {
        let (missions, zones) = (&missions, zones.to_str().unwrap());
        let start = |settings| scope.spawn(move || run(missions, zones, settings));
        settings.each_ref().map(String::as_str).map(start).map(|thread| thread.join().unwrap())
    });
    on.errors.sort_by(f64::total_cmp);
    let median = on.errors[on.errors.len() / 2];
    let doors = missions.iter().filter(|it| it.shut.is_some()).count();
    let aborts = missions.iter().filter(|it| it.abort != false).count();
    println!(
        "{count} missions in simulation, seed {seed}: {doors} with a shut door, {aborts} with aborts"
    );
    println!("failed with learning and recovery off: {}", off.failed);
    println!("failed with them on: {} ({} missions had a retry)", on.failed, on.retried);
    println!("arrival estimates, median error: {:.1} %", median * 100.0);
    ExitCode::from(u8::from(on.failed * 2 > off.failed || median > 0.15))
}
