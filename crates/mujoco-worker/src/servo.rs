//! Drives one MuJoCo state along a plan. The arm and its rehearsal each have one of these.

use crate::mujoco::{Part, State};
use crate::plan::{between, widest_turn};
use crate::rig::{Rig, pose};
use anyhow::Result;
use contracts::{ArmRehearsal, JointUse};

const GRAVITY_MPS2: f64 = 9.81;
/// A minimum-jerk move's peak speed and acceleration, over a unit of distance and time.
const PEAK_SPEED: f64 = 1.875;
const PEAK_ACCELERATION: f64 = 5.78;
const ACCELERATION_RADPS2: f64 = 4.0;
/// Of a joint's speed limit. The rest is for the servo to catch up with.
const SPEED_SHARE: f64 = 0.9;
const BRAKING_S: f64 = 0.2;
/// How fast, per second, the sag under a payload is taken out.
const TRIM_RATE: f64 = 10.0;
const SETTLED_RAD: f64 = 1e-5;
const STILL_RADPS: f64 = 1e-3;
const SETTLE_WITHIN_S: f64 = 3.0;
const STEPS_PER_CHECK: u32 = 5;

struct Motion {
    /// Each with its duration. The first is under way.
    legs: Vec<(Vec<f64>, Vec<f64>, f64)>,
    elapsed_s: f64,
    /// Falls from 1 to 0 in a stop, so that the arm brakes along the path that was rehearsed.
    pace: f64,
    is_braking: bool,
}

pub struct Servo {
    pub state: State,
    setpoint: Vec<f64>,
    trim: Vec<f64>,
    motion: Option<Motion>,
}

impl Servo {
    pub fn at_home(rig: &Rig) -> Result<Self> {
        let (mut state, setpoint) = (State::new(&rig.model)?, rig.home());
        pose(&mut state, &setpoint);
        Ok(Self { state, trim: vec![0.0; setpoint.len()], setpoint, motion: None })
    }

    pub fn copy_from(&mut self, other: &Self) {
        for part in [Part::Positions, Part::Velocities] {
            self.state.set(part, &other.state.get(part));
        }
        (self.setpoint, self.trim) = (other.setpoint.clone(), other.trim.clone());
    }

    pub fn setpoint(&self) -> &[f64] {
        &self.setpoint
    }

    pub fn is_moving(&self) -> bool {
        self.motion.is_some()
    }

    pub fn is_still(&self) -> bool {
        self.state.get(Part::Velocities).iter().all(|speed| speed.abs() < STILL_RADPS)
    }

    /// The payload hangs on the tool as its weight.
    pub fn start(&mut self, rig: &Rig, stops: &[Vec<f64>], payload_kg: f64) {
        let mut forces = self.state.get(Part::Forces);
        forces[rig.tool().index() * 6 + 2] = -payload_kg * GRAVITY_MPS2;
        self.state.set(Part::Forces, &forces);
        let legs = stops.windows(2).map(|leg| {
            let turns = leg[0].iter().zip(&leg[1]).zip(&rig.joints);
            let by_speed =
                turns.map(|((a, b), it)| PEAK_SPEED * (b - a).abs() / (SPEED_SHARE * it.max_radps));
            let by_ramp =
                (PEAK_ACCELERATION * widest_turn(&leg[0], &leg[1]) / ACCELERATION_RADPS2).sqrt();
            (leg[0].clone(), leg[1].clone(), by_speed.fold(by_ramp.max(0.05), f64::max))
        });
        self.motion =
            Some(Motion { legs: legs.collect(), elapsed_s: 0.0, pace: 1.0, is_braking: false });
    }

    pub fn brake(&mut self) {
        self.motion.iter_mut().for_each(|motion| motion.is_braking = true);
    }

    /// One step of physics. Returns the time that it simulated.
    pub fn step(&mut self) -> f64 {
        let controls: Vec<_> = self.setpoint.iter().zip(&self.trim).map(|(a, b)| a + b).collect();
        self.state.set(Part::Controls, &controls);
        self.state.set(Part::Time, &[0.0]);
        self.state.step();
        let step_s = self.state.get(Part::Time)[0];
        let is_still = self.is_still();
        let Some(motion) = &mut self.motion else { return step_s };
        if let Some((from, to, duration_s)) = motion.legs.first() {
            motion.pace -= if motion.is_braking { step_s / BRAKING_S } else { 0.0 };
            motion.elapsed_s += step_s * motion.pace.max(0.0);
            let t = (motion.elapsed_s / duration_s).min(1.0);
            self.setpoint = between(from, to, t.powi(3) * (10.0 - 15.0 * t + 6.0 * t * t));
            if motion.pace <= 0.0 || t >= 1.0 {
                motion.legs.drain(..if motion.pace <= 0.0 { motion.legs.len() } else { 1 });
                motion.elapsed_s = 0.0;
            }
            return step_s;
        }
        let angles = self.state.get(Part::Positions);
        for ((trim, wanted), angle) in self.trim.iter_mut().zip(&self.setpoint).zip(&angles) {
            *trim += (wanted - angle) * TRIM_RATE * step_s;
        }
        motion.elapsed_s += step_s;
        let is_there = widest_turn(&angles, &self.setpoint) < SETTLED_RAD;
        if (is_there && is_still) || motion.elapsed_s > SETTLE_WITHIN_S {
            self.motion = None;
        }
        step_s
    }

    /// Plays the motion that was started to its end, and says what happened on the way.
    pub fn rehearse(&mut self, rig: &Rig) -> ArmRehearsal {
        let unused = |angle: &f64| JointUse { min_rad: *angle, max_rad: *angle, peak_radps: 0.0 };
        let mut uses: Vec<_> = self.state.get(Part::Positions).iter().map(unused).collect();
        let (mut duration_s, mut closest) = (0.0, (f64::MAX, [""; 2]));
        while self.is_moving() {
            duration_s += (0..STEPS_PER_CHECK).map(|_| self.step()).sum::<f64>();
            self.state.locate();
            closest = std::cmp::min_by(closest, rig.clearance(&mut self.state), |a, b| {
                a.0.total_cmp(&b.0)
            });
            let (angles, speeds) =
                (self.state.get(Part::Positions), self.state.get(Part::Velocities));
            for ((used, angle), speed) in uses.iter_mut().zip(angles).zip(speeds) {
                (used.min_rad, used.max_rad) = (used.min_rad.min(angle), used.max_rad.max(angle));
                used.peak_radps = used.peak_radps.max(speed.abs());
            }
        }
        ArmRehearsal {
            end: self.state.place(rig.tool()).into(),
            duration_s,
            clearance_m: closest.0,
            closest: closest.1.map(String::from),
            joints: rig.joints.iter().map(|joint| joint.name.clone()).zip(uses).collect(),
            nearest_target: None,
        }
    }
}
