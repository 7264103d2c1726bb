//! The operator's settings, within the pack's ceilings.

use crate::bench::*;
use contracts::*;
use gate::{Body, BodySpec};

const NAVIGATE: &str = "nav2.navigate_to_pose";

fn tolerance(spec: &mut BodySpec, capability: &str, measure: Measure, value: f64) {
    spec.tolerances.entry(capability.into()).or_default().insert(measure, value);
}

#[test]
fn settings_past_a_ceiling_or_naming_nothing_are_refused() {
    type Case = (fn(&mut BodySpec), &'static str);
    let cases: [Case; 8] = [
        (|it| it.radius_m = 0.0, "radius_m"),
        (|it| it.radius_m = 5.1, "radius_m"),
        (|it| it.radius_m = f64::NAN, "radius_m"),
        (|it| it.limits = [("nav_speed_mps".into(), 0.51)].into(), "up to 0.5"),
        (|it| it.limits = [("nav_speed_mps".into(), 0.0)].into(), "above 0"),
        (|it| it.limits = [("warp".into(), 1.0)].into(), "limit named warp"),
        (|it| tolerance(it, NAVIGATE, Measure::PositionErrorM, 0.51), "up to 0.5"),
        (|it| tolerance(it, "fly", Measure::PositionErrorM, 0.1), "capability named fly"),
    ];
    for (change, words) in cases {
        let mut spec = spec(Mode::Simulation);
        change(&mut spec);
        let refusal = Body::new(spec, std::slice::from_ref(&SIM_PACK)).err().unwrap();
        assert!(refusal.contains(words), "{refusal}");
    }
    let both = Body::new(spec(Mode::Simulation), &[SIM_PACK.clone(), REAL_PACK.clone()]);
    assert!(both.err().unwrap().contains("two packs"));
}

#[test]
fn settings_take_effect_and_are_in_the_snapshot() {
    let mut settings =
        BodySpec { limits: [("nav_speed_mps".into(), 0.2)].into(), ..spec(Mode::Simulation) };
    tolerance(&mut settings, NAVIGATE, Measure::YawErrorRad, 0.8);
    let mut bench = Bench::of(vec![body_of(settings, &SIM_PACK)]);
    let offered =
        bench.gate.capabilities().into_iter().find(|it| it.capability_id == NAVIGATE).unwrap();
    assert_eq!(
        (offered.limits["nav_speed_mps"], offered.tolerance.into_values().collect()),
        (0.2, vec![0.3, 0.8])
    );
    bench.ask(go(GOAL));
    let receipt = bench.report(arrived(Pose { yaw: 0.7, ..GOAL }));
    assert_eq!(
        (ending(&receipt).as_str(), receipt.command.unwrap().speed_mps()),
        ("COMPLETED", Some(0.2))
    );

    let hashes = [
        bench.status().snapshot_hash,
        body(Mode::Simulation).snapshot_hash().into(),
        body_of(spec(Mode::Simulation), &edited_pack(&[("1.1.0", "1.1.1")], true))
            .snapshot_hash()
            .into(),
        Body::new(spec(Mode::Simulation), std::slice::from_ref(&SIM_PACK))
            .unwrap()
            .snapshot_hash()
            .into(),
    ];
    assert_eq!(std::collections::BTreeSet::from_iter(&hashes).len(), hashes.len());
    assert_eq!(receipt.release.as_ref().unwrap().body_snapshot_hash, hashes[0]);
}
