//! A client of the agentd that runs in a home.

use crate::api::{ChatAnswer, ChatRequest, Event, Status};
use crate::lessons::{Change, Decision, Review};
use anyhow::{Context, Result};
use client::Lines;
use contracts::{Home, Problem};
use reqwest::{Method, RequestBuilder, Response};
use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io};

const NOT_RUNNING: &str = "agentd is not running in this home; start it with `rosclaw up`";
const STATUS_WITHIN: Duration = Duration::from_secs(10);

pub(crate) fn token_file(home: &Home) -> PathBuf {
    home.agent().join("token")
}

pub(crate) fn address_file(home: &Home) -> PathBuf {
    home.agent().join("address")
}

pub struct Remote {
    http: reqwest::Client,
    address: String,
    token: String,
}

impl Remote {
    pub fn find(home: &Home) -> Result<Self> {
        let read = |path: PathBuf| match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => anyhow::bail!(NOT_RUNNING),
            text => Ok(text.with_context(|| path.display().to_string())?.trim().to_owned()),
        };
        let (address, token) = (read(address_file(home))?, read(token_file(home))?);
        Ok(Self { http: client::http_builder().build()?, address, token })
    }

    /// The chat page's address, without the token.
    pub fn url(&self) -> String {
        format!("http://{}/", self.address)
    }

    pub async fn status(&self) -> Result<Status> {
        Ok(send(self.request(Method::GET, "status").timeout(STATUS_WITHIN)).await?.json().await?)
    }

    /// `None` unless the page is open to the local network.
    pub async fn pairing(&self) -> Result<Option<http_server::Pairing>> {
        Ok(send(self.request(Method::GET, "pairing").timeout(STATUS_WITHIN)).await?.json().await?)
    }

    /// With `wait`, the answer is the outcome.
    pub async fn chat(&self, text: &str, wait: bool) -> Result<ChatAnswer> {
        let request = ChatRequest { text: text.into(), wait, ..ChatRequest::default() };
        Ok(send(self.request(Method::POST, "chat").json(&request)).await?.json().await?)
    }

    pub async fn review(&self) -> Result<Review> {
        Ok(send(self.request(Method::GET, "review")).await?.json().await?)
    }

    pub async fn decide(&self, decision: &Decision) -> Result<Change> {
        Ok(send(self.request(Method::POST, "review").json(decision)).await?.json().await?)
    }

    /// Changes to cards and bodies from now on.
    pub async fn events(&self) -> Result<Lines<Event>> {
        let response = send(self.request(Method::GET, "stream?scene=false")).await?;
        Ok(Lines::new(response))
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}v1/{path}", self.url())).bearer_auth(&self.token)
    }
}

async fn send(request: RequestBuilder) -> Result<Response> {
    let response = match request.send().await {
        Err(error) if error.is_connect() => anyhow::bail!(NOT_RUNNING),
        sent => sent.context("agentd did not answer; `rosclaw ledger list` shows what was done")?,
    };
    match response.status().is_success() {
        true => Ok(response),
        false => Err(response.json::<Problem>().await?.into()),
    }
}
