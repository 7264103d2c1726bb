//! From what was asked to what can be proposed: defaults, limits and each capability's arguments.

use super::labels::{
    capability_label, coordinates, degrees, move_label, point, reach_label, turn_label,
};
use super::sight;
use crate::places::Site;
use crate::targets::Targets;
use crate::wording::{number, phrase};
use contracts::api::CapabilityInfo;
use contracts::{MissionStep, Pose, wrap_angle};
use language::{Aim, Lang, Manner, MoveDirection, Speed, Step, TurnDirection};
use serde_json::{Value, json};
use std::time::Duration;

pub const NAVIGATE: &str = "nav2.navigate_to_pose";
pub const MOVE: &str = "base.move";
pub const TURN: &str = "base.turn";
pub const DOCK: &str = "nav2.dock";
pub const UNDOCK: &str = "nav2.undock";
pub const OBSERVE: &str = "vision.observe";
pub const REACH: &str = "sandbox.reach";

pub const MIN_SPEED: f64 = 0.02;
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

/// Plans for one body.
pub struct Planner<'a> {
    pub id: &'a str,
    pub name: String,
    pub site: &'a Site,
    pub targets: &'a Targets,
    pub capabilities: &'a [CapabilityInfo],
    pub lang: Lang,
    /// Where the robot is.
    pub pose: Option<Pose>,
    /// Where the last mission began.
    pub origin: Option<Pose>,
    pub docked: bool,
}

impl Planner<'_> {
    /// Also moves `self.pose` on to where the step should end, and `self.docked` with it.
    pub fn step(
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
            Step::Dock { ref place } => {
                (self.docked, self.pose) = (true, self.site.get(place).map(|it| it.pose));
                return self.plainly(DOCK, capability_label(lang, DOCK), json!({}));
            }
            Step::Undock => {
                self.docked = false;
                return self.plainly(UNDOCK, capability_label(lang, UNDOCK), json!({}));
            }
            Step::Look { ref thing } => {
                let label = match thing {
                    Some(thing) => phrase!(lang, "step.look_for", thing = sight::name(lang, thing)),
                    None => capability_label(lang, OBSERVE),
                };
                return self.plainly(OBSERVE, label, json!({}));
            }
            Step::Reach { ref target, payload_kg } => return self.reach(target, payload_kg),
            // The goal is filled in once the thing has been seen.
            Step::Approach { .. } => self.pose.unwrap_or_default(),
            Step::If { .. } | Step::By { .. } => unreachable!("the itinerary reads these itself"),
        };
        if ![target.x, target.y, target.yaw].iter().all(|value| value.is_finite()) {
            return Err(phrase!(lang, "plan.no_amount"));
        }
        let capability = self.capability(NAVIGATE)?;
        let name = match step {
            Step::Goto { place } => self.site.name(place, lang).into(),
            Step::Approach { thing, .. } => {
                phrase!(lang, "step.beside", thing = sight::name(lang, thing))
            }
            _ => coordinates(target),
        };
        let mut arguments = json!({"target_pose": target_pose(target)});
        if let Step::Goto { place } = step
            && let Some(place) = self.site.get(place)
        {
            place.precision.add_to(&mut arguments, capability);
        }
        let act = (phrase!(lang, "step.go", place = name), arguments);
        let speed = NAV_PACE.asked(speed, capability);
        let ready = self.paced(act, capability, &NAV_PACE, speed, notes);
        self.pose = Some(target);
        ready
    }

    fn reach(&self, aim: &Aim, payload_kg: Option<f64>) -> Result<(String, Work), String> {
        let lang = self.lang;
        let (name, target) = match aim {
            Aim::Point(target) => (point(*target), *target),
            Aim::Named(id) => match self.targets.get(id, lang) {
                Some((name, target)) => (name.into(), target),
                None => return Err(phrase!(lang, "plan.no_place", place = id)),
            },
        };
        let mut arguments = json!({"target": target});
        if let Some(payload_kg) = payload_kg {
            arguments["payload_kg"] = payload_kg.into();
        }
        self.plainly(REACH, reach_label(lang, &name, payload_kg.unwrap_or(0.0)), arguments)
    }

    /// An action that has no speed to set.
    fn plainly(&self, id: &str, label: String, arguments: Value) -> Result<(String, Work), String> {
        Ok((label, act(self.capability(id)?, arguments)))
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
        Ok((label, act(capability, arguments)))
    }

    fn within_time(&self, seconds: f64, limit: f64) -> Result<(), String> {
        if seconds > limit {
            return Err(phrase!(self.lang, "plan.too_long", asked = seconds.ceil(), limit = limit));
        }
        Ok(())
    }

    pub fn has(&self, id: &str) -> bool {
        self.capabilities.iter().any(|known| known.capability_id == id)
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

fn act(capability: &CapabilityInfo, arguments: Value) -> Work {
    let step = MissionStep { capability_id: capability.capability_id.clone(), arguments };
    let (deadline_ms, lease_ms) = (capability.default_deadline_ms, capability.default_lease_ms);
    Work::Act { step, deadline_ms, lease_ms }
}

pub fn target_pose(Pose { x, y, yaw }: Pose) -> Value {
    json!({"frame_id": "map", "x": x, "y": y, "yaw": wrap_angle(yaw)})
}

/// Where a pack states none, the gate still has the last word.
pub fn limit(capability: &CapabilityInfo, name: &str) -> f64 {
    capability.limits.get(name).copied().unwrap_or(f64::INFINITY)
}

#[cfg(test)]
mod tests;
