//! From an observation to a receipt.

use crate::bench::*;
use contracts::{EvidenceLevel::*, *};
use gate::{Recording, Request};
use serde_json::json;
use std::f64::consts::TAU;
use std::sync::Arc;

fn judge(step: MissionStep, observation: Observation) -> Arc<Receipt> {
    let mut bench = Bench::new(Mode::Simulation);
    bench.ask(step);
    bench.report(observation)
}

#[test]
fn only_a_claimed_and_measured_arrival_completes() {
    fn rest(it: &mut Observation) -> &mut Rest {
        it.rest.as_mut().unwrap()
    }
    fn cause(it: &mut Observation, code: Code) {
        it.interruption = Some(code.because("Because."));
    }
    const MISSED: &str = "FAILED NAV2_FINAL_POSE_OUTSIDE_TOLERANCE";
    const UNSEEN: &str = "OUTCOME_UNKNOWN REST_NOT_OBSERVED";
    type Case = (fn(&mut Observation), &'static str, EvidenceLevel);
    let cases: [Case; 19] = [
        (|_| {}, "COMPLETED", TaskVerified),
        (|it| rest(it).pose = Some(Pose::new(-1.0, 0.3, -0.5)), "COMPLETED", TaskVerified),
        (|it| rest(it).pose = Some(Pose::new(-1.0, 0.301, 0.0)), MISSED, PhysicallyObserved),
        (|it| rest(it).pose = Some(Pose::new(-1.0, 0.0, 0.501)), MISSED, PhysicallyObserved),
        (|it| rest(it).age_ms = 1000, "COMPLETED", TaskVerified),
        (|it| rest(it).age_ms = 1001, UNSEEN, DriverConfirmed),
        (|it| rest(it).pose = None, UNSEEN, DriverConfirmed),
        (|it| rest(it).pose = Some(Pose::new(f64::NAN, 0.0, 0.0)), UNSEEN, DriverConfirmed),
        (|it| (it.rest, it.last_feedback_pose) = (None, Some(GOAL)), UNSEEN, DriverConfirmed),
        (|it| (it.rest, it.claim) = (None, None), UNSEEN, DispatchConfirmed),
        (|it| (it.rest, it.claim, it.acknowledged) = (None, None, false), UNSEEN, Requested),
        (|it| *it = Observation::default(), UNSEEN, Requested),
        (|it| it.claim = None, "FAILED NAV2_LOST", PhysicallyObserved),
        (
            |it| (it.claim, rest(it).pose) = (None, Some(START)),
            "FAILED NAV2_LOST",
            PhysicallyObserved,
        ),
        (
            |it| it.claim.as_mut().unwrap().outcome = ClaimedOutcome::Aborted,
            "FAILED NAV2_LOST",
            PhysicallyObserved,
        ),
        (|it| cause(it, code::STOPPED), "COMPLETED", TaskVerified),
        (|it| cause(it, code::OVERSPEED), "FAILED OVERSPEED", PhysicallyObserved),
        (
            |it| (it.rest, _) = (None, cause(it, code::STOPPED)),
            "OUTCOME_UNKNOWN STOPPED",
            DriverConfirmed,
        ),
        (
            |it| (it.rest, it.handed_over, _) = (None, true, cause(it, code::NAV2_PREEMPTED)),
            "FAILED NAV2_PREEMPTED",
            DriverConfirmed,
        ),
    ];
    for (index, (change, expected, level)) in cases.into_iter().enumerate() {
        let mut observation = arrived(GOAL);
        change(&mut observation);
        let receipt = judge(go(GOAL), observation);
        assert_eq!(
            (ending(&receipt).as_str(), receipt.evidence_level),
            (expected, level),
            "case {index}"
        );
        assert_eq!(receipt.evidence_domain, EvidenceDomain::Simulation);
    }
}

#[test]
fn a_halt_or_a_late_refusal_keeps_its_cause() {
    for (code, sent, expected) in [
        (code::STOPPED, true, "CANCELLED STOPPED"),
        (code::DEADLINE_EXCEEDED, true, "TIMED_OUT DEADLINE_EXCEEDED"),
        (code::LINK_DOWN, false, "BLOCKED LINK_DOWN"),
    ] {
        let seen = if sent { arrived(START) } else { Observation::default() };
        let stop = Some(StopReport { sent_after_ms: Some(10), at_rest_after_ms: Some(700) });
        let receipt = judge(
            go(GOAL),
            Observation { interruption: Some(code.because("Because.")), stop, ..seen },
        );
        assert_eq!((ending(&receipt).as_str(), receipt.stop), (expected, stop));
        assert_eq!(
            (receipt.sent.is_some(), receipt.claim.is_some(), &receipt.would_send),
            (sent, sent, &None)
        );
    }
}

#[test]
fn headings_wrap_for_a_goal_and_add_up_for_a_turn() {
    let across = judge(go(Pose { yaw: 3.1, ..GOAL }), arrived(Pose { yaw: -3.1, ..GOAL }));
    let measured = across.verification.as_ref().unwrap();
    assert!(ending(&across) == "COMPLETED" && (measured.yaw_error_rad - 0.083).abs() < 0.001);

    for (step, [forward_m, left_m, turned_rad], expected) in [
        (turn(TAU), [0.03, 0.03, TAU - 0.04], "COMPLETED"),
        (turn(TAU), [0.0, 0.0, 0.0], "FAILED MOTION_OUTSIDE_TOLERANCE"),
        (turn(1.0), [0.04, 0.04, 1.0], "FAILED MOTION_OUTSIDE_TOLERANCE"),
        (drive(-0.5), [-0.47, 0.03, 0.09], "COMPLETED"),
        (drive(-0.5), [0.5, 0.0, 0.0], "FAILED MOTION_OUTSIDE_TOLERANCE"),
        (drive(0.5), [0.5, 0.06, 0.0], "FAILED MOTION_OUTSIDE_TOLERANCE"),
        (drive(0.5), [0.5, 0.0, -0.11], "FAILED MOTION_OUTSIDE_TOLERANCE"),
    ] {
        let mut seen = arrived(START);
        seen.rest.as_mut().unwrap().travel = Travel { forward_m, left_m, turned_rad };
        assert_eq!(ending(&judge(step.clone(), seen)), expected, "{step:?}");
    }
}

fn tightened(xy_m: f64) -> MissionStep {
    let mut step = go(GOAL);
    step.arguments["goal_tolerance"] = json!({"xy_m": xy_m});
    step
}

#[test]
fn modes_that_move_nothing_never_pass_for_ones_that_do() {
    let mut bench = Bench::new(Mode::Shadow);
    bench.observe(|it| *it = Condition::default());
    for (mode, step, expected, level, domain) in [
        (Mode::Fixture, go(GOAL), "CHECKED", Synthetic, EvidenceDomain::Fixture),
        (Mode::Fixture, drive(1.0), "CHECKED", Synthetic, EvidenceDomain::Fixture),
        (Mode::Fixture, turn(1.0), "CHECKED", Synthetic, EvidenceDomain::Fixture),
        (
            Mode::Fixture,
            tightened(0.05),
            "FAILED NAV2_FINAL_POSE_OUTSIDE_TOLERANCE",
            Synthetic,
            EvidenceDomain::Fixture,
        ),
        (Mode::DryRun, go(GOAL), "CHECKED", Requested, EvidenceDomain::None),
    ] {
        let envelope = Envelope { execution_mode: mode, ..bench.envelope(step) };
        assert_eq!(bench.submit(envelope), expected);
        let receipt = bench.last_receipt();
        assert_eq!(
            (receipt.evidence_level, receipt.evidence_domain, &receipt.sent),
            (level, domain, &None)
        );
        assert_eq!(receipt.verification.is_some(), mode == Mode::Fixture);
    }
    assert!(bench.permits.is_empty());

    bench.observe(|_| {});
    bench.ask(go(GOAL));
    let planned = Some(PlannedPath { end: GOAL, length_m: 1.0 });
    let receipt =
        bench.report(Observation { sent: Some(json!("goal")), planned, ..Observation::default() });
    assert_eq!(
        (ending(&receipt).as_str(), receipt.evidence_domain),
        ("CHECKED", EvidenceDomain::Shadow)
    );
    assert_eq!(
        (&receipt.sent, &receipt.would_send, receipt.planned),
        (&None, &Some(json!("goal")), planned)
    );
}

#[test]
fn a_replay_judges_the_recording_of_the_same_command_again() {
    let command = |target| Command::Navigate { target, speed_mps: 0.1 };
    for (step, recorded, expected) in [
        (go(GOAL), Some((BODY, command(GOAL))), "CHECKED"),
        (tightened(0.1), Some((BODY, command(GOAL))), "FAILED NAV2_FINAL_POSE_OUTSIDE_TOLERANCE"),
        (go(GOAL), Some((BODY, command(START))), "BLOCKED EPISODE_UNAVAILABLE"),
        (go(GOAL), Some(("other", command(GOAL))), "BLOCKED EPISODE_UNAVAILABLE"),
        (go(GOAL), None, "BLOCKED EPISODE_UNAVAILABLE"),
    ] {
        let mut bench = Bench::new(Mode::Simulation);
        let envelope = Envelope {
            execution_mode: Mode::Replay,
            replay_of: Some("old".into()),
            ..bench.envelope(step)
        };
        let observation = arrived(Pose { y: 0.2, ..GOAL });
        let recording = recorded.map(|(body_id, command)| Recording {
            body_id: body_id.into(),
            command,
            observation,
        });
        assert_eq!(bench.put(Request { recording, ..bench.request(envelope) }), expected);
        let receipt = bench.last_receipt();
        assert_eq!(
            receipt.evidence_domain == EvidenceDomain::Replay,
            !expected.starts_with("BLOCKED")
        );
        assert!(receipt.sent.is_none() && bench.permits.is_empty());
    }
}
