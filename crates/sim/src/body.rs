//! A differential-drive base with a lidar.

use crate::faults::{Faults, Switch};
use crate::lidar::{self, Disc};
use contracts::Pose;
use rand::RngExt;
use rand::rngs::StdRng;
use site::Map;
use std::f64::consts::TAU;

/// A little less than the radius that Nav2 plans with, as on a real robot.
pub const BODY_RADIUS_M: f64 = 0.20;
pub const MAX_SPEED_MPS: f64 = 0.5;
pub const MAX_TURN_RPS: f64 = 2.0;
pub const ACCELERATION_MPS2: f64 = 2.5;
pub const TURN_ACCELERATION_RPS2: f64 = 3.2;
/// The share of each step that the ground may add or take, unseen by odometry.
const SLIP: f64 = 0.02;

pub const LIDAR: Pose = Pose::new(-0.064, 0.0, 0.0);
pub const SCAN_RAYS: u32 = 240;
pub const SCAN_STEP_RAD: f64 = TAU / SCAN_RAYS as f64;
pub const SCAN_RANGE_M: f64 = 3.5;
const SCAN_NOISE_M: f64 = 0.01;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Velocity {
    pub forward_mps: f64,
    pub turn_rps: f64,
}

impl Velocity {
    pub const ZERO: Self = Self::new(0.0, 0.0);

    pub const fn new(forward_mps: f64, turn_rps: f64) -> Self {
        Self { forward_mps, turn_rps }
    }
}

pub struct Body {
    /// Where the robot truly is, in the map frame.
    pub pose: Pose,
    /// Where its wheels say it is, counted from its start.
    pub odometry: Pose,
    pub velocity: Velocity,
    pub peak_speed_mps: f64,
    pub collisions: u64,
    in_contact: bool,
    noise: Option<StdRng>,
}

impl Body {
    pub fn new(pose: Pose, noise: Option<StdRng>) -> Self {
        Self {
            pose,
            odometry: Pose::default(),
            velocity: Velocity::ZERO,
            peak_speed_mps: 0.0,
            collisions: 0,
            in_contact: false,
            noise,
        }
    }

    pub fn moving(&self) -> bool {
        self.velocity != Velocity::ZERO
    }

    pub fn step(&mut self, command: Velocity, dt_s: f64, map: &Map, faults: &Faults) {
        let ramp = |from: f64, to: f64, top: f64, rate: f64| {
            to.clamp(-top, top).clamp(from - rate * dt_s, from + rate * dt_s)
        };
        let Velocity { forward_mps, turn_rps } = self.velocity;
        self.velocity = if faults.has(Switch::Stuck) {
            Velocity::ZERO
        } else {
            Velocity::new(
                ramp(forward_mps, command.forward_mps, MAX_SPEED_MPS, ACCELERATION_MPS2),
                ramp(turn_rps, command.turn_rps, MAX_TURN_RPS, TURN_ACCELERATION_RPS2),
            )
        };
        if !self.moving() {
            return;
        }
        let (run_m, turn_rad) = (self.velocity.forward_mps * dt_s, self.velocity.turn_rps * dt_s);
        let grip = 1.0 - faults.slip;
        let slipped =
            arc(run_m * (grip + self.jitter(SLIP)), turn_rad * (grip + self.jitter(SLIP)));
        let next = self.pose.compose(slipped);
        let room_m = room_m(next, map, faults);
        if room_m < BODY_RADIUS_M && room_m < self::room_m(self.pose, map, faults) {
            self.collisions += u64::from(!self.in_contact);
            self.in_contact = true;
            self.velocity = Velocity::ZERO;
            return;
        }
        self.in_contact &= room_m < BODY_RADIUS_M + 0.02;
        self.pose = next;
        self.odometry = self.odometry.compose(arc(run_m, turn_rad));
        self.peak_speed_mps = self.peak_speed_mps.max(self.velocity.forward_mps.abs());
    }

    /// Ranges counter-clockwise from straight behind; `None` where nothing echoes.
    pub fn scan(&mut self, map: &Map, discs: &[Disc]) -> Vec<Option<f32>> {
        let noise_m = if self.moving() { SCAN_NOISE_M } else { 0.0 };
        let ranges = lidar::ranges(map, self.pose.compose(LIDAR), SCAN_RAYS, SCAN_RANGE_M, discs);
        ranges.into_iter().map(|range_m| Some((range_m? + self.jitter(noise_m)) as f32)).collect()
    }

    fn jitter(&mut self, size: f64) -> f64 {
        self.noise.as_mut().map_or(0.0, |rng| size * rng.random_range(-1.0..1.0))
    }
}

fn arc(run_m: f64, turn_rad: f64) -> Pose {
    let (sin, cos) = (turn_rad / 2.0).sin_cos();
    Pose::new(run_m * cos, run_m * sin, turn_rad)
}

fn room_m(at: Pose, map: &Map, faults: &Faults) -> f64 {
    let to_disc = |disc: Disc| (disc.x - at.x).hypot(disc.y - at.y) - disc.radius;
    let to_map = map.clearance_up_to(at.x, at.y, BODY_RADIUS_M + 0.05);
    faults.obstacle.map_or(to_map, |disc| to_disc(disc).min(to_map))
}
