//! The path of a message: a stop first, then the grammar, and only then a model.

pub mod address;
mod answers;
mod battery;
mod itinerary;
pub mod labels;
mod mission;
mod narrate;
mod recollections;
pub mod recovery;
mod remarks;
mod sight;
mod steps;
pub mod stop;
mod suggestion;
mod teaching;

use crate::agent::Agent;
use crate::api::{Card, CardState, ChatRequest, Source, Understood};
use crate::body::{Body, Halt, Offer};
use crate::card::OpenCard;
use crate::wording::phrase;
use address::{Options, Routed};
use contracts::{Problem, code};
use language::{Lang, MAX_CHARACTERS, Plan, Question, Reading, Reason};
use serde_json::json;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};
use tokio::sync::watch;

const OFFER_STANDS: Duration = Duration::from_secs(120);
const UTTERANCES_REMEMBERED: usize = 4;

/// Takes a message and returns its card as it changes. Awaits nothing, so messages take effect in
/// the order in which they came.
pub fn accept(
    agent: &Arc<Agent>,
    request: ChatRequest,
    source: Source,
) -> Result<watch::Receiver<Arc<Card>>, Problem> {
    let received = Instant::now();
    let ChatRequest { text, body_id, reply_to, .. } = request;
    let routed = address::route(agent, &text, body_id.as_deref())?;
    let (body, reading) = (routed.body.clone(), &routed.reading);
    if !matches!(reading, Reading::Stop { .. }) {
        check_text(&text)?;
        agent.admit()?;
    }
    let card = Card {
        id: uuid::Uuid::now_v7().to_string(),
        at: SystemTime::now().into(),
        body_id: body.id.clone(),
        source,
        lang: Lang::of(&text),
        text: text.chars().take(MAX_CHARACTERS).collect(),
        understood: Understood {
            model: None,
            lesson: None,
            reading: reading.clone(),
            answers: None,
        },
        state: CardState::Pending,
        steps: Vec::new(),
        reply: String::new(),
    };
    let mut card = OpenCard::new(agent.clone(), card, received);
    let changes = card.subscribe();

    if let Reading::Stop { emergency } = *reading {
        stop::begin(card, routed.named.then_some(body), emergency);
    } else if agent.places.is_stale() || !*agent.linked.borrow() {
        let agent = agent.clone();
        let caught_up = async move {
            tokio::join!(crate::places::refresh(&agent), crate::link::retry_now(&agent));
        };
        card.show(CardState::Pending, String::new());
        unless_voided(card, body, caught_up, move |card, _, ()| {
            let again = address::route(&card.agent, &card.card.text, body_id.as_deref());
            act(card, again.unwrap_or(routed), reply_to, received);
        });
    } else {
        act(card, routed, reply_to, received);
    }
    Ok(changes)
}

fn check_text(text: &str) -> Result<(), Problem> {
    if text.trim().is_empty() {
        return Err(code::BAD_REQUEST.because("the message is empty"));
    }
    if text.chars().count() > MAX_CHARACTERS {
        let message = format!("a message may have {MAX_CHARACTERS} characters at most");
        return Err(code::TOO_LARGE.because(message));
    }
    Ok(())
}

fn act(mut card: OpenCard, routed: Routed, reply_to: Option<String>, received: Instant) {
    address::note(&card.agent, &routed);
    let (lang, Routed { body, reading, named, among }) = (card.card.lang, routed);
    (card.card.body_id, card.card.understood.reading) = (body.id.clone(), reading.clone());
    let book = card.agent.lessons.book();
    let taught = book.phrase(&card.card.text).filter(|(_, learned)| *learned == reading);
    card.card.understood.lesson = taught.map(|(version, _)| *version);
    card.span("understand", received, json!({"reading": reading}));
    let places = card.agent.places.current();
    card.notes.extend(places.problem.map(|why| phrase!(lang, "plan.old_places", problem = why)));

    let mut state = body.state();
    // An offer stands only until the next message, so that a yes cannot mean something else.
    let offer = state.offer.take();
    if !among.is_empty() && !matches!(reading, Reading::Question(_)) {
        drop(state);
        let question = address::which_body(lang, &among);
        let options = Options::Bodies { text: card.card.text.clone(), bodies: among };
        address::leave_open(&card.agent, &body, options);
        return card.finish(CardState::Asking, question);
    }
    let history = Vec::from(state.history.clone());
    if state.history.len() == UTTERANCES_REMEMBERED {
        state.history.pop_front();
    }
    state.history.push_back(card.card.text.clone());
    // A plan joins the context only if it is taken on.
    if !matches!(reading, Reading::Plan(_)) {
        state.context.note(&reading);
    }
    drop(state);
    // A question or a thank-you leaves alone a command that is on its way; all else replaces it.
    if !matches!(
        reading,
        Reading::Question(_) | Reading::NoMotion(Reason::Thanks | Reason::Greeting)
    ) {
        body.voided.send_replace(Halt::Replaced);
    }

    match reading {
        Reading::Stop { emergency } => stop::begin(card, named.then_some(body), emergency),
        Reading::Plan(plan) if plan.replaces && body.is_busy() => stop::replace(card, body, plan),
        Reading::Plan(plan) => mission::start(card, body, plan),
        Reading::Confirm(yes) => {
            let meant = |offer: &Offer| reply_to.is_none_or(|id| id == offer.card_id);
            confirm(card, body, offer.filter(meant), yes);
        }
        Reading::Edit(edit) => teaching::begin(card, body, edit),
        Reading::Question(question) if among.is_empty() => answer(card, vec![body], question),
        Reading::Question(question) => answer(card, among, question),
        Reading::Ask(clarification) => {
            let question = remarks::ask_back(&places.site, lang, &clarification);
            reply(card, &body, (CardState::Asking, question));
        }
        Reading::NoMotion(Reason::NotUnderstood) if !card.agent.models.is_empty() => {
            suggestion::ask(card, body, history);
        }
        Reading::NoMotion(reason) => {
            reply(card, &body, remarks::remark(&places.site, lang, &reason))
        }
    }
}

/// The steps that a plan would take now. The error is why it could not start.
pub fn plan_in_words(agent: &Agent, lang: Lang, plan: &Plan) -> Result<String, String> {
    let body = agent.body(None).map_err(|problem| problem.message)?;
    let legs = mission::prepare(agent, &body, lang, plan)?.legs;
    Ok(crate::wording::join(lang, "join.steps", legs.iter().map(|leg| &leg.label)))
}

/// Ends a card that started nothing. Whoever speaks to a moving robot learns how to stop it.
fn reply(card: OpenCard, body: &Body, (state, mut text): (CardState, String)) {
    if body.is_busy() {
        text = text + "\n" + &phrase!(card.card.lang, "remark.still_busy");
    }
    card.finish(state, text);
}

fn offer(card: &OpenCard, body: &Body, plan: Plan) {
    address::give_floor(&card.agent, body);
    let expires = Instant::now() + OFFER_STANDS;
    body.state().offer = Some(Offer { card_id: card.card.id.clone(), plan, edit: None, expires });
}

fn confirm(mut card: OpenCard, body: Arc<Body>, offer: Option<Offer>, yes: bool) {
    let lang = card.card.lang;
    let Some(offer) = offer.filter(|offer| Instant::now() < offer.expires) else {
        return reply(card, &body, (CardState::Refused, phrase!(lang, "ask.nothing_offered")));
    };
    card.card.understood.answers = Some(offer.card_id);
    match (yes, offer.edit) {
        (true, None) => mission::start(card, body, offer.plan),
        (true, Some(edit)) => teaching::confirmed(card, body, edit, offer.plan),
        (false, _) => reply(card, &body, (CardState::Answered, phrase!(lang, "ask.declined"))),
    }
}

fn answer(mut card: OpenCard, bodies: Vec<Arc<Body>>, question: Question) {
    let lang = card.card.lang;
    card.show(CardState::Pending, phrase!(lang, "answer.looking"));
    tokio::spawn(async move {
        match answers::answer_each(&card.agent, &bodies, lang, &question).await {
            Ok(text) => card.finish(CardState::Answered, text),
            Err(_) => card.finish(CardState::Failed, phrase!(lang, "answer.no_daemon")),
        }
    });
}

/// Runs `then` after `work`, unless a stop or a newer command comes first.
fn unless_voided<T: Send + 'static>(
    card: OpenCard,
    body: Arc<Body>,
    work: impl Future<Output = T> + Send + 'static,
    then: impl FnOnce(OpenCard, Arc<Body>, T) + Send + 'static,
) {
    let mut voided = body.voided.subscribe();
    tokio::spawn(async move {
        let done = tokio::select! {
            biased;
            _ = voided.changed() => None,
            done = work => Some(done),
        };
        match done {
            Some(done) => then(card, body, done),
            None => {
                let (state, reply) = body.voided.borrow().outcome(card.card.lang);
                card.finish(state, reply);
            }
        }
    });
}
