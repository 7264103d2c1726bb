//! agentd's HTTP API and its page.

mod audit;
mod learning;
mod mcp;
pub mod monitor;
pub mod openapi;
mod places;
mod stream;
mod voice;

use crate::agent::Agent;
use crate::api::{ChatAnswer, ChatRequest, History, Source, Status};
use crate::record::Page;
use axum::body::{Body, Bytes};
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, Request, State};
use axum::http::{Uri, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use axum::{Json, Router};
use contracts::{Problem, code};
use http_server::{HttpError, Network};
use include_dir::{Dir, include_dir};
use service::Token;
use std::sync::Arc;
use tokio::net::TcpListener;

const MAX_REQUEST_BYTES: usize = 64 * 1024;
static WEB: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../web/chat");

/// Serves until the agent closes and the open requests are answered.
pub async fn serve(
    listener: TcpListener,
    network: Option<Network>,
    agent: Arc<Agent>,
    token: Token,
) -> std::io::Result<()> {
    let mut closing = agent.closing.subscribe();
    let tools = mcp::endpoint(&agent);
    let tools = move |request: Request| tools.clone().serve(request);
    let pairing = network.as_ref().and_then(|network| network.pairing(Some(&token)).ok());
    let router = Router::new()
        .route("/v1/chat", post(chat))
        .route("/v1/voice", post(voice::listen))
        .route("/v1/cards/{id}", get(audit::card))
        .route("/v1/audit/{question}", get(audit::ask))
        .route("/v1/pairing", get(Json(pairing)))
        .route("/v1/history", get(history))
        .route("/v1/stream", get(stream::open))
        .route("/v1/places", get(places::list).post(places::edit))
        .route("/v1/places/import", post(places::import))
        .route("/v1/bodies/{id}/zones", get(places::zones))
        .route("/v1/memory", get(learning::facts))
        .route("/v1/memory/{id}/forget", post(learning::forget))
        .route("/v1/review", get(learning::review).post(learning::decide))
        .route("/v1/status", get(status))
        .route("/v1/bodies/{id}/map.png", get(map))
        .route("/mcp", post(tools.clone()).get(tools.clone()).delete(tools))
        .route("/metrics", get(monitor::metrics))
        .route_layer(middleware::from_fn_with_state(token, authorise))
        .route("/healthz", get(monitor::health))
        .route("/openapi.json", get(async || Json(openapi::document())))
        .fallback(get(async |uri: Uri| http_server::page_file(&WEB, &uri)))
        .with_state(agent);
    if let Some(network) = network {
        tracing::info!("the page is open to the local network; `rosclaw pair` shows its QR code");
        tokio::spawn(network.serve(router.clone()));
    }
    let router = router.layer(middleware::from_fn(http_server::guard));
    axum::serve(listener.tap_io(|connection| drop(connection.set_nodelay(true))), router)
        .with_graceful_shutdown(async move { drop(closing.wait_for(|closing| *closing).await) })
        .await
}

async fn authorise(
    State(token): State<Token>,
    request: Request,
    next: Next,
) -> Result<Response, HttpError> {
    if !token.is_in(request.headers()) {
        let message = "send `Authorization: Bearer TOKEN`, with the token from the chat link";
        return Err(code::UNAUTHORIZED.because(message).into());
    }
    Ok(next.run(request).await)
}

async fn read_body(body: Body, most_bytes: usize) -> Result<Bytes, Problem> {
    axum::body::to_bytes(body, most_bytes).await.map_err(|_| {
        code::TOO_LARGE.because(format!("a request may have {most_bytes} bytes at most"))
    })
}

async fn chat(State(agent): State<Arc<Agent>>, body: Body) -> Result<Json<ChatAnswer>, HttpError> {
    let request: ChatRequest = http_server::json_body(&read_body(body, MAX_REQUEST_BYTES).await?)?;
    let wait = request.wait;
    let mut card = crate::chat::accept(&agent, request, Source::Http)?;
    if wait {
        let _ = card.wait_for(|card| !card.state.is_open()).await;
        agent.record.flush().await;
    } else {
        // Lets the envelope or the stop go out ahead of this answer.
        tokio::task::yield_now().await;
    }
    Ok(Json(card.borrow().answer()))
}

fn query<T>(query: Result<Query<T>, QueryRejection>) -> Result<T, Problem> {
    query.map(|query| query.0).map_err(|error| code::BAD_REQUEST.because(error.body_text()))
}

fn unreadable(error: anyhow::Error) -> Problem {
    code::OVERLOADED.because(format!("cannot read the conversation: {error:#}"))
}

async fn history(
    State(agent): State<Arc<Agent>>,
    page: Result<Query<Page>, QueryRejection>,
) -> Result<Json<History>, HttpError> {
    Ok(Json(agent.record.history(query(page)?).await.map_err(unreadable)?))
}

async fn status(State(agent): State<Arc<Agent>>) -> Json<Status> {
    tokio::join!(crate::places::refresh(&agent), crate::link::retry_now(&agent));
    Json(agent.status())
}

async fn map(
    State(agent): State<Arc<Agent>>,
    Path(body_id): Path<String>,
) -> Result<Response, HttpError> {
    let png = agent.client.map_png(&body_id).await.map_err(from_daemon)?;
    Ok(([(header::CONTENT_TYPE, "image/png")], png).into_response())
}

fn from_daemon(error: client::Error) -> Problem {
    match error {
        client::Error::Refused(problem) => problem,
        error => code::LINK_DOWN.because(error.to_string()),
    }
}
