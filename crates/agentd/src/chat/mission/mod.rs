//! Carries out a plan, one envelope at a time. A step that fails for good ends it.

mod action;
mod outcome;
mod remedy;
mod retry;

use super::itinerary::{self, Leg, Prepared, Role};
use super::sight::{Beside, Sight};
use super::steps::{Planner, Work};
use super::{address, narrate, teaching};
use crate::agent::Agent;
use crate::api::{CardState, CardStep, StepPhase};
use crate::body::{Body, Halt, Mission};
use crate::card::OpenCard;
use crate::wording::phrase;
use contracts::api::BodyStatus;
use contracts::{FinalState, Mode, Receipt};
use language::{Context, Lang, Plan, Reading, Reason, Step, Thing};
use serde_json::json;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Why a mission ended before its last step was done.
enum Ending {
    Halted(Halt),
    Unsuccessful(usize, Arc<Receipt>),
    NoReceipt(usize, client::Error),
    /// Someone moved the robot before a retry.
    Moved,
    /// A look left open how to go on.
    Undecided,
    /// The look at this leg found several where one was meant.
    Several(usize, Sight, Thing),
}

/// Every body, with the one that was spoken to first.
fn crew(agent: &Agent, first: &Arc<Body>) -> Vec<Arc<Body>> {
    let others = agent.bodies().into_iter().filter(|body| body.id != first.id);
    [first.clone()].into_iter().chain(others).collect()
}

pub fn prepare(
    agent: &Agent,
    body: &Arc<Body>,
    lang: Lang,
    plan: &Plan,
) -> Result<Prepared, String> {
    let (site, crew) = (agent.site(), crew(agent, body));
    let states: Vec<_> = crew.iter().map(|body| body.state()).collect();
    let planners = crew.iter().zip(&states).map(|(body, state)| Planner {
        id: &body.id,
        name: body.name(lang),
        site: &site,
        targets: &agent.targets,
        capabilities: &state.capabilities,
        lang,
        pose: body.live().condition.best_pose(),
        origin: state.origin,
        docked: super::battery::is_docked(&body.live()),
    });
    itinerary::prepare(&mut planners.collect::<Vec<_>>(), plan)
}

/// What one body remembers of a plan. Others' trips would spoil its "go back".
fn share(plan: &Plan, legs: &[Leg], member: usize) -> Plan {
    let kept = plan.steps.iter().enumerate().filter(|(at, step)| {
        matches!(step, Step::If { .. } | Step::Reach { .. })
            || legs.iter().any(|leg| leg.step == *at && leg.member == member)
    });
    Plan { steps: kept.map(|(_, step)| step.clone()).collect(), ..*plan }
}

/// Awaits nothing: the first envelope is on its way as soon as the caller yields.
pub fn start(mut card: OpenCard, body: Arc<Body>, plan: Plan) {
    let (lang, crew) = (card.card.lang, crew(&card.agent, &body));
    let prepared = prepare(&card.agent, &body, lang, &plan);
    let members: BTreeSet<usize> = match &prepared {
        Ok(prepared) => prepared.legs.iter().map(|leg| leg.member).collect(),
        Err(_) => [0].into(),
    };
    if members.iter().any(|member| crew[*member].state().mission.is_some()) {
        // "Again" could now mean either command.
        body.state().context.note(&Reading::NoMotion(Reason::NotUnderstood));
        return card.finish(CardState::Refused, phrase!(lang, "plan.busy"));
    }
    let Prepared { legs, notes } = match prepared {
        Ok(prepared) => prepared,
        Err(refusal) => {
            let mut state = body.state();
            state.context.note_plan(&plan);
            state.context.note_unfinished();
            state.refused = Some(plan);
            return card.finish(CardState::Refused, refusal);
        }
    };
    let shares: Vec<_> = members.iter().map(|at| (&crew[*at], share(&plan, &legs, *at))).collect();
    for (member, share) in &shares {
        let doubtful = teaching::from_another_map(&card.agent.site(), member, share);
        if !doubtful.is_empty() {
            // The answer comes back to that member, which must not take over the first one's steps.
            let shifts = member.id != body.id && members.contains(&0);
            let plan = if shifts { address::for_body(&plan, &body) } else { plan };
            return teaching::ask_about_map(card, member, plan, doubtful);
        }
    }
    let branches = legs.iter().any(|leg| leg.only_if.is_some());
    let contexts = branches.then(|| crew.iter().map(|it| it.state().context.clone()).collect());
    let handle = Arc::new(Mission::default());
    for (member, share) in &shares {
        let mut state = member.state();
        state.mission = Some(handle.clone());
        state.context.note_plan(share);
        state.refused = None;
    }

    for (index, leg) in legs.iter().enumerate() {
        let acts = matches!(leg.work, Work::Act { .. });
        let action_id = acts.then(|| format!("{}-{}", card.card.id, index + 1));
        let place = leg.place.clone();
        card.card.steps.push(CardStep { place, ..CardStep::planned(leg.label.clone(), action_id) });
    }
    card.notes.extend(notes);
    let statuses = crew.iter().map(|body| body.live()).collect();
    let seen = Seen::default();
    let mut run = Run { card, crew, members, statuses, contexts, handle, plan, legs, seen };
    let steps = narrate::labels(lang, &run.card.card.steps);
    let reply = run.in_mode(&phrase!(lang, "plan.starting", steps = steps));
    run.card.show(CardState::Running, reply);
    tokio::spawn(run.carry_out());
}

struct Run {
    card: OpenCard,
    crew: Vec<Arc<Body>>,
    /// Those of the crew that have a leg.
    members: BTreeSet<usize>,
    /// The crew as it was when the user spoke. A change of mode or map is then the gate's to refuse.
    statuses: Vec<Arc<BodyStatus>>,
    /// Each one's context from before a plan that branches, whose course is known only at its end.
    contexts: Option<Vec<Context>>,
    handle: Arc<Mission>,
    plan: Plan,
    legs: Vec<Leg>,
    seen: Seen,
}

#[derive(Default)]
struct Seen {
    /// The last look before the branches.
    at_fork: Option<Sight>,
    beside: Option<Beside>,
    /// What each look found, in words.
    findings: Vec<String>,
}

impl Run {
    async fn carry_out(mut self) {
        let origins: Vec<_> = self.crew.iter().map(|body| body.state().origin).collect();
        let mut ending = None;
        for index in 0..self.legs.len() {
            if let Err(early) = self.leg(index).await {
                ending = Some(early);
                break;
            }
        }
        for step in &mut self.card.card.steps {
            if step.phase == StepPhase::Planned {
                step.phase = StepPhase::NotDone;
            }
        }
        for &member in &self.members {
            let mut state = self.crew[member].state();
            state.mission = None;
            if ending.is_some() {
                state.context.note_unfinished();
            } else if let Some(before) = &self.contexts {
                state.context = before[member].clone();
                state.context.note_plan(&self.course(member));
            }
            let set_off = self.legs.iter().zip(&self.card.card.steps).any(|(leg, step)| {
                let sent = step.receipts().any(|it| it.final_state != FinalState::Blocked);
                sent && leg.member == member && matches!(leg.role, Role::Plain | Role::Beside)
            });
            state.origin =
                if set_off { self.statuses[member].condition.best_pose() } else { origins[member] };
        }
        let (state, lines) = match ending {
            None => self.success(),
            Some(ending) => self.failure(ending),
        };
        self.card.finish(state, lines.join("\n"));
        self.handle.ended.send_replace(true);
    }

    /// The steps that this member really took.
    fn course(&self, member: usize) -> Plan {
        let legs = self.legs.iter().zip(&self.card.card.steps);
        let taken = legs.filter(|(leg, it)| leg.member == member && it.phase == StepPhase::Ended);
        let steps: BTreeSet<usize> = taken.map(|(leg, _)| leg.step).collect();
        Plan { steps: steps.iter().map(|at| self.plan.steps[*at].clone()).collect(), ..self.plan }
    }

    fn body(&self, index: usize) -> Arc<Body> {
        self.crew[self.legs[index].member].clone()
    }

    /// Starts the text with each mode that the mission runs in.
    fn in_mode(&self, text: &str) -> String {
        let modes: BTreeSet<Mode> = self.members.iter().map(|at| self.statuses[*at].mode).collect();
        let lang = self.card.card.lang;
        modes.into_iter().fold(text.into(), |text, mode| narrate::in_mode(lang, mode, &text))
    }

    async fn leg(&mut self, index: usize) -> Result<(), Ending> {
        self.go_on()?;
        if let Some((thing, wanted)) = &self.legs[index].only_if {
            let shown = self.seen.at_fork.as_ref().and_then(|sight| sight.shows(thing));
            if shown.ok_or(Ending::Undecided)? != *wanted {
                self.card.show_step(index, StepPhase::NotDone, None);
                return Ok(());
            }
        }
        if let Work::Wait(time) = self.legs[index].work {
            return self.wait(index, time).await;
        }
        let (body, action_id) = (self.body(index), format!("{}-{}", self.card.card.id, index + 1));
        if let Leg { role: Role::Beside, work: Work::Act { step, .. }, .. } = &mut self.legs[index]
        {
            let beside = self.seen.beside.take().ok_or(Ending::Undecided)?;
            beside.aim(&self.card.agent, &body.id, &action_id, step).await;
        }
        if index > 0 && self.stretch(index).start == index {
            self.catch_up().await?;
        }
        let receipt = self.act_and_recover(index, self.envelope(index, &action_id)).await?;
        self.take_in(index, &receipt)
    }

    /// Keeps what a look found.
    fn take_in(&mut self, index: usize, receipt: &Receipt) -> Result<(), Ending> {
        let (lang, leg, sight) = (self.card.card.lang, &self.legs[index], Sight::of(receipt));
        let mut tell = |thing| {
            let answer = sight.as_ref().map(|sight| sight.answer(lang, thing));
            let answer = answer.unwrap_or_else(|| phrase!(lang, "sight.not_in_this_mode"));
            self.seen.findings.push(narrate::in_mode(lang, receipt.execution_mode, &answer));
        };
        match &leg.role {
            Role::Plain | Role::Beside => {}
            Role::Look(thing) => {
                tell(thing.as_ref());
                if leg.only_if.is_none() {
                    self.seen.at_fork = sight;
                }
            }
            Role::Find(thing, choice) => {
                match sight.as_ref().map(|sight| (sight, sight.pick(thing, *choice))) {
                    Some((sight, picked)) if picked.len() == 1 => {
                        self.seen.beside = Some(sight.beside(picked[0]));
                    }
                    Some((sight, picked)) if picked.len() > 1 => {
                        return Err(Ending::Several(index, sight.clone(), thing.clone()));
                    }
                    _ => {
                        tell(Some(thing));
                        return Err(Ending::Undecided);
                    }
                }
            }
        }
        Ok(())
    }

    fn go_on(&self) -> Result<(), Ending> {
        self.handle.halt.borrow().map_or(Ok(()), |halt| Err(Ending::Halted(halt)))
    }

    /// `None` if the mission is halted first.
    async fn unless_halted<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut halt = self.handle.halt.subscribe();
        tokio::select! {
            biased;
            _ = halt.wait_for(Option::is_some) => None,
            done = work => Some(done),
        }
    }

    /// Where the gate does not know that the mission goes on, it cannot end it, and news of a stop from
    /// elsewhere may still be on its way.
    async fn catch_up(&self) -> Result<(), Ending> {
        let status = self.card.agent.client.status().await;
        for body in self.members.iter().map(|member| &self.crew[*member]) {
            match &status {
                Ok(status) => {
                    let own = status.bodies.iter().find(|it| it.body_id == body.id);
                    own.and_then(|own| body.notice_stops(own.stops))
                }
                Err(_) => body.halt(Halt::LinkLost),
            };
        }
        self.go_on()
    }

    async fn wait(&mut self, index: usize, time: Duration) -> Result<(), Ending> {
        let began = Instant::now();
        self.card.show_step(index, StepPhase::Running, None);
        self.unless_halted(tokio::time::sleep(time)).await;
        let outcome = self.catch_up().await;
        let phase = if outcome.is_ok() { StepPhase::Ended } else { StepPhase::NotDone };
        self.card.show_step(index, phase, None);
        self.card.span("wait", began, json!({"phase": phase}));
        outcome
    }
}
