//! The tools that read the memory.

use crate::look::all_places;
use crate::reply::{Answer, Reply, setting};
use crate::server::{Server, choose, read};
use contracts::{Problem, code};
use memory::{Fact, Scope};
use places::spoken;
use rmcp::model::JsonObject;
use serde::Deserialize;
use serde_json::json;

const MAX_FACTS: usize = 50;

fn unreadable(error: anyhow::Error) -> Problem {
    code::OVERLOADED.because(format!("The memory cannot be read: {error:#}"))
}

pub async fn facts(server: &Server, fields: JsonObject) -> Answer {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Ask {
        about: Option<String>,
        body_id: Option<String>,
    }
    let Ask { about, body_id } = read(fields)?;
    let (status, places) = (server.client.status().await?, all_places(server).await?);
    let body = choose(&status.bodies, body_id.as_deref(), |body| body.map.is_some())?;
    let about = about.unwrap_or_default();
    // The facts name a place by its id.
    let about = spoken(crate::places::find(&places, &about).map_or(&about, |place| &place.id));
    let scope = Scope::of(body);
    let facts = server.recall.ask(move |memory| {
        let is_wanted = |fact: &Fact| {
            Some(&fact.scope) == scope.as_ref()
                && spoken(&fact.clone().describe(&places).text).contains(&about)
        };
        let facts = memory.facts_where(MAX_FACTS, is_wanted)?;
        Ok(facts.into_iter().map(|fact| fact.describe(&places)).collect::<Vec<_>>())
    });
    let facts = facts.await.map_err(unreadable)?;
    let (count, mode) = (facts.len(), setting(body.mode));
    let summary = format!(
        "Facts for {} in {mode}, newest first: {count}. Do not rely on a faded one.",
        body.body_id
    );
    Ok(Reply::new(summary, json!({"facts": facts})))
}

pub async fn estimate(server: &Server, fields: JsonObject) -> Answer {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Ask {
        place: String,
        speed_mps: Option<f64>,
        body_id: Option<String>,
    }
    let Ask { place, speed_mps, body_id } = read(fields)?;
    let (status, offers) = tokio::try_join!(server.client.status(), server.client.capabilities())?;
    let body = choose(&status.bodies, body_id.as_deref(), |body| body.map.is_some())?;
    let places = all_places(server).await?;
    let place = crate::places::find(&places, &place)?;
    let mut own = offers.iter().filter(|offer| offer.body_id == body.body_id);
    let speed_mps =
        speed_mps.or_else(|| own.find_map(|it| it.limits.get("nav_speed_mps").copied()));
    let estimate = server.recall.fresh_estimate(body, place.pose, speed_mps.unwrap_or(0.0));
    let estimate = estimate.await.map_err(unreadable)?;
    let summary = match &estimate {
        Some(it) => format!("About {:.1} s to {} in {}.", it.seconds, place.id, setting(body.mode)),
        None => "No estimate: no trip has been made in this mode, on this map and at this speed, or the map shows no way.".into(),
    };
    Ok(Reply::new(summary, json!({"estimate": estimate})))
}
