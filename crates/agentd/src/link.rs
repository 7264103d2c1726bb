//! Follows rosclawd's updates, so that no message has to ask for the robot's state.

use crate::agent::{Agent, lock};
use crate::api::{ChatRequest, Event, Source};
use crate::body::{Body, Halt};
use crate::chat;
use client::{Client, Error};
use contracts::api::{BodyStatus, Status, Update};
use std::sync::Arc;
use std::time::Duration;

const FIRST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);
const RELINK_WITHIN: Duration = Duration::from_millis(300);
const MENTION_WAIT_AFTER: Duration = Duration::from_secs(3);

fn longer(pause: Duration) -> Duration {
    (pause * 3 / 2).min(LONGEST_PAUSE)
}

pub async fn first_status(client: &Client) -> Status {
    let (mut pause, mut waited) = (FIRST_PAUSE, Duration::ZERO);
    loop {
        match client.status().await {
            Ok(status) => return status,
            Err(error) if waited < MENTION_WAIT_AFTER && waited + pause >= MENTION_WAIT_AFTER => {
                tracing::warn!("still waiting: {error}");
            }
            Err(_) => {}
        }
        tokio::time::sleep(pause).await;
        waited += pause;
        pause = longer(pause);
    }
}

/// Ends only when agentd must not go on.
pub async fn follow(agent: Arc<Agent>) -> anyhow::Error {
    let mut pause = FIRST_PAUSE;
    loop {
        if let Ok(status) = agent.client.status().await {
            let allowed = &agent.confinement.tcp_ports;
            if let Some(port) = status.bridge_ports.iter().find(|port| allowed.contains(port)) {
                return anyhow::anyhow!(
                    "a robot's bridge is now on port {port}, which agentd may use for a model; \
                     start agentd again, so that it gives that port up"
                );
            }
            if let Err(error) = session(&agent, status).await {
                tracing::debug!(?error, "rosclawd's updates ended");
            }
        }
        if agent.linked.send_replace(false) {
            tracing::info!("lost rosclawd; trying again");
            agent.bodies().iter().for_each(|body| drop(body.halt(Halt::LinkLost)));
            agent.publish(|| agent.link_event());
            pause = FIRST_PAUSE;
        }
        let _ = tokio::time::timeout(pause, agent.relink.notified()).await;
        pause = longer(pause);
    }
}

/// Gives a rosclawd that has only just come back the chance to be noticed.
pub async fn retry_now(agent: &Agent) {
    let mut linked = agent.linked.subscribe();
    if !*linked.borrow() {
        agent.relink.notify_one();
        let _ = tokio::time::timeout(RELINK_WITHIN, linked.wait_for(|linked| *linked)).await;
    }
}

async fn session(agent: &Arc<Agent>, status: Status) -> Result<(), Error> {
    let mut updates = agent.client.updates(false).await?;
    let adopt = |status: BodyStatus| {
        let known = agent.body(Some(&status.body_id));
        let body = known.unwrap_or_else(|_| Arc::new(Body::new(status.clone())));
        body.state().stops_known = status.stops;
        agent.places.note_map(&status);
        body.status.send_replace(Arc::new(status));
        body
    };
    let bodies = status.bodies.into_iter().map(adopt).collect();
    *lock(&agent.bodies) = bodies;
    *lock(&agent.console_url) = status.console_url;
    *lock(&agent.console_network_url) = status.console_network_url;
    learn_capabilities(agent).await?;
    chat::address::learn_names(agent);
    agent.linked.send_replace(true);
    agent.publish(|| agent.link_event());
    tokio::spawn(chat::recovery::fetch_missing_receipts(agent.clone()));

    while let Some(update) = updates.next().await? {
        match update {
            Update::Body(status) => observe(agent, status).await?,
            Update::Heard { body_id, text } => {
                let request = ChatRequest { text, body_id: Some(body_id), ..Default::default() };
                if let Err(problem) = chat::accept(agent, request, Source::Robot) {
                    tracing::debug!(%problem, "dropped a message from the robot");
                }
            }
            Update::Receipt { receipt } => {
                if let Ok(body) = agent.body(Some(&receipt.body_id)) {
                    body.state().refused = None;
                }
            }
            Update::Path { .. } | Update::Scan { .. } => {}
        }
    }
    Ok(())
}

async fn observe(agent: &Arc<Agent>, status: Arc<BodyStatus>) -> Result<(), Error> {
    let Ok(body) = agent.body(Some(&status.body_id)) else { return Ok(()) };
    if let Some(mission) = body.notice_stops(status.stops) {
        let agent = agent.clone();
        tokio::spawn(async move { chat::stop::see_out(&agent, &mission).await });
    }
    agent.places.note_map(&status);
    let before = body.status.send_replace(status.clone());
    agent.publish(|| Event::Body(status.clone()));
    if before.snapshot_hash != status.snapshot_hash {
        learn_capabilities(agent).await?;
    }
    Ok(())
}

async fn learn_capabilities(agent: &Agent) -> Result<(), Error> {
    let all = agent.client.capabilities().await?;
    for body in agent.bodies() {
        body.state().capabilities =
            all.iter().filter(|capability| capability.body_id == body.id).cloned().collect();
    }
    Ok(())
}
