//! HTTP errors as JSON, and the checks that keep other web sites out of a listener.

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header, uri::Authority};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use contracts::{Problem, code};
use serde::de::DeserializeOwned;
use std::{net::IpAddr, sync::Arc};

const CONTENT_SECURITY_POLICY: &str = "default-src 'self'; img-src 'self' blob: data:; \
    media-src 'self' blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// Answers with `{"error_code", "message"}` and the status that fits the code.
pub struct HttpError(pub Problem);

impl From<Problem> for HttpError {
    fn from(problem: Problem) -> Self {
        Self(problem)
    }
}

impl IntoResponse for HttpError {
    fn into_response(self) -> Response {
        let statuses = [
            (code::BAD_REQUEST, StatusCode::BAD_REQUEST),
            (code::ENVELOPE_INVALID, StatusCode::BAD_REQUEST),
            (code::UNAUTHORIZED, StatusCode::UNAUTHORIZED),
            (code::FORBIDDEN, StatusCode::FORBIDDEN),
            (code::NOT_FOUND, StatusCode::NOT_FOUND),
            (code::UNKNOWN_BODY, StatusCode::NOT_FOUND),
            (code::TOO_LARGE, StatusCode::PAYLOAD_TOO_LARGE),
            (code::OVERLOADED, StatusCode::TOO_MANY_REQUESTS),
            (code::LEDGER_UNAVAILABLE, StatusCode::SERVICE_UNAVAILABLE),
            (code::SHUTTING_DOWN, StatusCode::SERVICE_UNAVAILABLE),
        ];
        let known = statuses.into_iter().find(|(code, _)| *code == self.0.error_code);
        let status = known.map_or(StatusCode::CONFLICT, |(_, status)| status);
        (status, axum::Json(self.0)).into_response()
    }
}

/// Reads a request body as JSON, whatever its Content-Type: `curl -d` sends another.
pub fn json_body<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Problem> {
    serde_json::from_slice(bytes).map_err(|error| code::BAD_REQUEST.because(error.to_string()))
}

/// Middleware for every plain TCP listener. The Host check defeats DNS rebinding, and the Origin
/// check requests from another site's page.
pub async fn guard(request: Request, next: Next) -> Result<Response, HttpError> {
    let is_loopback = |host: &str| {
        host.eq_ignore_ascii_case("localhost") || address(host).is_some_and(|ip| ip.is_loopback())
    };
    let hosts = "localhost; docs/page.md says how to reach this from another device";
    check_host_and_origin(request.headers(), "http", is_loopback, hosts)?;
    Ok(harden(request, next).await)
}

/// The same for the listener on the local network. Nobody can rebind a bare address.
pub(crate) async fn guard_network(
    State(name): State<Arc<str>>,
    request: Request,
    next: Next,
) -> Result<Response, HttpError> {
    let is_ours = |host: &str| host.eq_ignore_ascii_case(&name) || address(host).is_some();
    let hosts = "this machine's address, or the `name` in rosclaw.toml";
    check_host_and_origin(request.headers(), "https", is_ours, hosts)?;
    Ok(harden(request, next).await)
}

async fn harden(request: Request, next: Next) -> Response {
    let mut response = next.run(request).await;
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

fn check_host_and_origin(
    headers: &HeaderMap,
    scheme: &str,
    accepts: impl Fn(&str) -> bool,
    accepted: &str,
) -> Result<(), Problem> {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    if !host.parse::<Authority>().is_ok_and(|authority| accepts(authority.host())) {
        return Err(code::FORBIDDEN.because(format!("the Host header must name {accepted}")));
    }
    let same_site = |origin: &HeaderValue| *origin == *format!("{scheme}://{host}");
    if !headers.get(header::ORIGIN).is_none_or(same_site) {
        return Err(code::FORBIDDEN.because("requests from other sites are refused"));
    }
    Ok(())
}

fn address(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok()
}
