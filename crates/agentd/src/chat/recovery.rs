//! After either daemon ended mid-mission: nothing resumes, and the card learns the truth.

use super::narrate;
use crate::agent::Agent;
use crate::api::{Card, CardState, Event, StepPhase};
use crate::wording::phrase;
use std::sync::Arc;

/// Closes the cards that the last run left open.
pub async fn after_restart(agent: &Agent) {
    for mut card in unsettled(agent).await.into_iter().filter(|card| card.state.is_open()) {
        for step in card.steps.iter_mut().filter(|step| step.phase != StepPhase::Ended) {
            // The record runs a little behind, so any action may have been submitted.
            let acts = step.action_id.is_some();
            step.phase = if acts { StepPhase::Unknown } else { StepPhase::NotDone };
        }
        card.state = CardState::Interrupted;
        card.reply = phrase!(card.lang, "mission.restarted");
        agent.record.card(Arc::new(card));
    }
}

pub async fn fetch_missing_receipts(agent: Arc<Agent>) {
    for mut card in unsettled(&agent).await.into_iter().filter(|card| !card.state.is_open()) {
        if complete(&agent, &mut card).await.is_ok() {
            let card = Arc::new(card);
            agent.record.card(card.clone());
            agent.publish(|| Event::Card(card));
        }
    }
}

async fn complete(agent: &Agent, card: &mut Card) -> Result<(), client::Error> {
    let mut last = None;
    for step in card.steps.iter_mut().filter(|step| step.phase == StepPhase::Unknown) {
        let Some(action_id) = &step.action_id else { continue };
        step.receipt = agent.client.receipt(action_id).await?.map(Arc::new);
        step.phase = if step.receipt.is_some() { StepPhase::Ended } else { StepPhase::NotDone };
        if let Some(receipt) = &step.receipt {
            let place = step.place.as_deref();
            last = Some(narrate::receipt(&agent.site(), card.lang, &step.label, place, receipt));
        }
    }
    let first = phrase!(card.lang, "mission.restarted");
    let lines = [first].into_iter().chain(last).chain(narrate::account(card.lang, &card.steps));
    card.reply = lines.collect::<Vec<_>>().join("\n");
    Ok(())
}

async fn unsettled(agent: &Agent) -> Vec<Card> {
    agent.record.unsettled().await.unwrap_or_else(|error| {
        tracing::warn!("cannot read the unfinished cards: {error:#}");
        Vec::new()
    })
}
