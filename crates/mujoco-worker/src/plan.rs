//! Finds joint angles for a point, and a way there on which nothing touches.

use crate::mujoco::{BodyId, State};
use crate::rig::{Rig, pose};
use glam::{DMat3, DVec3};
use std::f64::consts::TAU;

const SEEDS: u32 = 16;
const SOLVED_M: f64 = 1e-6;
/// The servos lag their path a little, so it keeps this clear of everything.
const MARGIN_M: f64 = 0.004;
const CHECK_EVERY_RAD: f64 = 0.04;
const JOINT_MARGIN_RAD: f64 = 0.05;

pub struct Plan {
    /// Joint angles to pass through, the start included.
    pub stops: Vec<Vec<f64>>,
    /// It ends at the target, and nothing touches on the way.
    pub is_clean: bool,
}

pub struct Planner<'a> {
    pub rig: &'a Rig,
    /// Never the state that the arm lives in.
    pub scratch: &'a mut State,
}

impl Planner<'_> {
    /// With no clean way, the best attempt, so that its rehearsal shows what is wrong.
    pub fn plan(&mut self, start: &[f64], target: DVec3) -> Plan {
        pose(self.scratch, start);
        let margin_m = MARGIN_M.min(self.rig.clearance(self.scratch).0 / 2.0);
        let mut best = (f64::MIN, vec![start.to_vec()]);
        for seed in 0..SEEDS {
            let goal = self.solve(start, target, seed);
            let shortfall_m = self.place(&goal, self.rig.tool()).distance(target);
            let home_facing = |joints: &[f64]| [&joints[..1], &self.rig.home()[1..]].concat();
            let (raised, turned) = (home_facing(start), home_facing(&goal));
            for detour in [vec![], vec![turned.clone()], vec![raised, turned]] {
                let stops = [vec![start.to_vec()], detour, vec![goal.clone()]].concat();
                let merit = match shortfall_m <= SOLVED_M {
                    true => self.clearance_m(&stops),
                    false => -1.0 - shortfall_m,
                };
                if merit > margin_m.max(0.0) {
                    return Plan { stops, is_clean: true };
                } else if merit > best.0 {
                    best = (merit, stops);
                }
            }
        }
        Plan { stops: best.1, is_clean: false }
    }

    /// Targets ever further up, and out from the base's axis or in towards it.
    pub fn around(target: DVec3) -> impl Iterator<Item = DVec3> {
        let out = target.with_z(0.0).normalize_or(DVec3::X);
        let nudged = move |by_m: f64| [out, -out].map(|way| target + (way + DVec3::Z / 2.0) * by_m);
        [0.06, 0.12, 0.24].into_iter().flat_map(nudged).map(|it| (it * 1000.0).round() / 1000.0)
    }

    fn place(&mut self, joints: &[f64], body: BodyId) -> DVec3 {
        pose(self.scratch, joints);
        self.scratch.place(body)
    }

    /// From the home posture turned to face the target; the later the seed, the more it is bent.
    fn solve(&mut self, start: &[f64], target: DVec3, seed: u32) -> Vec<f64> {
        let (mut joints, tool, wrist) = (self.rig.home(), self.rig.tool(), self.rig.wrist());
        let home_tool = self.place(&joints, tool);
        let to_wrist = self.scratch.place(wrist) - home_tool;
        joints[0] += target.y.atan2(target.x) - home_tool.y.atan2(home_tool.x);
        let first = &self.rig.joints[0];
        // The short way round, unless that would wind the joint up to its end.
        let near = joints[0] + ((start[0] - joints[0]) / TAU).round() * TAU;
        let has_room = |it: &f64| (first.min_rad + 1.0..=first.max_rad - 1.0).contains(it);
        joints[0] = [near, near - TAU, near + TAU].into_iter().find(has_room).unwrap_or(near);
        for (index, joint) in joints.iter_mut().enumerate() {
            let scatter = (f64::from(seed * 7) + index as f64 * 2.4 * f64::from(seed)).sin();
            *joint += scatter * 0.15 * f64::from(seed / 2);
        }
        if seed.is_multiple_of(2) {
            // Keeps the tool pointing as it does at home, as far as the target allows.
            for _ in 0..25 {
                self.approach(&mut joints, wrist, target + to_wrist);
                self.approach(&mut joints, tool, target);
            }
        }
        for _ in 0..60 {
            if self.approach(&mut joints, tool, target) < SOLVED_M / 10.0 {
                break;
            }
        }
        joints
    }

    /// One step of damped least squares. Returns how far off `body` was before it.
    fn approach(&mut self, joints: &mut [f64], body: BodyId, target: DVec3) -> f64 {
        const NUDGE_RAD: f64 = 1e-6;
        let here = self.place(joints, body);
        let columns = (0..joints.len()).map(|index| {
            let mut nudged = joints.to_vec();
            nudged[index] += NUDGE_RAD;
            (self.place(&nudged, body) - here) / NUDGE_RAD
        });
        let columns: Vec<_> = columns.collect();
        let error = (target - here).clamp_length_max(0.15);
        let damping = DMat3::IDENTITY * (error.length_squared() + 1e-5);
        let outer = |it: &DVec3| DMat3::from_cols(*it * it.x, *it * it.y, *it * it.z);
        let pull = (columns.iter().map(outer).sum::<DMat3>() + damping).inverse() * error;
        for ((angle, column), joint) in joints.iter_mut().zip(columns).zip(&self.rig.joints) {
            let moved = *angle + column.dot(pull);
            *angle =
                moved.min(joint.max_rad - JOINT_MARGIN_RAD).max(joint.min_rad + JOINT_MARGIN_RAD);
        }
        here.distance(target)
    }

    /// From the goal backwards, and only until something touches.
    fn clearance_m(&mut self, stops: &[Vec<f64>]) -> f64 {
        let mut least_m = f64::MAX;
        for leg in stops.windows(2).rev() {
            let samples = (widest_turn(&leg[0], &leg[1]) / CHECK_EVERY_RAD).ceil().max(1.0);
            for sample in (1..=samples as u32).rev() {
                pose(self.scratch, &between(&leg[0], &leg[1], f64::from(sample) / samples));
                least_m = least_m.min(self.rig.clearance(self.scratch).0);
                if least_m < 0.0 {
                    return least_m;
                }
            }
        }
        least_m
    }
}

pub fn widest_turn(from: &[f64], to: &[f64]) -> f64 {
    from.iter().zip(to).map(|(a, b)| (b - a).abs()).fold(0.0, f64::max)
}

pub fn between(from: &[f64], to: &[f64], part: f64) -> Vec<f64> {
    from.iter().zip(to).map(|(a, b)| a + (b - a) * part).collect()
}
