//! Edits to places by chat. What would lose something, or may not be meant, waits for a yes.

use super::labels::coordinates;
use super::{mission, narrate, offer, reply};
use crate::agent::Agent;
use crate::api::CardState;
use crate::body::Body;
use crate::card::OpenCard;
use crate::places::{Site, edits};
use crate::wording::{self, phrase};
use contracts::{Problem, code};
use language::{Cast, Heard, Lang, PlaceEdit, Plan, Reading, Step};
use places::{Edit, Edited, Standpoint};
use std::sync::Arc;

/// After a trip there, "forget the kitchen" reads as a stop. With nothing to stop, it is an edit.
pub fn hear(agent: &Agent, body: &Body, text: &str, cast: &Cast) -> Heard {
    let grammar = &agent.site().grammar;
    let mut heard = grammar.hear(text, &body.state().context, cast);
    heard.reading = agent.lessons.book().read(text, heard.reading);
    let is_idle = |body: &Arc<Body>| !body.is_busy() && body.live().condition.at_rest;
    let needless = heard.reading == Reading::Stop { emergency: false }
        && *agent.linked.borrow()
        && agent.bodies().iter().all(is_idle);
    let edit = needless.then(|| grammar.place_edit(text)).flatten();
    Heard { reading: edit.map_or(heard.reading, Reading::Edit), ..heard }
}

pub fn begin(mut card: OpenCard, body: Arc<Body>, asked: PlaceEdit) {
    let (lang, site) = (card.card.lang, card.agent.site());
    card.show(CardState::Pending, String::new());
    let is_known = |name: &str| !site.grammar.called(name).is_empty();
    let (edit, question) = match asked {
        PlaceEdit::Teach { name } | PlaceEdit::Suggest { name } if is_known(&name) => {
            let question = phrase!(lang, "places.ask_move", name = name);
            (Edit::Teach { name, pose: None, replace: true }, Some(question))
        }
        PlaceEdit::Teach { name } => (Edit::Teach { name, pose: None, replace: false }, None),
        PlaceEdit::Suggest { name } => {
            let question = phrase!(lang, "places.ask_teach", name = name);
            (Edit::Teach { name, pose: None, replace: false }, Some(question))
        }
        PlaceEdit::Alias { place, name } => (Edit::Alias { place, name }, None),
        PlaceEdit::Rename { place, name } => (Edit::Rename { place, name }, None),
        PlaceEdit::Forget { place } => {
            let question = phrase!(lang, "places.ask_forget", name = place);
            (Edit::Delete { place }, Some(question))
        }
    };
    if let Some(question) = question {
        return ask(card, &body, question, edit, Plan::default());
    }
    tokio::spawn(async move {
        let robot = edits::standpoint(&card.agent, &body).await;
        let outcome = edits::edit(&card.agent, edit.clone(), robot).await;
        report(card, &body, &edit, outcome);
    });
}

/// The edit keeps the robot's pose and map as they are now, when the user is asked.
fn ask(card: OpenCard, body: &Body, question: String, edit: Edit, then: Plan) {
    offer(&card, body, then);
    let robot = Standpoint::from(&*body.live());
    if let Some(offer) = &mut body.state().offer {
        offer.edit = Some((edit, robot));
    }
    reply(card, body, (CardState::Offering, question));
}

/// Makes the edit that the user said yes to, and then sets off if a trip was waiting for it.
pub fn confirmed(
    mut card: OpenCard,
    body: Arc<Body>,
    (edit, robot): (Edit, Standpoint),
    then: Plan,
) {
    card.show(CardState::Pending, String::new());
    let voided = body.voided.subscribe();
    tokio::spawn(async move {
        let outcome = edits::edit(&card.agent, edit.clone(), robot).await;
        match outcome.is_ok() && !then.steps.is_empty() && !voided.has_changed().unwrap_or(true) {
            true => mission::start(card, body, then),
            false => report(card, &body, &edit, outcome),
        }
    });
}

fn report(card: OpenCard, body: &Body, edit: &Edit, outcome: Result<Edited, Problem>) {
    let lang = card.card.lang;
    let said = match outcome {
        Ok(edited) => (CardState::Done, done(lang, edit, &edited)),
        Err(Problem { error_code, .. }) if error_code == code::BODY_BUSY => {
            (CardState::Refused, phrase!(lang, "places.moving"))
        }
        Err(Problem { error_code, message, .. }) => {
            let cause = narrate::cause(lang, &error_code, &message);
            (CardState::Refused, phrase!(lang, "places.unchanged", cause = cause))
        }
    };
    reply(card, body, said);
}

fn done(lang: Lang, edit: &Edit, edited: &Edited) -> String {
    match edit {
        Edit::Teach { name, .. } => {
            let poses = edited.places.iter().map(|place| coordinates(place.pose));
            phrase!(lang, "places.taught", name = name, pose = wording::list(lang, poses))
        }
        Edit::Rename { place, name } => phrase!(lang, "places.renamed", old = place, name = name),
        Edit::Alias { place, name } => phrase!(lang, "places.aliased", old = place, name = name),
        Edit::Delete { place: name } | Edit::Unalias { name } => {
            phrase!(lang, "places.forgotten", name = name)
        }
        Edit::Bind { .. } => phrase!(lang, "places.bound"),
    }
}

/// The ids of the plan's places that were set on another map than the body's.
pub fn from_another_map(site: &Site, body: &Body, plan: &Plan) -> Vec<String> {
    let (live, mut ids) = (body.live(), Vec::new());
    for step in &plan.steps {
        if let (Step::Goto { place: id }, Some(map)) = (step, &live.map)
            && site.get(id).is_some_and(|place| !place.holds_on(&map.digest))
            && !ids.contains(id)
        {
            ids.push(id.clone());
        }
    }
    ids
}

pub fn ask_about_map(card: OpenCard, body: &Body, plan: Plan, places: Vec<String>) {
    let (lang, site) = (card.card.lang, card.agent.site());
    let located = places.iter().filter_map(|id| {
        Some(format!("{} {}", site.name(id, lang), coordinates(site.get(id)?.pose)))
    });
    let question = phrase!(lang, "places.ask_map", places = wording::list(lang, located));
    ask(card, body, question, Edit::Bind { places }, plan);
}
