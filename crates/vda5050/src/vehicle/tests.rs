//! The state machine, with the test as master and as rosclawd.

use super::*;
use contracts::{Condition, Envelope, Mode, Now, Pose, Timestamp};
use serde_json::{Value, json};

struct Bench {
    vehicle: Vehicle,
    now: Now,
    sent: u32,
}

fn header(mut message: Value) -> Value {
    (message["version"], message["manufacturer"]) = ("2.1.0".into(), "m".into());
    message["serialNumber"] = "s".into();
    message
}

/// Nodes `n{from}` to `n{to}`, each at x = its number. The base ends at `n{base}`.
fn order(from: u32, base: u32, to: u32) -> Value {
    let nodes = (from..=to).map(|n| {
        json!({
            "nodeId": format!("n{n}"), "sequenceId": 2 * n, "released": n <= base, "actions": [],
            "nodePosition": {"x": n, "y": 0, "mapId": "map"},
        })
    });
    let edges = (from + 1..=to).map(|n| json!({
        "edgeId": format!("e{n}"), "sequenceId": 2 * n - 1, "released": n <= base, "actions": [],
        "startNodeId": format!("n{}", n - 1), "endNodeId": format!("n{n}"),
    }));
    let (nodes, edges) = (Value::from_iter(nodes), Value::from_iter(edges));
    header(json!({"orderId": "o", "orderUpdateId": from, "nodes": nodes, "edges": edges}))
}

fn with(mut value: Value, pointer: &str, field: Value) -> Value {
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    value.pointer_mut(parent).unwrap()[key] = field;
    value
}

fn started(journal: Journal) -> Vehicle {
    let seen = Condition {
        link_up: true,
        at_rest: true,
        pose: Some(Pose::default()),
        ..Default::default()
    };
    let body: BodyStatus = serde_json::from_value(json!({
        "body_id": "b", "names": [], "mode": "SIMULATION", "snapshot_hash": "h", "radius_m": 0.2,
        "condition": seen, "estop_latched": false, "stops": 0, "worker": false,
    }))
    .unwrap();
    let navigate = serde_json::from_value(json!({
        "body_id": "b", "capability_id": NAVIGATE, "contract": "", "pack": "", "description": "",
        "schema": {}, "limits": {"nav_speed_mps": 0.5}, "default_deadline_ms": 1000,
        "tolerance": {"position_error_m": 0.3, "yaw_error_rad": 0.5}, "default_lease_ms": 100,
    }))
    .unwrap();
    let identity = Identity { manufacturer: "m".into(), serial: "s".into(), map_id: "map".into() };
    let mut vehicle = Vehicle::new(identity, journal, body.clone());
    vehicle.handle_connected(body, vec![navigate]);
    vehicle
}

impl Bench {
    fn given(order: &Value) -> Self {
        let now = Now { moment: Moment::ZERO, wall: Timestamp(1_000_000) };
        let mut bench = Self { vehicle: started(Journal::default()), now, sent: 0 };
        bench.send(order);
        bench
    }

    fn send(&mut self, order: &Value) {
        self.vehicle.handle_order(order.to_string().as_bytes());
    }

    fn act(&mut self, action_type: &str) -> Vec<u8> {
        self.sent += 1;
        let actions = json!([{"actionId": action_type, "actionType": action_type}]);
        let message = header(json!({"headerId": self.sent, "actions": actions})).to_string();
        self.vehicle.handle_instant_actions(message.as_bytes());
        message.into()
    }

    fn poll(&mut self) -> Option<Envelope> {
        self.vehicle.poll(self.now)
    }

    fn wait(&mut self, seconds: u32) {
        self.now.moment += Moment::from_secs(seconds.into());
        self.now.wall.0 += i64::from(seconds) * 1000;
    }

    fn restart(&mut self) {
        let stored = serde_json::to_string(&self.vehicle.journal).unwrap();
        self.vehicle = started(serde_json::from_str(&stored).unwrap());
    }

    /// Ends the flight with `"FINAL_STATE"` or `"FINAL_STATE ERROR_CODE"`.
    fn end(&mut self, how: &str) {
        let mut words = how.split(' ');
        let receipt = json!({
            "format": 1, "action_id": self.vehicle.journal.envelope().unwrap().action_id,
            "body_id": "b", "capability_id": NAVIGATE, "execution_mode": "SIMULATION",
            "caller": {"name": "fleet", "uid": 0}, "envelope_hash": "", "message": how,
            "submitted_at": 0, "finished_at": 0, "evidence_domain": "SIMULATION",
            "evidence_level": if how == "COMPLETED" { "TASK_VERIFIED" } else { "REQUESTED" },
            "final_state": words.next(), "error_code": words.next(),
        });
        let receipt = serde_json::from_value(receipt).unwrap();
        self.vehicle.handle_outcome(Outcome::Receipt(receipt), self.now);
    }

    /// Completes every trip that comes, and returns the x of each.
    fn drive(&mut self) -> Vec<f64> {
        let step = || {
            let x = self.poll()?.arguments["target_pose"]["x"].as_f64();
            self.end("COMPLETED");
            x
        };
        std::iter::from_fn(step).collect()
    }

    fn errors(&self) -> String {
        let state = self.vehicle.state();
        let errors = state["errors"].as_array().unwrap().iter();
        Vec::from_iter(errors.map(|it| it["errorType"].as_str().unwrap())).join(" ")
    }
}

#[test]
fn an_order_that_cannot_be_kept_is_refused_whole() {
    let (malformed, unusable) = ("validationError", "orderError");
    for (pointer, field, error, cause) in [
        ("/version", json!("3.0.0"), malformed, "not 2.x"),
        ("/serialNumber", json!("other"), malformed, "another vehicle"),
        ("/orderId", json!("o".repeat(129)), malformed, "128 bytes"),
        ("/orderUpdateId", json!(-1), malformed, "orderUpdateId"),
        ("/nodes", json!([]), malformed, "one node more"),
        ("/nodes/1/nodePosition/x", json!("1"), malformed, "nodePosition.x"),
        ("/nodes/1/nodePosition/theta", json!(90), malformed, "theta"),
        ("/nodes/1/sequenceId", json!(3), malformed, "count on"),
        ("/nodes/1/released", json!(false), malformed, "horizon"),
        ("/edges/0/endNodeId", json!("n2"), malformed, "does not lead"),
        ("/edges/0/maxSpeed", json!(0), malformed, "maxSpeed"),
        ("/edges/1/corridor", json!({}), unusable, "corridor"),
        ("/edges/1/rotationAllowed", json!(false), unusable, "rotationAllowed"),
        ("/nodes/2/nodePosition", Value::Null, unusable, "nodePosition"),
        ("/nodes/2/nodePosition/mapId", json!("upstairs"), unusable, "upstairs"),
        ("/nodes/2/actions", json!([{"actionId": "1", "actionType": "pick"}]), unusable, "pick"),
        ("/nodes/0/nodePosition/y", json!(0.31), "noRouteError", "0.31 m"),
    ] {
        let mut bench = Bench::given(&with(order(0, 2, 2), pointer, field));
        let state = bench.vehicle.state();
        assert_eq!((bench.errors().as_str(), &state["orderId"]), (error, &json!("")), "{pointer}");
        assert!(state["errors"].to_string().contains(cause), "{state}");
        assert!(bench.drive().is_empty());
        bench.send(&order(0, 1, 1));
        assert_eq!((bench.drive(), bench.errors()), (vec![0.0, 1.0], String::new()));
    }
}

#[test]
fn a_body_that_moves_nothing_takes_no_order() {
    let mut bench = Bench::given(&Value::Null);
    bench.vehicle.body.mode = Mode::Shadow;
    bench.send(&order(0, 1, 1));
    assert_eq!((bench.drive(), bench.errors().as_str()), (vec![], "validationError orderError"));
}

#[test]
fn updates_are_stitched_to_the_end_of_the_base() {
    let mut bench = Bench::given(&order(0, 1, 5));
    bench.send(&order(2, 3, 3));
    assert_eq!(bench.errors(), "orderUpdateError");
    bench.send(&order(1, 2, 3));
    assert_eq!((bench.drive(), bench.errors()), (vec![0.0, 1.0, 2.0], String::new()));
    assert_eq!(bench.vehicle.state()["nodeStates"].as_array().unwrap().len(), 1);

    bench.send(&order(1, 2, 3));
    assert_eq!((bench.drive(), bench.errors()), (vec![], String::new()));
    bench.send(&order(0, 1, 5));
    bench.send(&with(order(0, 1, 1), "/orderId", json!("other")));
    assert_eq!((bench.drive(), bench.errors().as_str()), (vec![], "orderUpdateError orderError"));
    for from in [2, 3] {
        bench.send(&order(from, from + 1, from + 1));
        assert_eq!(bench.drive(), [f64::from(from + 1)]);
    }
}

#[test]
fn an_order_only_ever_tightens_a_tolerance_or_a_speed() {
    let second_trip = |deviation: f64, speed: f64| {
        let order =
            with(order(0, 1, 1), "/nodes/1/nodePosition/allowedDeviationXY", json!(deviation));
        let mut bench = Bench::given(&with(order, "/edges/0/maxSpeed", json!(speed)));
        bench.poll();
        bench.end("COMPLETED");
        let trip = bench.poll().unwrap().arguments;
        (trip["goal_tolerance"]["xy_m"].as_f64(), trip["speed_mps"].as_f64())
    };
    assert_eq!(second_trip(0.1, 0.2), (Some(0.1), Some(0.2)));
    assert_eq!([second_trip(0.0, 0.5), second_trip(2.0, 3.0)], [(None, None); 2]);
}

#[test]
fn a_first_node_with_a_wide_range_is_not_driven_back_to() {
    let wide = with(order(2, 3, 3), "/nodes/0/nodePosition/allowedDeviationXY", json!(2.5));
    assert_eq!(Bench::given(&wide).drive(), [0.0, 3.0]);
}

#[test]
fn only_a_verified_receipt_is_progress() {
    for (how, error, goes_on) in [
        ("CHECKED", "navigationError", false),
        ("FAILED NAV2_ABORTED", "navigationError", false),
        ("BLOCKED KEEP_OUT_ZONE", "navigationError", false),
        ("OUTCOME_UNKNOWN LEASE_EXPIRED", "navigationError", false),
        ("CANCELLED STOPPED", "pausedAtVehicle", false),
        ("CANCELLED CANCELLED_BY_CALLER", "pausedAtVehicle", false),
        ("BLOCKED BODY_BUSY", "vehicleNotReady", true),
        ("TIMED_OUT APPROVAL_EXPIRED", "vehicleNotReady", true),
        ("TIMED_OUT LEASE_EXPIRED", "", true),
    ] {
        let mut bench = Bench::given(&order(0, 1, 1));
        let first = bench.poll().unwrap().action_id;
        bench.end(how);
        assert_eq!(bench.errors(), error, "{how}");
        assert_eq!(bench.vehicle.state()["lastNodeId"], "");
        bench.wait(1);
        assert_eq!(bench.poll().map(|it| it.action_id != first), goes_on.then_some(true), "{how}");
    }
}

#[test]
fn a_cancel_ends_only_with_the_robot_seen_at_rest() {
    let mut bench = Bench::given(&order(0, 1, 1));
    bench.poll();
    bench.act("cancelOrder");
    assert!(bench.poll().is_none() && bench.vehicle.journal.is_recalled());
    bench.end("OUTCOME_UNKNOWN LINK_LOST");
    for (at_rest, status) in [(false, "RUNNING"), (true, "FINISHED")] {
        bench.vehicle.body.condition.at_rest = at_rest;
        assert!(bench.poll().is_none());
        assert_eq!(bench.vehicle.state()["actionStates"][0]["actionStatus"], status);
    }
    bench.send(&order(1, 2, 2));
    assert_eq!((bench.drive(), bench.errors().as_str()), (vec![], "orderUpdateError"));

    let mut idle = Bench::given(&order(0, 0, 0));
    idle.drive();
    idle.act("cancelOrder");
    assert_eq!(idle.errors(), "noOrderToCancel");
}

#[test]
fn a_late_repeat_does_not_end_a_later_pause() {
    let mut bench = Bench::given(&order(0, 1, 1));
    bench.act("startPause");
    let resume = bench.act("stopPause");
    bench.act("startPause");
    bench.restart();
    bench.vehicle.handle_instant_actions(&resume);
    assert!(bench.drive().is_empty());
    bench.act("stopPause");
    assert_eq!(bench.drive(), [0.0, 1.0]);
}

#[test]
fn a_stop_between_nodes_or_a_long_absence_pauses_the_order() {
    let stop =
        |it: &mut Bench| it.vehicle.handle_body(BodyStatus { stops: 1, ..it.vehicle.body.clone() });
    let absence = |it: &mut Bench| {
        it.wait(61);
        it.restart();
    };
    for happening in [stop, absence] {
        let mut bench = Bench::given(&order(0, 1, 1));
        bench.poll();
        bench.end("COMPLETED");
        happening(&mut bench);
        assert_eq!((bench.drive(), bench.errors().as_str()), (vec![], "pausedAtVehicle"));
        bench.act("stopPause");
        assert_eq!(bench.drive(), [1.0]);
    }
}

#[test]
fn no_mix_of_repeats_restarts_and_pauses_completes_a_node_twice() {
    let messages = [order(0, 2, 4), order(2, 4, 6), order(4, 6, 6)];
    for seed in 0..40 {
        let mut bench = Bench::given(&messages[0]);
        let (mut ids, mut reached) = (std::collections::BTreeSet::new(), Vec::new());
        let dice = contracts::sha256_hex(&[seed]);
        for die in dice.chars().chain("3ff1ff2fffffffff".chars()) {
            assert!(bench.poll().is_none_or(|it| ids.insert(it.action_id)), "seed {seed}");
            let flying =
                bench.vehicle.journal.envelope().map(|it| &it.arguments["target_pose"]["x"]);
            match (die.to_digit(16).unwrap() as usize, flying.and_then(Value::as_f64)) {
                (n @ 0..=2, _) => bench.send(&messages[n]),
                (3, _) => _ = bench.act("stopPause"),
                (4, _) => _ = bench.act("startPause"),
                (5 | 6, _) => bench.restart(),
                (7..=9, Some(_)) => bench.end("TIMED_OUT LEASE_EXPIRED"),
                (_, Some(x)) => {
                    reached.push(x);
                    bench.end("COMPLETED");
                }
                _ => {}
            }
        }
        assert_eq!(reached, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0], "seed {seed}");
    }
}
