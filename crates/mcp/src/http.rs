//! Streamable HTTP. Whoever mounts it checks the token, the Host and the Origin.

use crate::PlaceSource;
use crate::server::{CALLER, Server};
use axum::body::Body;
use axum::extract::Request;
use axum::http::{Method, StatusCode, header::CONTENT_TYPE};
use axum::response::Response;
use client::Client;
use contracts::{Home, MAX_ENVELOPE_BYTES};
use futures_util::StreamExt;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::watch;

/// Room for the largest envelope as JSON in a string.
const MAX_REQUEST_BYTES: usize = 4 * MAX_ENVELOPE_BYTES;
/// Longer than a pause in a conversation.
const IDLE_SESSION_LIFE: Duration = Duration::from_secs(12 * 3600);

/// The connection on which a request waits for its answer. Before revision 2026-07-28 a call
/// outlives it, so that the client may resume; a robot must not drive on for a client that may not.
#[derive(Clone)]
pub struct Connection(watch::Receiver<()>);

impl Connection {
    pub async fn closed(mut self) {
        let _ = self.0.changed().await;
    }
}

#[derive(Clone)]
pub struct Endpoint(StreamableHttpService<Server, LocalSessionManager>);

impl Endpoint {
    /// Once `closing` is true, running calls are cancelled and streams end.
    pub fn new(
        home: &Home,
        client: &Client,
        places: PlaceSource,
        mut closing: watch::Receiver<bool>,
    ) -> Self {
        let server = Server::new(home, client.named(CALLER), places, closing.clone());
        let config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_sse_retry(None)
            .with_max_request_body_bytes(MAX_REQUEST_BYTES);
        let streams = config.cancellation_token.clone();
        tokio::spawn(async move {
            let _ = closing.wait_for(|closing| *closing).await;
            streams.cancel();
        });
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(IDLE_SESSION_LIFE);
        sessions.session_config.sse_retry = None;
        Self(StreamableHttpService::new(move || Ok(server.clone()), Arc::new(sessions), config))
    }

    pub async fn serve(self, mut request: Request) -> Response {
        let (open, connection) = watch::channel(());
        request.extensions_mut().insert(Connection(connection));
        let ends_session = request.method() == Method::DELETE;
        let mut response = self.0.handle(request).await.map(Body::new);
        if ends_session && response.status().is_success() {
            // The official Python client takes rmcp's 202 for a failure.
            *response.status_mut() = StatusCode::NO_CONTENT;
        }
        if response.headers().get(CONTENT_TYPE).is_none_or(|kind| kind != "text/event-stream") {
            return response;
        }
        response.map(|body| {
            Body::from_stream(body.into_data_stream().inspect(move |_| {
                // Lives as long as the body, which is dropped when the client hangs up.
                let _ = &open;
            }))
        })
    }
}
