//! Stops, the latch, leases, deadlines and supervision.

use crate::bench::*;
use contracts::operator::Order;
use contracts::*;
use gate::{BodySpec, Request};
use std::time::Duration;

fn running(mode: Mode) -> Bench {
    let mut bench = Bench::new(mode);
    if bench.ask(go(GOAL)) == "AwaitingApproval" {
        bench.approve();
    }
    bench
}

fn stops_recorded(bench: &Bench) -> usize {
    bench.count(|event| matches!(event, Event::Stop { .. }))
}

#[test]
fn a_stop_halts_once_and_the_receipt_waits_for_the_executor() {
    let mut bench = running(Mode::Simulation);
    assert_eq!(
        (bench.stop(false), bench.stop(false)),
        (vec!["a1".to_owned()], vec!["a1".to_owned()])
    );
    assert_eq!(
        (bench.last_state().as_str(), bench.status().stops, stops_recorded(&bench)),
        ("Stopping", 2, 1)
    );
    assert_eq!(bench.instructions, ["STOPPED"]);
    assert!(!bench.act(|gate, now| gate.renew("a1", &caller(), now)));
}

#[test]
fn a_stop_overtakes_a_request_that_came_before_it_and_the_rest_of_a_mission() {
    let mut bench = Bench::new(Mode::Simulation);
    let (envelope, arrived_at) = (bench.envelope(go(GOAL)), bench.now().moment);
    bench.stop(false);
    assert_eq!(
        bench.put(Request { arrived: arrived_at, ..bench.request(envelope) }),
        "CANCELLED STOPPED"
    );

    let step = |bench: &mut Bench, id: &str| {
        let envelope = in_mission(id, 0, &[], bench.envelope(turn(0.0)));
        let state = bench.submit(envelope);
        if state == "Running" {
            bench.report(arrived(START));
        }
        state
    };
    for id in 0..=1024 {
        assert_eq!(step(&mut bench, &id.to_string()), "Running");
        bench.stop(false);
    }
    assert_eq!([step(&mut bench, "1"), step(&mut bench, "1024")], ["CANCELLED STOPPED"; 2]);
    assert_eq!(step(&mut bench, "0"), "Running", "the memory of missions is bounded");
}

#[test]
fn a_flood_of_stops_is_recorded_once_a_second_but_none_that_matters_is_left_out() {
    let mut bench = Bench::new(Mode::Simulation);
    (0..1000).for_each(|_| drop(bench.stop(false)));
    assert_eq!(stops_recorded(&bench), 1);
    bench.stop(false);
    assert_eq!(stops_recorded(&bench), 2);
    bench.ask(go(GOAL));
    bench.stop(false);
    assert_eq!(stops_recorded(&bench), 3);
    for _ in 0..2 {
        bench.stop(true);
        assert_eq!(stops_recorded(&bench), 4);
    }
}

#[test]
fn the_latch_is_for_each_body_and_only_the_operator_clears_it() {
    let two = body_of(BodySpec { id: "two".into(), ..spec(Mode::Simulation) }, &SIM_PACK);
    let mut bench = Bench::of(vec![body(Mode::Simulation), two]);
    let clear = |id: Option<&str>| Order::ClearEstop { body_id: id.map(String::from) };
    bench.ask(go(GOAL));
    assert!(bench.act(|gate, now| gate.stop(Some("two"), "someone", true, now)).is_empty());
    assert!(!bench.status().estop_latched && bench.instructions.is_empty());
    bench.stop(true);
    assert_eq!(bench.instructions, ["EMERGENCY_STOP"]);
    bench.report(arrived(START));

    assert_eq!(bench.order(clear(Some("nobody"))), Err(code::UNKNOWN_BODY));
    bench.order(clear(Some("two"))).unwrap();
    assert_eq!(
        bench.ledger.last(),
        Some(&Event::Posture(Posture { latched: [BODY.into()].into(), ..Posture::default() }))
    );
    assert_eq!(bench.ask(go(GOAL)), "BLOCKED ESTOP_LATCHED");
    assert_eq!(bench.status().not_ready.unwrap().error_code, code::ESTOP_LATCHED);
    bench.order(clear(None)).unwrap();
    assert_eq!(bench.ask(go(GOAL)), "Running");
}

#[test]
fn the_emergency_topic_holds_a_simulation_and_latches_anything_else() {
    for (mode, latches) in [(Mode::Simulation, false), (Mode::Shadow, true), (Mode::Real, true)] {
        let mut bench = running(mode);
        bench.act(|gate, now| gate.emergency_signal(BODY, "/emergency_stop", now));
        assert_eq!(
            (bench.last_state().as_str(), bench.status().estop_latched),
            ("Stopping", latches)
        );
        bench.report(arrived(START));
        bench.wait(2999);
        assert_eq!(bench.ask(go(GOAL)), "BLOCKED ESTOP_LATCHED");
        bench.wait(1);
        assert_eq!(bench.ask(go(GOAL)) == "Running", !latches);
    }
}

#[test]
fn a_lease_runs_from_its_holders_last_renewal() {
    let mut bench = running(Mode::Simulation);
    let renew = |bench: &mut Bench, uid| {
        bench.act(|gate, now| gate.renew("a1", &Caller { uid, ..caller() }, now))
    };
    bench.wait(9999);
    assert!(renew(&mut bench, 1000));
    bench.wait(9999);
    assert!(!renew(&mut bench, 7) && bench.instructions.is_empty());
    assert_eq!(bench.gate.next_timeout(), Some(Duration::from_millis(bench.ms + 1)));
    bench.ms += 1;
    assert!(!renew(&mut bench, 1000));
    assert_eq!(bench.instructions, ["LEASE_EXPIRED"]);
}

#[test]
fn hanging_up_leaves_a_second_and_a_deadline_cannot_be_renewed() {
    let mut bench = running(Mode::Simulation);
    bench.act(|gate, now| gate.hung_up("a1", now));
    bench.wait(999);
    assert!(bench.instructions.is_empty());
    bench.wait(1);
    assert_eq!(bench.instructions, ["LEASE_EXPIRED"]);

    let mut bench = Bench::new(Mode::Simulation);
    assert_eq!(bench.gate.next_timeout(), None);
    let envelope = Envelope { deadline_at: Some(bench.wall_in(500)), ..bench.envelope(go(GOAL)) };
    bench.submit(envelope);
    bench.wait(499);
    assert!(bench.act(|gate, now| gate.renew("a1", &caller(), now)));
    bench.wait(1);
    assert_eq!(bench.instructions, ["DEADLINE_EXCEEDED"]);
}

#[test]
fn an_executor_that_hangs_still_leaves_a_receipt() {
    let mut bench = running(Mode::Simulation);
    let cancel = |bench: &mut Bench| bench.act(|gate, now| gate.cancel("a1", &caller(), now));
    assert!(cancel(&mut bench));
    assert_eq!(bench.instructions, ["CANCELLED_BY_CALLER"]);
    bench.wait(8999);
    assert_eq!(bench.last_state(), "Stopping");
    bench.wait(1);
    let receipt = bench.last_receipt();
    assert_eq!(
        (ending(&receipt).as_str(), receipt.sent.is_none()),
        ("OUTCOME_UNKNOWN REST_NOT_OBSERVED", true)
    );
    assert!(receipt.message.contains("did not report"), "{}", receipt.message);
    assert!(!cancel(&mut bench));
}

#[test]
fn what_release_needed_must_hold_while_the_body_moves() {
    type Case = (Mode, fn(&mut Condition), &'static [&'static str]);
    let cases: [Case; 4] = [
        (Mode::Real, |it| it.at_rest = false, &[]),
        (Mode::Real, |it| it.deadman = false, &["NO_DEADMAN"]),
        (Mode::Simulation, |it| it.pose = None, &["NOT_LOCALISED"]),
        (Mode::Real, |it| *it = Condition::default(), &[]),
    ];
    for (mode, change, expected) in cases {
        let mut bench = running(mode);
        bench.observe(change);
        assert_eq!(bench.instructions, expected);
    }
}

#[test]
fn progress_is_shown_while_the_action_runs() {
    let mut bench = running(Mode::Simulation);
    bench.gate.progress("a1", 0.4);
    let action = bench.status().action.unwrap();
    assert_eq!((action.remaining, action.tolerance[&Measure::PositionErrorM]), (Some(0.4), 0.3));
}
