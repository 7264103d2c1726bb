//! Answers from memory. Each holds for the body's present mode and map, and says how much it rests on.

use super::answers::{AT_PLACE_M, age};
use super::labels::{coordinates, destination};
use super::steps::{self, NAVIGATE};
use super::{narrate, sight};
use crate::agent::Agent;
use crate::body::Body;
use crate::places::Site;
use crate::wording::{self, number, phrase};
use anyhow::Result;
use contracts::api::BodyStatus;
use contracts::{Command, Pose, Timestamp};
use language::{Lang, Question, Thing};
use memory::{Estimate, Fact, Finding, Recall, Scope, Tally};

const GOALS_NAMED: usize = 3;

pub async fn answer(
    agent: &Agent,
    body: &Body,
    status: &BodyStatus,
    lang: Lang,
    question: &Question,
) -> String {
    let Some(recall) = &agent.recall else { return phrase!(lang, "recall.off") };
    let Some(scope) = Scope::of(status) else { return phrase!(lang, "recall.no_scope") };
    let asked = Asked { recall, scope, status, site: &agent.site(), lang };
    let answer = match question {
        Question::TimeTo { place } => asked.time_to(place, usual_speed_mps(body)).await,
        Question::Reliability { place } => asked.record_of(place).await,
        Question::LastSeen { thing } => asked.last_seen(thing).await,
        Question::MostFailures { today } => asked.failures(today.then(|| agent.midnight())).await,
        _ if status.action.is_none() && body.is_busy() => Ok(phrase!(lang, "answer.between_steps")),
        _ => asked.time_left().await,
    };
    match answer {
        Ok(text) => narrate::in_mode(lang, status.mode, &text),
        Err(error) => phrase!(lang, "recall.unreadable", error = format!("{error:#}")),
    }
}

fn usual_speed_mps(body: &Body) -> f64 {
    let state = body.state();
    let navigate = state.capabilities.iter().find(|it| it.capability_id == NAVIGATE);
    navigate.map_or(0.0, |it| steps::limit(it, "nav_speed_mps"))
}

struct Asked<'a> {
    recall: &'a Recall,
    scope: Scope,
    status: &'a BodyStatus,
    site: &'a Site,
    lang: Lang,
}

impl Asked<'_> {
    async fn time_to(&self, place: &str, speed_mps: f64) -> Result<String> {
        let is_here = |pose: Pose| {
            self.status
                .condition
                .best_pose()
                .is_some_and(|here| here.distance_to(pose) <= AT_PLACE_M)
        };
        match self.site.get(place) {
            Some(known) if is_here(known.pose) => {
                Ok(phrase!(self.lang, "recall.there", place = self.site.name(place, self.lang)))
            }
            Some(known) => self.estimate(known.pose, speed_mps).await,
            None => Ok(super::answers::known_places(self.site, self.lang)),
        }
    }

    async fn time_left(&self) -> Result<String> {
        match self.status.action.as_ref().and_then(|action| action.command) {
            Some(Command::Navigate { target, speed_mps }) => self.estimate(target, speed_mps).await,
            _ => Ok(phrase!(self.lang, "recall.no_trip")),
        }
    }

    async fn estimate(&self, to: Pose, speed_mps: f64) -> Result<String> {
        let (lang, place) = (self.lang, destination(self.site, self.lang, to));

        let Some(Estimate { seconds, fact }) =
            self.recall.fresh_estimate(self.status, to, speed_mps).await?
        else {
            return Ok(phrase!(lang, "recall.no_time", place = place));
        };
        let is_own = matches!(fact.finding, Finding::TripTime { .. });
        let key = if is_own { "recall.trip_time" } else { "recall.paced_time" };
        let time = match seconds {
            ..10.0 => phrase!(lang, "recall.seconds", count = number(seconds, 1)),
            ..120.0 => phrase!(lang, "recall.seconds", count = seconds.round()),
            _ => phrase!(lang, "recall.minutes", count = (seconds / 60.0).round()),
        };
        Ok(phrase!(lang, key, place = place, time = time, count = fact.action_ids.len()))
    }

    async fn record_of(&self, id: &str) -> Result<String> {
        let (lang, scope, place) = (self.lang, self.scope.clone(), self.site.name(id, self.lang));
        let Some(pose) = self.site.get(id).map(|known| known.pose) else {
            return Ok(super::answers::known_places(self.site, lang));
        };
        let fact = self.recall.ask(move |memory| memory.place(&scope, pose)).await?;
        let Some(Finding::Place { tries, failures, typical_error_m, .. }) =
            fact.map(|it| it.finding)
        else {
            return Ok(phrase!(lang, "recall.never_tried", place = place));
        };
        let record = phrase!(
            lang,
            "recall.record",
            place = place,
            tries = tries,
            reached = tries - failures
        );
        let error = typical_error_m.map(|it| phrase!(lang, "recall.error", metres = number(it, 2)));
        Ok(wording::sentences(lang, [record].into_iter().chain(error)))
    }

    async fn last_seen(&self, thing: &Thing) -> Result<String> {
        let (lang, scope, wanted) = (self.lang, self.scope.clone(), thing.clone());
        let is_wanted =
            move |label: &str| Thing::labelled(label).is_some_and(|it| wanted.covers(&it));
        let fact = self.recall.ask(move |memory| memory.last_seen(&scope, is_wanted)).await?;
        let Some(Fact { finding: Finding::Sighting { label, x, y, seen_at, .. }, faded, .. }) =
            fact
        else {
            return Ok(phrase!(lang, "recall.never_seen", thing = sight::name(lang, thing)));
        };
        let thing = sight::name(lang, &Thing::labelled(&label).unwrap_or(thing.clone()));
        let spot = self.spot(Pose::new(x, y, 0.0));
        let seen =
            phrase!(lang, "recall.seen", thing = thing, spot = spot, time = age(lang, seen_at));
        Ok(wording::sentences(
            lang,
            [seen].into_iter().chain(faded.then(|| phrase!(lang, "recall.gone"))),
        ))
    }

    async fn failures(&self, since: Option<Timestamp>) -> Result<String> {
        let (lang, scope) = (self.lang, self.scope.clone());
        let failures =
            self.recall.ask(move |it| it.failures(&scope, since.unwrap_or_default())).await?;
        let when = phrase!(lang, if since.is_some() { "recall.today" } else { "recall.ever" });
        if failures.goals.is_empty() {
            return Ok(phrase!(lang, "recall.no_failures", when = when));
        }
        let goals = failures.goals.iter().take(GOALS_NAMED).map(|&Tally { pose, count }| {
            let place = memory::place_at(&self.site.places, &self.scope.map, pose);
            let place = place.map_or(coordinates(pose), |it| self.site.name(&it.id, lang).into());
            phrase!(lang, "recall.tally", place = place, count = count)
        });
        let goals =
            phrase!(lang, "recall.failures", when = when, goals = wording::list(lang, goals));
        let spot = failures.spots.first().map(|&Tally { pose, count }| {
            phrase!(lang, "recall.gave_up", spot = self.spot(pose), count = count)
        });
        Ok(wording::sentences(lang, [goals].into_iter().chain(spot)))
    }

    fn spot(&self, pose: Pose) -> String {
        let (lang, at) = (self.lang, coordinates(pose));
        let Some((place, metres)) = self.site.nearest(pose) else { return at };
        let place = self.site.name(&place.id, lang);
        phrase!(lang, "recall.spot", pose = at, place = place, metres = number(metres, 1))
    }
}
