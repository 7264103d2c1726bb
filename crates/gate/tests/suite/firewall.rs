//! An arm's description, then its rehearsal, then the measured reach.

use crate::bench::*;
use contracts::*;
use gate::{Body, BodySpec};
use serde_json::{Value, json};

const TARGET: [f64; 3] = [0.5, 0.25, 0.375];
const JOINTS: [&str; 6] =
    ["shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3"];

fn bench() -> Bench {
    Bench::of(vec![Body::new(spec(Mode::Simulation), std::slice::from_ref(&ARM_PACK)).unwrap()])
}

fn reach(target: [f64; 3], more: Value) -> MissionStep {
    let mut arguments = more;
    arguments["target"] = json!(target);
    step("sandbox.reach", arguments)
}

/// The field, then its value and limit to four places, and the suggestion.
fn spell(breach: &Option<Box<Breach>>) -> String {
    let Some(it) = breach else { return String::new() };
    let nearest = it.nearest_target.map(|target| format!(" {target:?}")).unwrap_or_default();
    format!("{} {:.4} {:.4}{nearest}", it.field, it.value, it.limit)
}

#[test]
fn the_description_refuses_as_data() {
    const FAR: &str = "BLOCKED OUT_OF_REACH";
    let none = || json!({});
    for (target, more, expected, breach) in [
        ([0.85, 0.0, 0.1625], none(), "Running", ""),
        ([0.851, 0.0, 0.1625], none(), FAR, "/target 0.8510 0.8500 [0.8, 0.0, 0.163]"),
        ([0.6, -0.9, 1.9625], none(), FAR, "/target 2.1000 0.8500 [0.229, -0.343, 0.848]"),
        ([0.4, 0.3, 0.01], none(), "Running", ""),
        ([0.4, 0.3, -0.2], none(), FAR, "/target/2 -0.2000 0.0100 [0.4, 0.3, 0.06]"),
        ([0.15, 0.0, 0.2], none(), "Running", ""),
        ([0.0, 0.1, 0.3], none(), "Running", ""),
        ([0.06, 0.08, 0.2], none(), FAR, "/target 0.1000 0.1500 [0.18, 0.24, 0.2]"),
        (TARGET, json!({"payload_kg": 5, "tolerance_m": 0.0001}), "Running", ""),
        (
            TARGET,
            json!({"payload_kg": 5.5}),
            "BLOCKED PAYLOAD_EXCEEDED",
            "/payload_kg 5.5000 5.0000",
        ),
        (
            TARGET,
            json!({"tolerance_m": 0.00004}),
            "BLOCKED PRECISION_EXCEEDED",
            "/tolerance_m 0.0000 0.0001",
        ),
        (
            TARGET,
            json!({"tolerance_m": 0.5}),
            "BLOCKED TOLERANCE_LOOSENED",
            "/tolerance_m 0.5000 0.0080",
        ),
    ] {
        let mut bench = bench();
        assert_eq!(bench.ask(reach(target, more)), expected, "{target:?}");
        assert_eq!(bench.receipts.last().map(|it| spell(&it.breach)).unwrap_or_default(), breach);
    }
}

#[test]
fn a_refusal_holds_only_finite_numbers_and_suggests_only_what_fits() {
    let mut bench = bench();
    bench.ask(reach([f64::MAX; 3], json!({})));
    let breach = bench.last_receipt().breach.clone().unwrap();
    assert!(breach.nearest_target.iter().flatten().chain([&breach.value]).all(|it| it.is_finite()));

    let short = BodySpec { limits: [("reach_m".into(), 0.1)].into(), ..spec(Mode::Simulation) };
    let body = Body::new(short, std::slice::from_ref(&ARM_PACK)).unwrap();
    assert_eq!((body.limits()["reach_m"], body.limits()["payload_kg"]), (0.1, 5.0));
    let mut bench = Bench::of(vec![body]);
    bench.ask(reach([0.5, 0.0, 0.1625], json!({})));
    assert_eq!(spell(&bench.last_receipt().breach), "/target 0.5000 0.1000");
}

#[test]
fn a_limit_of_a_base_refuses_as_data_too() {
    let mut bench = Bench::new(Mode::Simulation);
    bench.ask(drive(6.0));
    assert_eq!(spell(&bench.last_receipt().breach), "/distance_m 6.0000 5.0000");
    bench.ask(go(Pose { yaw: -90.0, ..GOAL }));
    assert_eq!(spell(&bench.last_receipt().breach), "/target_pose/yaw -90.0000 -6.2832");
}

fn clean() -> ArmRehearsal {
    let used = JointUse { min_rad: -1.0, max_rad: 1.0, peak_radps: 2.0 };
    ArmRehearsal {
        end: TARGET,
        duration_s: 1.0,
        clearance_m: 0.001,
        closest: ["elbow".into(), "table".into()],
        joints: JOINTS.map(|name| (name.into(), used)).into(),
        nearest_target: None,
    }
}

#[test]
fn no_permit_is_spent_without_a_clean_rehearsal() {
    fn wrist(it: &mut ArmRehearsal) -> &mut JointUse {
        it.joints.get_mut("wrist_3").unwrap()
    }
    fn hit(it: &mut ArmRehearsal, nearest: [f64; 3]) {
        (it.clearance_m, it.nearest_target) = (-0.01, Some(nearest));
    }
    let spend = |seen: Option<&ArmRehearsal>| {
        let mut bench = bench();
        bench.ask(reach(TARGET, json!({"payload_kg": 2, "tolerance_m": 0.0078125})));
        let (permit, live) = (bench.permits.remove(0), healthy(Mode::Simulation));
        assert_eq!(permit.reach(), Some((TARGET, 2.0)));
        let refusal = permit.spend_rehearsed(bench.now().moment, None, &live, (&[], seen)).err()?;
        assert_eq!(refusal.error_code, code::REHEARSAL_FAILED);
        Some(spell(&refusal.breach))
    };
    assert_eq!(spend(None).as_deref(), Some(""));
    let range = ARM_PACK.manifest().arm.as_ref().map(|arm| arm.joints[5].max_rad).unwrap();
    let mut widest = clean();
    *wrist(&mut widest) = JointUse { min_rad: -range, max_rad: range, peak_radps: 0.0 };
    assert_eq!(spend(Some(&widest)), None);
    type Case = (fn(&mut ArmRehearsal), Option<&'static str>);
    let cases: [Case; 9] = [
        (|it| it.end[1] += 0.0078125, None),
        (|it| it.end[2] -= 0.01, Some("position_error_m 0.0100 0.0078")),
        (|it| it.clearance_m = 0.0, Some("clearance_m 0.0000 0.0000")),
        (|it| hit(it, [0.5, 0.0, 0.5]), Some("clearance_m -0.0100 0.0000 [0.5, 0.0, 0.5]")),
        (|it| hit(it, [5.0, 0.0, 0.5]), Some("clearance_m -0.0100 0.0000")),
        (|it| wrist(it).min_rad = -7.0, Some("wrist_3.min_rad -7.0000 -6.2831")),
        (|it| wrist(it).max_rad = 7.0, Some("wrist_3.max_rad 7.0000 6.2831")),
        (|it| wrist(it).peak_radps = 2.01, Some("wrist_3.peak_radps 2.0100 2.0000")),
        (|it| _ = it.joints.remove("elbow"), Some("")),
    ];
    for (change, expected) in cases {
        let mut seen = clean();
        change(&mut seen);
        assert_eq!(spend(Some(&seen)).as_deref(), expected);
    }
}

#[test]
fn the_verdict_is_of_the_tool_as_measured() {
    for (tool, expected, error_m) in [
        (json!(TARGET), "COMPLETED", Some(0.0)),
        (json!([0.5, 0.25, 0.5]), "FAILED REACH_OUTSIDE_TOLERANCE", Some(0.125)),
        (json!("there"), "OUTCOME_UNKNOWN REST_NOT_OBSERVED", None),
    ] {
        let mut bench = bench();
        bench.ask(reach(TARGET, json!({})));
        let readings =
            [("tool".into(), Reading { value: tool, source: "worker".into(), age_ms: 0 })];
        let seen =
            Observation { readings: readings.into(), rehearsal: Some(clean()), ..arrived(START) };
        let receipt = bench.report(seen);
        let measured_m = receipt.verification.as_ref().map(|it| it.position_error_m);
        assert_eq!((ending(&receipt).as_str(), measured_m), (expected, error_m));
        assert_eq!(
            (receipt.evidence.is_some(), &receipt.rehearsal),
            (error_m.is_some(), &Some(clean()))
        );
    }
}

#[test]
fn a_tool_in_place_does_not_complete_without_the_workers_claim() {
    let mut bench = bench();
    bench.ask(reach(TARGET, json!({})));
    let readings =
        [("tool".into(), Reading { value: json!(TARGET), source: "worker".into(), age_ms: 0 })];
    let seen = Observation {
        readings: readings.into(),
        sent: Some(Value::Null),
        claim: None,
        ..arrived(START)
    };
    assert_eq!(bench.report(seen).final_state, FinalState::Failed);
}

#[test]
fn fixture_rests_the_tool_at_the_packs_offset() {
    let mut files = pack::Files::bundled("ur5e-sim").unwrap();
    let content = files.0.get_mut("capabilities/sandbox.reach.toml").unwrap();
    let text = String::from_utf8(content.clone()).unwrap();
    *content = text.replace("0.00005, left_m = 0.0", "0.125, left_m = 0.0625").into();
    let mut bench =
        Bench::of(vec![Body::new(spec(Mode::Fixture), &[signed(files, true)]).unwrap()]);
    bench.ask(reach(TARGET, json!({})));
    let evidence = bench.last_receipt().evidence.clone().unwrap();
    assert_eq!(evidence.readings["tool"].value, json!([0.625, 0.3125, 0.375]));
}

#[test]
fn a_workers_body_has_one_pack_comes_last_and_says_why_it_is_down() {
    let both = Body::new(spec(Mode::Simulation), &[ARM_PACK.clone(), SIM_PACK.clone()]);
    assert!(both.err().unwrap().contains("only pack"));
    let first = BodySpec { id: "arm".into(), ..spec(Mode::Simulation) };
    let arm = Body::new(first, std::slice::from_ref(&ARM_PACK)).unwrap();
    let two = Bench::of(vec![arm, body(Mode::Simulation)]);
    let statuses = two.gate.bodies().map(|it| two.gate.body_status(it.id(), two.now()).unwrap());
    let listed: Vec<_> = statuses.map(|it| (it.body_id, it.worker)).collect();
    assert_eq!(listed, [(BODY.into(), false), ("arm".into(), true)]);

    let mut bench = bench();
    bench.observe(|it| it.trouble = Some(code::WORKER_GAVE_UP.because("Gone.")));
    assert_eq!(bench.ask(reach(TARGET, json!({}))), "BLOCKED WORKER_GAVE_UP");
}
