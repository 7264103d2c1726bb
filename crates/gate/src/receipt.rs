//! From what is known of an action to its verdict and its receipt.

use crate::verify::{self, Accepted, Measured};
use crate::{Body, check::Checked};
use contracts::{
    ClaimedOutcome, Command, EvidenceDomain, EvidenceLevel, FinalState, Mode, Now, Observation,
    OpenAction, Problem, RECEIPT_FORMAT, Receipt, Release, Submission, code,
};
use pack::{CallKind, Executor};

enum Verdict {
    Verified(Accepted),
    /// Passed every check, in a mode that measures nothing.
    Passed,
    NotSent(Problem),
    Unfinished(Problem),
    Unknown(Problem),
}

fn judge(checked: &Checked, seen: &Observation, measured: Option<&Measured>) -> Verdict {
    if seen.sent.is_none() || checked.mode == Mode::Shadow {
        return match &seen.interruption {
            Some(cause) => Verdict::NotSent(cause.clone()),
            None if matches!(checked.mode, Mode::DryRun | Mode::Shadow) => Verdict::Passed,
            None => Verdict::Unknown(verify::unseen(seen)),
        };
    }
    let is_ros = checked.offer.capability.executor == Executor::Ros;
    let only_looks = is_ros && checked.call.is_none();
    let Some(measured) = measured else {
        return match seen.interruption.clone() {
            Some(cause) if seen.handed_over || only_looks => Verdict::Unfinished(cause),
            None if only_looks => Verdict::Unfinished(
                code::NOT_OBSERVED.because("The robot did not stand still to look."),
            ),
            _ => Verdict::Unknown(verify::unseen(seen)),
        };
    };
    // Nobody answers a message on a topic, or a command that was not needed.
    let sent_nothing = is_ros && seen.sent == Some(serde_json::Value::Null);
    let claims_success = match &seen.claim {
        Some(claim) => claim.outcome == ClaimedOutcome::Succeeded,
        None => sent_nothing || checked.call.as_ref().is_some_and(|it| it.kind == CallKind::Topic),
    };
    match (&seen.interruption, verify::accept(checked, measured)) {
        // A stop that came too late to matter does not undo an arrival. A fault does.
        (cause, Ok(accepted))
            if claims_success && cause.iter().all(|it| halt_state(it).is_some()) =>
        {
            Verdict::Verified(accepted)
        }
        // Nav2's "aborted" is only a claim, as its "succeeded" is.
        (Some(cause), Ok(accepted)) if cause.error_code == code::NAV2_ABORTED => {
            Verdict::Verified(accepted)
        }
        // Being lost is why Nav2 gave up; and the laser's last word is of where the robot now is.
        (Some(cause), Err(lost))
            if lost.error_code == code::NOT_LOCALISED
                && [code::NAV2_ABORTED, code::NOT_LOCALISED].contains(&cause.error_code) =>
        {
            Verdict::Unfinished(lost)
        }
        (Some(cause), _) => Verdict::Unfinished(cause.clone()),
        (None, Err(miss)) if claims_success => {
            match miss.error_code == code::NOT_OBSERVED && !sent_nothing {
                true => Verdict::Unknown(miss),
                false => Verdict::Unfinished(miss),
            }
        }
        (None, _) => Verdict::Unfinished(code::NAV2_LOST.because("The driver claimed no success.")),
    }
}

/// The final state for a cause that is someone's decision or a timer, and no fault of the robot.
fn halt_state(cause: &Problem) -> Option<FinalState> {
    let cancelled = [
        code::STOPPED,
        code::EMERGENCY_STOP,
        code::CANCELLED_BY_CALLER,
        code::NAV2_CANCELLED_ELSEWHERE,
        code::AUTHORITY_WITHDRAWN,
        code::BODY_CHANGED,
        code::SHUTTING_DOWN,
        code::DAEMON_RESTARTED,
        code::LEDGER_UNAVAILABLE,
    ];
    let timed_out = [code::DEADLINE_EXCEEDED, code::LEASE_EXPIRED, code::APPROVAL_EXPIRED];
    let cancelled = cancelled.contains(&cause.error_code).then_some(FinalState::Cancelled);
    cancelled.or(timed_out.contains(&cause.error_code).then_some(FinalState::TimedOut))
}

fn evidence_level(
    mode: Mode,
    seen: &Observation,
    measured: bool,
    verdict: &Verdict,
) -> EvidenceLevel {
    match verdict {
        _ if mode == Mode::Fixture => EvidenceLevel::Synthetic,
        Verdict::Verified(_) => EvidenceLevel::TaskVerified,
        _ if measured => EvidenceLevel::PhysicallyObserved,
        _ if seen.claim.is_some() => EvidenceLevel::DriverConfirmed,
        _ if seen.acknowledged => EvidenceLevel::DispatchConfirmed,
        _ => EvidenceLevel::Requested,
    }
}

fn evidence_domain(mode: Mode) -> EvidenceDomain {
    match mode {
        Mode::Fixture => EvidenceDomain::Fixture,
        Mode::DryRun => EvidenceDomain::None,
        Mode::Replay => EvidenceDomain::Replay,
        Mode::Simulation => EvidenceDomain::Simulation,
        Mode::Shadow => EvidenceDomain::Shadow,
        Mode::Real => EvidenceDomain::Hardware,
    }
}

pub(crate) fn of_action(
    submission: &Submission,
    checked: &Checked,
    release: Option<Release>,
    seen: &Observation,
    now: Now,
) -> Receipt {
    let mode = checked.mode;
    let measured = verify::measure(checked, seen);
    let verdict = judge(checked, seen, measured.as_ref());
    let observed = measured.as_ref().is_some_and(|it| !it.is_empty());
    let frame = seen.sent.clone().filter(|frame| !frame.is_null());
    let mut receipt = Receipt {
        evidence_level: evidence_level(mode, seen, observed, &verdict),
        command: Some(checked.command),
        map: map_id(&checked.body, mode),
        release,
        sent: frame.clone().filter(|_| mode.moves_body()),
        would_send: frame.filter(|_| mode == Mode::Shadow),
        planned: seen.planned,
        claim: seen.claim.clone(),
        stop: seen.stop,
        last_stretch: seen.last_stretch.clone(),
        evidence: measured.as_ref().and_then(Measured::evidence),
        verification: measured.and_then(|it| it.errors),
        rehearsal: seen.rehearsal.clone(),
        ..with_verdict(submission, verdict, now)
    };
    receipt.message += &grounds(&receipt);
    receipt
}

/// What a reader of the verdict must also know, as further sentences.
fn grounds(receipt: &Receipt) -> String {
    let mut text = String::new();
    let Some(measured) = &receipt.verification else { return text };
    if receipt.arrived_despite_abort() {
        text += " Nav2 gave up, but the robot was there already.";
    }
    if receipt.rests_on_own_word() {
        text += match measured.laser {
            Some(_) => " The laser could not tell, so only the robot's own word supports this.",
            None => " There was no laser scan, so only the robot's own word supports this.",
        };
    }
    if let Some(cause) = receipt.last_stretch.as_ref().and_then(|it| it.cut_short.as_ref()) {
        text += &format!(" It went no closer: {}", cause.message);
    }
    text
}

pub(crate) fn of_refusal(
    submission: &Submission,
    body: Option<&Body>,
    command: Option<Command>,
    cause: Problem,
    now: Now,
) -> Receipt {
    let map = body.and_then(|body| map_id(body, submission.envelope.execution_mode));
    Receipt { command, map, ..with_verdict(submission, Verdict::NotSent(cause), now) }
}

fn map_id(body: &Body, mode: Mode) -> Option<String> {
    body.map().filter(|_| mode.touches_body()).map(|map| map.id().into())
}

pub(crate) fn of_orphan(orphan: &OpenAction, now: Now) -> Receipt {
    let OpenAction { submission, start } = orphan;
    let verdict = if start.is_some() && submission.envelope.execution_mode.moves_body() {
        Verdict::Unknown(code::DAEMON_RESTARTED.because(
            "rosclawd ended during the action. It stops the robot as it starts, and sends nothing again.",
        ))
    } else {
        Verdict::NotSent(code::DAEMON_RESTARTED.because("rosclawd ended first. Nothing moved."))
    };
    Receipt {
        command: start.as_ref().map(|start| start.command),
        release: start.as_ref().map(|start| start.release.clone()),
        ..with_verdict(submission, verdict, now)
    }
}

fn with_verdict(submission: &Submission, verdict: Verdict, now: Now) -> Receipt {
    let Submission { envelope, .. } = submission;
    let mode = envelope.execution_mode;
    let mut domain = evidence_domain(mode);
    let (final_state, outcome) = match verdict {
        Verdict::Verified(_) if mode.moves_body() => (
            FinalState::Completed,
            Ok("The robot was measured at rest, and every acceptance rule held."),
        ),
        Verdict::Verified(_) | Verdict::Passed => {
            (FinalState::Checked, Ok("Every check passed. Nothing moved."))
        }
        Verdict::NotSent(cause) => {
            domain = EvidenceDomain::None;
            (halt_state(&cause).unwrap_or(FinalState::Blocked), Err(cause))
        }
        Verdict::Unfinished(cause) => {
            (halt_state(&cause).unwrap_or(FinalState::Failed), Err(cause))
        }
        Verdict::Unknown(cause) => (FinalState::OutcomeUnknown, Err(cause)),
    };
    let (error_code, message, unfit_goal, nearest_pose, breach) = match outcome {
        Ok(message) => (None, message.into(), None, None, None),
        Err(cause) => (
            Some(cause.error_code),
            cause.message,
            cause.unfit_goal,
            cause.nearest_pose,
            cause.breach,
        ),
    };
    Receipt {
        format: RECEIPT_FORMAT,
        action_id: envelope.action_id.clone(),
        body_id: envelope.body_id.clone(),
        capability_id: envelope.capability_id.clone(),
        execution_mode: mode,
        trace_id: envelope.trace_id.clone(),
        retry_of: envelope.retry_of.clone(),
        map: None,
        caller: submission.caller.clone(),
        envelope_hash: submission.envelope_hash.clone(),
        repairs: envelope.repairs.clone(),
        submitted_at: submission.submitted_at,
        finished_at: now.wall,
        final_state,
        evidence_level: EvidenceLevel::Requested,
        evidence_domain: domain,
        error_code,
        message,
        unfit_goal,
        nearest_pose,
        command: None,
        release: None,
        sent: None,
        would_send: None,
        planned: None,
        claim: None,
        stop: None,
        last_stretch: None,
        verification: None,
        evidence: None,
        rehearsal: None,
        breach,
    }
}
