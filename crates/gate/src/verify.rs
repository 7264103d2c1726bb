//! The verifier: measures what was observed against what was asked.

use crate::{Recording, body::tolerances, check::Checked};
use contracts::{
    Claim, ClaimedOutcome, Command, Measure, Mode, Observation, Pose, Problem, Rest, Travel,
    Verification, code,
};

/// A measurement older than this says where the body was, not where it is.
const MAX_AGE_MS: u64 = 1000;

/// Proof that every acceptance rule held. Only [`accept`] makes one, and COMPLETED needs it.
pub(crate) struct Accepted(());

/// `None` without a fresh measurement at rest.
pub(crate) fn measure(checked: &Checked, seen: &Observation) -> Option<Verification> {
    let rest = seen.rest.as_ref().filter(|rest| rest.age_ms <= MAX_AGE_MS)?;
    let Travel { forward_m, left_m, turned_rad } = rest.travel;
    let (position_error_m, yaw_error_rad) = match checked.command {
        Command::Navigate { target, .. } => {
            (rest.pose?.distance_to(target), rest.pose?.turn_to(target))
        }
        Command::Move { distance_m, .. } => ((forward_m - distance_m).hypot(left_m), turned_rad),
        // Not wrapped: a full circle is not no turn, and 270° left is not 90° right.
        Command::Turn { angle_rad, .. } => (forward_m.hypot(left_m), turned_rad - angle_rad),
    };
    // The ledger could not hold a number that is not finite.
    (position_error_m + yaw_error_rad).is_finite().then(|| Verification {
        position_error_m,
        yaw_error_rad: yaw_error_rad.abs(),
        tolerance: tolerances(&checked.acceptance),
        pose: rest.pose,
        source: rest.source.clone(),
        age_ms: rest.age_ms,
        uncertainty: rest.uncertainty,
        travel: rest.travel,
        start_pose: seen.start_pose,
        last_feedback_pose: seen.last_feedback_pose,
    })
}

pub(crate) fn accept(checked: &Checked, measured: &Verification) -> Result<Accepted, Problem> {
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
    Ok(Accepted(()))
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
    match checked.command {
        Command::Navigate { target, .. } => pose = Some(target.compose(offset)),
        Command::Move { distance_m, .. } => travel.forward_m += distance_m,
        Command::Turn { angle_rad, .. } => travel.turned_rad += angle_rad,
    }
    Observation {
        sent: Some(serde_json::Value::Null),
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
