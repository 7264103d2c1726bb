//! Outcomes in words. All of it is read from receipts.

use super::labels::{capability_label, command_label, degrees, destination};
use super::steps::{DOCK, OBSERVE};
use crate::api::{CardStep, StepPhase};
use crate::places::Site;
use crate::wording::{self, number, phrase};
use contracts::{Code, Command, FinalState, Mode, Receipt, code};
use language::Lang;

/// A longer list is cut short; the card has every step.
const STEPS_NAMED: usize = 12;

/// Starts the text with its mode, so that no simulation or rehearsal reads as the real thing.
pub fn in_mode(lang: Lang, mode: Mode, text: &str) -> String {
    phrase!(lang, &format!("mode.{mode}")) + text
}

pub fn cause(lang: Lang, code: &Code, message: &str) -> String {
    let sentence = wording::find(lang, &format!("code.{code}")).unwrap_or(message);
    let mut letters = sentence.trim_end_matches('.').chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    phrase!(lang, "receipt.cause", cause = first.chain(letters).collect::<String>(), code = code)
}

pub fn label(site: &Site, lang: Lang, receipt: &Receipt) -> String {
    match receipt.command {
        Some(command) => command_label(site, lang, command),
        None => capability_label(lang, &receipt.capability_id),
    }
}

/// `place` is the id that was asked for, where that is known: two places may share a pose.
pub fn receipt(
    site: &Site,
    lang: Lang,
    step: &str,
    place: Option<&str>,
    receipt: &Receipt,
) -> String {
    let mut parts = vec![match (receipt.final_state, receipt.command) {
        (FinalState::Completed, Some(Command::Navigate { target, .. })) => {
            let name = place
                .map_or_else(|| destination(site, lang, target), |id| site.name(id, lang).into());
            phrase!(lang, "receipt.arrived", place = name)
        }
        (FinalState::Completed, _) if receipt.capability_id == DOCK => {
            let skipped = receipt.sent.is_none() && receipt.execution_mode.moves_body();
            phrase!(lang, if skipped { "receipt.still_docked" } else { "receipt.docked" })
        }
        _ if receipt.capability_id == OBSERVE && receipt.error_code == Some(code::NOT_OBSERVED) => {
            phrase!(lang, "receipt.blind")
        }
        (state, _) => phrase!(lang, verdict(state), step = step),
    }];
    parts.extend(receipt.error_code.as_ref().map(|code| cause(lang, code, &receipt.message)));
    // The English cause is the receipt's message, which has the figures already.
    parts.extend(receipt.breach.as_ref().filter(|_| lang != Lang::En).map(|breach| {
        let (value, limit) = (number(breach.value, 4), number(breach.limit, 4));
        phrase!(lang, "receipt.breach", value = value, limit = limit)
    }));
    let nav2_error = receipt.claim.as_ref().and_then(|claim| claim.error_code);
    let advice = nav2_error.and_then(|number| wording::find(lang, &format!("nav2_error.{number}")));
    parts.extend(advice.filter(|_| !receipt.final_state.is_success()).map(String::from));
    // Errors from a belief that the laser contradicts would only mislead.
    let is_baseless = receipt.laser().is_some_and(|fix| fix.contradicts() && fix.pose.is_none());
    parts.extend(receipt.verification.as_ref().filter(|_| !is_baseless).map(|measured| {
        if matches!(receipt.command, Some(Command::Reach { .. })) {
            let mm = number(measured.position_error_m * 1000.0, 2);
            return phrase!(lang, "receipt.tool_error", mm = mm);
        }
        let position = number(measured.position_error_m, 3);
        let yaw = degrees(measured.yaw_error_rad.abs());
        phrase!(lang, "receipt.errors", position = position, yaw = yaw)
    }));
    parts.extend(grounds(lang, receipt));
    if let (FinalState::Checked, Some(path)) = (receipt.final_state, receipt.planned) {
        parts.push(phrase!(lang, "receipt.planned", metres = number(path.length_m, 2)));
    }
    parts.extend(receipt.stop.map(|stop| match (stop.at_rest_after_ms, stop.sent_after_ms) {
        (Some(_), _) => phrase!(lang, "receipt.at_rest"),
        (None, Some(_)) => phrase!(lang, "receipt.not_at_rest"),
        (None, None) => phrase!(lang, "receipt.stop_not_sent"),
    }));
    in_mode(lang, receipt.execution_mode, &wording::sentences(lang, parts))
}

/// What the result rests on. An English failure has said it already, in the receipt's message.
fn grounds(lang: Lang, receipt: &Receipt) -> Vec<String> {
    let (mut parts, laser) = (Vec::new(), receipt.laser());
    let is_success = receipt.final_state.is_success();
    if receipt.arrived_despite_abort() {
        parts.push(phrase!(lang, "receipt.already_there"));
    }
    if receipt.rests_on_own_word() {
        let key = if laser.is_some() { "receipt.laser_unsure" } else { "receipt.no_laser" };
        parts.push(phrase!(lang, key));
    } else if is_success && receipt.verification.is_some() && laser.is_some() {
        parts.push(phrase!(lang, "receipt.laser_confirms"));
    }
    if lang != Lang::En && laser.is_some_and(|fix| fix.contradicts()) {
        parts.push(phrase!(lang, "receipt.laser_contradicts"));
    }
    let is_cut_short = receipt.last_stretch.as_ref().is_some_and(|it| it.cut_short.is_some());
    if is_cut_short && (is_success || lang != Lang::En) {
        parts.push(phrase!(lang, "receipt.no_closer"));
    }
    parts
}

fn verdict(state: FinalState) -> &'static str {
    match state {
        FinalState::Completed => "receipt.done",
        FinalState::Checked => "receipt.checked",
        FinalState::Blocked => "receipt.blocked",
        FinalState::Failed => "receipt.failed",
        FinalState::Cancelled => "receipt.cancelled",
        FinalState::TimedOut => "receipt.timed_out",
        FinalState::OutcomeUnknown => "receipt.unknown",
    }
}

/// Whether the step moved the robot, or waited, as asked.
pub fn is_done(step: &CardStep) -> bool {
    step.phase == StepPhase::Ended
        && step.receipt.as_ref().is_none_or(|receipt| {
            receipt.final_state == FinalState::Completed && receipt.execution_mode.moves_body()
        })
}

fn is_checked(step: &CardStep) -> bool {
    !is_done(step) && step.receipt.as_ref().is_some_and(|receipt| receipt.final_state.is_success())
}

pub fn labels<'a>(lang: Lang, steps: impl IntoIterator<Item = &'a CardStep>) -> String {
    let mut labels: Vec<&str> = steps.into_iter().map(|step| step.label.as_str()).collect();
    if labels.len() > STEPS_NAMED {
        labels.splice(STEPS_NAMED - 1..labels.len() - 1, ["…"]);
    }
    wording::join(lang, "join.steps", labels)
}

/// What was and was not done, for a mission that ended early.
pub fn account(lang: Lang, steps: &[CardStep]) -> Vec<String> {
    let line = |key, belongs: fn(&CardStep) -> bool| {
        let named = labels(lang, steps.iter().filter(|step| belongs(step)));
        (!named.is_empty()).then(|| phrase!(lang, key, steps = named))
    };
    let lines = [
        line("mission.done", is_done),
        line("mission.checked", is_checked),
        line("mission.not_done", |step| step.phase == StepPhase::NotDone),
    ];
    lines.into_iter().flatten().collect()
}
