//! The physical firewall for an arm: its description is matched first, then its rehearsal judged.

use crate::body::Offer;
use crate::check::Checked;
use contracts::{ArmRehearsal, Problem, code};
use pack::{Acceptance, Arm};

/// How far inside each bound a suggested target is put, so that the links have room too.
const ROOM_M: f64 = 0.05;

pub(crate) fn distance_m(a: [f64; 3], b: [f64; 3]) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1]).hypot(a[2] - b[2])
}

fn arm(offer: &Offer) -> Result<&Arm, Problem> {
    let undescribed = || code::UNKNOWN_CAPABILITY.because("The pack describes no arm.");
    offer.pack.manifest().arm.as_ref().ok_or_else(undescribed)
}

pub(crate) fn check_reach(
    offer: &Offer,
    acceptance: &[Acceptance],
    target: [f64; 3],
    payload_kg: f64,
) -> Result<(), Problem> {
    let arm = arm(offer)?;
    check_target(arm, offer.limit("reach_m"), target)?;
    let max_kg = offer.limit("payload_kg");
    if !(0.0..=max_kg).contains(&payload_kg) {
        let message = format!("The payload is {payload_kg} kg; the arm carries 0 to {max_kg}.");
        let problem = code::PAYLOAD_EXCEEDED.because(message);
        return Err(problem.breaching("/payload_kg", payload_kg, payload_kg.clamp(0.0, max_kg)));
    }
    let (wanted_m, best_m) = (tolerance_m(acceptance), arm.precision_m);
    if wanted_m < best_m {
        let message = format!("The tolerance is {wanted_m} m; the arm is precise to {best_m} m.");
        return Err(code::PRECISION_EXCEEDED.because(message).breaching(
            "/tolerance_m",
            wanted_m,
            best_m,
        ));
    }
    Ok(())
}

fn tolerance_m(acceptance: &[Acceptance]) -> f64 {
    acceptance.iter().map(|rule| rule.tolerance).fold(f64::INFINITY, f64::min)
}

fn check_target(arm: &Arm, reach_m: f64, target: [f64; 3]) -> Result<(), Problem> {
    let Some((field, value, limit, fault)) = misfit(arm, reach_m, target) else { return Ok(()) };
    let message =
        format!("The target {target:?} is {fault}: {value:.3} m, and the limit is {limit} m.");
    let nearest =
        Some(nearby(arm, reach_m, target)).filter(|it| misfit(arm, reach_m, *it).is_none());
    Err(code::OUT_OF_REACH.because(message).breaching(field, value, limit).suggesting(nearest))
}

/// The field, its value, the limit, and the fault in words.
fn misfit(arm: &Arm, reach_m: f64, target: [f64; 3]) -> Option<(&str, f64, f64, &str)> {
    let [x, y, z] = target;
    // A target near the largest number would be an infinite way off, which no ledger can hold.
    let away_m = distance_m(target, arm.shoulder).min(f64::MAX);
    if z < arm.floor_m {
        Some(("/target/2", z, arm.floor_m, "at or under the table"))
    } else if away_m > reach_m {
        Some(("/target", away_m, reach_m, "too far from the shoulder"))
    } else if z < arm.footprint_height_m && x.hypot(y) < arm.footprint_radius_m {
        Some(("/target", x.hypot(y), arm.footprint_radius_m, "too close to the arm's own base"))
    } else {
        None
    }
}

/// Into reach, above the table, and well out from the base's axis, to the millimetre.
fn nearby(arm: &Arm, reach_m: f64, [x, y, z]: [f64; 3]) -> [f64; 3] {
    let (out_m, (sin, cos)) = (x.hypot(y).max(2.0 * arm.footprint_radius_m), y.atan2(x).sin_cos());
    let point = [out_m * cos, out_m * sin, z.max(arm.floor_m + ROOM_M)];
    let scale = ((reach_m - ROOM_M) / distance_m(point, arm.shoulder)).min(1.0);
    let scaled = |axis: usize| arm.shoulder[axis] + (point[axis] - arm.shoulder[axis]) * scale;
    [0, 1, 2].map(|axis| (scaled(axis) * 1000.0).round() / 1000.0)
}

/// The worker only says what happened in its rehearsal. Whether that will do is decided here.
pub(crate) fn check_rehearsal(
    checked: &Checked,
    target: [f64; 3],
    seen: Option<&ArmRehearsal>,
) -> Result<(), Problem> {
    let seen = seen.ok_or_else(|| code::REHEARSAL_FAILED.because("There was no rehearsal."))?;
    let (arm, reach_m) = (arm(&checked.offer)?, checked.offer.limit("reach_m"));
    let nearest = seen.nearest_target.filter(|it| misfit(arm, reach_m, *it).is_none());
    let refuse = |field: &str, value: f64, limit: f64, fault: &str| {
        let message =
            format!("In rehearsal, {fault}: {field} was {value:.4}, and the limit is {limit}.");
        Err(code::REHEARSAL_FAILED
            .because(message)
            .breaching(field, value, limit)
            .suggesting(nearest))
    };
    if seen.clearance_m <= 0.0 {
        let [a, b] = &seen.closest;
        return refuse("clearance_m", seen.clearance_m, 0.0, &format!("{a:.40} hit {b:.40}"));
    }
    for joint in &arm.joints {
        let name = &joint.name;
        let unseen = || code::REHEARSAL_FAILED.because(format!("The rehearsal left out {name}."));
        let used = seen.joints.get(name).ok_or_else(unseen)?;
        let max_radps = joint.max_radps.min(checked.offer.limit("joint_speed_radps"));
        for (key, value, limit, is_past) in [
            ("min_rad", used.min_rad, joint.min_rad, used.min_rad < joint.min_rad),
            ("max_rad", used.max_rad, joint.max_rad, used.max_rad > joint.max_rad),
            ("peak_radps", used.peak_radps, max_radps, used.peak_radps > max_radps),
        ] {
            if is_past {
                return refuse(&format!("{name}.{key}"), value, limit, "a joint passed its limit");
            }
        }
    }
    let (error_m, allowed_m) = (distance_m(seen.end, target), tolerance_m(&checked.acceptance));
    if error_m > allowed_m {
        return refuse("position_error_m", error_m.min(f64::MAX), allowed_m, "the tool fell short");
    }
    Ok(())
}
