//! How a mission ended, in words, and what can be offered in place of a step that was refused.

use super::{Ending, Run};
use crate::api::{CardState, CardStep, StepPhase};
use crate::body::Halt;
use crate::chat::address::{self, Options};
use crate::chat::itinerary::Role;
use crate::chat::labels::{coordinates, point};
use crate::chat::sight::Sight;
use crate::chat::steps::Work;
use crate::chat::{narrate, offer};
use crate::wording::{number, phrase};
use contracts::{FinalState, Receipt, code};
use language::{Aim, Plan, Step, Thing};

impl Run {
    fn narrate(&self, index: usize, receipt: &Receipt) -> String {
        let (lang, steps) = (self.card.card.lang, &self.card.card.steps);
        // The gate reads every step with the first, so this refusal may be about any of them.
        let is_first = receipt.command.is_none() && receipt.retry_of.is_none();
        let end = if is_first { self.stretch(index).end } else { index + 1 };
        let named = &steps[index..end];
        let (label, place) = (narrate::labels(lang, named), steps[index].place.as_deref());
        narrate::receipt(&self.card.agent.site(), lang, &label, place, receipt)
    }

    pub(super) fn success(&self) -> (CardState, Vec<String>) {
        let (lang, steps) = (self.card.card.lang, &self.card.card.steps);
        let (taken, passed_by): (Vec<&CardStep>, Vec<_>) =
            steps.iter().partition(|step| step.phase == StepPhase::Ended);
        let (state, key) = match taken.iter().all(|step| narrate::is_done(step)) {
            true => (CardState::Done, "mission.all_done"),
            false => (CardState::Checked, "mission.all_checked"),
        };
        let mut lines = Vec::new();
        if let [leg] = &self.legs[..]
            && let Work::Wait(time) = leg.work
        {
            lines.push(phrase!(lang, "mission.waited", seconds = number(time.as_secs_f64(), 2)));
        } else if taken.len() > 1 {
            let (count, steps) = (taken.len(), narrate::labels(lang, taken));
            lines.push(self.in_mode(&phrase!(lang, key, count = count, steps = steps)));
        }
        lines.extend(self.seen.findings.iter().cloned());
        // A look has been told already.
        let last =
            steps.iter().enumerate().rev().find_map(|(at, it)| Some((at, it.receipt.as_ref()?)));
        let last = last.filter(|(at, _)| !matches!(self.legs[*at].role, Role::Look(_)));
        lines.extend(last.map(|(at, receipt)| self.narrate(at, receipt)));
        if !passed_by.is_empty() {
            lines.push(phrase!(lang, "mission.not_done", steps = narrate::labels(lang, passed_by)));
        }
        (state, lines)
    }

    pub(super) fn failure(&mut self, ending: Ending) -> (CardState, Vec<String>) {
        let lang = self.card.card.lang;
        let mut question = None;
        let (state, first) = match ending {
            Ending::Halted(halt) => halt.outcome(lang),
            Ending::Unsuccessful(index, receipt) => {
                let is_retry = receipt.retry_of.is_some();
                question = (!is_retry).then(|| self.offer_instead(index, &receipt)).flatten();
                let state = match receipt.final_state {
                    _ if question.is_some() => CardState::Offering,
                    FinalState::Blocked if !is_retry => CardState::Refused,
                    FinalState::Cancelled => CardState::Stopped,
                    _ => CardState::Failed,
                };
                let mut told = self.narrate(index, &receipt);
                if is_retry && state == CardState::Failed {
                    told = told + "\n" + &phrase!(lang, "retry.gave_up");
                }
                // The receipt knows that agentd ended the action, but not why.
                match *self.handle.halt.borrow() {
                    Some(why @ (Halt::Replaced | Halt::Shutdown))
                        if state == CardState::Stopped =>
                    {
                        let (state, why) = why.outcome(lang);
                        (state, why + "\n" + &told)
                    }
                    _ => (state, told),
                }
            }
            Ending::NoReceipt(index, error) => self.lost(index, error),
            Ending::Moved => (CardState::Failed, phrase!(lang, "retry.moved")),
            Ending::Undecided => (CardState::Failed, phrase!(lang, "sight.undecided")),
            Ending::Several(index, sight, thing) => match self.go_on() {
                Ok(()) => return (CardState::Asking, vec![self.ask_which(index, &sight, &thing)]),
                Err(halted) => return self.failure(halted),
            },
        };
        let account = narrate::account(lang, &self.card.card.steps);
        let findings = self.seen.findings.iter().cloned();
        (state, findings.chain([first]).chain(account).chain(question).collect())
    }

    fn lost(&mut self, index: usize, error: client::Error) -> (CardState, String) {
        let (lang, step) = (self.card.card.lang, &mut self.card.card.steps[index]);
        step.phase = StepPhase::NotDone;
        match error {
            client::Error::Unreachable { .. } => {
                (CardState::Failed, phrase!(lang, "mission.unreachable"))
            }
            // A ledger can also fail after dispatch, so that answer leaves the outcome open.
            client::Error::Refused(problem)
                if problem.error_code != contracts::code::LEDGER_UNAVAILABLE =>
            {
                let cause = narrate::cause(lang, &problem.error_code, &problem.message);
                (CardState::Refused, phrase!(lang, "mission.not_taken") + "\n" + &cause)
            }
            other => {
                step.phase = StepPhase::Unknown;
                let mut reply = phrase!(lang, "mission.no_receipt", step = step.label);
                if let client::Error::Refused(problem) = other {
                    reply =
                        reply + "\n" + &narrate::cause(lang, &problem.error_code, &problem.message);
                }
                (CardState::Interrupted, reply)
            }
        }
    }

    fn offer_instead(&self, index: usize, receipt: &Receipt) -> Option<String> {
        self.go_on().ok()?;
        let lang = self.card.card.lang;
        let nearest_target = receipt.breach.as_ref().and_then(|breach| breach.nearest_target);
        let blind = receipt.final_state == FinalState::Blocked
            && receipt.error_code == Some(code::NOT_OBSERVED);
        let asked = &self.plan.steps[self.legs[index].step];
        let (step, question) = match (asked, receipt.nearest_pose, nearest_target) {
            (_, Some(nearest), _) => (
                Step::GotoPose { x: nearest.x, y: nearest.y, yaw: Some(nearest.yaw) },
                phrase!(lang, "mission.nearest", pose = coordinates(nearest)),
            ),
            // With no command, the refusal may be about a later reach, whose load differs.
            (&Step::Reach { payload_kg, .. }, _, Some(target))
                if receipt.command.is_some() || self.stretch(index).end == index + 1 =>
            {
                (
                    Step::Reach { target: Aim::Point(target), payload_kg },
                    phrase!(lang, "mission.nearest_target", point = point(target)),
                )
            }
            (Step::Dock { place }, ..) if blind => {
                (Step::Goto { place: place.clone() }, phrase!(lang, "mission.only_go"))
            }
            _ => return None,
        };
        let plan = Plan { steps: vec![step], replaces: false, ..self.plan };
        offer(&self.card, &self.body(index), plan);
        Some(question)
    }

    /// The answer takes up the mission from this step, with a fresh look.
    fn ask_which(&self, index: usize, sight: &Sight, thing: &Thing) -> String {
        let leg = &self.legs[index];
        let in_branch = |step: &&Step| leg.only_if.is_none() || !matches!(step, Step::If { .. });
        let later = || self.plan.steps[leg.step + 1..].iter().take_while(in_branch).cloned();
        let options = sight.all(thing).into_iter().zip(1..).map(|(candidate, nth)| {
            let approach =
                Step::Approach { thing: thing.clone(), choice: Some(candidate.choice()) };
            let steps = [approach].into_iter().chain(later()).collect();
            let plan = Plan { steps, replaces: false, ..self.plan };
            (sight.ways_to_pick(thing, nth), plan)
        });
        address::leave_open(
            &self.card.agent,
            &self.body(index),
            Options::Things(options.collect()),
        );
        self.in_mode(&sight.which(self.card.card.lang, thing))
    }
}
