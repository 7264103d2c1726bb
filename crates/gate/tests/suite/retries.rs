//! What an envelope with `retry_of` may follow.

use crate::bench::*;
use contracts::*;

const REFUSED: &str = "BLOCKED RETRY_NOT_ALLOWED";

fn interrupted(cause: Code) -> Observation {
    Observation { interruption: Some(cause.because("")), ..arrived(START) }
}

fn after(seen: Observation) -> Bench {
    let mut bench = Bench::new(Mode::Simulation);
    bench.ask(go(GOAL));
    bench.report(seen);
    bench
}

fn retry(bench: &mut Bench, failed: &str) -> String {
    let envelope = Envelope { retry_of: Some(failed.into()), ..bench.envelope(go(GOAL)) };
    bench.submit(envelope)
}

#[test]
fn a_failure_may_be_followed_up_in_several_steps_and_the_receipts_name_it() {
    let mut bench = after(interrupted(code::NAV2_ABORTED));
    assert_eq!(retry(&mut bench, "another"), REFUSED);
    for _ in 0..2 {
        assert_eq!(retry(&mut bench, "a1"), "Running");
        assert_eq!(bench.report(arrived(GOAL)).retry_of.as_deref(), Some("a1"));
    }
    bench.ask(go(GOAL));
    bench.report(arrived(GOAL));
    assert_eq!(retry(&mut bench, "a1"), REFUSED, "another action came between");
}

#[test]
fn a_decision_an_unknown_outcome_and_a_success_are_not_followed_up() {
    let decisions = [code::NAV2_PREEMPTED, code::NAV2_PAUSED, code::NAV2_CANCELLED_ELSEWHERE];
    let unknown = Observation { rest: None, ..arrived(START) };
    for seen in decisions.map(interrupted).into_iter().chain([unknown, arrived(GOAL)]) {
        let mut bench = after(seen);
        let ended = bench.last_state();
        assert_eq!(retry(&mut bench, "a1"), REFUSED, "after {ended}");
    }
}

#[test]
fn a_stop_during_the_failed_action_or_since_voids_the_retry_and_an_earlier_one_does_not() {
    let mut bench = after(interrupted(code::NAV2_ABORTED));
    bench.stop(false);
    bench.wait(1);
    assert_eq!(retry(&mut bench, "a1"), "CANCELLED STOPPED");

    for (stopped_meanwhile, expected) in [(true, "CANCELLED STOPPED"), (false, "Running")] {
        bench.ask(go(GOAL));
        if stopped_meanwhile {
            bench.stop(false);
        }
        let failed = bench.report(interrupted(code::NAV2_ABORTED));
        bench.wait(1);
        assert_eq!(retry(&mut bench, &failed.action_id), expected);
    }
}

#[test]
fn a_real_retry_waits_for_the_operator_again() {
    let mut bench = Bench::new(Mode::Real);
    bench.ask(go(GOAL));
    bench.approve();
    bench.report(interrupted(code::NAV2_ABORTED));
    assert_eq!(retry(&mut bench, "a1"), "AwaitingApproval");
}

#[test]
fn a_receipt_names_the_map_only_where_a_body_was_meant() {
    let mut bench = after(arrived(GOAL));
    let digest = bench.status().map.map(|map| map.digest);
    assert!(digest.is_some() && bench.last_receipt().map == digest);
    retry(&mut bench, "a1");
    assert_eq!(bench.last_receipt().map, digest, "a refusal");
    let dry_run = Envelope { execution_mode: Mode::DryRun, ..bench.envelope(go(GOAL)) };
    bench.submit(dry_run);
    assert_eq!(bench.last_receipt().map, None);
}
