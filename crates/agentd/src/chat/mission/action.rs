//! One leg's way to rosclawd: its envelope, its lease, and its receipt.

use super::{Ending, Run};
use crate::agent::{Agent, lock};
use crate::api::{Source, StepPhase};
use crate::body::Body;
use crate::chat::itinerary::Role;
use crate::chat::steps::Work;
use crate::wording::phrase;
use contracts::api::{BodyStatus, Phase};
use contracts::{Command, Envelope, MissionStep, Mode, Receipt, Timestamp};
use futures_util::FutureExt;
use serde_json::json;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

impl Run {
    pub(super) async fn act(
        &mut self,
        index: usize,
        envelope: &Envelope,
    ) -> Result<Arc<Receipt>, Ending> {
        let began = Instant::now();
        self.card.card.steps[index].action_id = Some(envelope.action_id.clone());
        // No await parts the last check for a halt from this, so a stop either ends the mission there or
        // finds the action that it has to chase.
        *lock(&self.handle.in_flight) = Some(envelope.action_id.clone());
        let opens = index == 0 && self.members.len() == 1 && envelope.retry_of.is_none();
        *lock(&self.handle.opened) = opens.then_some(began);
        let answer = self.submit(index, envelope).await;
        *lock(&self.handle.opened) = None;
        self.body(index).state().last_action = lock(&self.handle.in_flight).take();

        let receipt = answer.as_ref().ok();
        let fields = json!({
            "action_id": envelope.action_id,
            "retry_of": envelope.retry_of,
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
            true => Ok(receipt),
            false => Err(Ending::Unsuccessful(index, receipt)),
        }
    }

    /// The legs around this one that are one body's and known together. One approval can cover no more.
    pub(super) fn stretch(&self, index: usize) -> Range<usize> {
        let begins = |at: &usize| {
            let (before, leg) = (&self.legs[at - 1], &self.legs[*at]);
            leg.member != before.member
                || leg.only_if != before.only_if
                || leg.role == Role::Beside
                || leg.begins_stretch
        };
        let end = (index + 1..self.legs.len()).find(begins).unwrap_or(self.legs.len());
        (1..=index).rfind(begins).unwrap_or(0)..end
    }

    /// The leg's envelope with this content, and in no mission.
    pub(super) fn envelope_of(&self, index: usize, action_id: &str, step: MissionStep) -> Envelope {
        let status = &self.statuses[self.legs[index].member];
        let mut envelope = Envelope::new(action_id, &status.body_id, status.mode, step);
        envelope.trace_id = Some(self.card.card.id.clone());
        if let Work::Act { deadline_ms, lease_ms, .. } = self.legs[index].work
            && status.mode >= Mode::Shadow
        {
            let deadline = SystemTime::now() + Duration::from_millis(deadline_ms);
            envelope.body_snapshot_hash = Some(status.snapshot_hash.clone());
            envelope.deadline_at = Some(Timestamp::from(deadline));
            envelope.lease_ttl_ms = Some(lease_ms);
        }
        envelope
    }

    pub(super) fn envelope(&self, index: usize, action_id: &str) -> Envelope {
        let Work::Act { step, .. } = &self.legs[index].work else {
            unreachable!("every leg but a wait is an action");
        };
        let (mut envelope, card_id) =
            (self.envelope_of(index, action_id, step.clone()), &self.card.card.id);
        let actions = |legs: Range<usize>| {
            self.legs[legs].iter().filter_map(|leg| match &leg.work {
                Work::Act { step, .. } => Some(step),
                Work::Wait(_) => None,
            })
        };
        if self.legs.len() > 1 {
            let stretch = self.stretch(index);
            let step = actions(stretch.start..index).count();
            let id = match stretch.start {
                0 => card_id.clone(),
                start => format!("{card_id}-from-{}", start + 1),
            };
            let steps = if step == 0 { actions(stretch).cloned().collect() } else { Vec::new() };
            envelope.mission = Some(contracts::Mission { id, step, steps });
        }
        envelope
    }

    /// Holds the action's lease until its receipt, and shows its phases meanwhile.
    async fn submit(
        &mut self,
        index: usize,
        envelope: &Envelope,
    ) -> Result<Receipt, client::Error> {
        let (agent, body) = (self.card.agent.clone(), self.body(index));
        let mut status = body.status.subscribe();
        let mut receipt = std::pin::pin!(agent.client.run(envelope));
        let mut estimate = std::pin::pin!(estimate_s(&agent, &body, &envelope.action_id).fuse());
        self.card.show_step(index, StepPhase::Submitted, None);
        loop {
            tokio::select! {
                biased;
                receipt = &mut receipt => return receipt,
                Some(seconds) = &mut estimate => {
                    self.card.card.steps[index].estimate_s = Some(seconds);
                    self.card.show_step(index, self.card.card.steps[index].phase, None);
                }
                Ok(()) = status.changed() => {}
            }
            let live = body.live();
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
}

/// Asked only once the trip is under way, so that no action waits for the memory.
async fn estimate_s(agent: &Agent, body: &Body, action_id: &str) -> Option<f64> {
    let (recall, at_start) = (agent.recall.as_ref()?, body.live());
    let is_under_way = |live: &Arc<BodyStatus>| {
        live.action
            .as_ref()
            .is_some_and(|it| it.action_id == action_id && it.phase == Phase::Running)
    };
    let command =
        body.status.subscribe().wait_for(is_under_way).await.ok()?.action.as_ref()?.command;
    let Some(Command::Navigate { target, speed_mps }) = command else { return None };
    Some(recall.estimate(&at_start, target, speed_mps).await.ok()??.seconds)
}
