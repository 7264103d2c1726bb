//! From what was asked to what can be proposed: defaults, limits and each capability's arguments.

use crate::places::Site;
use crate::wording::{number, phrase};
use contracts::api::CapabilityInfo;
use contracts::{Command, MAX_MISSION_STEPS, MissionStep, Pose, wrap_angle};
use language::{Lang, Manner, MoveDirection, Plan, Speed, Step, TurnDirection};
use serde_json::{Value, json};
use std::time::Duration;

pub const NAVIGATE: &str = "nav2.navigate_to_pose";
pub const MOVE: &str = "base.move";
pub const TURN: &str = "base.turn";

const MIN_SPEED: f64 = 0.02;
const MAX_WAIT_S: f64 = 3600.0;
/// Degrees and radians do not convert exactly, and a full circle must count as one.
const ROUNDING: f64 = 1e-9;

/// How one capability names its speed.
struct Pace {
    argument: &'static str,
    limit: &'static str,
    angular: bool,
}

const NAV_PACE: Pace = Pace { argument: "speed_mps", limit: "nav_speed_mps", angular: false };

/// What differs between a move, in metres, and a turn, in radians.
struct Axis {
    capability: &'static str,
    argument: &'static str,
    limit: &'static str,
    pace: Pace,
    /// The amounts for "a little", and for no amount at all.
    a_little: f64,
    unsaid: f64,
}

const STRAIGHT: Axis = Axis {
    capability: MOVE,
    argument: "distance_m",
    limit: "max_move_m",
    pace: Pace { argument: "speed_mps", limit: "base_speed_mps", angular: false },
    a_little: 0.2,
    unsaid: 0.5,
};

const ROTATION: Axis = Axis {
    capability: TURN,
    argument: "angle_rad",
    limit: "max_turn_rad",
    pace: Pace { argument: "speed_radps", limit: "base_turn_radps", angular: true },
    a_little: 15f64.to_radians(),
    unsaid: 90f64.to_radians(),
};

#[derive(Debug, Clone, PartialEq)]
pub enum Work {
    Act { step: MissionStep, deadline_ms: u64, lease_ms: u64 },
    Wait(Duration),
}

#[derive(Debug, Default)]
pub struct Prepared {
    /// Each with its label.
    pub steps: Vec<(String, Work)>,
    /// What was changed from the request.
    pub notes: Vec<String>,
}

pub struct Planner<'a> {
    pub site: &'a Site,
    pub capabilities: &'a [CapabilityInfo],
    pub lang: Lang,
    /// Where the robot is.
    pub pose: Option<Pose>,
    /// Where the last mission began.
    pub origin: Option<Pose>,
}

impl Planner<'_> {
    /// Checks every step before any moves. The error is the reply.
    pub fn prepare(mut self, plan: &Plan) -> Result<Prepared, String> {
        let lang = self.lang;
        if plan.steps.len() > MAX_MISSION_STEPS {
            let why = phrase!(lang, "plan.too_many", limit = MAX_MISSION_STEPS);
            return Err(phrase!(lang, "plan.refused", why = why));
        }
        let (start, mut prepared) = (self.pose, Prepared::default());
        for (index, step) in plan.steps.iter().enumerate() {
            let ready = self.step(step, plan.speed, &mut prepared.notes).map_err(|why| {
                let key = if plan.steps.len() > 1 { "plan.refused_step" } else { "plan.refused" };
                phrase!(lang, key, number = index + 1, why = why)
            })?;
            if !matches!(ready.1, Work::Wait(_)) {
                self.origin = start;
            }
            prepared.steps.push(ready);
        }
        Ok(prepared)
    }

    /// Also moves `self.pose` on to where the step should end.
    fn step(
        &mut self,
        step: &Step,
        speed: Option<Speed>,
        notes: &mut Vec<String>,
    ) -> Result<(String, Work), String> {
        let lang = self.lang;
        let target = match *step {
            Step::Goto { ref place } => match self.site.get(place) {
                Some(known) => known.pose,
                None => return Err(phrase!(lang, "plan.no_place", place = place)),
            },
            Step::GotoPose { x, y, yaw } => {
                Pose::new(x, y, yaw.unwrap_or_else(|| self.heading_towards(x, y)))
            }
            Step::Return => self.origin.ok_or_else(|| phrase!(lang, "plan.no_origin"))?,
            Step::Move { distance_m, direction, manner } => {
                let sign = if direction == MoveDirection::Backward { -1.0 } else { 1.0 };
                let manner = Manner { speed: manner.speed.or(speed), ..manner };
                return self.drive(&STRAIGHT, distance_m, sign, manner, notes);
            }
            Step::Turn { angle_deg, direction, manner } => {
                let sign = if direction == TurnDirection::Right { -1.0 } else { 1.0 };
                let manner = Manner { speed: manner.speed.or(speed), ..manner };
                return self.drive(&ROTATION, angle_deg.map(f64::to_radians), sign, manner, notes);
            }
            Step::Wait { seconds } => {
                self.within_time(seconds, MAX_WAIT_S)?;
                let time = Duration::try_from_secs_f64(seconds)
                    .map_err(|_| phrase!(lang, "plan.no_amount"))?;
                let label = phrase!(lang, "step.wait", seconds = number(seconds, 2));
                return Ok((label, Work::Wait(time)));
            }
        };
        if ![target.x, target.y, target.yaw].iter().all(|value| value.is_finite()) {
            return Err(phrase!(lang, "plan.no_amount"));
        }
        let Pose { x, y, yaw } = target;
        let capability = self.capability(NAVIGATE)?;
        let pose = json!({"frame_id": "map", "x": x, "y": y, "yaw": wrap_angle(yaw)});
        let name = match step {
            Step::Goto { place } => self.site.name(place, lang).into(),
            _ => coordinates(target),
        };
        let act = (phrase!(lang, "step.go", place = name), json!({"target_pose": pose}));
        let speed = NAV_PACE.asked(speed, capability);
        let ready = self.paced(act, capability, &NAV_PACE, speed, notes);
        self.pose = Some(target);
        ready
    }

    /// Coordinates without a heading end facing the way that the robot came.
    fn heading_towards(&self, x: f64, y: f64) -> f64 {
        match self.pose {
            Some(from) if from.distance_to(Pose::new(x, y, 0.0)) < 0.3 => from.yaw,
            Some(from) => (y - from.y).atan2(x - from.x),
            None => 0.0,
        }
    }

    fn drive(
        &mut self,
        axis: &Axis,
        amount: Option<f64>,
        sign: f64,
        manner: Manner,
        notes: &mut Vec<String>,
    ) -> Result<(String, Work), String> {
        let lang = self.lang;
        let capability = self.capability(axis.capability)?;
        let (asked, top) = (axis.pace.asked(manner.speed, capability), axis.pace.top(capability));
        // A time at too high a speed still means the distance that the speaker had in mind.
        let timed = manner.seconds.map(|seconds| seconds * asked.unwrap_or(top));
        let unsaid = if manner.a_little { axis.a_little } else { axis.unsaid };
        let amount = amount.map(f64::abs).or(timed).unwrap_or(unsaid);
        let limit = limit(capability, axis.limit);
        if !(amount > 0.0 && amount.is_finite()) {
            return Err(phrase!(lang, "plan.no_amount"));
        }
        if amount > limit + ROUNDING {
            let (key, asked, limit) = match axis.pace.angular {
                true => ("plan.too_wide", degrees(amount), degrees(limit)),
                false => ("plan.too_far", number(amount, 3), limit),
            };
            return Err(phrase!(lang, key, asked = asked, limit = limit));
        }
        let signed = sign * amount.min(limit);
        let (label, local) = match axis.pace.angular {
            true => (turn_label(lang, signed), Pose::new(0.0, 0.0, signed)),
            false => (move_label(lang, signed), Pose::new(signed, 0.0, 0.0)),
        };
        let act = (label, json!({axis.argument: signed}));
        let ready = self.paced(act, capability, &axis.pace, asked, notes)?;
        let seconds = amount / asked.unwrap_or(top).min(top);
        self.within_time(seconds, capability.default_deadline_ms as f64 / 1000.0)?;
        self.pose = self.pose.map(|pose| pose.compose(local));
        Ok(ready)
    }

    /// Adds the speed that was asked for, lowered to the limit but never raised.
    fn paced(
        &self,
        (mut label, mut arguments): (String, Value),
        capability: &CapabilityInfo,
        pace: &Pace,
        asked: Option<f64>,
        notes: &mut Vec<String>,
    ) -> Result<(String, Work), String> {
        let lang = self.lang;
        if let Some(asked) = asked {
            let [too_slow, lowered, at] = match pace.angular {
                true => ["plan.too_slow_radps", "plan.lowered_radps", "step.at_radps"],
                false => ["plan.too_slow_mps", "plan.lowered_mps", "step.at_mps"],
            };
            if asked < MIN_SPEED || asked.is_nan() {
                return Err(phrase!(lang, too_slow, asked = number(asked, 4), limit = MIN_SPEED));
            }
            let speed = asked.min(pace.top(capability));
            let note = phrase!(lang, lowered, asked = number(asked, 3), limit = speed);
            if speed < asked && !notes.contains(&note) {
                notes.push(note);
            }
            arguments[pace.argument] = speed.into();
            label = phrase!(lang, at, step = label, speed = number(speed, 3));
        }
        let step = MissionStep { capability_id: capability.capability_id.clone(), arguments };
        let (deadline_ms, lease_ms) = (capability.default_deadline_ms, capability.default_lease_ms);
        Ok((label, Work::Act { step, deadline_ms, lease_ms }))
    }

    fn within_time(&self, seconds: f64, limit: f64) -> Result<(), String> {
        if seconds > limit {
            return Err(phrase!(self.lang, "plan.too_long", asked = seconds.ceil(), limit = limit));
        }
        Ok(())
    }

    fn capability(&self, id: &str) -> Result<&CapabilityInfo, String> {
        let found = self.capabilities.iter().find(|known| known.capability_id == id);
        found.ok_or_else(|| phrase!(self.lang, "plan.no_capability", capability = id))
    }
}

impl Pace {
    fn top(&self, capability: &CapabilityInfo) -> f64 {
        limit(capability, self.limit)
    }

    /// `None` leaves it to the pack, as does a speed in the other kind of unit.
    fn asked(&self, speed: Option<Speed>, capability: &CapabilityInfo) -> Option<f64> {
        let top = Some(self.top(capability)).filter(|top| top.is_finite());
        match speed? {
            Speed::Slow => Some((top? / 2.0).max(MIN_SPEED)),
            Speed::Fast => top,
            Speed::Mps(speed) => (!self.angular).then_some(speed),
            Speed::RadPerS(speed) => self.angular.then_some(speed),
        }
    }
}

/// Where a pack states none, the gate still has the last word.
pub fn limit(capability: &CapabilityInfo, name: &str) -> f64 {
    capability.limits.get(name).copied().unwrap_or(f64::INFINITY)
}

pub fn degrees(radians: f64) -> f64 {
    number(radians.to_degrees(), 1)
}

pub fn coordinates(pose: Pose) -> String {
    format!("({}, {})", number(pose.x, 2), number(pose.y, 2))
}

fn move_label(lang: Lang, distance_m: f64) -> String {
    let key = if distance_m < 0.0 { "step.backward" } else { "step.forward" };
    phrase!(lang, key, metres = number(distance_m.abs(), 3))
}

fn turn_label(lang: Lang, angle_rad: f64) -> String {
    let key = if angle_rad < 0.0 { "step.right" } else { "step.left" };
    phrase!(lang, key, degrees = degrees(angle_rad.abs()))
}

/// The name of the place that is exactly here, or else the coordinates.
pub fn destination(site: &Site, lang: Lang, target: Pose) -> String {
    match site.nearest(target) {
        Some((place, metres)) if metres < ROUNDING => site.name(&place.id, lang).into(),
        _ => coordinates(target),
    }
}

/// The label of an action that anyone may have proposed.
pub fn command_label(site: &Site, lang: Lang, command: Command) -> String {
    match command {
        Command::Navigate { target, .. } => {
            phrase!(lang, "step.go", place = destination(site, lang, target))
        }
        Command::Move { distance_m, .. } => move_label(lang, distance_m),
        Command::Turn { angle_rad, .. } => turn_label(lang, angle_rad),
        Command::Perform { capability, .. } => phrase!(lang, "step.other", capability = capability),
        Command::Reach { .. } => phrase!(lang, "step.other", capability = "sandbox.reach"),
    }
}

#[cfg(test)]
mod tests;
