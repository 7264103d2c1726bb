//! What is refused, and what only just passes.

use crate::bench::*;
use contracts::*;
use gate::{Admission, Body, Request};
use serde_json::{Value, json};

/// Submits a trip with one field changed. `null` removes a field that may be absent.
fn submit_with(bench: &mut Bench, pointer: &str, value: Value) -> String {
    let mut envelope = serde_json::to_value(bench.envelope(go(GOAL))).unwrap();
    *pointer.split('/').skip(1).fold(&mut envelope, |inner, key| &mut inner[key]) = value;
    let state = bench.submit(serde_json::from_value(envelope).unwrap());
    assert_eq!(bench.permits.len(), usize::from(state == "Running"), "{pointer}");
    state
}

#[test]
fn each_field_is_accepted_or_refused_and_never_clamped() {
    let time = |ms| json!(Bench::new(Mode::Simulation).wall_in(ms));
    let cases = [
        ("/body_id", json!("other"), "BLOCKED UNKNOWN_BODY"),
        ("/capability_id", json!("fly"), "BLOCKED UNKNOWN_CAPABILITY"),
        ("/execution_mode", json!("SHADOW"), "BLOCKED MODE_NOT_ALLOWED"),
        ("/execution_mode", json!("REAL"), "BLOCKED MODE_NOT_ALLOWED"),
        ("/execution_mode", json!("REPLAY"), "BLOCKED FIELD_REQUIRED"),
        ("/execution_mode", json!("DRY_RUN"), "CHECKED"),
        ("/replay_of", json!("a0"), "BLOCKED MODE_NOT_ALLOWED"),
        ("/body_snapshot_hash", json!("stale"), "BLOCKED SNAPSHOT_MISMATCH"),
        ("/deadline_at", time(0), "BLOCKED DEADLINE_INVALID"),
        ("/deadline_at", time(1), "Running"),
        ("/deadline_at", time(3_600_000), "Running"),
        ("/deadline_at", time(3_600_001), "BLOCKED DEADLINE_INVALID"),
        ("/lease_ttl_ms", json!(99), "BLOCKED LEASE_INVALID"),
        ("/lease_ttl_ms", json!(100), "Running"),
        ("/lease_ttl_ms", json!(600_001), "BLOCKED LEASE_INVALID"),
        ("/arguments", json!({"target": {}}), "BLOCKED ARGUMENTS_INVALID"),
        ("/arguments/approved", json!(true), "BLOCKED ARGUMENTS_INVALID"),
        ("/arguments/target_pose/frame_id", json!("base_link"), "BLOCKED FRAME_NOT_ALLOWED"),
        ("/arguments/target_pose/x", json!(4.5), "BLOCKED GOAL_OFF_MAP"),
        ("/arguments/target_pose/x", json!(1.5), "BLOCKED GOAL_IN_OBSTACLE"),
        ("/arguments/target_pose/x", json!(0.85), "BLOCKED GOAL_TOO_CLOSE_TO_OBSTACLE"),
        ("/arguments/target_pose/y", json!(3.5), "BLOCKED GOAL_IN_OBSTACLE"),
        ("/arguments/target_pose/yaw", json!(90), "BLOCKED YAW_OUT_OF_BOUNDS"),
        ("/arguments/goal_tolerance/xy_m", json!(0.3), "Running"),
        ("/arguments/goal_tolerance/xy_m", json!(0.31), "BLOCKED TOLERANCE_LOOSENED"),
        ("/arguments/goal_tolerance/yaw_rad", json!(0.51), "BLOCKED TOLERANCE_LOOSENED"),
        ("/arguments/speed_mps", json!(0.5), "Running"),
        ("/arguments/speed_mps", json!(0.51), "BLOCKED LIMIT_EXCEEDED"),
    ];
    for (pointer, value, expected) in cases {
        let state = submit_with(&mut Bench::new(Mode::Simulation), pointer, value.clone());
        assert_eq!(state, expected, "{pointer} = {value}");
    }
}

#[test]
fn live_modes_need_their_three_fields_and_their_own_body() {
    for mode in [Mode::Shadow, Mode::Real] {
        for field in ["/body_snapshot_hash", "/deadline_at", "/lease_ttl_ms"] {
            assert_eq!(
                submit_with(&mut Bench::new(mode), field, Value::Null),
                "BLOCKED FIELD_REQUIRED"
            );
        }
    }
    let everything =
        edited_pack(&[("\"SIMULATION\"]", "\"SIMULATION\", \"SHADOW\", \"REAL\"]")], true);
    for (body_mode, asked) in
        [(Mode::Real, "SIMULATION"), (Mode::Shadow, "REAL"), (Mode::Simulation, "SHADOW")]
    {
        let mut bench = Bench::of(vec![body_of(spec(body_mode), &everything)]);
        assert_eq!(
            submit_with(&mut bench, "/execution_mode", json!(asked)),
            "BLOCKED MODE_NOT_ALLOWED"
        );
    }
    let mut bench = Bench::of(vec![body_of(spec(Mode::Real), &SIM_PACK)]);
    assert_eq!(bench.ask(go(GOAL)), "BLOCKED MODE_NOT_ALLOWED");
}

#[test]
fn limits_hold_whatever_a_pack_lets_by() {
    let lax = [
        ("\"map-frame-only\", ", ""),
        ("\"minimum\": 0.02, ", ""),
        ("\"x\", \"y\", \"yaw\"]", "\"x\"]"),
        (", \"bounded-yaw\"", ""),
    ];
    let lax = edited_pack(&lax, true);
    for (pointer, value) in [
        ("/arguments/target_pose/frame_id", json!("odom")),
        ("/arguments/speed_mps", json!(0)),
        ("/arguments/speed_mps", json!(-0.1)),
        ("/arguments/target_pose", json!({"frame_id": "map", "x": 0, "y": 0})),
    ] {
        let mut bench = Bench::of(vec![body_of(spec(Mode::Simulation), &lax)]);
        assert_eq!(
            submit_with(&mut bench, pointer, value),
            "BLOCKED ARGUMENTS_INVALID",
            "{pointer}"
        );
    }
}

#[test]
fn moves_and_turns_are_bounded_and_checked_against_the_map() {
    for (step, expected) in [
        (drive(2.5), "Running"),
        (drive(3.0), "BLOCKED PATH_BLOCKED"),
        (drive(-1.9), "BLOCKED PATH_BLOCKED"),
        (drive(-5.01), "BLOCKED LIMIT_EXCEEDED"),
        (turn(-std::f64::consts::TAU), "Running"),
        (turn(6.3), "BLOCKED LIMIT_EXCEEDED"),
        (step("base.move", json!({"distance_m": 1, "speed_mps": 0.31})), "BLOCKED LIMIT_EXCEEDED"),
        (step("base.turn", json!({"angle_rad": 1, "speed_radps": 1.1})), "BLOCKED LIMIT_EXCEEDED"),
    ] {
        assert_eq!(Bench::new(Mode::Simulation).ask(step.clone()), expected, "{step:?}");
    }
}

#[test]
fn a_goal_that_does_not_fit_is_answered_with_one_that_does() {
    let mut bench = Bench::new(Mode::Simulation);
    bench.ask(go(Pose::new(1.1, 0.0, 0.7)));
    let refusal = bench.last_receipt();
    let nearest = refusal.nearest_pose.unwrap();
    assert!(
        nearest.distance_to(Pose::new(0.8, 0.0, 0.0)) < 0.02 && nearest.yaw == 0.7,
        "{nearest}"
    );
    assert_eq!((refusal.evidence_domain, &refusal.release), (EvidenceDomain::None, &None));
    assert_eq!(bench.ask(go(nearest)), "Running");
}

#[test]
fn without_a_map_a_base_may_move_but_not_navigate() {
    let body = Body::new(spec(Mode::Simulation), std::slice::from_ref(&SIM_PACK)).unwrap();
    let mut bench = Bench::of(vec![body]);
    assert_eq!(bench.ask(go(GOAL)), "BLOCKED NO_MAP");
    assert_eq!(bench.status().not_ready.unwrap().error_code, code::NO_MAP);
    bench.observe(|it| {
        (it.navigator, it.navigator_on_sim_time, it.pose) = (Navigator::Absent, false, None)
    });
    assert_eq!(bench.status().not_ready, None);
    assert_eq!(bench.ask(drive(4.0)), "Running");
}

#[test]
fn the_live_robot_must_be_fit() {
    use Mode::*;
    fn unsure(xy_m: f64, yaw_rad: f64) -> Option<Uncertainty> {
        Some(Uncertainty { xy_m, yaw_rad })
    }
    type Case = (Mode, fn(&mut Condition), &'static str);
    let cases: [Case; 20] = [
        (Simulation, |it| it.link_up = false, "BLOCKED LINK_DOWN"),
        (Simulation, |it| it.navigator = Navigator::Inactive, "BLOCKED NAV2_NOT_ACTIVE"),
        (Simulation, |it| it.sim_clock = false, "BLOCKED NOT_A_SIMULATION"),
        (Simulation, |it| it.navigator_on_sim_time = false, "BLOCKED NOT_A_SIMULATION"),
        (Simulation, |it| it.pose = None, "BLOCKED NOT_LOCALISED"),
        (Simulation, |it| it.pose = Some(Pose::new(9.0, 0.0, 0.0)), "BLOCKED NOT_LOCALISED"),
        (Simulation, |it| it.uncertainty = unsure(0.6, 0.5), "Running"),
        (Simulation, |it| it.uncertainty = unsure(0.61, 0.1), "BLOCKED NOT_LOCALISED"),
        (Simulation, |it| it.uncertainty = unsure(0.1, 0.51), "BLOCKED NOT_LOCALISED"),
        (Simulation, |it| it.foreign_goal = true, "BLOCKED FOREIGN_GOAL_ACTIVE"),
        (Simulation, |it| it.stopping = true, "BLOCKED BODY_BUSY"),
        (Simulation, |it| it.at_rest = false, "BLOCKED BODY_BUSY"),
        (Shadow, |it| (it.at_rest, it.foreign_goal, it.deadman) = (false, true, false), "Running"),
        (Shadow, |it| it.uncertainty = None, "Running"),
        (Shadow, |it| it.link_up = false, "BLOCKED LINK_DOWN"),
        (Real, |_| {}, "AwaitingApproval"),
        (Real, |it| it.deadman = false, "BLOCKED NO_DEADMAN"),
        (Real, |it| it.uncertainty = None, "BLOCKED NOT_LOCALISED"),
        (Real, |it| it.sim_clock = true, "BLOCKED MODE_NOT_ALLOWED"),
        (Real, |it| it.navigator_on_sim_time = true, "BLOCKED MODE_NOT_ALLOWED"),
    ];
    for (index, (mode, change, expected)) in cases.into_iter().enumerate() {
        let mut bench = Bench::new(mode);
        bench.observe(change);
        let only_busy = expected.contains("BUSY") || expected.contains("FOREIGN");
        assert_eq!(
            bench.status().not_ready.is_some(),
            expected.starts_with("BLOCKED") && !only_busy,
            "case {index}"
        );
        assert_eq!(bench.ask(go(GOAL)), expected, "case {index}");
    }
}

#[test]
fn real_needs_arming_and_a_separated_caller_and_is_never_simulated_again() {
    let mut bench = Bench::restarted(vec![body(Mode::Real)], Posture::default(), Vec::new());
    bench.observe(|_| {});
    assert!(!bench.gate.is_armed());
    assert_eq!(bench.ask(go(GOAL)), "BLOCKED NOT_ARMED");
    bench.order(operator::Order::Arm).unwrap();
    assert!(bench.gate.is_armed());
    let envelope = bench.envelope(go(GOAL));
    assert_eq!(
        bench.put(Request { separated: false, ..bench.request(envelope) }),
        "BLOCKED CALLER_NOT_SEPARATED"
    );

    let mut later =
        Bench::restarted(vec![body(Mode::Simulation)], bench.gate.posture().clone(), Vec::new());
    later.observe(|_| {});
    assert_eq!(later.ask(go(GOAL)), "BLOCKED NOT_A_SIMULATION");

    let mut simulated = Bench::new(Mode::Simulation);
    let envelope = simulated.envelope(go(GOAL));
    assert_eq!(
        simulated.put(Request { separated: false, ..simulated.request(envelope) }),
        "Running"
    );
}

#[test]
fn a_body_does_one_thing_at_a_time_and_checks_run_beside_it() {
    let mut bench = Bench::new(Mode::Simulation);
    assert!(bench.gate.is_idle());
    assert_eq!(bench.ask(go(GOAL)), "Running");
    assert!(!bench.gate.is_idle());
    assert_eq!(bench.ask(turn(1.0)), "BLOCKED BODY_BUSY");
    assert_eq!(bench.last_receipt().command.map(|it| it.speed_mps()), Some(None));
    let fixture = Envelope { execution_mode: Mode::Fixture, ..bench.envelope(go(GOAL)) };
    assert_eq!(bench.submit(fixture), "CHECKED");
    assert_eq!(bench.status().action.unwrap().action_id, "a1");
    bench.report(arrived(GOAL));
    assert_eq!(bench.ask(turn(1.0)), "Running");
}

#[test]
fn repairs_reach_the_receipt_and_pass_only_in_simulation() {
    for mode in Mode::ALL.into_iter().filter(|mode| *mode != Mode::Replay) {
        let mut bench = Bench::new(mode);
        let repairs = vec!["frame_id was missing".to_owned()];
        let envelope = Envelope { repairs: repairs.clone(), ..bench.envelope(go(GOAL)) };
        let state = bench.submit(envelope);
        if mode == Mode::Simulation {
            assert_eq!(ending(&bench.report(arrived(GOAL))), "COMPLETED");
        } else {
            assert_eq!(state, "BLOCKED MODE_NOT_ALLOWED");
            assert!(bench.last_receipt().message.contains("repairs"));
        }
        assert_eq!(bench.last_receipt().repairs, repairs);
    }
}

#[test]
fn an_id_is_one_action_for_ever() {
    let mut bench = Bench::new(Mode::Simulation);
    let envelope = bench.envelope(go(GOAL));
    let other = Envelope { lease_ttl_ms: Some(500), ..envelope.clone() };
    assert_eq!(
        (bench.submit(envelope.clone()), bench.submit(envelope.clone())),
        ("Running".into(), "Running".into())
    );
    assert_eq!(bench.offer(bench.request(other.clone())), Err(code::ACTION_ID_CONFLICT));

    let earlier = Some((*bench.report(arrived(GOAL))).clone());
    let again = bench.offer(Request { earlier: earlier.clone(), ..bench.request(envelope) });
    assert_eq!(again, Ok(Admission::Finished(earlier.clone().unwrap().into())));
    assert_eq!(
        bench.offer(Request { earlier, ..bench.request(other) }),
        Err(code::ACTION_ID_CONFLICT)
    );
    assert_eq!((bench.permits.len(), bench.receipts.len()), (1, 1));
}

#[test]
fn a_backlog_is_bounded() {
    let mut bench = Bench::new(Mode::Simulation);
    let mut offer = || {
        let envelope = bench.envelope(step("none", Value::Null));
        let (request, now) = (bench.request(envelope), bench.now());
        bench.gate.submit(request, now).map_err(|problem| problem.error_code)
    };
    assert!((0..4096).all(|_| offer().is_ok()));
    assert_eq!(offer(), Err(code::OVERLOADED));
}

#[test]
fn hardware_makes_no_straight_move_until_its_laser_has_been_heard() {
    for (mode, step, expected) in [
        (Mode::Real, drive(0.5), "BLOCKED NOT_OBSERVED"),
        (Mode::Real, turn(0.5), "AwaitingApproval"),
        (Mode::Simulation, drive(0.5), "Running"),
    ] {
        let mut bench = Bench::new(mode);
        bench.observe(|live| live.scan_missing = true);
        assert_eq!(bench.ask(step), expected);
    }
}
