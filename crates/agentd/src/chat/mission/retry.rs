//! Follows up a failed trip. Every try is announced, and is a new envelope that names the failure.

use super::remedy::{Remedy, remedies};
use super::{Ending, Run};
use crate::api::{CardState, CardStep};
use crate::chat::labels::coordinates;
use crate::chat::narrate;
use crate::chat::steps::{MIN_SPEED, target_pose};
use crate::wording::{self, number, phrase};
use contracts::api::RouteQuery;
use contracts::{Command, Envelope, MissionStep, Pose, Receipt};
use memory::Scope;
use places::Precision;
use std::sync::Arc;
use std::time::Duration;

/// Recovery goes on without the memory or a route if they take longer.
const ADVICE_WITHIN: Duration = Duration::from_secs(5);
/// Further than this from where it failed, the robot has been taken over by someone.
const LEFT_ALONE_M: f64 = 0.25;

/// The tries at one step.
#[derive(Default)]
struct Tries {
    used: Vec<Remedy>,
    /// The stops of a way round that are not yet reached.
    via: Vec<Pose>,
    speed_mps: Option<f64>,
}

impl Run {
    pub(super) async fn act_and_recover(
        &mut self,
        index: usize,
        first: Envelope,
    ) -> Result<Arc<Receipt>, Ending> {
        let (mut outcome, mut tries) = (self.act(index, &first).await, Tries::default());
        while let Err(Ending::Unsuccessful(_, failed)) = &outcome
            && let failed = failed.clone()
            && let Some(remedy) = self.choose(index, &failed, &mut tries).await
        {
            let pause = self.announce(index, &failed, remedy, &tries);
            self.unless_halted(tokio::time::sleep(pause)).await;
            self.catch_up().await?;
            let (now, then) = (self.body(index).live().condition.pose, rest_of(&failed));
            if now.zip(then).is_none_or(|(now, then)| now.distance_to(then) > LEFT_ALONE_M) {
                return Err(Ending::Moved);
            }
            // An approval of the mission ended with the failure, so what follows asks for its own.
            self.legs.get_mut(index + 1).into_iter().for_each(|next| next.begins_stretch = true);
            outcome = self.try_again(index, &first, &failed, &mut tries).await;
        }
        outcome
    }

    async fn choose(&self, index: usize, failed: &Receipt, tries: &mut Tries) -> Option<Remedy> {
        let (agent, body) = (&self.card.agent, self.body(index));
        if tries.used.len() >= agent.recovery.tries || remedies(failed, false).is_empty() {
            return None;
        }
        let (rest, scope) = (rest_of(failed)?, Scope::of(&body.live()));
        let recalled = async {
            let (recall, scope) = agent.recall.as_ref().zip(scope)?;
            recall.ask(move |memory| memory.trouble(&scope, rest)).await.ok()?
        };
        let known_trouble = self.advice(recalled).await.is_some();
        for &remedy in remedies(failed, known_trouble).iter().filter(|it| !tries.used.contains(it))
        {
            let Some(Command::Navigate { target, speed_mps }) = failed.command else { return None };
            if remedy == Remedy::Closer {
                tries.speed_mps = Some((speed_mps / 2.0).max(MIN_SPEED));
            } else if remedy == Remedy::WayRound {
                // No way round has been tried, so the failed goal is the step's own.
                let query = RouteQuery { from: rest, to: target, blocked_ahead: true };
                let route = async { agent.client.route(&body.id, query).await.ok()? };
                let Some(route) = self.advice(route).await else { continue };
                tries.via = route.via;
            }
            self.go_on().ok()?;
            tries.used.push(remedy);
            return Some(remedy);
        }
        None
    }

    async fn advice<T>(&self, asked: impl Future<Output = Option<T>>) -> Option<T> {
        self.unless_halted(tokio::time::timeout(ADVICE_WITHIN, asked)).await?.ok()?
    }

    /// Tells the user, and returns how long to wait.
    fn announce(
        &mut self,
        index: usize,
        failed: &Receipt,
        remedy: Remedy,
        tries: &Tries,
    ) -> Duration {
        let (lang, settings) = (self.card.card.lang, self.card.agent.recovery);
        let (key, pause) = match remedy {
            Remedy::Again => ("again", Duration::ZERO),
            Remedy::Closer => ("closer", Duration::ZERO),
            Remedy::WayRound => ("way_round", Duration::ZERO),
            Remedy::Wait => ("wait", settings.wait()),
            Remedy::LongerWait => ("wait", settings.wait() * 3),
        };
        let seconds = number(pause.as_secs_f64(), 1);
        let next = phrase!(lang, &format!("retry.{key}"), seconds = seconds);
        let count = phrase!(lang, "retry.count", number = tries.used.len());
        let step = &self.card.card.steps[index];
        let why = narrate::receipt(&self.card.agent.site(), lang, &step.label, None, failed);
        let code = failed.error_code.as_ref().map_or("", |code| code.as_str());
        let done = phrase!(lang, &format!("retried.{key}"), seconds = seconds);
        let note = phrase!(lang, "retry.note", step = step.label, code = code, then = done);
        self.set_aside(index);
        self.card.show(CardState::Running, wording::sentences(lang, [why, next, count]));
        // The outcome repeats it in brief.
        self.card.notes.push(narrate::in_mode(lang, failed.execution_mode, &note));
        pause
    }

    async fn try_again(
        &mut self,
        index: usize,
        first: &Envelope,
        failed: &Receipt,
        tries: &mut Tries,
    ) -> Result<Arc<Receipt>, Ending> {
        let step_to = |via: Option<&Pose>| {
            let mut arguments = first.arguments.clone();
            if let Some(via) = via {
                arguments["target_pose"] = target_pose(*via);
                Precision::remove_from(&mut arguments);
            }
            tries.speed_mps.into_iter().for_each(|mps| arguments["speed_mps"] = mps.into());
            MissionStep { capability_id: first.capability_id.clone(), arguments }
        };
        let steps: Vec<_> = tries.via.iter().map(Some).chain([None]).map(step_to).collect();
        let id = format!("{}-retry-{}", first.action_id, tries.used.len());
        let envelope = |run: &Self, step: usize, action_id: &str| {
            let listed = if step == 0 { steps.clone() } else { Vec::new() };
            let mission = contracts::Mission { id: id.clone(), step, steps: listed };
            Envelope {
                retry_of: Some(failed.action_id.clone()),
                mission: (steps.len() > 1).then_some(mission),
                ..run.envelope_of(index, action_id, steps[step].clone())
            }
        };
        for step in 0..steps.len() - 1 {
            let via = envelope(self, step, &format!("{id}-via-{}", step + 1));
            self.pass_through(index, &via, tries.via[0]).await?;
            tries.via.remove(0);
            self.go_on()?;
        }
        self.act(index, &envelope(self, steps.len() - 1, &id)).await
    }

    /// Meanwhile the step goes by another name, so that no account takes this for the arrival.
    async fn pass_through(
        &mut self,
        index: usize,
        envelope: &Envelope,
        via: Pose,
    ) -> Result<(), Ending> {
        let step = &mut self.card.card.steps[index];
        let label =
            phrase!(self.card.card.lang, "retry.via", pose = coordinates(via), step = step.label);
        (step.label, step.place) = (label, None);
        self.act(index, envelope).await?;
        self.set_aside(index);
        Ok(())
    }

    /// Files the step's last receipt, and gives the step its own name back.
    fn set_aside(&mut self, index: usize) {
        let (leg, step) = (&self.legs[index], &mut self.card.card.steps[index]);
        step.earlier.extend(step.receipt.take());
        let earlier = std::mem::take(&mut step.earlier);
        *step = CardStep {
            earlier,
            place: leg.place.clone(),
            ..CardStep::planned(leg.label.clone(), None)
        };
    }
}

fn rest_of(failed: &Receipt) -> Option<Pose> {
    failed.verification.as_ref()?.pose
}
