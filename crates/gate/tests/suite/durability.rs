//! Nothing happens before its record, and a restart seals what was open.

use crate::bench::*;
use contracts::operator::Order;
use contracts::*;

/// A trip whose first commit is under way.
fn committing() -> (Bench, gate::Batch) {
    let mut bench = Bench::new(Mode::Simulation);
    let envelope = bench.envelope(go(GOAL));
    bench.gate.submit(bench.request(envelope), bench.now()).unwrap();
    let batch = bench.gate.take_batch().unwrap();
    (bench, batch)
}

#[test]
fn one_commit_comes_before_the_permit_and_one_before_the_receipt() {
    let (mut bench, batch) = committing();
    let [Entry { event: Event::Submitted(submission), .. }, Entry { event: Event::Started(_), .. }] =
        batch.entries()
    else {
        panic!("{:?}", batch.entries());
    };
    assert_eq!(
        (submission.deadline_at, submission.lease_ttl_ms),
        (Some(bench.wall_in(600_000)), Some(10_000))
    );
    assert!(bench.gate.poll_effect().is_none() && bench.last_state() == "Accepted");
    bench.act(|gate, now| gate.committed(batch, now));
    assert_eq!(bench.permits.len(), 1);

    bench.gate.report("a1", &arrived(GOAL), bench.now());
    assert!(bench.gate.poll_effect().is_none() && bench.last_state() == "Recording");
    assert!(!bench.gate.report("a1", &arrived(START), bench.now()));
    bench.act(|gate, now| gate.record_episode("a1".into(), "hash".into(), now));
    assert_eq!((bench.last_state().as_str(), bench.receipts.len()), ("COMPLETED", 1));
    assert!(matches!(bench.ledger.last(), Some(Event::Episode { .. })));
}

#[test]
fn what_happens_during_the_commit_prevents_the_permit() {
    let (mut bench, batch) = committing();
    bench.gate.stop(None, "someone", false, bench.now());
    bench.act(|gate, now| gate.committed(batch, now));
    assert_eq!((bench.last_state().as_str(), bench.permits.len()), ("CANCELLED STOPPED", 0));

    let (mut bench, batch) = committing();
    bench.ms += 10_000;
    bench.act(|gate, now| gate.committed(batch, now));
    assert_eq!((bench.last_state().as_str(), bench.permits.len()), ("TIMED_OUT LEASE_EXPIRED", 0));
}

#[test]
fn a_failed_commit_refuses_work_until_the_same_entries_are_written() {
    let (mut bench, batch) = committing();
    bench.gate.record_episode("earlier".into(), "hash".into(), bench.now());
    bench.gate.commit_failed(batch, "disk full", bench.now());
    let (envelope, now) = (bench.envelope(go(GOAL)), bench.now());
    assert_eq!(
        bench.gate.submit(bench.request(envelope), now).unwrap_err().error_code,
        code::LEDGER_UNAVAILABLE
    );
    assert!(bench.gate.order("ann", &Order::Arm, now).is_err());
    assert!(bench.gate.order("ann", &Order::Disarm, now).is_ok());

    bench.ledger.clear();
    bench.settle();
    use Event::*;
    assert!(matches!(
        bench.ledger[..],
        [Submitted(_), Started(_), Episode { .. }, Finished { .. }, Operator { .. }]
    ));
    assert_eq!(
        (bench.state("a1").as_str(), bench.permits.len()),
        ("CANCELLED LEDGER_UNAVAILABLE", 0)
    );
    assert_eq!(bench.ask(go(GOAL)), "Running");
}

#[test]
fn a_closed_gate_stops_its_action_and_stays_closed() {
    let mut bench = Bench::new(Mode::Simulation);
    bench.ask(go(GOAL));
    bench.act(|gate, now| gate.close(code::SHUTTING_DOWN.because("Bye."), now));
    assert_eq!(bench.instructions, ["SHUTTING_DOWN"]);
    bench.report(arrived(GOAL));
    let envelope = bench.envelope(go(GOAL));
    assert_eq!(bench.offer(bench.request(envelope)), Err(code::SHUTTING_DOWN));
}

/// Restarts on a ledger that holds this trip's submission, and its start if it had one.
fn crash(mode: Mode, started: bool) -> Bench {
    let mut bench = Bench::new(mode);
    if bench.ask(go(GOAL)) == "AwaitingApproval" {
        bench.approve();
    }
    let submission = bench
        .ledger
        .iter()
        .find_map(|it| if let Event::Submitted(it) = it { Some(it.clone()) } else { None });
    let start = bench
        .ledger
        .iter()
        .find_map(|it| if let Event::Started(it) = it { Some(it.clone()) } else { None });
    let orphan = OpenAction { submission: submission.unwrap(), start: start.filter(|_| started) };
    Bench::restarted(vec![body(mode)], bench.gate.posture().clone(), vec![orphan])
}

#[test]
fn a_restart_seals_what_was_open_and_sends_nothing() {
    for (mode, started, expected) in [
        (Mode::Simulation, true, "OUTCOME_UNKNOWN DAEMON_RESTARTED"),
        (Mode::Simulation, false, "CANCELLED DAEMON_RESTARTED"),
        (Mode::Shadow, true, "CANCELLED DAEMON_RESTARTED"),
    ] {
        let bench = crash(mode, started);
        let (receipt, posture) = (bench.last_receipt(), bench.gate.posture());
        assert_eq!((ending(&receipt).as_str(), bench.permits.len()), (expected, 0));
        assert_eq!((receipt.command.is_some(), receipt.release.is_some()), (started, started));
        assert_eq!(posture.unsettled.contains(BODY), expected.starts_with("OUTCOME"));
        assert!(posture.unreviewed.is_empty() && posture.ran_real.is_empty());
    }
}

#[test]
fn a_body_stays_unsettled_until_it_is_seen_at_rest() {
    let mut bench = crash(Mode::Simulation, true);
    bench.observe(|it| it.stopping = true);
    bench.observe(|it| it.at_rest = false);
    assert!(bench.gate.posture().unsettled.contains(BODY));
    bench.observe(|_| {});
    assert_eq!(bench.ledger.last(), Some(&Event::Posture(Posture::default())));
}

#[test]
fn an_unknown_real_outcome_disarms_and_needs_a_review() {
    let mut live = Bench::new(Mode::Real);
    live.ask(go(GOAL));
    live.approve();
    live.report(Observation { rest: None, ..arrived(GOAL) });
    for mut bench in [live, crash(Mode::Real, true)] {
        assert!(!bench.gate.is_armed());
        bench.order(Order::Recover { action_ids: vec!["another".into()] }).unwrap();
        assert_eq!(bench.order(Order::Arm), Err(code::REVIEW_REQUIRED));
        bench.order(Order::Recover { action_ids: vec!["a1".into()] }).unwrap();
        assert_eq!(bench.order(Order::Arm), Ok(()));
    }
}
