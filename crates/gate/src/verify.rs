//! The verifier: measures what was observed against what was asked.

use crate::{Recording, body::tolerances, check::Checked, firewall, localised, witnessed};
use contracts::{
    Claim, ClaimedOutcome, Command, Evidence, LaserFix, Measure, Mode, Observation, Pose, Problem,
    Reading, Rest, TOOL_READING, Travel, Verification, code,
};
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// A measurement older than this says where the body was, not where it is.
const MAX_AGE_MS: u64 = 1000;

/// Proof that every acceptance rule held. Only [`accept`] makes one, and COMPLETED needs it.
pub(crate) struct Accepted(());

pub(crate) struct Measured {
    /// `None` for a command that has no target.
    pub errors: Option<Verification>,
    /// Only the fresh ones.
    pub readings: BTreeMap<String, Reading>,
    pub pose: Option<Pose>,
    pub laser: Option<LaserFix>,
}

impl Measured {
    pub fn is_empty(&self) -> bool {
        self.errors.is_none() && self.readings.is_empty()
    }

    pub fn evidence(&self) -> Option<Evidence> {
        let Self { readings, pose, laser, .. } = self;
        let evidence = Evidence { readings: readings.clone(), pose: *pose, laser: *laser };
        (self.errors.is_none() || !self.readings.is_empty()).then_some(evidence)
    }
}

/// `None` without a fresh measurement at rest.
pub(crate) fn measure(checked: &Checked, seen: &Observation) -> Option<Measured> {
    let rest = seen.rest.as_ref().filter(|rest| rest.age_ms <= MAX_AGE_MS)?;
    let (mut readings, sources) = (seen.readings.clone(), checked.body.readings());
    readings.retain(|name, it| sources.get(name).is_some_and(|from| it.age_ms <= from.max_age_ms));
    let laser = witnessed::fix(checked, rest, seen);
    let Travel { forward_m, left_m, turned_rad } =
        witnessed::travel(checked.command, rest, seen, laser);
    let (position_error_m, yaw_error_rad) = match checked.command {
        Command::Navigate { target, .. } => {
            let pose = laser.and_then(|fix| fix.pose).or(rest.pose)?;
            (pose.distance_to(target), pose.turn_to(target))
        }
        Command::Move { distance_m, .. } => ((forward_m - distance_m).hypot(left_m), turned_rad),
        // Not wrapped: a full circle is not no turn, and 270° left is not 90° right.
        Command::Turn { angle_rad, .. } => (forward_m.hypot(left_m), turned_rad - angle_rad),
        // A reach leaves the tool's orientation free.
        Command::Reach { target, .. } => {
            let tool = serde_json::from_value(readings.get(TOOL_READING)?.value.clone()).ok()?;
            (firewall::distance_m(tool, target), 0.0)
        }
        Command::Perform { .. } => {
            return Some(Measured { errors: None, readings, pose: rest.pose, laser });
        }
    };
    // The ledger could not hold a number that is not finite.
    let errors = (position_error_m + yaw_error_rad).is_finite().then(|| Verification {
        position_error_m,
        yaw_error_rad: yaw_error_rad.abs(),
        tolerance: tolerances(&checked.acceptance),
        pose: rest.pose,
        source: rest.source.clone(),
        age_ms: rest.age_ms,
        uncertainty: rest.uncertainty,
        laser,
        travel: rest.travel,
        start_pose: seen.start_pose,
        last_feedback_pose: seen.last_feedback_pose,
        route_m: seen.route_m,
    })?;
    Some(Measured { errors: Some(errors), readings, pose: rest.pose, laser })
}

pub(crate) fn accept(checked: &Checked, measured: &Measured) -> Result<Accepted, Problem> {
    localised::check_laser(measured.laser)?;
    if let (Command::Navigate { .. }, Some(at_rest)) = (checked.command, &measured.errors) {
        localised::check_witnesses(&checked.offer.limits, at_rest.laser, at_rest.uncertainty)?;
    }
    measured.errors.iter().try_for_each(|errors| check_errors(checked, errors))?;
    let misses = checked.offer.capability.expects.iter().filter_map(|check| {
        let value = measured.readings.get(&check.reading).map(|reading| &reading.value);
        check.judge(value, &checked.arguments).err()
    });
    // A rule that was seen to fail settles it, whatever else was silent.
    misses.min_by_key(|miss| miss.error_code == code::NOT_OBSERVED).map_or(Ok(Accepted(())), Err)
}

fn check_errors(checked: &Checked, measured: &Verification) -> Result<(), Problem> {
    for rule in &checked.acceptance {
        let (value, unit) = match rule.measure {
            Measure::PositionErrorM => (measured.position_error_m, "m"),
            Measure::YawErrorRad => (measured.yaw_error_rad, "rad"),
        };
        if value > rule.tolerance {
            let message = format!(
                "The driver claimed success, but the robot rests {value:.3} {unit} off; \
                 the tolerance is {} {unit}.",
                rule.tolerance
            );
            return Err(rule.code.clone().because(message));
        }
    }
    Ok(())
}

/// What stands in for an executor's report in the modes that touch no body.
pub(crate) fn without_a_body(checked: &Checked, recording: Option<Recording>) -> Observation {
    match checked.mode {
        Mode::Fixture => fixture(checked),
        _ => recording.map(|recording| recording.observation).unwrap_or_default(),
    }
}

fn fixture(checked: &Checked) -> Observation {
    let mut travel = checked.offer.capability.fixture_offset;
    let offset = Pose::new(travel.forward_m, travel.left_m, travel.turned_rad);
    let mut pose = None;
    let canned = checked.offer.capability.fixture.iter().filter_map(|(name, template)| {
        let value = pack::fill(template, &mut |at| checked.arguments.pointer(at).cloned()).ok()?;
        Some((name.clone(), value))
    });
    let mut canned: Vec<(String, Value)> = canned.collect();
    match checked.command {
        Command::Navigate { target, .. } => pose = Some(target.compose(offset)),
        Command::Move { distance_m, .. } => travel.forward_m += distance_m,
        Command::Turn { angle_rad, .. } => travel.turned_rad += angle_rad,
        Command::Reach { target: [x, y, z], .. } => {
            canned.push((TOOL_READING.into(), json!([x + offset.x, y + offset.y, z])))
        }
        Command::Perform { .. } => {}
    }
    let reading = |value| Reading { value, source: "fixture".into(), age_ms: 0 };
    Observation {
        readings: canned.into_iter().map(|(name, value)| (name, reading(value))).collect(),
        sent: Some(Value::Null),
        claim: Some(Claim { outcome: ClaimedOutcome::Succeeded, error_code: None }),
        rest: Some(Rest { pose, travel, source: "fixture".into(), age_ms: 0, uncertainty: None }),
        ..Observation::default()
    }
}

/// Why an action that was sent cannot be judged.
pub(crate) fn unseen(seen: &Observation) -> Problem {
    const UNSEEN: &str = "The robot was not seen at rest at a known pose; it may still be moving.";
    match &seen.interruption {
        Some(cause) => cause.error_code.clone().because(format!("{} {UNSEEN}", cause.message)),
        None => code::REST_NOT_OBSERVED.because(UNSEEN),
    }
}
