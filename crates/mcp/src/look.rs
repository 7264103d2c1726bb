//! The tools that only read.

use crate::catalog::{self, kit};
use crate::fixed::MAX_RECEIPTS;
use crate::picture::Picture;
use crate::places::{MAX_SHOWN, is_from_another_map, spoken_names};
use crate::reply::{Answer, Reply, sentence, setting};
use crate::server::{Server, choose, named, read};
use base64::prelude::{BASE64_STANDARD, Engine};
use contracts::api::{BodyStatus, MapInfo, Phase, ZoneOutline};
use contracts::{Command, Problem, code};
use places::{Place, spoken};
use rmcp::model::{ContentBlock, JsonObject};
use serde::Deserialize;
use serde_json::{Value, json};
use std::sync::Arc;

const USUAL_RECEIPTS: usize = 10;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OfBody {
    body_id: Option<String>,
}

pub async fn all_places(server: &Server) -> Result<Arc<[Place]>, Problem> {
    (server.places)().await.map_err(|cause| code::NOT_FOUND.because(cause))
}

/// What a body's open action is doing.
pub fn activity(body: &BodyStatus) -> Option<String> {
    let action = body.action.as_ref()?;
    let doing = match (action.phase, action.remaining, &action.command) {
        (Phase::AwaitingApproval, ..) => "waits for the operator's approval".into(),
        (Phase::Running, Some(left), Some(Command::Turn { .. })) => {
            format!("has {left:.2} rad to go")
        }
        (Phase::Running, Some(left), _) => format!("has {left:.2} m to go"),
        (Phase::Accepted | Phase::Running, ..) => "is under way".into(),
        (Phase::Stopping, ..) => "is stopping".into(),
        (Phase::Recording, ..) => "is being recorded".into(),
    };
    Some(format!("Action {} {doing}.", action.action_id))
}

fn describe(body: &BodyStatus) -> String {
    let at = body
        .condition
        .best_pose()
        .map_or("has no known pose".into(), |pose| format!("is at {pose}"));
    let readiness = match &body.not_ready {
        Some(problem) => format!("It is not ready: {problem}"),
        None => "It is ready.".into(),
    };
    let doing = activity(body).unwrap_or(readiness);
    format!("{}, set to {}, {at}. {doing}", body.body_id, setting(body.mode))
}

pub async fn state(server: &Server, fields: JsonObject) -> Answer {
    let OfBody { body_id } = read(fields)?;
    let (status, offers) = tokio::try_join!(server.client.status(), server.client.capabilities())?;
    let (bodies, entries) = (named(&status.bodies, body_id.as_deref())?, catalog::entries(&offers));
    let with_capabilities = |body: &&BodyStatus| {
        let offered = entries.iter().filter_map(|entry| {
            let offer = entry.offers.iter().find(|offer| offer.body_id == body.body_id)?;
            Some(json!({
                "capability_id": offer.capability_id, "tool": entry.name,
                "kit": kit(&offer.pack), "limits": offer.limits,
            }))
        });
        let mut facts = json!(body);
        facts["capabilities"] = offered.collect();
        facts
    };
    let mut lines: Vec<String> = bodies.iter().map(|body| describe(body)).collect();
    lines.extend(status.refusing.iter().map(|problem| format!("No work is taken: {problem}")));
    let bodies: Value = bodies.iter().map(with_capabilities).collect();
    let facts = json!({"armed": status.armed, "refusing": status.refusing, "bodies": bodies});
    Ok(Reply::new(lines.join("\n"), facts))
}

pub async fn places(server: &Server, fields: JsonObject) -> Answer {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Ask {
        containing: Option<String>,
        body_id: Option<String>,
    }
    let Ask { containing, body_id } = read(fields)?;
    let status = server.client.status().await?;
    let mut bodies = named(&status.bodies, body_id.as_deref())?;
    bodies.retain(|body| body.map.is_some());
    let (all, text) = (all_places(server).await?, spoken(&containing.unwrap_or_default()));
    let places: Vec<_> =
        all.iter().filter(|it| spoken_names(it).any(|name| name.contains(&text))).collect();
    let entry = |place: &&Place| {
        let foreign = !bodies.is_empty() && bodies.iter().all(|it| is_from_another_map(place, it));
        json!({"id": place.id, "names": place.names, "pose": place.pose, "from_another_map": foreign})
    };
    let (total, shown) = (places.len(), places.iter().take(MAX_SHOWN).map(entry));
    let summary = match total {
        ..=MAX_SHOWN => format!("Places found: {total}."),
        _ => format!("The first {MAX_SHOWN} of {total} places. Narrow them with `containing`."),
    };
    Ok(Reply::new(summary, json!({"total": total, "places": shown.collect::<Value>()})))
}

pub async fn map(server: &Server, fields: JsonObject) -> Answer {
    let OfBody { body_id } = read(fields)?;
    let status = server.client.status().await?;
    let body = choose(&status.bodies, body_id.as_deref(), |body| body.map.is_some())?.clone();
    let map = body.map.clone().ok_or(code::NO_MAP.because("The body has no map."))?;
    let (client, id) = (&server.client, &body.body_id);
    let (png, zones) = tokio::try_join!(client.map_png(id), client.zones(id))?;
    let places = all_places(server).await?;
    // Off the thread that passes stops on.
    let drawn = tokio::task::spawn_blocking(move || draw(&png, &map, &body, &places, &zones)).await;
    let drawn = drawn.map_err(anyhow::Error::from).and_then(|drawn| drawn);
    Ok(drawn.map_err(|error| code::NO_MAP.because(format!("The map cannot be drawn: {error}")))?)
}

fn draw(
    png: &[u8],
    map: &MapInfo,
    body: &BodyStatus,
    places: &[Place],
    zones: &[ZoneOutline],
) -> anyhow::Result<Reply> {
    let mut picture = Picture::of_map(png, map)?;
    let mark_zone = |zone: &ZoneOutline| {
        let ZoneOutline { name, kind, speed_mps, speed_percent, .. } = zone;
        json!({
            "name": name, "kind": kind, "speed_mps": speed_mps, "speed_percent": speed_percent,
            "pixels": picture.mark_zone(zone),
        })
    };
    let mut zones: Vec<_> = zones.iter().map(mark_zone).collect();
    zones.truncate(MAX_SHOWN);
    let pose = body.condition.best_pose();
    pose.into_iter().for_each(|pose| picture.mark_robot(pose, body.radius_m));
    let mut marks = Vec::new();
    for place in places.iter().filter(|place| !is_from_another_map(place, body)) {
        if let Some(pixel) = picture.pixel(place.pose).filter(|_| marks.len() < MAX_SHOWN) {
            let number = marks.len() + 1;
            picture.mark_place(place.pose, number);
            marks.push(
                json!({"number": number, "id": place.id, "pose": place.pose, "pixel": pixel}),
            );
        }
    }
    let Picture { metres_per_pixel, top_left, .. } = picture;
    let (width, height) = picture.image.dimensions();
    let summary = format!(
        "{}\nThe image has {width} by {height} pixels of {metres_per_pixel:.5} m. In the map \
         frame, its top left corner and its rightward direction are {top_left}; at 0 rad, +x is \
         right and +y is up. White is free, black occupied and grey unknown. Pink is a \
         keep-out zone, yellow a speed zone, and orange both. The robot is the \
         blue disc, with a line for its heading. Numbered red dots mark {} of {} places.",
        describe(body),
        marks.len(),
        places.len(),
    );
    let facts = json!({
        "body_id": body.body_id, "mode": body.mode, "width_px": width, "height_px": height,
        "metres_per_pixel": metres_per_pixel, "top_left": top_left, "places": marks, "zones": zones,
        "robot": pose.map(|pose| json!({"pose": pose, "pixel": picture.pixel(pose)})),
    });
    let mut reply = Reply::new(summary, facts);
    reply.0.content.push(ContentBlock::image(BASE64_STANDARD.encode(picture.png()?), "image/png"));
    Ok(reply)
}

pub async fn action(server: &Server, fields: JsonObject) -> Answer {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Ask {
        action_id: Option<String>,
    }
    let Ask { action_id } = read(fields)?;
    let mut busy = server.client.status().await?.bodies;
    busy.retain(|body| {
        body.action.as_ref().is_some_and(|it| action_id.iter().all(|id| *id == it.action_id))
    });
    if let Some(id) = action_id.filter(|_| busy.is_empty()) {
        let receipt = server.client.receipt(&id).await?;
        return Ok(receipt
            .ok_or(code::NOT_FOUND.because(format!("No action {id:?} is known.")))?
            .into());
    }
    let lines: Vec<String> = busy.iter().map(describe).collect();
    let summary = if busy.is_empty() { "No action is open.".into() } else { lines.join("\n") };
    let open = busy.iter().map(|body| json!({"body_id": body.body_id, "action": body.action}));
    Ok(Reply::new(summary, json!({"open": open.collect::<Value>()})))
}

pub async fn receipts(server: &Server, fields: JsonObject) -> Answer {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Ask {
        body_id: Option<String>,
        limit: Option<usize>,
    }
    let Ask { body_id, limit } = read(fields)?;
    let limit = limit.unwrap_or(USUAL_RECEIPTS);
    if !(1..=MAX_RECEIPTS).contains(&limit) {
        return Err(code::ARGUMENTS_INVALID
            .because(format!("limit is 1 to {MAX_RECEIPTS}."))
            .into());
    }
    let (status, mut receipts) = (server.client.status().await?, Vec::new());
    for body in named(&status.bodies, body_id.as_deref())? {
        receipts.extend(server.client.receipts(&body.body_id, limit).await?);
    }
    receipts.sort_by_key(|receipt| std::cmp::Reverse(receipt.finished_at));
    receipts.truncate(limit);
    let brief = receipts.iter().map(|it| {
        json!({
            "action_id": it.action_id, "finished_at": it.finished_at, "summary": sentence(it),
            "execution_mode": it.execution_mode, "final_state": it.final_state,
        })
    });
    let summary = format!("Receipts: {}. The action status gives any in full.", receipts.len());
    Ok(Reply::new(summary, json!({"receipts": brief.collect::<Value>()})))
}
