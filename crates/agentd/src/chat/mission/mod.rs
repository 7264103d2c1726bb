//! Carries out a plan, one envelope at a time. The first step that does not succeed ends it.

use super::steps::{Planner, Prepared, Work, coordinates};
use super::{narrate, offer, teaching};
use crate::agent::{Agent, lock};
use crate::api::{CardState, CardStep, Source, StepPhase};
use crate::body::{Body, Halt, Mission};
use crate::card::OpenCard;
use crate::wording::{number, phrase};
use contracts::api::BodyStatus;
use contracts::{Envelope, FinalState, Mode, Receipt, Timestamp};
use language::{Lang, Plan, Reading, Reason, Speed, Step};
use serde_json::json;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

/// Why a mission ended before its last step was done.
enum Ending {
    Halted(Halt),
    Unsuccessful(usize, Arc<Receipt>),
    NoReceipt(usize, client::Error),
}

pub fn prepare(agent: &Agent, body: &Body, lang: Lang, plan: &Plan) -> Result<Prepared, String> {
    let state = body.state();
    let planner = Planner {
        site: &agent.site(),
        capabilities: &state.capabilities,
        lang,
        pose: body.live().condition.pose,
        origin: state.origin,
    };
    planner.prepare(plan)
}

/// Awaits nothing: the first envelope is on its way as soon as the caller yields.
pub fn start(mut card: OpenCard, body: Arc<Body>, plan: Plan) {
    let lang = card.card.lang;
    if body.state().mission.is_some() {
        // "Again" could now mean either command.
        body.state().context.note(&Reading::NoMotion(Reason::NotUnderstood));
        return card.finish(CardState::Refused, phrase!(lang, "plan.busy"));
    }
    let prepared = match prepare(&card.agent, &body, lang, &plan) {
        Ok(prepared) => prepared,
        Err(refusal) => {
            let mut state = body.state();
            state.context.note_plan(&plan);
            state.context.note_unfinished();
            state.refused = Some(plan);
            return card.finish(CardState::Refused, refusal);
        }
    };
    let doubtful = teaching::from_another_map(&card.agent.site(), &body, &plan);
    if !doubtful.is_empty() {
        return teaching::ask_about_map(card, &body, plan, doubtful);
    }
    let (handle, status) = (Arc::new(Mission::default()), body.live());
    let mut state = body.state();
    state.mission = Some(handle.clone());
    state.context.note_plan(&plan);
    state.refused = None;
    drop(state);

    let (labels, work): (Vec<String>, Vec<Work>) = prepared.steps.into_iter().unzip();
    for (index, label) in labels.into_iter().enumerate() {
        let acts = matches!(work[index], Work::Act { .. });
        let action_id = acts.then(|| format!("{}-{}", card.card.id, index + 1));
        let place = match &plan.steps[index] {
            Step::Goto { place } => Some(place.clone()),
            _ => None,
        };
        card.card.steps.push(CardStep { place, ..CardStep::planned(label, action_id) });
    }
    card.notes.extend(prepared.notes);
    let steps = narrate::labels(lang, &card.card.steps);
    let reply = narrate::in_mode(lang, status.mode, &phrase!(lang, "plan.starting", steps = steps));
    card.show(CardState::Running, reply);
    tokio::spawn(Run { card, body, handle, status, work, speed: plan.speed }.carry_out());
}

struct Run {
    card: OpenCard,
    body: Arc<Body>,
    handle: Arc<Mission>,
    /// The body as it was when the user spoke. A change of mode or map is then the gate's to refuse.
    status: Arc<BodyStatus>,
    work: Vec<Work>,
    speed: Option<Speed>,
}

impl Run {
    async fn carry_out(mut self) {
        let origin_before = self.body.state().origin;
        let mut ending = None;
        for index in 0..self.work.len() {
            if let Err(early) = self.step(index).await {
                ending = Some(early);
                break;
            }
        }
        for step in &mut self.card.card.steps {
            if step.phase == StepPhase::Planned {
                step.phase = StepPhase::NotDone;
            }
        }
        let mut state = self.body.state();
        state.mission = None;
        if ending.is_some() {
            state.context.note_unfinished();
        }
        let mut receipts = self.card.card.steps.iter().filter_map(|step| step.receipt.as_ref());
        if receipts.all(|receipt| receipt.final_state == FinalState::Blocked) {
            state.origin = origin_before;
        }
        drop(state);
        let (state, lines) = match ending {
            None => self.success(),
            Some(ending) => self.failure(ending),
        };
        self.card.finish(state, lines.join("\n"));
        self.handle.ended.send_replace(true);
    }

    async fn step(&mut self, index: usize) -> Result<(), Ending> {
        self.go_on()?;
        if let Work::Wait(time) = self.work[index] {
            return self.wait(index, time).await;
        }
        self.body.state().origin = self.status.condition.pose;
        let (began, envelope) = (Instant::now(), self.envelope(index));
        // No await parts the check above from this, so a stop either ends the mission here or
        // finds the action that it has to chase.
        *lock(&self.handle.in_flight) = Some(envelope.action_id.clone());
        *lock(&self.handle.opened) = (index == 0).then_some(began);
        let answer = self.submit(index, &envelope).await;
        *lock(&self.handle.opened) = None;
        self.body.state().last_action = lock(&self.handle.in_flight).take();

        let receipt = answer.as_ref().ok();
        let fields = json!({
            "action_id": envelope.action_id,
            "capability_id": envelope.capability_id,
            "execution_mode": envelope.execution_mode,
            "arguments": envelope.arguments,
            "final_state": receipt.map(|receipt| receipt.final_state),
            "error_code": receipt.map(|receipt| &receipt.error_code),
            "error": answer.as_ref().err().map(ToString::to_string),
        });
        self.card.span("action", began, fields);
        let receipt = Arc::new(answer.map_err(|error| Ending::NoReceipt(index, error))?);
        self.card.show_step(index, StepPhase::Ended, Some(receipt.clone()));
        match receipt.final_state.is_success() {
            true => Ok(()),
            false => Err(Ending::Unsuccessful(index, receipt)),
        }
    }

    fn go_on(&self) -> Result<(), Ending> {
        self.handle.halt.borrow().map_or(Ok(()), |halt| Err(Ending::Halted(halt)))
    }

    async fn wait(&mut self, index: usize, time: Duration) -> Result<(), Ending> {
        let (began, mut halt) = (Instant::now(), self.handle.halt.subscribe());
        self.card.show_step(index, StepPhase::Running, None);
        let _ = tokio::time::timeout(time, halt.wait_for(Option::is_some)).await;
        // The gate knows nothing of a mission that begins with a wait, and news of a stop from
        // elsewhere may still be on its way.
        match self.card.agent.client.status().await {
            Ok(status) => {
                let own = status.bodies.iter().find(|body| body.body_id == self.body.id);
                own.and_then(|own| self.body.notice_stops(own.stops))
            }
            Err(_) => self.body.halt(Halt::LinkLost),
        };
        let outcome = self.go_on();
        let phase = if outcome.is_ok() { StepPhase::Ended } else { StepPhase::NotDone };
        self.card.show_step(index, phase, None);
        self.card.span("wait", began, json!({"phase": phase}));
        outcome
    }

    fn envelope(&self, index: usize) -> Envelope {
        let (Work::Act { step, deadline_ms, lease_ms }, Some(action_id)) =
            (&self.work[index], &self.card.card.steps[index].action_id)
        else {
            unreachable!("every step but a wait is an action");
        };
        let mut envelope = Envelope::new(action_id, &self.body.id, self.status.mode, step.clone());
        envelope.trace_id = Some(self.card.card.id.clone());
        if self.status.mode >= Mode::Shadow {
            let deadline = SystemTime::now() + Duration::from_millis(*deadline_ms);
            envelope.body_snapshot_hash = Some(self.status.snapshot_hash.clone());
            envelope.deadline_at = Some(Timestamp::from(deadline));
            envelope.lease_ttl_ms = Some(*lease_ms);
        }
        let actions = |work: &[Work]| -> Vec<_> {
            let action = |work: &Work| match work {
                Work::Act { step, .. } => Some(step.clone()),
                Work::Wait(_) => None,
            };
            work.iter().filter_map(action).collect()
        };
        if self.work.len() > 1 {
            let step = self.work[..index].iter().filter(|w| matches!(w, Work::Act { .. })).count();
            let steps = if step == 0 { actions(&self.work) } else { Vec::new() };
            envelope.mission =
                Some(contracts::Mission { id: self.card.card.id.clone(), step, steps });
        }
        envelope
    }

    /// Holds the action's lease until its receipt, and shows its phases meanwhile.
    async fn submit(
        &mut self,
        index: usize,
        envelope: &Envelope,
    ) -> Result<Receipt, client::Error> {
        let agent = self.card.agent.clone();
        let mut status = self.body.status.subscribe();
        let mut receipt = std::pin::pin!(agent.client.run(envelope));
        self.card.show_step(index, StepPhase::Submitted, None);
        loop {
            tokio::select! {
                biased;
                receipt = &mut receipt => return receipt,
                Ok(()) = status.changed() => {}
            }
            let live = self.body.live();
            let own = live.action.as_ref().filter(|action| action.action_id == envelope.action_id);
            let Some(phase) = own.map(|action| StepPhase::from(action.phase)) else { continue };
            if phase != self.card.card.steps[index].phase {
                self.card.show_step(index, phase, None);
                if phase == StepPhase::AwaitingApproval && self.card.card.source == Source::Robot {
                    let url = lock(&agent.console_url).clone();
                    self.card.tell_robot(phrase!(
                        self.card.card.lang,
                        "mission.approval",
                        url = url
                    ));
                }
            }
        }
    }

    fn narrate(&self, index: usize, receipt: &Receipt) -> String {
        let (lang, steps) = (self.card.card.lang, &self.card.card.steps);
        // The gate reads every step with the first, so this refusal may be about any of them.
        let named = if receipt.command.is_none() { &steps[index..] } else { &steps[index..=index] };
        let (label, place) = (narrate::labels(lang, named), steps[index].place.as_deref());
        narrate::receipt(&self.card.agent.site(), lang, &label, place, receipt)
    }

    fn success(&self) -> (CardState, Vec<String>) {
        let (lang, steps) = (self.card.card.lang, &self.card.card.steps);
        let (state, key) = match steps.iter().all(narrate::is_done) {
            true => (CardState::Done, "mission.all_done"),
            false => (CardState::Checked, "mission.all_checked"),
        };
        let mut lines = Vec::new();
        if let [Work::Wait(time)] = self.work[..] {
            lines.push(phrase!(lang, "mission.waited", seconds = number(time.as_secs_f64(), 2)));
        } else if steps.len() > 1 {
            let all = phrase!(lang, key, count = steps.len(), steps = narrate::labels(lang, steps));
            lines.push(narrate::in_mode(lang, self.status.mode, &all));
        }
        let mut receipts = steps.iter().enumerate().rev();
        lines
            .extend(receipts.find_map(|(at, step)| Some(self.narrate(at, step.receipt.as_ref()?))));
        (state, lines)
    }

    fn failure(&mut self, ending: Ending) -> (CardState, Vec<String>) {
        let lang = self.card.card.lang;
        let mut question = None;
        let (state, first) = match ending {
            Ending::Halted(halt) => halt.outcome(lang),
            Ending::Unsuccessful(index, receipt) => {
                question = self.offer_nearest(&receipt);
                let state = match receipt.final_state {
                    _ if question.is_some() => CardState::Offering,
                    FinalState::Blocked => CardState::Refused,
                    FinalState::Cancelled => CardState::Stopped,
                    _ => CardState::Failed,
                };
                let told = self.narrate(index, &receipt);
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
        };
        let account = narrate::account(lang, &self.card.card.steps);
        (state, [first].into_iter().chain(account).chain(question).collect())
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

    fn offer_nearest(&self, receipt: &Receipt) -> Option<String> {
        let nearest = receipt.nearest_pose.filter(|_| self.go_on().is_ok())?;
        let step = Step::GotoPose { x: nearest.x, y: nearest.y, yaw: Some(nearest.yaw) };
        offer(
            &self.card,
            &self.body,
            Plan { steps: vec![step], speed: self.speed, replaces: false },
        );
        Some(phrase!(self.card.card.lang, "mission.nearest", pose = coordinates(nearest)))
    }
}
