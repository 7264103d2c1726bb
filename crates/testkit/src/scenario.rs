//! One seed: callers, an operator and faults at random; then calm, in which all must end.

use crate::model::Model;
use crate::rig::{BODY, Happening, Rig};
use crate::{invariants, millis};
use contracts::operator::Order;
use contracts::{Command, Envelope, FinalState, MissionStep, Mode, Moment, Receipt, Timestamp};
use rand::RngExt;
use serde_json::json;

const ROUGH_STEPS: u32 = 480;
const ALL_ENDS_WITHIN: Moment = millis(60_000);

struct Scenario {
    rig: Rig<Model>,
    submitted: Vec<Envelope>,
    /// False once the caller has died.
    renewing: bool,
    judged: usize,
}

/// Panics on a broken invariant. Returns the receipts, so that callers can see what was reached.
pub fn run_seed(seed: u64) -> Vec<Receipt> {
    let mut scenario = Scenario::calm(seed);
    scenario.rough_it();
    scenario.calm_down();
    // A killed daemon's last frame can arrive after its successor has put the limit back. That
    // leaves the robot slower, until the next trip ends.
    let limit_mps = scenario.rig.world.speed_limit_mps;
    assert!(limit_mps == 0.0 || scenario.rig.runs > 1, "the speed limit was not put back");
    scenario.still_works();
    assert_eq!(scenario.rig.world.speed_limit_mps, 0.0, "the last trip left its speed limit");
    invariants::check(&scenario.rig)
}

impl Scenario {
    fn calm(seed: u64) -> Self {
        let mode = if seed.is_multiple_of(4) { Mode::Real } else { Mode::Simulation };
        let mut model = Model::default();
        model.bridge.plays_hardware = mode == Mode::Real;
        model.laser = seed.is_multiple_of(3).then(Default::default);
        let rig = Rig::new(model, mode, seed);
        let mut scenario = Self { rig, submitted: Vec::new(), renewing: true, judged: 0 };
        scenario.calm_down();
        scenario
    }

    fn rough_it(&mut self) {
        let rng = &mut self.rig.weather.rng;
        let [faults, callers] = [0, 1].map(|_| [0.002, 0.01, 0.04][rng.random_range(0..3)]);
        self.rig.weather.roughness = [0.0, 0.01, 0.05, 0.2][rng.random_range(0..4)];
        for _ in 0..ROUGH_STEPS {
            let rng = &mut self.rig.weather.rng;
            let [fault, call, submit, heal] =
                [faults, callers, 0.05, 0.015].map(|p| rng.random_bool(p));
            if fault {
                self.fault();
            }
            if call {
                self.call();
            }
            if submit && self.rig.is_idle() {
                self.submit();
            }
            if heal {
                self.heal();
            }
            self.step();
        }
    }

    fn fault(&mut self) {
        let Rig { weather, world, .. } = &mut self.rig;
        match weather.rng.random_range(0..10) {
            0 => self.rig.crash(),
            1 => {
                self.rig.crash();
                self.rig.start();
            }
            2 => weather.lag = millis(weather.rng.random_range(0..3000)),
            _ => world.misbehave(&mut weather.rng),
        }
    }

    fn call(&mut self) {
        let last = self.submitted.last().cloned();
        match (self.rig.weather.rng.random_range(0..9), last) {
            (0 | 1, _) => self.rig.stop(false),
            (2, _) => self.rig.stop(true),
            (3, Some(last)) => {
                _ = self.rig.with_gate(|gate, now| {
                    gate.cancel(&last.action_id, &Rig::<Model>::caller(), now)
                })
            }
            (4, Some(last)) => self.rig.submit(last),
            (5, _) => self.renewing = false,
            (6, _) => self.order(Order::Disarm),
            _ => self.submit(),
        }
    }

    fn order(&mut self, order: Order) {
        self.rig.with_gate(|gate, now| gate.order("operator", &order, now));
    }

    fn heal(&mut self) {
        self.rig.start();
        self.rig.world.heal();
        self.rig.weather.lag = Moment::ZERO;
        let action_ids = self.submitted.iter().map(|envelope| envelope.action_id.clone()).collect();
        let posture = self.rig.with_gate(|gate, _| (gate.posture().clone(), gate.is_armed()));
        if posture.is_some_and(|(it, armed)| !it.latched.is_empty() || !armed) {
            self.order(Order::ClearEstop { body_id: None });
            self.order(Order::Recover { action_ids });
            self.order(Order::Arm);
        }
    }

    fn submit(&mut self) {
        let (rng, at) = (&mut self.rig.weather.rng, self.rig.world.pose);
        let [a, b] = [0, 1].map(|_| rng.random_range(-0.6..0.6));
        let (capability, arguments) = match rng.random_range(0..6) {
            0 => ("base.move", json!({"distance_m": a / 2.0})),
            1 => ("base.turn", json!({"angle_rad": a})),
            _ => {
                let pose = json!({"frame_id": "map", "x": at.x + a, "y": at.y + b, "yaw": rng.random_range(-3.1..3.1)});
                let mut arguments = json!({"target_pose": pose});
                if self.rig.world.laser.is_some() && rng.random() {
                    arguments["goal_tolerance"]["xy_m"] = rng.random_range(0.05..0.3).into();
                }
                ("nav2.navigate_to_pose", arguments)
            }
        };
        let deadline_ms = if rng.random_bool(0.1) { rng.random_range(1..2000) } else { 30_000 };
        self.submit_step(MissionStep { capability_id: capability.into(), arguments }, deadline_ms);
    }

    fn submit_step(&mut self, step: MissionStep, deadline_ms: i64) {
        let envelope = Envelope {
            body_snapshot_hash: self
                .rig
                .with_gate(|gate, _| gate.body(BODY).unwrap().snapshot_hash().into()),
            deadline_at: Some(Timestamp(self.rig.now.as_millis() as i64 + deadline_ms)),
            lease_ttl_ms: Some(1000),
            ..Envelope::new(&format!("a{}", self.submitted.len()), BODY, self.rig.mode, step)
        };
        self.renewing = true;
        self.submitted.push(envelope.clone());
        self.rig.submit(envelope);
    }

    fn step(&mut self) {
        self.rig.step();
        if self.rig.now.subsec_millis().is_multiple_of(250) {
            self.renew_and_approve();
        }
        // A receipt that says "seen at rest" must leave nothing of its action driving the robot.
        for (_, happening) in &self.rig.log[self.judged..] {
            if let Happening::Announced(receipt) = happening
                && let (Some(_), Some(Command::Navigate { target, .. })) =
                    (&receipt.verification, receipt.command)
            {
                let drives_on =
                    self.rig.world.heading_for().is_some_and(|it| it.distance_to(target) < 1e-9);
                assert!(!drives_on, "the robot drives on after {receipt:?}");
            }
        }
        self.judged = self.rig.log.len();
    }

    fn renew_and_approve(&mut self) {
        let renewing = self.renewing;
        let pending = self.rig.with_gate(|gate, now| {
            if let Some(action) =
                gate.body_status(BODY, now).and_then(|body| body.action).filter(|_| renewing)
            {
                gate.renew(&action.action_id, &Rig::<Model>::caller(), now);
            }
            gate.pending(now)
        });
        for pending in pending.into_iter().flatten() {
            self.order(Order::Approve {
                action_id: pending.envelope.action_id,
                envelope_hash: pending.envelope_hash,
            });
        }
    }

    /// Until the body has been ready, idle and truly still for long enough that nothing is in flight.
    fn calm_down(&mut self) {
        self.rig.weather.roughness = 0.0;
        // Longer than the worst lag, and than the wait for a question whose answer was lost.
        let in_flight = if self.submitted.is_empty() { Moment::ZERO } else { millis(4500) };
        let (began, mut last_unsettled) = (self.rig.now, self.rig.now);
        while self.rig.now <= last_unsettled + in_flight {
            assert!(
                self.rig.now < began + ALL_ENDS_WITHIN,
                "not all ended: {:?}",
                self.rig.with_gate(|gate, now| gate.body_status(BODY, now))
            );
            if self.rig.now.subsec_millis().is_multiple_of(500) {
                self.heal();
                // Only now, so that whatever was under way is judged with the robot still lost.
                if self.rig.is_idle() {
                    self.rig.world.relocalise();
                }
            }
            self.step();
            let body = self.rig.with_gate(|gate, now| gate.body_status(BODY, now)).flatten();
            let free = |it: &contracts::Condition| it.at_rest && !it.foreign_goal && !it.stopping;
            let ready = body.is_some_and(|body| body.not_ready.is_none() && free(&body.condition));
            if !(ready && self.rig.is_idle() && self.rig.world.is_still()) {
                last_unsettled = self.rig.now;
            }
        }
    }

    fn go_ahead(&mut self, distance_m: f64) {
        let at = self.rig.world.pose;
        let pose = json!({"frame_id": "map", "x": at.x + distance_m, "y": at.y, "yaw": at.yaw});
        let step = MissionStep {
            capability_id: "nav2.navigate_to_pose".into(),
            arguments: json!({"target_pose": pose}),
        };
        self.submit_step(step, 30_000);
    }

    fn still_works(&mut self) {
        self.go_ahead(0.35);
        let (action_id, began) = (self.submitted.last().unwrap().action_id.clone(), self.rig.now);
        while !self.rig.is_idle() {
            assert!(self.rig.now < began + ALL_ENDS_WITHIN, "the last trip never ended");
            self.step();
        }
        let receipt = self.rig.receipt(&action_id).unwrap();
        assert_eq!(receipt.final_state, FinalState::Completed, "{receipt:?}");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_that_reaches_the_controller_after_an_abort_is_cancelled() {
        let mut scenario = Scenario::calm(1);
        scenario.go_ahead(2.0);
        while scenario.rig.world.controller.is_none() {
            scenario.step();
        }
        let path = scenario.rig.world.controller;
        scenario.rig.world.halt(6);
        scenario.calm_down();
        assert!(scenario.rig.receipt("a0").unwrap().verification.is_some(), "it was seen at rest");

        let rest = scenario.rig.world.pose;
        scenario.rig.world.controller = path;
        scenario.calm_down();
        let driven_m = scenario.rig.world.pose.distance_to(rest);
        assert!(driven_m > 0.0 && driven_m < 0.1, "it drove {driven_m} m");
    }
}
