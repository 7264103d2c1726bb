//! The last check, at the moment of dispatch.

use crate::bench::*;
use contracts::*;
use gate::{BodySpec, Permit};
use std::time::Duration;

const fn ms(ms: u64) -> Duration {
    Duration::from_millis(ms)
}

/// Requested and issued at 1000 ms.
fn permit(mode: Mode, step: MissionStep) -> Permit {
    let mut bench = Bench::new(mode);
    if bench.ask(step) == "AwaitingApproval" {
        bench.approve();
    }
    bench.permits.remove(0)
}

#[test]
fn a_permit_is_short_lived_and_void_after_a_stop() {
    let live = healthy(Mode::Simulation);
    let spend = |at, stop: Option<u64>, live: &Condition| {
        let spent = permit(Mode::Simulation, go(GOAL)).spend(ms(at), stop.map(ms), live, &[]);
        spent.map(|it| (it.command, it.may_send)).map_err(|problem| problem.error_code)
    };
    assert_eq!(
        spend(6999, Some(999), &live),
        Ok((Command::Navigate { target: GOAL, speed_mps: 0.5 }, true))
    );
    assert_eq!(spend(7000, None, &live), Err(code::PERMIT_EXPIRED));
    assert_eq!(spend(1001, Some(1000), &live), Err(code::STOPPED));
    assert_eq!(
        spend(1001, None, &Condition { foreign_goal: true, ..live }),
        Err(code::FOREIGN_GOAL_ACTIVE)
    );

    let permit = permit(Mode::Simulation, go(GOAL));
    assert_eq!(
        (permit.body_id(), permit.expires(), permit.deadline()),
        (BODY, ms(7000), ms(601_000))
    );
    assert_eq!(format!("{permit:?}"), "Permit(a1)");
}

#[test]
fn live_modes_rehearse_and_shadow_sends_nothing() {
    assert_eq!(permit(Mode::Simulation, go(GOAL)).rehearsal(), None);
    assert_eq!(permit(Mode::Real, turn(1.0)).rehearsal(), None);
    let mut bench =
        Bench::of(vec![body_of(BodySpec { rehearse: true, ..spec(Mode::Simulation) }, &SIM_PACK)]);
    bench.ask(go(GOAL));
    assert_eq!(bench.permits[0].rehearsal(), Some(GOAL));

    let (near, moved) = (Pose { y: 0.09, ..GOAL }, Pose { y: 0.11, ..GOAL });
    for mode in [Mode::Shadow, Mode::Real] {
        let spend = |route: &[Pose]| {
            let spent = permit(mode, go(GOAL)).spend(ms(1001), None, &healthy(mode), route);
            spent
                .map(|it| it.may_send)
                .map_err(|problem| (problem.error_code, problem.nearest_pose))
        };
        assert_eq!(spend(&[START, near]), Ok(mode == Mode::Real));
        assert_eq!(spend(&[START, moved]), Err((code::GOAL_UNREACHABLE, Some(moved))));
        assert_eq!(spend(&[]), Err((code::GOAL_UNREACHABLE, None)));
    }
}

#[test]
fn a_command_carries_the_bodys_limits() {
    let spend = |step| {
        permit(Mode::Simulation, step)
            .spend(ms(1001), None, &healthy(Mode::Simulation), &[])
            .unwrap()
            .command
    };
    let drive = Drive {
        speed_mps: 0.1,
        turn_radps: 1.0,
        accel_mps2: 0.5,
        turn_accel_radps2: 1.5,
        wheel_speed_mps: 0.35,
    };
    let slow = step("base.move", serde_json::json!({"distance_m": -0.5, "speed_mps": 0.1}));
    assert_eq!(spend(slow), Command::Move { distance_m: -0.5, drive });
    let Command::Navigate { target, .. } = spend(go(Pose { yaw: 4.0, ..GOAL })) else { panic!() };
    assert!((target.yaw + 2.283).abs() < 0.001);
}
