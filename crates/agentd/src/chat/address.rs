//! Which body a message is for. Where two could do what is asked and neither is named, it asks.

use super::itinerary::capability_for;
use super::steps::{NAVIGATE, REACH};
use super::{OFFER_STANDS, teaching};
use crate::agent::{Agent, lock};
use crate::body::{Body, Halt};
use crate::wording::{self, phrase};
use contracts::Problem;
use language::{Cast, Choice, Lang, PlaceEdit, PlaceNames, Plan, Question, Reading, Reason, Step};
use std::sync::Arc;
use std::time::Instant;
use tokio::sync::watch;

/// The part of the conversation that belongs to no one body.
#[derive(Default)]
pub struct Floor {
    cast: Arc<Cast>,
    /// The body that was last given a command, or that last asked something.
    holder: Option<String>,
    /// The holder asked back, so the next message is for it.
    awaits_answer: bool,
    open: Option<Arc<Open>>,
}

/// A question that only the next message can answer.
struct Open {
    options: Options,
    body: Arc<Body>,
    voided: watch::Receiver<Halt>,
    expires: Instant,
}

pub enum Options {
    /// For the command in `text`.
    Bodies { text: String, bodies: Vec<Arc<Body>> },
    /// The plan for each thing that was listed, and the choices that mean it.
    Things(Vec<(Vec<Choice>, Plan)>),
}

pub struct Routed {
    pub body: Arc<Body>,
    pub reading: Reading,
    /// The words named the body.
    pub named: bool,
    /// If there are several: the bodies that a command could be for, or that a question is put to.
    pub among: Vec<Arc<Body>>,
}

pub fn learn_names(agent: &Agent) {
    let names =
        |body: Arc<Body>| PlaceNames { id: body.id.clone(), names: body.live().names.clone() };
    let arms = having(agent, REACH).iter().map(|body| body.id.clone()).collect();
    let cast = Cast::new(agent.bodies().into_iter().map(names), arms, agent.targets.names());
    lock(&agent.floor).cast = Arc::new(cast);
}

/// Changes nothing. `body_id` is the request's, which a name in the text overrules.
pub fn route(agent: &Agent, text: &str, body_id: Option<&str>) -> Result<Routed, Problem> {
    let floor = lock(&agent.floor);
    let (cast, open) = (floor.cast.clone(), floor.open.clone());
    let holder = agent.body(floor.holder.as_deref()).or_else(|_| agent.body(None))?;
    let asked_back = floor.awaits_answer.then(|| holder.clone());
    drop(floor);
    let given = body_id.map(|id| agent.body(Some(id))).transpose()?;
    let hear = |body: &Body, text: &str| teaching::hear(agent, body, text, &cast);
    let settled = |body, reading| Routed { body, reading, named: false, among: Vec::new() };

    let chosen = asked_back.or(given);
    let first = chosen.clone().unwrap_or_else(|| holder.clone());
    let heard = hear(&first, text);
    let stops = matches!(heard.reading, Reading::Stop { .. });
    let read_for = |body: &Arc<Body>| match stops || Arc::ptr_eq(body, &first) {
        true => heard.reading.clone(),
        false => hear(body, text).reading,
    };
    if let Some(open) = open.filter(|open| !stops && open.stands()) {
        let choice = Choice::read(text);
        match &open.options {
            Options::Bodies { text: command, bodies } => {
                let named = cast.named(text);
                let meant = bodies.iter().zip(1..).find(|(body, nth)| match &named {
                    Some(id) => body.id == *id,
                    None => choice == Some(Choice::Nth(*nth)),
                });
                if let Some((body, _)) = meant {
                    return Ok(settled(body.clone(), hear(body, command).reading));
                }
            }
            Options::Things(things) => {
                let meant =
                    things.iter().find(|(ways, _)| choice.is_some_and(|it| ways.contains(&it)));
                if let Some((_, plan)) = meant {
                    return Ok(settled(open.body.clone(), Reading::Plan(plan.clone())));
                }
            }
        }
    }
    if let Some(id) = &heard.body {
        let body = agent.body(Some(id))?;
        let mut reading = read_for(&body);
        // What the named body cannot do is refused, never passed on to another.
        if let Reading::Plan(plan) = &mut reading {
            *plan = for_body(plan, &body);
        }
        let among = unclear(agent, &reading, Some(&body));
        return Ok(Routed { body, reading, named: true, among });
    }
    if matches!(heard.reading, Reading::Confirm(_)) && holder.state().offer.is_some() {
        return Ok(settled(holder, heard.reading.clone()));
    }
    let able = able_bodies(agent, &heard.reading);
    let is_able = |body: &&Arc<Body>| able.is_empty() || able.iter().any(|it| it.id == body.id);
    let body = Some(&first).filter(is_able).or(able.first()).unwrap_or(&first).clone();
    let among = match heard.reading {
        Reading::Question(
            Question::WhereAreYou
            | Question::Status
            | Question::Battery
            | Question::TimeTo { .. }
            | Question::TimeLeft
            | Question::Reliability { .. }
            | Question::MostFailures { .. }
            | Question::LastSeen { .. },
        ) => {
            if chosen.is_none() {
                able
            } else {
                Vec::new()
            }
        }
        _ => unclear(agent, &heard.reading, chosen.as_deref()),
    };
    Ok(Routed { reading: read_for(&body), body, named: false, among })
}

/// The plan with its first steps bound to this body.
pub fn for_body(plan: &Plan, body: &Body) -> Plan {
    let by = Step::By { body: Some(body.id.clone()) };
    let lead = Some(by).filter(|by| plan.steps.first() != Some(by));
    Plan { steps: lead.into_iter().chain(plan.steps.iter().cloned()).collect(), ..*plan }
}

/// The capabilities that a command needs of bodies that it does not name.
fn needs(reading: &Reading) -> Vec<&'static str> {
    match reading {
        Reading::Plan(plan) => {
            let mut named = false;
            let need = |step: &Step| {
                if let Step::By { body } = step {
                    named = body.is_some();
                }
                capability_for(step).filter(|_| !named)
            };
            plan.steps.iter().filter_map(need).collect()
        }
        Reading::Ask(_) | Reading::Edit(PlaceEdit::Teach { .. }) => vec![NAVIGATE],
        _ => Vec::new(),
    }
}

/// Empty if any body will do.
fn able_bodies(agent: &Agent, reading: &Reading) -> Vec<Arc<Body>> {
    let capability = match reading {
        Reading::Question(Question::LastAction | Question::WhyFailed | Question::Arrived) => None,
        Reading::Question(_) | Reading::Edit(_) => Some(NAVIGATE),
        Reading::NoMotion(Reason::NotUnderstood | Reason::Mentions { .. }) => Some(NAVIGATE),
        _ => needs(reading).first().copied(),
    };
    capability.map(|id| having(agent, id)).unwrap_or_default()
}

fn having(agent: &Agent, capability: &str) -> Vec<Arc<Body>> {
    agent.bodies().into_iter().filter(|body| body.can(capability)).collect()
}

/// The bodies to choose from, if a step could go to several and the chosen one is not among them.
fn unclear(agent: &Agent, reading: &Reading, chosen: Option<&Body>) -> Vec<Arc<Body>> {
    let open = needs(reading).into_iter().filter(|id| !chosen.is_some_and(|body| body.can(id)));
    open.map(|id| having(agent, id)).find(|able| able.len() > 1).unwrap_or_default()
}

/// Takes in a message that is being acted on. It ends every question that was open.
pub fn note(agent: &Agent, routed: &Routed) {
    let mut floor = lock(&agent.floor);
    let previous = floor.holder.as_deref().filter(|id| *id != routed.body.id);
    if let Some(previous) = previous.and_then(|id| agent.body(Some(id)).ok()) {
        previous.state().offer = None;
    }
    floor.open = None;
    floor.awaits_answer = matches!(routed.reading, Reading::Ask(_)) && routed.among.is_empty();
    if matches!(routed.reading, Reading::Plan(_) | Reading::Ask(_)) {
        floor.holder = Some(routed.body.id.clone());
    }
}

/// The next yes or no is for this body.
pub fn give_floor(agent: &Agent, body: &Body) {
    lock(&agent.floor).holder = Some(body.id.clone());
}

pub fn leave_open(agent: &Agent, body: &Arc<Body>, options: Options) {
    let (voided, expires) = (body.voided.subscribe(), Instant::now() + OFFER_STANDS);
    lock(&agent.floor).open = Some(Arc::new(Open { options, body: body.clone(), voided, expires }));
}

pub fn which_body(lang: Lang, bodies: &[Arc<Body>]) -> String {
    let names = wording::list(lang, bodies.iter().map(|body| body.name(lang)));
    phrase!(lang, "ask.which_body", bodies = names)
}

impl Open {
    fn stands(&self) -> bool {
        Instant::now() < self.expires && !self.voided.has_changed().unwrap_or(true)
    }
}
