//! The tools that propose an action or end one.

use crate::http::Connection;
use crate::reply::{Answer, Reply, setting};
use crate::server::{Server, choose, read};
use crate::{catalog, look, places, repair};
use axum::http::request::Parts;
use contracts::api::{BodyStatus, CapabilityInfo};
use contracts::{Envelope, FinalState, MissionStep, Mode, Pose, Timestamp, code, wrap_angle};
use futures_util::FutureExt;
use rmcp::RoleServer;
use rmcp::model::{JsonObject, ProgressNotificationParam};
use rmcp::service::RequestContext;
use serde::Deserialize;
use serde_json::{Value, json};
use std::future::pending;
use std::time::{Duration, Instant, SystemTime};
use tokio::sync::broadcast;
use tokio::time::{sleep, timeout};

const NAVIGATE: &str = "nav2.navigate_to_pose";
const PROGRESS_EVERY: Duration = Duration::from_millis(500);
const CANCEL_AGAIN_AFTER: Duration = Duration::from_millis(10);
const RECEIPT_OF_CANCEL_WITHIN: Duration = Duration::from_secs(30);

/// One tool call, from the moment it arrived.
pub struct Call<'a> {
    server: &'a Server,
    context: &'a RequestContext<RoleServer>,
    stops: broadcast::Receiver<Option<String>>,
}

/// What rosclawd has now.
struct Scene {
    bodies: Vec<BodyStatus>,
    offers: Vec<CapabilityInfo>,
}

impl Scene {
    fn offer(&self, body: &BodyStatus, capability_id: &str) -> Option<&CapabilityInfo> {
        self.offers
            .iter()
            .find(|it| it.body_id == body.body_id && it.capability_id == capability_id)
    }

    fn body_for(
        &self,
        id: Option<&str>,
        capability_id: &str,
    ) -> Result<&BodyStatus, contracts::Problem> {
        choose(&self.bodies, id, |body| self.offer(body, capability_id).is_some())
    }

    /// A capability that the body lacks is proposed too, so that the refusal has its receipt.
    fn envelope(
        &self,
        body: &BodyStatus,
        mode: Option<Mode>,
        id: &str,
        arguments: Value,
    ) -> Envelope {
        let action_id = format!("mcp-{}", uuid::Uuid::now_v7());
        let step = MissionStep { capability_id: id.into(), arguments };
        let (now, offer) = (Timestamp::from(SystemTime::now()), self.offer(body, id));
        Envelope {
            body_snapshot_hash: Some(body.snapshot_hash.clone()),
            deadline_at: offer.map(|it| Timestamp(now.0 + it.default_deadline_ms as i64)),
            lease_ttl_ms: offer.map(|it| it.default_lease_ms),
            ..Envelope::new(&action_id, &body.body_id, mode.unwrap_or(body.mode), step)
        }
    }
}

impl<'a> Call<'a> {
    pub fn new(server: &'a Server, context: &'a RequestContext<RoleServer>) -> Self {
        Self { server, context, stops: server.stops.subscribe() }
    }

    async fn scene(&self) -> Result<Scene, client::Error> {
        let client = &self.server.client;
        let (status, offers) = tokio::try_join!(client.status(), client.capabilities())?;
        Ok(Scene { bodies: status.bodies, offers })
    }

    /// A capability's own tool. `None` if none has this name.
    pub async fn capability(self, name: &str, fields: JsonObject) -> Result<Option<Reply>, Reply> {
        #[derive(Deserialize)]
        struct Ask {
            body_id: Option<String>,
            execution_mode: Option<Mode>,
            #[serde(flatten)]
            rest: JsonObject,
        }
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Nested {
            arguments: Value,
        }
        let scene = self.scene().await?;
        let entries = catalog::entries(&scene.offers);
        let Some(entry) = entries.iter().find(|entry| entry.name == name) else { return Ok(None) };
        let Ask { body_id, execution_mode, rest } = read(fields)?;
        let arguments = if entry.is_flat() { rest.into() } else { read::<Nested>(rest)?.arguments };
        let offers = |body: &BodyStatus| entry.offers.iter().any(|it| it.body_id == body.body_id);
        let body = choose(&scene.bodies, body_id.as_deref(), offers)?;
        let envelope =
            scene.envelope(body, execution_mode, &entry.offers[0].capability_id, arguments);
        self.run(envelope, &scene).await.map(Some)
    }

    pub async fn request(self, fields: JsonObject) -> Answer {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Ask {
            capability_id: String,
            arguments: Value,
            expected_effect: Option<Value>,
            #[serde(rename = "risk_tier")]
            _risk_tier: Option<Value>,
            body_id: Option<String>,
            execution_mode: Option<Mode>,
        }
        let Ask { capability_id: id, arguments, expected_effect, body_id, execution_mode, .. } =
            read(fields)?;
        let scene = self.scene().await?;
        let body = scene.body_for(body_id.as_deref(), &id)?;
        let mut envelope = scene.envelope(body, execution_mode, &id, arguments);
        let offer = scene.offer(body, &id).filter(|_| envelope.execution_mode == Mode::Simulation);
        let frame = body.map.as_ref().map(|_| "map");
        let mend = |envelope: &mut Envelope| {
            let repairs =
                offer.map(|it| repair::repair(&mut envelope.arguments, &it.schema, frame));
            envelope.repairs.extend(repairs.unwrap_or_default());
        };
        // Twice, since `expected_effect` can join the arguments only once they are an object.
        mend(&mut envelope);
        if let (Some(effect), Some(arguments)) =
            (expected_effect, envelope.arguments.as_object_mut())
        {
            arguments.entry("expected_effect").or_insert(effect);
            mend(&mut envelope);
        }
        self.run(envelope, &scene).await
    }

    pub async fn go_to_place(self, fields: JsonObject) -> Answer {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Ask {
            place: String,
            speed_mps: Option<f64>,
            body_id: Option<String>,
            execution_mode: Option<Mode>,
        }
        let Ask { place, speed_mps, body_id, execution_mode } = read(fields)?;
        let scene = self.scene().await?;
        let body = scene.body_for(body_id.as_deref(), NAVIGATE)?;
        let places = look::all_places(self.server).await?;
        let place = places::find(&places, &place)?;
        if places::is_from_another_map(place, body) {
            let message = format!(
                "The place {:?} was taught on another map, so nothing was sent. \
                 A person can teach it again, or bind it to this map.",
                place.id
            );
            return Err(code::SNAPSHOT_MISMATCH.because(message).into());
        }
        let Pose { x, y, yaw } = place.pose;
        let mut arguments =
            json!({"target_pose": {"frame_id": "map", "x": x, "y": y, "yaw": wrap_angle(yaw)}});
        if let Some(trips) = scene.offer(body, NAVIGATE) {
            place.precision.add_to(&mut arguments, trips);
        }
        if let Some(speed) = speed_mps {
            arguments["speed_mps"] = speed.into();
        }
        self.run(scene.envelope(body, execution_mode, NAVIGATE, arguments), &scene).await
    }

    /// Holds the action for as long as someone waits for it, and cancels it after that.
    async fn run(mut self, envelope: Envelope, scene: &Scene) -> Answer {
        let (client, action_id) = (&self.server.client, &envelope.action_id);
        let progress = report_progress(self.server, self.context, &envelope);
        let mut abandoned = Box::pin(self.abandoned(&envelope, scene));
        if (&mut abandoned).now_or_never().is_some() {
            return Err(code::STOPPED
                .because("The call was ended first. Nothing was sent.")
                .into());
        }
        let cancel = async {
            tokio::select! { () = abandoned => {}, () = progress => {} }
            // The cancel may overtake the envelope.
            while client.cancel(action_id).await.is_err() {
                sleep(CANCEL_AGAIN_AFTER).await;
            }
            pending().await
        };
        match tokio::select! { outcome = client.run(&envelope) => outcome, never = cancel => never }
        {
            Ok(receipt) => Ok(receipt.into()),
            Err(error @ (client::Error::Broken(_) | client::Error::Unreadable(_))) => {
                let message = format!(
                    "The outcome is unknown: {error}. Do not repeat the call. \
                     Ask for the status of action {action_id} once rosclawd answers."
                );
                Err(code::LINK_LOST.because(message).into())
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Ends when the action is no longer wanted. A mere check is left to finish.
    async fn abandoned(&mut self, envelope: &Envelope, scene: &Scene) {
        if !envelope.execution_mode.touches_body() {
            return pending().await;
        }
        let mut closing = self.server.closing.clone();
        let parts = self.context.extensions.get::<Parts>();
        let connection = parts.and_then(|parts| parts.extensions.get::<Connection>()).cloned();
        let is_other = |id: &String| {
            *id != envelope.body_id && scene.bodies.iter().any(|body| body.body_id == *id)
        };
        let stops = &mut self.stops;
        let stopped =
            async { while matches!(stops.recv().await, Ok(Some(id)) if is_other(&id)) {} };
        tokio::select! {
            () = self.context.ct.cancelled() => {}
            () = stopped => {}
            _ = closing.wait_for(|closing| *closing) => {}
            Some(()) = async { connection?.closed().map(Some).await } => {}
        }
    }

    /// No argument is too odd for a stop to be obeyed.
    pub async fn stop(self, fields: &JsonObject) -> Answer {
        let body_id = fields.get("body_id").and_then(Value::as_str);
        let is_true = |it: &Value| {
            *it == true || it.as_str().is_some_and(|it| it.eq_ignore_ascii_case("true"))
        };
        let emergency = fields.get("emergency").is_some_and(is_true);
        let answer = self.server.client.stop(body_id, emergency).await;
        let _ = self.server.stops.send(body_id.map(String::from));
        let answer = answer?;
        let mut summary = match &answer.unreachable[..] {
            [] => "The stop was sent. The robot's state shows when it is at rest.".to_owned(),
            bodies => format!(
                "The stop has not reached {bodies:?}, and is being repeated. Use the hardware e-stop."
            ),
        };
        if emergency {
            summary += " The e-stop is latched, and only the operator can clear it.";
        }
        Ok(Reply::new(summary, &answer).failed_if(!answer.unreachable.is_empty()))
    }

    pub async fn cancel(self, fields: JsonObject) -> Answer {
        #[derive(Deserialize)]
        struct Ask {
            action_id: String,
        }
        let (Ask { action_id }, client) = (read(fields)?, &self.server.client);
        client.cancel(&action_id).await?;
        let ended = timeout(RECEIPT_OF_CANCEL_WITHIN, client.receipt(&action_id)).await;
        let Some(receipt) = ended.unwrap_or(Ok(None))? else {
            let message = "The cancel was sent, but the robot has not been seen at rest.";
            return Err(code::REST_NOT_OBSERVED.because(message).into());
        };
        let as_asked =
            receipt.final_state == FinalState::Cancelled || receipt.final_state.is_success();
        Ok(Reply::from(receipt).failed_if(!as_asked))
    }
}

/// Ends only if the client can no longer be told. Progress must rise, which the distance to go
/// does not on a detour, so it counts seconds.
async fn report_progress(
    server: &Server,
    context: &RequestContext<RoleServer>,
    envelope: &Envelope,
) {
    let Some(token) = context.meta.get_progress_token() else { return pending().await };
    let began = Instant::now();
    loop {
        sleep(PROGRESS_EVERY).await;
        let bodies = server.client.status().await.map(|it| it.bodies).unwrap_or_default();
        let ours =
            |body: &&BodyStatus| body.action.iter().any(|it| it.action_id == envelope.action_id);
        let Some(doing) = bodies.iter().find(ours).and_then(look::activity) else { continue };
        let progress = ProgressNotificationParam::new(token.clone(), began.elapsed().as_secs_f64())
            .with_message(format!("{}: {doing}", setting(envelope.execution_mode)));
        if context.peer.notify_progress(progress).await.is_err() {
            return;
        }
    }
}
