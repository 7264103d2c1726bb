//! One receipt in plain words.

use crate::status::laser_says;
use contracts::{
    Authority, EvidenceDomain, LaserFix, LastStretch, Leg, Measure, Mode, Receipt, Verification,
    printable,
};
use std::fmt::Display;

/// Labelled lines. Each is escaped by itself, so that no one's text can pass for another line.
#[derive(Default)]
pub struct Lines(Vec<String>);

impl Lines {
    pub fn add(&mut self, label: &str, text: impl Display) {
        self.0.push(printable(&format!("{label:<10} {text}")));
    }

    pub fn finish(self) -> String {
        self.0.join("\n")
    }
}

/// Who proposed the action, who released it, what was sent, claimed and measured, and the verdict.
pub fn describe(receipt: &Receipt) -> String {
    let Receipt { action_id, body_id, capability_id, execution_mode: mode, .. } = receipt;
    let mut lines = Lines::default();
    let code = receipt.error_code.as_ref().map(|code| format!(" ({code})")).unwrap_or_default();
    lines.add("Verdict", format!("{}{code}: {}", receipt.final_state, receipt.message));
    let (level, domain) = (receipt.evidence_level, receipt.evidence_domain);
    lines.add("Evidence", format!("{level}, domain {domain}: {}", meaning(domain)));
    lines.add("Action", format!("{action_id}: {capability_id} on {body_id}, in {mode}"));
    if let Some(trace_id) = &receipt.trace_id {
        lines.add("Trace", trace_id);
    }
    if let Some(failed) = &receipt.retry_of {
        lines.add("Retry of", failed);
    }
    let at = super::local_time(receipt.submitted_at, "%F %T%:z");
    let took_s = (receipt.finished_at.0 - receipt.submitted_at.0) as f64 / 1000.0;
    lines.add("Proposed", format!("by {} at {at}; ended {took_s:.1} s later", receipt.caller));
    if let Some(command) = receipt.command {
        lines.add("Command", command);
    }
    match &receipt.release {
        Some(release) => {
            let automatic = release.released_by == Authority::PolicyAuto;
            let how = if automatic { " (the pack's policy, with no operator)" } else { "" };
            let (by, permit) = (&release.released_by, &release.permit_id);
            lines.add("Released", format!("by {by}{how}, permit {permit}"));
        }
        None => lines.add("Released", "by no one"),
    }
    if let Some(pose) = receipt.nearest_pose {
        lines.add("Nearest", format!("pose that fits: {pose}"));
    }
    add_dispatch(&mut lines, receipt);
    match &receipt.verification {
        Some(seen) if matches!(receipt.command, Some(contracts::Command::Reach { .. })) => {
            let limit = seen.tolerance.get(&Measure::PositionErrorM);
            let limit = limit.map(|m| format!(" (limit {} mm)", m * 1000.0)).unwrap_or_default();
            let (origin, error_mm) = (origin(domain), seen.position_error_m * 1000.0);
            lines.add("Measured", format!("{origin}, at rest, off by {error_mm:.3} mm{limit}"));
        }
        Some(verification) => add_measurements(&mut lines, verification, domain),
        None if receipt.evidence.as_ref().is_some_and(|it| !it.readings.is_empty()) => {}
        None => lines.add("Measured", "nothing"),
    }
    for (name, seen) in receipt.evidence.iter().flat_map(|evidence| &evidence.readings) {
        let contracts::Reading { value, source, age_ms } = seen;
        let origin = origin(domain);
        lines.add("Read", format!("{origin}, {name} = {value}, from {source}, {age_ms} ms old"));
    }
    lines.finish()
}

fn meaning(domain: EvidenceDomain) -> &'static str {
    match domain {
        EvidenceDomain::None => "no robot was observed",
        EvidenceDomain::Fixture => "the pack's canned observations; nothing moved",
        EvidenceDomain::Replay => "a recording, judged again; nothing moved now",
        EvidenceDomain::Simulation => "a simulated robot, not hardware",
        EvidenceDomain::Shadow => "a live robot was read, and sent no motion",
        EvidenceDomain::Hardware => "a real robot, as its own sensors report it",
    }
}

/// Says where a claim or a measurement came from, on the line that gives it.
fn origin(domain: EvidenceDomain) -> &'static str {
    match domain {
        EvidenceDomain::None => "on no robot",
        EvidenceDomain::Fixture => "in canned data",
        EvidenceDomain::Replay => "in the recording",
        EvidenceDomain::Simulation => "in simulation",
        EvidenceDomain::Shadow => "in shadow",
        EvidenceDomain::Hardware => "on hardware",
    }
}

fn add_dispatch(lines: &mut Lines, receipt: &Receipt) {
    let origin = origin(receipt.evidence_domain);
    // After a crash the receipt has no record of what left, which is not to say that nothing did.
    let unknown = receipt.final_state == contracts::FinalState::OutcomeUnknown;
    let sent = match (&receipt.sent, &receipt.would_send) {
        (Some(sent), _) if receipt.execution_mode.moves_body() => sent.to_string(),
        (Some(sent), _) => format!("nothing; {origin}, {sent}"),
        (None, Some(unsent)) => format!("nothing; {} would send {unsent}", Mode::Real),
        (None, None) if unknown && receipt.release.is_some() => "not known".into(),
        (None, None) => "nothing".into(),
    };
    lines.add("Sent", sent);
    if let Some(path) = receipt.planned {
        lines.add("Planned", format!("a path of {:.2} m, ending at {}", path.length_m, path.end));
    }
    if let Some(seen) = &receipt.rehearsal {
        let ([a, b], took_s, gap_m) = (&seen.closest, seen.duration_s, seen.clearance_m);
        let closest = format!("{a} came within {gap_m:.3} m of {b}");
        lines.add("Rehearsed", format!("{took_s:.1} s, ending at {:.4?}; {closest}", seen.end));
    }
    if let Some(claim) = &receipt.claim {
        let code = claim.error_code.filter(|&code| code != 0).map(|code| format!(", error {code}"));
        let (outcome, code) = (claim.outcome, code.unwrap_or_default());
        lines
            .add("Claimed", format!("{origin}, the driver said {outcome}{code}; that is no proof"));
    }
    if let Some(LastStretch { from, legs, .. }) = &receipt.last_stretch {
        let in_words = |leg: &Leg| match leg {
            Leg::TurnRad(angle_rad) => format!("turn {angle_rad:.3} rad"),
            Leg::MoveM(distance_m) => format!("move {distance_m:.3} m"),
        };
        let legs = Vec::from_iter(legs.iter().map(in_words)).join(", ");
        let legs = if legs.is_empty() { "no motion" } else { &legs };
        lines.add("Closer", format!("by the laser, from {from}: {legs}"));
    }
    if let Some(stop) = receipt.stop {
        let when = |ms: Option<u64>, what| match ms {
            Some(ms) => format!("{what} {ms} ms after dispatch"),
            None => format!("NOT {what}"),
        };
        let (sent, rest) = (stop.sent_after_ms, stop.at_rest_after_ms);
        lines.add("Stop", format!("{}; {}", when(sent, "sent"), when(rest, "seen at rest")));
    }
}

fn add_measurements(lines: &mut Lines, seen: &Verification, domain: EvidenceDomain) {
    let error = |value: f64, measure, unit| match seen.tolerance.get(&measure) {
        Some(limit) => format!("{value:.3} {unit} (limit {limit} {unit})"),
        None => format!("{value:.3} {unit}"),
    };
    let position = error(seen.position_error_m, Measure::PositionErrorM, "m");
    let heading = error(seen.yaw_error_rad, Measure::YawErrorRad, "rad");
    lines.add("Measured", format!("{}, off by {position} and {heading}", origin(domain)));
    let pose = seen.pose.map(|pose| format!(" at {pose}")).unwrap_or_default();
    let spread = seen.uncertainty.map(|by| format!(" ± {:.2} m, {:.2} rad", by.xy_m, by.yaw_rad));
    let (spread, source, age_ms) = (spread.unwrap_or_default(), &seen.source, seen.age_ms);
    lines.add("", format!("at rest{pose}{spread}, from {source}, {age_ms} ms old"));
    let contracts::Travel { forward_m, left_m, turned_rad } = seen.travel;
    let travel =
        format!("{forward_m:.3} m forward, {left_m:.3} m left, turned {turned_rad:.3} rad");
    lines.add("", format!("odometry: {travel}"));
    if let Some(LaserFix { verdict, pose }) = seen.laser {
        let estimate = pose.map(|pose| format!("; the errors count from its own {pose}"));
        lines.add("Laser", laser_says(verdict).to_owned() + &estimate.unwrap_or_default());
    }
}
