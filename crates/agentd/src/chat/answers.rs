//! Answers to questions, from the body's live state and the ledger.

use super::labels::{command_label, coordinates, degrees, point};
use super::{battery, mission, narrate, recollections, steps};
use crate::agent::{Agent, lock};
use crate::body::Body;
use crate::places::Site;
use crate::wording::{self, number, phrase};
use contracts::api::{BodyStatus, Phase};
use contracts::{Command, Receipt, Timestamp};
use language::{Lang, Question};
use serde::Deserialize;
use std::sync::Arc;

const PLACES_NAMED: usize = 20;
const RECEIPTS_SEARCHED: usize = 50;
/// Within this of a place, the robot says that it is there.
pub const AT_PLACE_M: f64 = 0.3;

/// With several bodies, a line for each, after its name.
pub async fn answer_each(
    agent: &Agent,
    bodies: &[Arc<Body>],
    lang: Lang,
    question: &Question,
) -> Result<String, client::Error> {
    let mut lines = Vec::new();
    for body in bodies {
        let text = answer(agent, body, lang, question).await?;
        lines.push(match bodies.len() {
            1 => text,
            _ => phrase!(lang, "answer.of_body", body = body.name(lang), answer = text),
        });
    }
    Ok(lines.join("\n"))
}

async fn answer(
    agent: &Agent,
    body: &Arc<Body>,
    lang: Lang,
    question: &Question,
) -> Result<String, client::Error> {
    let site = agent.site();
    // The pushed status may trail the receipt that the user has just seen.
    let mut bodies = agent.client.status().await?.bodies.into_iter();
    let fresh = bodies.find(|status| status.body_id == body.id);
    let status = fresh.unwrap_or_else(|| BodyStatus::clone(&body.live()));
    let asked = Asked { agent, body, site: &site, lang, status };
    Ok(match question {
        Question::WhereAreYou => asked.live([asked.position()]),
        Question::Status => asked.live([asked.activity().unwrap_or_else(|| asked.readiness())]),
        Question::Arrived => match asked.activity() {
            Some(activity) => asked.live([phrase!(lang, "answer.not_yet"), activity]),
            None => asked.last_action().await? + "\n" + &asked.live([asked.position()]),
        },
        Question::LastAction => asked.last_action().await?,
        Question::WhyFailed => asked.last_failure().await?,
        Question::Abilities => asked.abilities(),
        Question::ListPlaces => known_places(&site, lang),
        Question::WhereIs { place } | Question::DistanceTo { place } => asked.way_to(place),
        Question::Battery => asked.live([battery::answer(lang, &asked.status)]),
        Question::TimeTo { .. }
        | Question::TimeLeft
        | Question::MostFailures { .. }
        | Question::Reliability { .. }
        | Question::LastSeen { .. } => {
            recollections::answer(agent, body, &asked.status, lang, question).await
        }
    })
}

pub fn known_places(site: &Site, lang: Lang) -> String {
    let names = site.places.iter().take(PLACES_NAMED).map(|place| site.name(&place.id, lang));
    let key = match site.places.len() {
        0 => "answer.no_places",
        1..=PLACES_NAMED => "answer.places",
        _ => "answer.more_places",
    };
    phrase!(lang, key, count = site.places.len(), places = wording::list(lang, names))
}

/// A command that works on this site.
pub fn example(site: &Site, lang: Lang) -> String {
    // The first place is usually the one where the robot starts.
    match site.places.get(1).or(site.places.first()) {
        Some(place) => phrase!(lang, "remark.example_go", place = site.name(&place.id, lang)),
        None => phrase!(lang, "remark.example_move"),
    }
}

struct Asked<'a> {
    agent: &'a Agent,
    body: &'a Arc<Body>,
    site: &'a Site,
    lang: Lang,
    status: BodyStatus,
}

impl Asked<'_> {
    fn live(&self, parts: impl IntoIterator<Item = String>) -> String {
        narrate::in_mode(self.lang, self.status.mode, &wording::sentences(self.lang, parts))
    }

    fn position(&self) -> String {
        let lang = self.lang;
        let tool = self.status.condition.readings.get(contracts::TOOL_READING);
        if let Some(tool) = tool.and_then(|tool| Deserialize::deserialize(tool).ok()) {
            return phrase!(lang, "answer.tool", point = point(tool));
        }
        let Some(here) = self.status.condition.best_pose() else {
            return phrase!(lang, "answer.no_pose");
        };
        let (pose, heading) = (coordinates(here), degrees(here.yaw).round() + 0.0);
        let Some((place, metres)) = self.site.nearest(here) else {
            return phrase!(lang, "answer.pose", pose = pose, degrees = heading);
        };
        let key = if metres <= AT_PLACE_M { "answer.at" } else { "answer.near" };
        let (place, metres) = (self.site.name(&place.id, lang), number(metres, 2));
        phrase!(lang, key, pose = pose, degrees = heading, place = place, metres = metres)
    }

    /// `None` when idle.
    fn activity(&self) -> Option<String> {
        let lang = self.lang;
        let Some(action) = &self.status.action else {
            let in_mission = self.body.state().mission.is_some();
            return in_mission.then(|| phrase!(lang, "answer.between_steps"));
        };
        let doing = action.command.map(|command| {
            phrase!(lang, "answer.doing", step = command_label(self.site, lang, command))
        });
        let progress = match (action.phase, action.command, action.remaining) {
            (Phase::AwaitingApproval, ..) => {
                Some(phrase!(lang, "mission.approval", url = lock(&self.agent.console_url).clone()))
            }
            (Phase::Stopping, ..) => Some(phrase!(lang, "stop.sending")),
            (_, Some(Command::Turn { .. }), Some(left)) => {
                Some(phrase!(lang, "answer.left_deg", degrees = degrees(left.abs())))
            }
            (.., left) => left.map(|left| phrase!(lang, "answer.left_m", metres = number(left, 2))),
        };
        Some(wording::sentences(lang, doing.into_iter().chain(progress)))
    }

    fn readiness(&self) -> String {
        let lang = self.lang;
        let Some(problem) = &self.status.not_ready else { return phrase!(lang, "answer.idle") };
        let cause = narrate::cause(lang, &problem.error_code, &problem.message);
        wording::sentences(lang, [phrase!(lang, "answer.not_ready"), cause])
    }

    async fn receipts(&self) -> Result<Vec<Receipt>, client::Error> {
        let mut receipts = self.agent.client.receipts(&self.body.id, RECEIPTS_SEARCHED).await?;
        // Other callers' dry runs are nothing that the robot did.
        let mode = self.status.mode;
        receipts.retain(|receipt| receipt.execution_mode.touches_body() || !mode.touches_body());
        Ok(receipts)
    }

    fn recall(&self, key: &str, receipt: &Receipt) -> String {
        let label = narrate::label(self.site, self.lang, receipt);
        let account = narrate::receipt(self.site, self.lang, &label, None, receipt);
        phrase!(self.lang, key, time = age(self.lang, receipt.finished_at), account = account)
    }

    async fn last_action(&self) -> Result<String, client::Error> {
        Ok(match self.receipts().await?.first() {
            Some(receipt) => self.recall("answer.last", receipt),
            None => phrase!(self.lang, "answer.nothing_yet"),
        })
    }

    async fn last_failure(&self) -> Result<String, client::Error> {
        let refused = self.body.state().refused.clone();
        let again = refused.map(|plan| mission::prepare(self.agent, self.body, self.lang, &plan));
        if let Some(Err(refusal)) = again {
            return Ok(refusal);
        }
        let receipts = self.receipts().await?;
        Ok(match receipts.iter().find(|receipt| !receipt.final_state.is_success()) {
            Some(receipt) => self.recall("answer.last_failure", receipt),
            None if receipts.is_empty() => phrase!(self.lang, "answer.nothing_yet"),
            None => phrase!(self.lang, "answer.no_failure", count = receipts.len()),
        })
    }

    fn abilities(&self) -> String {
        let anyone = |id| self.agent.bodies().iter().any(|body| body.can(id));
        let others = [
            (steps::DOCK, "answer.can_dock"),
            (steps::OBSERVE, "answer.can_look"),
            (steps::REACH, "answer.can_reach"),
        ]
        .map(|(id, key)| anyone(id).then(|| phrase!(self.lang, key)));
        let (lang, state) = (self.lang, self.body.state());
        let has = |id| state.capabilities.iter().find(|known| known.capability_id == id);
        let abilities = [
            has(steps::NAVIGATE).map(|_| phrase!(lang, "answer.can_go")),
            has(steps::MOVE).map(|known| {
                phrase!(lang, "answer.can_move", metres = steps::limit(known, "max_move_m"))
            }),
            has(steps::TURN).map(|known| {
                let limit = degrees(steps::limit(known, "max_turn_rad"));
                phrase!(lang, "answer.can_turn", degrees = limit)
            }),
            Some(phrase!(lang, "answer.can_wait")),
        ];
        let abilities = wording::list(lang, abilities.into_iter().chain(others).flatten());
        phrase!(lang, "answer.abilities", abilities = abilities, example = example(self.site, lang))
    }

    fn way_to(&self, id: &str) -> String {
        let lang = self.lang;
        let Some(place) = self.site.get(id) else { return known_places(self.site, lang) };
        let name = self.site.name(id, lang);
        let distance = match self.status.condition.best_pose() {
            Some(here) => {
                phrase!(lang, "answer.distance", metres = number(here.distance_to(place.pose), 2))
            }
            None => phrase!(lang, "answer.no_pose"),
        };
        let at = phrase!(lang, "answer.where_is", place = name, pose = coordinates(place.pose));
        self.live([at, distance])
    }
}

/// How long ago that was, which needs no time zone.
pub fn age(lang: Lang, then: Timestamp) -> String {
    let now = Timestamp::from(std::time::SystemTime::now());
    let (key, count) = match (now.0 - then.0).max(0) / 1000 {
        seconds @ ..120 => ("ago.seconds", seconds),
        seconds @ ..7200 => ("ago.minutes", seconds / 60),
        seconds @ ..172_800 => ("ago.hours", seconds / 3600),
        seconds => ("ago.days", seconds / 86_400),
    };
    phrase!(lang, key, count = count)
}
