//! `GET /v1/stream`: the present state, then every change to it, one JSON object a line.

use crate::agent::Agent;
use crate::api::Event;
use crate::record::Page;
use axum::body::Body;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use contracts::api::Update;
use contracts::code;
use http_server::HttpError;
use serde::Deserialize;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{broadcast, mpsc};
use tokio::time::{sleep, timeout};

const MAX_VIEWERS: usize = 64;
const ALIVE_EVERY: Duration = Duration::from_secs(10);
const SCENE_RETRY: Duration = Duration::from_millis(500);

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Options {
    /// Also send the history, the places, the planned path and the scan.
    #[serde(default = "yes")]
    scene: bool,
}

fn yes() -> bool {
    true
}

struct Viewer(mpsc::Sender<Vec<u8>>);

impl Viewer {
    /// `None` once the viewer has gone.
    async fn send(&self, event: &Event) -> Option<()> {
        let mut line = serde_json::to_vec(event).ok()?;
        line.push(b'\n');
        self.0.send(line).await.ok()
    }

    /// Ends when the viewer falls behind, so that it starts afresh and never misses a change.
    async fn follow(&self, mut events: broadcast::Receiver<Arc<Event>>) -> Option<()> {
        loop {
            match timeout(ALIVE_EVERY, events.recv()).await {
                Ok(event) => self.send(&*event.ok()?).await?,
                Err(_) => self.send(&Event::Alive).await?,
            }
        }
    }

    /// Scans cost rosclawd work, so they are asked for only while someone is looking.
    async fn follow_scene(&self, agent: &Agent) -> Option<()> {
        loop {
            if let Ok(mut updates) = agent.client.updates(true).await {
                while let Ok(Some(update)) = updates.next().await {
                    let event = match update {
                        Update::Path { body_id, points } => Event::Path { body_id, points },
                        Update::Scan { body_id, points } => Event::Scan { body_id, points },
                        _ => continue,
                    };
                    self.send(&event).await?;
                }
            }
            sleep(SCENE_RETRY).await;
        }
    }
}

pub async fn open(
    State(agent): State<Arc<Agent>>,
    options: Result<Query<Options>, QueryRejection>,
) -> Result<Response, HttpError> {
    let Options { scene } = super::query(options)?;
    if agent.events.receiver_count() >= MAX_VIEWERS {
        return Err(code::OVERLOADED.because(format!("{MAX_VIEWERS} streams are open")).into());
    }
    // No await parts the subscription from the state, so nothing falls between them.
    let events = agent.events.subscribe();
    let mut opening = vec![agent.link_event()];
    opening.extend(agent.bodies().iter().map(|body| Event::Body(body.live())));
    if scene {
        opening.push(agent.places.current().event());
        // An unreadable record must not cost the page its map and its live cards.
        let history = agent.record.history(Page::default()).await.unwrap_or_else(|error| {
            tracing::warn!("{}", super::unreadable(error));
            Default::default()
        });
        opening.push(Event::History(history));
    }

    let (sender, mut lines) = mpsc::channel(8);
    tokio::spawn(async move {
        let (viewer, mut closing) = (Viewer(sender), agent.closing.subscribe());
        for event in opening {
            viewer.send(&event).await?;
        }
        tokio::select! {
            end = viewer.follow(events) => end,
            end = viewer.follow_scene(&agent), if scene => end,
            () = viewer.0.closed() => None,
            _ = closing.wait_for(|closing| *closing) => None,
        }
    });
    let lines = futures_util::stream::poll_fn(move |context| {
        lines.poll_recv(context).map(|line| line.map(Ok::<_, Infallible>))
    });
    Ok(([(header::CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(lines)).into_response())
}
