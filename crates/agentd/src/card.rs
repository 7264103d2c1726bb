//! The one writer of a card: each change goes to the record and to every viewer.

use crate::agent::Agent;
use crate::api::{Card, CardState, CardStep, ChatAnswer, Event, Source, StepPhase};
use crate::record::Span;
use contracts::Receipt;
use serde_json::{Value, json};
use std::sync::Arc;
use std::time::Instant;
use tokio::sync::watch;

pub struct OpenCard {
    pub agent: Arc<Agent>,
    pub card: Card,
    /// Said before the outcome: a lowered speed, a broken places file.
    pub notes: Vec<String>,
    received: Instant,
    shown: watch::Sender<Arc<Card>>,
}

impl OpenCard {
    pub fn new(agent: Arc<Agent>, card: Card, received: Instant) -> Self {
        let shown = watch::Sender::new(Arc::new(card.clone()));
        Self { agent, card, notes: Vec::new(), received, shown }
    }

    pub fn subscribe(&self) -> watch::Receiver<Arc<Card>> {
        self.shown.subscribe()
    }

    /// Shows the whole card, with this reply after the notes.
    pub fn show(&mut self, state: CardState, reply: String) {
        self.card.state = state;
        self.card.reply = self.notes.iter().cloned().chain([reply]).collect::<Vec<_>>().join("\n");
        let card = Arc::new(self.card.clone());
        self.agent.record.card(card.clone());
        self.agent.publish(|| Event::Card(card.clone()));
        self.shown.send_replace(card);
        if self.card.source == Source::Robot && state != CardState::Pending {
            self.tell_robot(self.card.reply.clone());
        }
    }

    /// Shows one step alone, so that a long mission is not sent again at each change.
    pub fn show_step(&mut self, index: usize, phase: StepPhase, receipt: Option<Arc<Receipt>>) {
        let step = &mut self.card.steps[index];
        (step.phase, step.receipt) = (phase, receipt);
        let (card_id, step) = (self.card.id.clone(), step.clone());
        self.agent.record.step(card_id.clone(), index, step.clone());
        self.agent.publish(|| Event::Step { card_id, index, step });
    }

    pub fn finish(mut self, state: CardState, reply: String) {
        self.show(state, reply);
        self.agent.metrics.count(&self.card, self.received.elapsed());
        let Card { text, source, body_id, reply, .. } = &self.card;
        let fields = json!({
            "text": text, "source": source, "body_id": body_id, "state": state, "reply": reply,
        });
        self.span("message", self.received, fields);
    }

    /// Traces work that began at `since` and ends now.
    pub fn span(&self, name: &'static str, since: Instant, fields: Value) {
        self.agent.record.span(Span::ending_now(&self.card.id, name, since, fields));
    }

    pub fn tell_robot(&self, text: String) {
        let (agent, body_id) = (self.agent.clone(), self.card.body_id.clone());
        tokio::spawn(async move {
            if let Err(error) = agent.client.say(&body_id, &text).await {
                tracing::debug!(%error, "a reply did not reach /robot_say");
            }
        });
    }
}

impl Card {
    pub fn answer(&self) -> ChatAnswer {
        ChatAnswer {
            reply: self.reply.clone(),
            receipts: self.steps.iter().flat_map(CardStep::receipts).cloned().collect(),
            id: self.id.clone(),
            state: self.state,
        }
    }
}

impl CardStep {
    pub fn planned(label: String, action_id: Option<String>) -> Self {
        let (place, receipt, earlier, estimate_s) = Default::default();
        Self { label, place, action_id, phase: StepPhase::Planned, receipt, earlier, estimate_s }
    }

    pub fn receipts(&self) -> impl Iterator<Item = &Arc<Receipt>> {
        self.earlier.iter().chain(&self.receipt)
    }
}
