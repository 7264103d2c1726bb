//! A model's reading of what the grammar could not read. It is shown, and moves nothing by itself.

use super::{mission, narrate, offer, remarks, reply, stop, unless_voided};
use crate::api::{CardState, CardStep};
use crate::body::Body;
use crate::card::OpenCard;
use crate::model::Consultation;
use crate::wording::{self, phrase};
use language::{Plan, Reading, Reason};
use serde_json::json;
use std::sync::Arc;
use std::time::Instant;

pub fn ask(mut card: OpenCard, body: Arc<Body>, history: Vec<String>) {
    card.show(CardState::Pending, phrase!(card.card.lang, "remark.thinking"));
    let (agent, text, began) = (card.agent.clone(), card.card.text.clone(), Instant::now());
    let consultation = async move {
        let places: Vec<_> = crate::places::names_of(&agent.site().places).collect();
        agent.models.consult(&text, &history, &places, &agent.lessons.book().examples()).await
    };
    unless_voided(card, body, consultation, move |mut card, body, consultation| {
        card.span("model", began, json!(consultation));
        let Consultation { answer, .. } = consultation;
        let lang = card.card.lang;
        match answer {
            Some((model, reading)) => {
                (card.card.understood.model, card.card.understood.reading) = (Some(model), reading);
            }
            None => card.notes.push(phrase!(lang, "remark.model_failed")),
        }
        match card.card.understood.reading.clone() {
            Reading::Plan(plan) => propose(card, &body, plan),
            Reading::Stop { .. } => stop::begin(card, None, false),
            _ => {
                let remark = remarks::remark(&card.agent.site(), lang, &Reason::NotUnderstood);
                reply(card, &body, remark);
            }
        }
    });
}

fn propose(mut card: OpenCard, body: &Arc<Body>, plan: Plan) {
    let lang = card.card.lang;
    match mission::prepare(&card.agent, body, lang, &plan) {
        Ok(prepared) => {
            let steps = prepared.legs.into_iter();
            card.card.steps = steps.map(|leg| CardStep::planned(leg.label, None)).collect();
            offer(&card, body, plan);
            let steps = narrate::labels(lang, &card.card.steps);
            reply(card, body, (CardState::Offering, phrase!(lang, "ask.confirm", steps = steps)));
        }
        Err(refusal) => {
            let text = wording::sentences(lang, [phrase!(lang, "ask.past_limit"), refusal]);
            reply(card, body, (CardState::Refused, text));
        }
    }
}
