//! Receipts in, facts out.

use contracts::{EvidenceDomain, Home, Pose, Receipt, Timestamp};
use memory::{Fact, Finding, Memory, Scope};
use serde_json::{Value, json};

const HOME: Pose = Pose::new(0.0, 0.0, 0.0);
const DOOR: Pose = Pose::new(3.0, 0.0, 0.0);
const DESK: Pose = Pose::new(8.0, 0.0, 0.0);

struct Bench {
    memory: Memory,
    ledger: Vec<Receipt>,
    home: tempfile::TempDir,
}

fn scope(evidence_domain: EvidenceDomain, map: &str) -> Scope {
    Scope { body_id: "bot".into(), evidence_domain, map: map.into() }
}

fn simulated() -> Scope {
    scope(EvidenceDomain::Simulation, "m1")
}

fn trip(from: Pose, rest: Pose, seconds: i64, ending: (&str, Option<&str>)) -> Value {
    json!({
        "command": {"do": "navigate", "target": DESK, "speed_mps": 0.5},
        "final_state": ending.0, "error_code": ending.1, "took_s": seconds,
        "claim": {"outcome": if ending.1 == Some("NAV2_ABORTED") { "ABORTED" } else { "SUCCEEDED" }},
        "verification": {
            "position_error_m": rest.distance_to(DESK), "yaw_error_rad": 0, "source": "tf", "age_ms": 0,
            "tolerance": {"position_error_m": 0.3}, "pose": rest, "start_pose": from, "route_m": 8,
            "travel": {"forward_m": 0, "left_m": 0, "turned_rad": 0},
        },
    })
}

fn arrival(from: Pose, seconds: i64) -> Value {
    trip(from, Pose { x: 7.8, ..DESK }, seconds, ("COMPLETED", None))
}

fn abort(rest: Pose) -> Value {
    trip(HOME, rest, 9, ("FAILED", Some("NAV2_ABORTED")))
}

fn look(from: Pose, labels: &[&str]) -> Value {
    let value: Value =
        labels.iter().map(|label| json!({"label": label, "x": from.x + 1.0, "y": 0})).collect();
    let readings = json!({"objects": {"value": value, "source": "/detections", "age_ms": 0}});
    json!({"command": {"do": "perform", "capability": "look", "arguments": "{}"}, "final_state": "COMPLETED", "evidence": {"pose": from, "readings": readings}})
}

fn with(mut fields: Value, name: &str, value: impl Into<Value>) -> Value {
    fields[name] = value.into();
    fields
}

fn page(ledger: &[Receipt], after: Option<&str>) -> anyhow::Result<Option<Vec<Receipt>>> {
    let start =
        after.map_or(Some(0), |id| Some(ledger.iter().position(|it| it.action_id == id)? + 1));
    Ok(start.map(|start| ledger[start..].iter().take(3).cloned().collect()))
}

impl Bench {
    fn after(receipts: impl IntoIterator<Item = Value>) -> Self {
        let home = tempfile::tempdir().unwrap();
        let memory = Memory::open(&Home::new(home.path())).unwrap();
        let mut bench = Self { memory, ledger: Vec::new(), home };
        receipts.into_iter().for_each(|fields| bench.add(fields));
        bench
    }

    fn add(&mut self, fields: Value) {
        let (number, end_ms) = (self.ledger.len() + 1, (self.ledger.len() as i64 + 1) * 100_000);
        let mut receipt = json!({
            "format": 1, "action_id": format!("a{number}"), "body_id": "bot", "capability_id": "c",
            "execution_mode": "SIMULATION", "map": "m1", "caller": {"name": "test", "uid": 0},
            "envelope_hash": "", "submitted_at": 0, "finished_at": end_ms, "message": "",
            "evidence_level": "TASK_VERIFIED", "evidence_domain": "SIMULATION",
            "release": {
                "permit_id": "", "released_by": {"kind": "POLICY_AUTO"}, "body_snapshot_hash": "",
                "released_at": end_ms - fields["took_s"].as_i64().unwrap_or(0) * 1000,
            },
        });
        receipt.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.ledger.push(serde_json::from_value(receipt).unwrap());
        while self.memory.learn(|after| page(&self.ledger, after)).unwrap() {}
    }

    fn usual_seconds(&self, scope: &Scope, from: Pose) -> Option<f64> {
        match self.memory.trip_time(scope, from, DESK, 0.5).unwrap()?.finding {
            Finding::TripTime { seconds, .. } => Some(seconds),
            other => panic!("{other:?}"),
        }
    }

    fn desk(&self) -> Option<Fact> {
        self.memory.place(&simulated(), DESK).unwrap()
    }

    fn problems(&self) -> Vec<String> {
        self.memory.verify(|after| page(&self.ledger, after)).unwrap().1
    }
}

#[test]
fn the_usual_time_ignores_one_slow_trip_and_follows_a_lasting_change() {
    let mut bench = Bench::after([20, 21, 20, 19, 20].map(|seconds| arrival(HOME, seconds)));
    let times = [60, 60, 60].map(|seconds| {
        bench.add(arrival(Pose { y: 0.4, ..HOME }, seconds));
        bench.usual_seconds(&simulated(), HOME)
    });
    assert_eq!((times[0], times[2]), (Some(20.0), Some(60.0)));
    assert_eq!(bench.usual_seconds(&simulated(), DOOR), None);
    assert_eq!(bench.memory.trip_time(&simulated(), HOME, DESK, 0.25).unwrap(), None);
}

#[test]
fn nothing_carries_over_between_domains_or_maps_and_only_moving_modes_count() {
    let mode = |mode: &str, seconds| with(arrival(HOME, seconds), "execution_mode", mode);
    let mut bench = Bench::after(["FIXTURE", "DRY_RUN", "REPLAY", "SHADOW"].map(|it| mode(it, 1)));
    assert_eq!(bench.memory.facts(9).unwrap(), []);
    bench.add(mode("SIMULATION", 2));
    let hardware = scope(EvidenceDomain::Hardware, "m1");
    assert_eq!(bench.usual_seconds(&hardware, HOME), None);
    bench.add(mode("REAL", 30));
    let scopes = [simulated(), hardware, scope(EvidenceDomain::Simulation, "m2")];
    assert_eq!(scopes.map(|it| bench.usual_seconds(&it, HOME)), [Some(2.0), Some(30.0), None]);
}

#[test]
fn a_stop_or_a_lost_link_says_nothing_of_a_place() {
    let endings = [
        ("CANCELLED", "STOPPED"),
        ("FAILED", "LINK_LOST"),
        ("FAILED", "NAV2_PREEMPTED"),
        ("BLOCKED", "BODY_BUSY"),
    ];
    let bench = Bench::after(endings.map(|(state, code)| trip(HOME, DOOR, 5, (state, Some(code)))));
    assert_eq!(bench.memory.facts(9).unwrap(), []);
}

#[test]
fn a_place_that_keeps_being_missed_has_the_pose_where_the_robot_rests() {
    let rest = Pose::new(7.6, 0.0, 1.0);
    let miss = || trip(HOME, rest, 9, ("FAILED", Some("NAV2_FINAL_POSE_OUTSIDE_TOLERANCE")));
    let mut bench = Bench::after([miss()]);
    assert!(matches!(bench.desk().unwrap().finding, Finding::Place { clear_pose: None, .. }));
    bench.add(miss());
    let clear_pose = Some(Pose { yaw: 0.0, ..rest });
    let finding = Finding::Place {
        pose: DESK,
        tries: 2,
        failures: 2,
        success_rate: 0.0,
        typical_error_m: None,
        clear_pose,
    };
    let failing = bench.memory.failing_places(&simulated()).unwrap();
    assert_eq!(
        (&failing[0].finding, &failing[0].action_ids[..]),
        (&finding, &["a2".into(), "a1".into()][..])
    );
    bench.add(arrival(HOME, 9));
    assert_eq!(bench.memory.failing_places(&simulated()).unwrap(), []);
}

#[test]
fn a_trouble_spot_needs_two_failures_and_fades_once_trips_get_past() {
    let mut bench = Bench::after([abort(DOOR)]);
    let is_trouble = |bench: &Bench| bench.memory.trouble(&simulated(), DOOR).unwrap().is_some();
    assert!(!is_trouble(&bench));
    bench.add(abort(Pose { y: 0.7, ..DOOR }));
    bench.add(arrival(Pose::new(9.0, 5.0, 0.0), 9));
    assert!(is_trouble(&bench), "a trip from elsewhere shows nothing");
    bench.add(arrival(HOME, 9));
    assert!(is_trouble(&bench));
    bench.add(arrival(HOME, 9));
    assert!(!is_trouble(&bench));
    let failures = |since_ms| bench.memory.failures(&simulated(), Timestamp(since_ms)).unwrap();
    assert_eq!(
        [0, 150_000].map(|since| (failures(since).goals[0].count, failures(since).spots[0].count)),
        [(2, 2), (1, 1)]
    );
}

#[test]
fn no_path_and_a_passing_abort_count_against_the_goal_and_not_the_spot() {
    let claim = |code: i64| json!({"outcome": "ABORTED", "error_code": code});
    let bench = Bench::after([208, 208, 0, 0].map(|code| with(abort(HOME), "claim", claim(code))));
    assert_eq!(bench.memory.facts(9).unwrap(), [bench.desk().unwrap()]);
}

#[test]
fn the_stops_of_a_way_round_are_no_places() {
    let via = json!({"do": "navigate", "target": Pose::new(3.0, 4.0, 0.0), "speed_mps": 0.5});
    let retry = |fields| with(fields, "retry_of", "a1");
    let bench = Bench::after([
        abort(DOOR),
        retry(with(arrival(DOOR, 5), "command", via)),
        retry(arrival(HOME, 5)),
    ]);
    let is_place =
        |fact: &Fact| matches!(fact.finding, Finding::Place { .. } | Finding::TripTime { .. });
    assert_eq!(bench.memory.facts_where(9, is_place).unwrap(), [bench.desk().unwrap()]);
    assert_eq!(bench.desk().unwrap().action_ids, ["a3", "a1"]);
}

#[test]
fn a_sighting_fades_only_when_the_same_view_lacks_it() {
    let turned = Pose { yaw: 3.0, ..HOME };
    let mut bench =
        Bench::after([look(HOME, &["red cup"]), look(DOOR, &[]), look(turned, &["box"])]);
    let cup = |bench: &Bench| {
        let fact =
            bench.memory.last_seen(&simulated(), |label| label.contains("cup")).unwrap().unwrap();
        let Finding::Sighting { x, .. } = fact.finding else { panic!("{fact:?}") };
        (x, fact.faded, fact.action_ids.join(" "))
    };
    assert_eq!(cup(&bench), (1.0, false, "a1".into()));
    bench.add(look(HOME, &[]));
    assert_eq!(cup(&bench), (1.0, true, "a4 a1".into()));
    bench.add(look(DOOR, &["red cup"]));
    assert_eq!(cup(&bench), (4.0, false, "a5".into()));
}

#[test]
fn a_forgotten_fact_stays_away_until_new_receipts_and_still_verifies() {
    let mut bench = Bench::after([abort(DOOR), abort(DOOR)]);
    let fact = bench.desk().unwrap();
    assert_eq!(bench.memory.forget(&fact.id).unwrap(), Some(fact.clone()));
    assert_eq!((bench.desk(), bench.memory.forget(&fact.id).unwrap()), (None, None));
    assert_eq!(bench.memory.failures(&simulated(), Timestamp(0)).unwrap().goals, []);
    bench.add(arrival(HOME, 9));
    assert_eq!(bench.desk().unwrap().action_ids, ["a3"]);
    assert_eq!(bench.problems(), [""; 0]);
}

#[test]
fn verification_finds_an_edit_also_beyond_what_facts_rest_on() {
    for (seq, expected) in [(25, "is not what its receipts say"), (1, "older experiences")] {
        let bench = Bench::after([(); 25].map(|()| arrival(HOME, 20)));
        let file = rusqlite::Connection::open(Home::new(bench.home.path()).memory()).unwrap();
        let edit = "UPDATE experiences SET experience = json_set(experience, '$.action_id', 'x') WHERE seq = ?1";
        file.execute(edit, [seq]).unwrap();
        assert!(bench.problems()[0].contains(expected), "{:?}", bench.problems());
    }
}

#[test]
fn another_ledger_starts_the_memory_again() {
    let mut bench = Bench::after([abort(DOOR), abort(DOOR)]);
    bench.ledger.clear();
    bench.add(with(arrival(HOME, 9), "action_id", "new"));
    assert_eq!(bench.desk().unwrap().action_ids, ["new"]);
}
