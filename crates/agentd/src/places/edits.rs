//! Changes to the places. Each is in use by the time that it returns.

use super::keeper::Request;
use crate::agent::Agent;
use crate::body::Body;
use contracts::{Problem, code};
use places::import::{self, Options, Report};
use places::{Edit, Edited, Standpoint};
use serde::de::DeserializeOwned;
use std::sync::Arc;

/// Asks rosclawd, since the pushed status may trail the receipt that the user has just seen.
pub async fn standpoint(agent: &Agent, body: &Body) -> Standpoint {
    let bodies = agent.client.status().await.map(|status| status.bodies).unwrap_or_default();
    bodies.iter().find(|status| status.body_id == body.id).map(Standpoint::from).unwrap_or_default()
}

pub async fn edit(agent: &Arc<Agent>, edit: Edit, robot: Standpoint) -> Result<Edited, Problem> {
    change(agent, Request::Edit(edit, robot)).await
}

/// The file is read here, confined, and only its names and poses go to the keeper.
pub async fn import(
    agent: &Arc<Agent>,
    file: impl AsRef<[u8]> + Send + 'static,
    options: Options,
    robot: Standpoint,
) -> Result<Report, Problem> {
    let read = move || import::read(file.as_ref(), &options).map(|found| (found, options));
    let (found, options) = tokio::task::spawn_blocking(read).await.map_err(cut_short)??;
    change(agent, Request::Import(found, options, robot)).await
}

/// It goes on if the caller gives up, which the keeper's pipe needs.
async fn change<T: DeserializeOwned + Send + 'static>(
    agent: &Arc<Agent>,
    request: Request,
) -> Result<T, Problem> {
    let agent = agent.clone();
    let work = tokio::spawn(async move {
        let answer = agent.places.keeper.lock().await.ask(&request).await;
        super::refresh(&agent).await;
        answer
    });
    work.await.map_err(cut_short)?
}

fn cut_short(error: tokio::task::JoinError) -> Problem {
    code::PLACES_FILE_UNUSABLE.because(format!("the change was cut short: {error}"))
}
