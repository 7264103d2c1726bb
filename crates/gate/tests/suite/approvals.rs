//! Who may release motion, and for how long.

use crate::bench::*;
use contracts::operator::{Area, Grant, Order};
use contracts::*;
use gate::{BodySpec, Request};
use site::Map;

fn released_by(receipt: &Receipt) -> String {
    receipt.release.as_ref().unwrap().released_by.to_string()
}

#[test]
fn policy_releases_only_when_all_four_conditions_hold() {
    let real = ("\"SIMULATION\"]", "\"SIMULATION\", \"REAL\"]");
    for (mode, edit, first_party, expected) in [
        (Mode::Simulation, real, true, "Running"),
        (Mode::Real, real, true, "AwaitingApproval"),
        (Mode::Simulation, real, false, "AwaitingApproval"),
        (Mode::Simulation, ("simulation_state", "physical_state"), true, "AwaitingApproval"),
        (Mode::Simulation, ("approval = false", "approval = true"), true, "AwaitingApproval"),
    ] {
        let mut bench = Bench::of(vec![body_of(spec(mode), &edited_pack(&[edit], first_party))]);
        assert_eq!(bench.ask(go(GOAL)), expected, "{mode} {edit:?} {first_party}");
    }
}

#[test]
fn an_approval_binds_one_envelope_once() {
    let mut bench = Bench::new(Mode::Real);
    bench.ask(go(GOAL));
    let pending = bench.gate.pending(bench.now()).remove(0);
    assert_eq!(pending.commands, [Command::Navigate { target: GOAL, speed_mps: 0.25 }]);
    assert_eq!(pending.expires_at, bench.wall_in(120_000));
    let approve =
        |id: &str, hash: &str| Order::Approve { action_id: id.into(), envelope_hash: hash.into() };
    assert_eq!(bench.order(approve("a1", "another")), Err(code::ACTION_ID_CONFLICT));
    assert_eq!(bench.order(approve("a9", &pending.envelope_hash)), Err(code::NOT_FOUND));
    assert!(
        !bench.act(|gate, now| gate.report("a1", &arrived(GOAL), now)) && bench.permits.is_empty()
    );

    assert_eq!(bench.order(approve("a1", &pending.envelope_hash)), Ok(()));
    assert_eq!(bench.order(approve("a1", &pending.envelope_hash)), Err(code::NOT_FOUND));
    assert_eq!(
        bench.order(Order::Deny { action_id: "a1".into(), reason: None }),
        Err(code::NOT_FOUND)
    );
    assert_eq!(
        bench.count(|it| matches!(it, Event::Operator { order: Order::Approve { .. }, .. })),
        1
    );
    let receipt = bench.report(arrived(GOAL));
    assert_eq!(
        (released_by(&receipt).as_str(), receipt.evidence_domain),
        ("operator ann", EvidenceDomain::Hardware)
    );
    assert_eq!((bench.ask(go(GOAL)).as_str(), bench.permits.len()), ("AwaitingApproval", 1));
}

fn changed_map(bench: &mut Bench) {
    let grid = site::Grid { resolution_m: 0.11, ..floor() };
    bench.act(|gate, now| gate.set_map(BODY, Map::from_grid(grid).unwrap().into(), now));
}

#[test]
fn a_wait_for_approval_ends_with_nothing_sent() {
    type Case = (fn(&mut Bench), &'static str);
    let cases: [Case; 7] = [
        (
            |it| it.order(Order::Deny { action_id: "a1".into(), reason: None }).unwrap(),
            "BLOCKED APPROVAL_DENIED",
        ),
        (|it| it.order(Order::Disarm).unwrap(), "CANCELLED AUTHORITY_WITHDRAWN"),
        (|it| _ = it.stop(false), "CANCELLED STOPPED"),
        (|it| it.wait(10_000), "TIMED_OUT LEASE_EXPIRED"),
        (changed_map, "CANCELLED BODY_CHANGED"),
        (
            |it| {
                it.act(|gate, now| gate.set_map(BODY, Map::from_grid(floor()).unwrap().into(), now))
            },
            "AwaitingApproval",
        ),
        (
            |it| {
                for _ in 0..24 {
                    assert!(it.act(|gate, now| gate.renew("a1", &caller(), now)));
                    it.wait(5000);
                }
            },
            "TIMED_OUT APPROVAL_EXPIRED",
        ),
    ];
    for (happen, expected) in cases {
        let mut bench = Bench::new(Mode::Real);
        bench.ask(go(GOAL));
        happen(&mut bench);
        assert_eq!((bench.last_state().as_str(), bench.permits.len()), (expected, 0));
    }
}

#[test]
fn disarming_stops_what_an_operator_released_and_a_new_map_does_not() {
    let mut bench = Bench::new(Mode::Real);
    bench.ask(go(GOAL));
    bench.approve();
    changed_map(&mut bench);
    assert_eq!(
        (bench.last_state().as_str(), bench.count(|it| matches!(it, Event::BodyChanged(_)))),
        ("Running", 1)
    );
    bench.order(Order::Disarm).unwrap();
    assert_eq!(bench.instructions, ["AUTHORITY_WITHDRAWN"]);

    let mut simulated = Bench::new(Mode::Simulation);
    simulated.ask(go(GOAL));
    simulated.order(Order::Disarm).unwrap();
    assert_eq!(simulated.last_state(), "Running");
}

/// A mission of a trip, a turn and a trip, approved, with its first step completed.
fn under_way() -> Bench {
    let mut bench = Bench::new(Mode::Real);
    let first = in_mission("m", 0, &[go(GOAL), turn(0.0), go(START)], bench.envelope(go(GOAL)));
    bench.submit(first);
    assert_eq!(bench.gate.pending(bench.now())[0].commands.len(), 3);
    bench.approve();
    bench.report(arrived(GOAL));
    bench
}

fn next(bench: &mut Bench, id: &str, index: usize, step: MissionStep) -> String {
    let envelope = in_mission(id, index, &[], bench.envelope(step));
    bench.submit(envelope)
}

#[test]
fn a_mission_approval_covers_its_exact_steps_once() {
    let mut bench = under_way();
    bench.wait(599_999);
    assert_eq!(next(&mut bench, "m", 1, turn(0.0)), "Running");
    assert_eq!(released_by(&bench.report(arrived(GOAL))), "operator ann, for mission m");
    assert_eq!(next(&mut bench, "m", 2, go(START)), "Running");
    bench.report(arrived(START));
    assert_eq!(next(&mut bench, "m", 3, go(START)), "AwaitingApproval");

    for (id, index, step) in
        [("other", 1, turn(0.0)), ("m", 2, turn(0.0)), ("m", 1, turn(0.1)), ("m", 0, go(GOAL))]
    {
        assert_eq!(next(&mut under_way(), id, index, step), "AwaitingApproval", "{id} {index}");
    }
    let mut bench = under_way();
    let envelope = in_mission("m", 1, &[], bench.envelope(turn(0.0)));
    let stranger = Caller { uid: 7, ..caller() };
    assert_eq!(
        bench.put(Request { caller: stranger, ..bench.request(envelope) }),
        "AwaitingApproval"
    );
}

#[test]
fn a_mission_approval_does_not_outlive_a_pause_a_change_or_a_failure() {
    let rearm: fn(&mut Bench) =
        |it| [Order::Disarm, Order::Arm].into_iter().for_each(|order| it.order(order).unwrap());
    let set_pose: fn(&mut Bench) =
        |it| it.order(Order::SetPose { body_id: BODY.into(), pose: START }).unwrap();
    for happen in [|it: &mut Bench| it.wait(600_000), changed_map, rearm, set_pose] {
        let mut bench = under_way();
        happen(&mut bench);
        assert_eq!(next(&mut bench, "m", 1, turn(0.0)), "AwaitingApproval");
    }
    let mut bench = under_way();
    next(&mut bench, "m", 1, turn(0.0));
    bench.report(Observation { claim: None, ..arrived(GOAL) });
    assert_eq!(next(&mut bench, "m", 2, go(START)), "AwaitingApproval");
}

#[test]
fn a_mission_is_checked_whole_before_anyone_is_asked() {
    for (index, steps, expected) in [
        (0, vec![turn(1.0), go(GOAL)], "BLOCKED MISSION_MISMATCH"),
        (2, vec![go(GOAL)], "BLOCKED MISSION_MISMATCH"),
        (0, vec![go(GOAL), drive(9.0)], "BLOCKED LIMIT_EXCEEDED"),
        (1, vec![drive(9.0), go(GOAL)], "AwaitingApproval"),
    ] {
        let mut bench = Bench::new(Mode::Real);
        let envelope = in_mission("m", index, &steps, bench.envelope(go(GOAL)));
        assert_eq!(bench.submit(envelope), expected);
    }
}

const AREA: Area = Area { min_x: -3.0, min_y: -1.0, max_x: 0.0, max_y: 1.0 };

fn grant(bench: &mut Bench, change: impl FnOnce(&mut Grant)) -> Result<(), Code> {
    let mut grant = Grant {
        grant_id: "g".into(),
        caller: caller(),
        bodies: vec![BODY.into()],
        capabilities: vec!["nav2.navigate_to_pose".into()],
        area: Some(AREA),
        count: 2,
        expires_at: bench.wall_in(5000),
    };
    change(&mut grant);
    bench.order(Order::Grant(grant))
}

fn two_bodies() -> Bench {
    Bench::of(vec![
        body(Mode::Real),
        body_of(BodySpec { id: "two".into(), ..spec(Mode::Real) }, &REAL_PACK),
    ])
}

#[test]
fn a_standing_approval_is_bounded_every_way() {
    type Case = (fn(&mut Grant), u64, &'static str);
    let cases: [Case; 9] = [
        (|_| {}, 4999, "Running"),
        (|_| {}, 5000, "AwaitingApproval"),
        (|it| it.area = None, 0, "Running"),
        (|it| it.caller.name = "other".into(), 0, "AwaitingApproval"),
        (|it| it.caller.uid = 7, 0, "AwaitingApproval"),
        (|it| it.bodies = vec!["two".into()], 0, "AwaitingApproval"),
        (|it| it.capabilities = vec!["base.move".into()], 0, "AwaitingApproval"),
        (|it| it.area = Some(Area { max_x: -1.5, ..AREA }), 0, "AwaitingApproval"),
        (|it| it.area = Some(Area { min_x: -1.5, ..AREA }), 0, "AwaitingApproval"),
    ];
    for (index, (change, after_ms, expected)) in cases.into_iter().enumerate() {
        let mut bench = two_bodies();
        grant(&mut bench, change).unwrap();
        bench.wait(after_ms);
        assert_eq!(bench.ask(go(GOAL)), expected, "case {index}");
    }

    let mut bench = two_bodies();
    grant(&mut bench, |_| {}).unwrap();
    for (permit, left) in [("run/1", vec![1]), ("run/2", vec![])] {
        bench.ask(go(GOAL));
        let receipt = bench.report(arrived(GOAL));
        assert_eq!(released_by(&receipt), "operator ann, by standing approval g");
        assert_eq!(receipt.release.as_ref().unwrap().permit_id, permit);
        assert_eq!(
            bench.gate.grants(bench.now()).iter().map(|it| it.count).collect::<Vec<_>>(),
            left
        );
    }
    assert_eq!(bench.ask(go(GOAL)), "AwaitingApproval");
}

#[test]
fn a_standing_approval_releases_what_waits_if_it_covers_that() {
    let mut bench = two_bodies();
    assert_eq!(bench.ask(go(GOAL)), "AwaitingApproval");
    grant(&mut bench, |it| (it.grant_id, it.caller.uid) = ("other".into(), 7)).unwrap();
    assert!(bench.permits.is_empty());
    grant(&mut bench, |_| {}).unwrap();
    let receipt = bench.report(arrived(GOAL));
    assert_eq!(released_by(&receipt), "operator ann, by standing approval g");
    assert_eq!(Vec::from_iter(bench.gate.grants(bench.now()).iter().map(|it| it.count)), [2, 1]);
}

#[test]
fn a_standing_approval_ends_with_its_area_a_revocation_or_a_change() {
    let running = || {
        let mut bench = two_bodies();
        grant(&mut bench, |it| it.count = 1).unwrap();
        bench.ask(go(GOAL));
        grant(&mut bench, |it| (it.grant_id, it.bodies) = ("h".into(), vec!["two".into()]))
            .unwrap();
        bench
    };
    let revoke = |id: &str| Order::Revoke { grant_id: id.into() };
    let mut bench = running();
    bench.observe(|it| it.pose = Some(Pose::new(-0.1, 0.9, 0.0)));
    assert_eq!(
        (bench.order(revoke("h")), bench.order(revoke("h"))),
        (Ok(()), Err(code::NOT_FOUND))
    );
    assert!(bench.instructions.is_empty());
    bench.order(revoke("g")).unwrap();
    assert_eq!(bench.instructions, ["AUTHORITY_WITHDRAWN"]);

    let mut bench = running();
    bench.observe(|it| it.pose = Some(Pose::new(-1.0, 1.1, 0.0)));
    assert_eq!(bench.instructions, ["AUTHORITY_WITHDRAWN"]);

    let mut bench = running();
    grant(&mut bench, |it| it.grant_id = "i".into()).unwrap();
    changed_map(&mut bench);
    assert_eq!(
        bench.gate.grants(bench.now()).into_iter().map(|it| it.grant_id).collect::<Vec<_>>(),
        ["h"]
    );
    bench.order(Order::Disarm).unwrap();
    assert_eq!(bench.gate.grants(bench.now()), []);
}

#[test]
fn a_standing_approval_must_make_sense() {
    const WEEK_MS: i64 = 604_800_000;
    type Case = (fn(&mut Grant), Result<(), Code>);
    let bad = Err(code::BAD_REQUEST);
    let cases: [Case; 10] = [
        (|it| it.bodies = vec!["nobody".into()], Err(code::UNKNOWN_BODY)),
        (|it| it.capabilities = vec!["fly".into()], Err(code::UNKNOWN_CAPABILITY)),
        (|it| it.bodies.clear(), bad.clone()),
        (|it| it.capabilities.clear(), bad.clone()),
        (|it| it.count = 0, bad.clone()),
        (|it| it.expires_at.0 -= 5000, bad.clone()),
        (|it| it.expires_at.0 += WEEK_MS - 5000, Ok(())),
        (|it| it.expires_at.0 += WEEK_MS - 4999, bad.clone()),
        (|it| it.area = Some(Area { max_x: -3.0, ..AREA }), bad.clone()),
        (|it| it.area = Some(Area { max_y: -1.0, ..AREA }), bad.clone()),
    ];
    for (index, (change, expected)) in cases.into_iter().enumerate() {
        assert_eq!(grant(&mut two_bodies(), change), expected, "case {index}");
    }
    let mut bench = two_bodies();
    assert_eq!((grant(&mut bench, |_| {}), grant(&mut bench, |_| {})), (Ok(()), bad.clone()));
    assert!((1..256).all(|n| grant(&mut bench, |it| it.grant_id = n.to_string()).is_ok()));
    assert_eq!(grant(&mut bench, |it| it.grant_id = "one more".into()), bad);
    bench.wait(5000);
    assert_eq!(grant(&mut bench, |_| {}), Ok(()));
}

#[test]
fn a_pose_is_set_only_on_a_free_connected_body_and_on_the_map() {
    let set = |bench: &mut Bench, x| {
        bench.order(Order::SetPose { body_id: BODY.into(), pose: Pose::new(x, 0.0, 0.0) })
    };
    let mut bench = Bench::new(Mode::Simulation);
    assert_eq!((set(&mut bench, 0.0), set(&mut bench, 9.0)), (Ok(()), Err(code::BAD_REQUEST)));
    bench.observe(|it| it.link_up = false);
    assert_eq!(set(&mut bench, 0.0), Err(code::LINK_DOWN));
    bench.observe(|_| {});
    bench.ask(go(GOAL));
    assert_eq!(set(&mut bench, 0.0), Err(code::BODY_BUSY));
}
