//! JSON over HTTP on a Unix socket.

use contracts::Problem;
use reqwest::{Method, RequestBuilder, Response, Url};
use serde::de::DeserializeOwned;
use std::{io, path::PathBuf, time::Duration};

/// For every call but those that wait for an action or stream.
const ANSWER_WITHIN: Duration = Duration::from_secs(15);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("rosclawd is not answering on {}; {}", socket.display(), advice(*cause))]
    Unreachable { socket: PathBuf, cause: Option<io::ErrorKind> },
    #[error("the connection to rosclawd broke")]
    Broken(#[from] reqwest::Error),
    #[error("rosclawd's answer could not be read")]
    Unreadable(#[from] serde_json::Error),
    #[error(transparent)]
    Refused(#[from] Problem),
}

fn advice(cause: Option<io::ErrorKind>) -> String {
    match cause {
        Some(io::ErrorKind::PermissionDenied) => "that socket does not admit this user".into(),
        None | Some(io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused) => {
            "start it with `rosclaw up`".into()
        }
        Some(other) => other.to_string(),
    }
}

fn io_cause(error: &(dyn std::error::Error + 'static)) -> Option<io::ErrorKind> {
    error.downcast_ref().map(io::Error::kind).or_else(|| io_cause(error.source()?))
}

/// An HTTP client for this machine: no proxy, and no time spent loading certificates.
pub fn http_builder() -> reqwest::ClientBuilder {
    // Fails only when a provider is installed already.
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds anywhere")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().no_proxy().tls_certs_only([])
}

#[derive(Clone)]
pub(crate) struct Socket {
    http: reqwest::Client,
    path: PathBuf,
    base: Url,
}

impl Socket {
    pub fn new(path: PathBuf) -> Result<Self, Error> {
        let base = Url::parse("http://localhost/v1").expect("a valid URL");
        Ok(Self { http: http_builder().unix_socket(path.as_path()).build()?, path, base })
    }

    pub fn unhurried(&self, method: Method, segments: &[&str]) -> RequestBuilder {
        let mut url = self.base.clone();
        url.path_segments_mut().expect("a URL with a path").extend(segments);
        self.http.request(method, url)
    }

    pub fn request(&self, method: Method, segments: &[&str]) -> RequestBuilder {
        self.unhurried(method, segments).timeout(ANSWER_WITHIN)
    }

    pub async fn send(&self, request: RequestBuilder) -> Result<Response, Error> {
        let response = request.send().await.map_err(|source| match source.is_connect() {
            true => Error::Unreachable { socket: self.path.clone(), cause: io_cause(&source) },
            false => Error::Broken(source),
        })?;
        if response.status().is_success() {
            return Ok(response);
        }
        Err(Error::Refused(response.json().await?))
    }

    pub async fn json<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, Error> {
        Ok(self.send(request).await?.json().await?)
    }
}
