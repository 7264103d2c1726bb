//! What steps, poses and angles are called in a reply.

use crate::places::Site;
use crate::wording::{self, number, phrase};
use contracts::{Command, Pose};
use language::Lang;

const SAME_SPOT_M: f64 = 1e-9;

pub fn degrees(radians: f64) -> f64 {
    number(radians.to_degrees(), 1)
}

pub fn coordinates(pose: Pose) -> String {
    format!("({}, {})", number(pose.x, 2), number(pose.y, 2))
}

pub fn point(at: [f64; 3]) -> String {
    let [x, y, z] = at.map(|metres| number(metres, 3));
    format!("({x}, {y}, {z})")
}

pub fn reach_label(lang: Lang, target: &str, payload_kg: f64) -> String {
    let key = if payload_kg == 0.0 { "step.reach" } else { "step.reach_loaded" };
    phrase!(lang, key, target = target, kg = payload_kg)
}

pub fn move_label(lang: Lang, distance_m: f64) -> String {
    let key = if distance_m < 0.0 { "step.backward" } else { "step.forward" };
    phrase!(lang, key, metres = number(distance_m.abs(), 3))
}

pub fn turn_label(lang: Lang, angle_rad: f64) -> String {
    let key = if angle_rad < 0.0 { "step.right" } else { "step.left" };
    phrase!(lang, key, degrees = degrees(angle_rad.abs()))
}

/// The name of the place that is exactly here, or else the coordinates.
pub fn destination(site: &Site, lang: Lang, target: Pose) -> String {
    match site.nearest(target) {
        Some((place, metres)) if metres < SAME_SPOT_M => site.name(&place.id, lang).into(),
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
        Command::Perform { capability, .. } => capability_label(lang, &capability),
        Command::Reach { target, payload_kg } => reach_label(lang, &point(target), payload_kg),
    }
}

pub fn capability_label(lang: Lang, id: &str) -> String {
    let name = wording::find(lang, &format!("capability.{id}"));
    name.map_or_else(|| phrase!(lang, "step.other", capability = id), Into::into)
}
