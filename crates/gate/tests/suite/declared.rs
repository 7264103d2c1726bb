//! Capabilities that a pack declares: their command, preconditions and acceptance rules.

use crate::bench::*;
use contracts::{EvidenceLevel::*, *};
use gate::{Body, BodySpec, Clearance};
use pack::{Files, Source, VerifiedPack};
use serde_json::{Value, json};
use std::sync::Arc;
use std::time::Duration;

const LAMP: &str = "capabilities/lamp.set.toml";
const MOVES_BASE: (&str, &str, &str) = (LAMP, "executor =", "moves_base = true\nexecutor =");
const AS_ACTION: (&str, &str, &str) = (
    LAMP,
    "topic = \"lamp\"\ntype = \"std_msgs/msg/Bool\"",
    "action = \"lamp\"\ntype = \"a/action/B\"",
);
const ONLY_LOOKS: (&str, &str, &str) = (
    LAMP,
    "[command]\ntopic = \"lamp\"\ntype = \"std_msgs/msg/Bool\"\nmessage = { data = \"$/on\" }",
    "",
);
const NEEDS_POWER: (&str, &str, &str) = (
    LAMP,
    "[[expects]]",
    "[[requires]]\nreading = \"volts\"\nrequire.between = [10, 14]\ncode = \"FLAT\"\n[[expects]]",
);

/// The scaffold, with one more reading, after these edits: a file, old text and new.
fn lamp(edits: &[(&str, &str, &str)]) -> Arc<VerifiedPack> {
    let mut files: Files = pack::scaffold("lamp").unwrap();
    let more = "[readings.volts]\ntopic = \"v\"\ntype = \"a/msg/B\"\n\
        [limits]\nnav_speed_mps = 0.2\nlocalisation_xy_m = 1\nlocalisation_yaw_rad = 1\n";
    files.0.get_mut("pack.toml").unwrap().extend(more.bytes());
    for (file, old, new) in edits {
        let text = String::from_utf8(files.0[*file].clone()).unwrap();
        assert!(text.contains(old), "{old}");
        files.0.insert((*file).into(), text.replacen(old, new, 1).into());
    }
    signed(files, true)
}

fn bench(edits: &[(&str, &str, &str)]) -> Bench {
    Bench::of(vec![body_of(spec(Mode::Simulation), &lamp(edits))])
}

fn switch_on() -> MissionStep {
    step("lamp.set", json!({"on": true}))
}

fn reading(name: &str, value: Value, age_ms: u64) -> (String, Reading) {
    (name.into(), Reading { value, source: "/topic".into(), age_ms })
}

fn lit() -> Observation {
    Observation { readings: [reading("lamp_on", true.into(), 0)].into(), ..arrived(START) }
}

fn live(name: &str, value: Value) -> Condition {
    Condition { readings: [(name.into(), value)].into(), ..healthy(Mode::Simulation) }
}

fn spend(bench: &mut Bench, live: &Condition) -> Result<Clearance, Code> {
    let spent = bench.permits.remove(0).spend(bench.now().moment, None, live, &[]);
    spent.map_err(|problem| problem.error_code)
}

#[test]
fn only_a_fresh_reading_that_meets_the_rule_completes() {
    fn read(it: &mut Observation, value: bool, age_ms: u64) {
        it.readings = [reading("lamp_on", value.into(), age_ms)].into();
    }
    fn unsent(it: &mut Observation) {
        (it.sent, it.claim, it.acknowledged) = (Some(Value::Null), None, false);
    }
    fn lost(it: &mut Observation) {
        (it.rest, it.interruption) = (None, Some(code::LINK_LOST.because("Lost.")));
    }
    const UNSEEN: &str = "OUTCOME_UNKNOWN NOT_OBSERVED";
    type Case = (
        &'static [(&'static str, &'static str, &'static str)],
        fn(&mut Observation),
        &'static str,
        EvidenceLevel,
    );
    let cases: [Case; 14] = [
        (&[], |it| it.claim = None, "COMPLETED", TaskVerified),
        (&[], |it| read(it, true, 3000), "COMPLETED", TaskVerified),
        (&[], |it| read(it, true, 3001), UNSEEN, DriverConfirmed),
        (
            &[],
            |it| it.readings = [reading("other", true.into(), 0)].into(),
            UNSEEN,
            DriverConfirmed,
        ),
        (&[], |it| read(it, false, 0), "FAILED LAMP_DID_NOT_SWITCH", PhysicallyObserved),
        (&[], |it| it.rest = None, "OUTCOME_UNKNOWN REST_NOT_OBSERVED", DriverConfirmed),
        (&[], lost, "OUTCOME_UNKNOWN LINK_LOST", DriverConfirmed),
        (&[AS_ACTION], |_| {}, "COMPLETED", TaskVerified),
        (&[AS_ACTION], |it| it.claim = None, "FAILED NAV2_LOST", PhysicallyObserved),
        (&[AS_ACTION], unsent, "COMPLETED", TaskVerified),
        (&[ONLY_LOOKS], unsent, "COMPLETED", TaskVerified),
        (
            &[ONLY_LOOKS],
            |it| _ = (unsent(it), it.readings.clear()),
            "FAILED NOT_OBSERVED",
            Requested,
        ),
        (&[ONLY_LOOKS], |it| _ = (unsent(it), it.rest.take()), "FAILED NOT_OBSERVED", Requested),
        (&[ONLY_LOOKS], |it| _ = (unsent(it), lost(it)), "FAILED LINK_LOST", Requested),
    ];
    for (index, (edits, change, expected, level)) in cases.into_iter().enumerate() {
        let (mut bench, mut seen) = (bench(edits), lit());
        change(&mut seen);
        bench.ask(switch_on());
        let receipt = bench.report(seen);
        assert_eq!(
            (ending(&receipt).as_str(), receipt.evidence_level),
            (expected, level),
            "{index}"
        );
    }
}

#[test]
fn the_receipt_has_what_was_read_and_a_failed_rule_outranks_a_silent_one() {
    let mut plain = bench(&[]);
    plain.ask(switch_on());
    let receipt = plain.report(lit());
    assert_eq!(
        receipt.evidence,
        Some(Evidence { laser: None, readings: lit().readings, pose: Some(START) })
    );
    assert_eq!(receipt.verification, None);
    plain.ask(switch_on());
    assert!(plain.report(arrived(START)).evidence.as_ref().unwrap().readings.is_empty());

    let second = "code = \"LAMP_DID_NOT_SWITCH\"\n[[expects]]\nreading = \"volts\"\nrequire.one_of = [12]\ncode = \"FLAT\"";
    let mut two = bench(&[
        (LAMP, "code = \"LAMP_DID_NOT_SWITCH\"", second),
        (LAMP, "fixture = {", "fixture = { volts = 12,"),
    ]);
    two.ask(switch_on());
    let flat = Observation { readings: [reading("volts", 3.into(), 0)].into(), ..lit() };
    assert_eq!(ending(&two.report(flat)), "FAILED FLAT");

    let mut trip = Bench::new(Mode::Simulation);
    trip.ask(go(GOAL));
    assert_eq!(trip.report(arrived(GOAL)).evidence, None);
}

#[test]
fn fixture_judges_the_canned_readings() {
    for (canned, expected) in [("\"$/on\"", "CHECKED"), ("false", "FAILED LAMP_DID_NOT_SWITCH")] {
        let mut bench = bench(&[(LAMP, "lamp_on = \"$/on\"", &format!("lamp_on = {canned}"))]);
        let envelope = Envelope { execution_mode: Mode::Fixture, ..bench.envelope(switch_on()) };
        assert_eq!(bench.submit(envelope), expected);
    }
}

#[test]
fn a_precondition_holds_at_submission_and_again_at_dispatch() {
    let mut bench = bench(&[NEEDS_POWER]);
    assert_eq!(bench.ask(switch_on()), "BLOCKED NOT_OBSERVED");
    bench.observe(|it| *it = live("volts", 9.into()));
    assert_eq!(bench.ask(switch_on()), "BLOCKED FLAT");
    bench.observe(|it| *it = live("volts", 12.into()));
    assert_eq!(bench.ask(switch_on()), "Running");
    assert_eq!(spend(&mut bench, &live("volts", 9.into())).unwrap_err(), pack_code("FLAT"));

    let mut lenient =
        self::bench(&[NEEDS_POWER, (LAMP, "\"FLAT\"", "\"FLAT\"\nallow_silence = true")]);
    assert_eq!(lenient.ask(switch_on()), "Running");
}

fn pack_code(name: &str) -> Code {
    serde_json::from_value(name.into()).unwrap()
}

#[test]
fn the_clearance_has_the_command_filled_in_unless_it_is_done_already() {
    let skips = (LAMP, "executor =", "skip_if_done = true\nexecutor =");
    for (edits, is_on, is_sent) in
        [(&[][..], true, true), (&[skips], false, true), (&[skips], true, false)]
    {
        let mut bench = bench(edits);
        bench.ask(switch_on());
        assert_eq!(bench.permits[0].capability_id(), "lamp.set");
        let Clearance { task, speed_mps, .. } =
            spend(&mut bench, &live("lamp_on", is_on.into())).unwrap();
        assert_eq!(task.call.map(|it| it.message.clone()), is_sent.then(|| json!({"data": true})));
        assert_eq!(
            (task.expects.len(), task.observe_within, speed_mps),
            (1, Duration::from_secs(3), None)
        );
    }
}

#[test]
fn an_argument_that_is_left_out_takes_its_default_or_is_refused() {
    let optional = ("schemas/lamp.set.v1.json", "[\"on\"]", "[]");
    let bare = || step("lamp.set", json!({}));
    assert_eq!(bench(&[optional]).ask(bare()), "BLOCKED ARGUMENTS_INVALID");
    let mut bench = bench(&[optional, (LAMP, "executor =", "defaults.on = true\nexecutor =")]);
    bench.ask(bare());
    assert_eq!(
        bench.report(lit()).command.unwrap().to_string(),
        r#"perform lamp.set with {"on":true}"#
    );
}

#[test]
fn what_moves_the_base_has_a_speed_limit_and_among_zones_needs_a_pose() {
    let mut bench = bench(&[MOVES_BASE, AS_ACTION]);
    bench.ask(switch_on());
    assert_eq!(spend(&mut bench, &healthy(Mode::Simulation)).unwrap().speed_mps, Some(0.2));
    for (edits, expected) in
        [(&[MOVES_BASE, AS_ACTION][..], "BLOCKED NOT_LOCALISED"), (&[], "Running")]
    {
        let body = body_of(spec(Mode::Simulation), &lamp(edits));
        let mut bench = Bench::of(vec![body.with_zones(crate::zones::zones())]);
        bench.observe(|it| it.pose = None);
        assert_eq!(bench.ask(switch_on()), expected);
    }
}

#[test]
fn the_settings_may_add_or_replace_a_reading_and_packs_may_not_disagree() {
    let source =
        Source { topic: Some("mine".into()), message_type: "a/msg/B".into(), ..Source::default() };
    let with = |name: &str, source: &Source| BodySpec {
        readings: [(name.into(), source.clone())].into(),
        ..spec(Mode::Simulation)
    };
    let plain = lamp(&[]);
    let replaced = body_of(with("lamp_on", &source), &plain);
    assert_eq!(replaced.readings()["lamp_on"], source);
    assert_ne!(replaced.snapshot_hash(), body_of(spec(Mode::Simulation), &plain).snapshot_hash());
    assert_eq!(replaced.capabilities().map(|it| &*it.id).collect::<Vec<_>>(), ["lamp.set"]);
    let fault = |spec, packs: &[_]| Body::new(spec, packs).err().unwrap_or_default();
    assert!(
        fault(with("x", &Source::default()), std::slice::from_ref(&plain))
            .contains("needs a topic")
    );

    let other = |topic: &str| {
        let mut files = pack::scaffold("other").unwrap();
        files.0.retain(|file, _| file == "pack.toml");
        let text = String::from_utf8(files.0["pack.toml"].clone()).unwrap();
        files.0.insert("pack.toml".into(), text.replace("lamp_state", topic).into());
        [plain.clone(), signed(files, true)]
    };
    assert_eq!(fault(spec(Mode::Simulation), &other("lamp_state")), "");
    assert!(fault(spec(Mode::Simulation), &other("elsewhere")).contains("differ"));
}

#[test]
fn what_is_checked_before_dispatch_is_always_shown() {
    let hidden = ("pack.toml", "show = true", "");
    let shown = |edits: &[_]| {
        let body = body_of(spec(Mode::Simulation), &lamp(edits));
        ["lamp_on", "volts"].map(|name| body.readings()[name].show)
    };
    assert_eq!(shown(&[hidden]), [false, false]);
    assert_eq!(shown(&[hidden, NEEDS_POWER]), [false, true]);
    assert_eq!(
        shown(&[hidden, (LAMP, "executor =", "skip_if_done = true\nexecutor =")]),
        [true, false]
    );
}
