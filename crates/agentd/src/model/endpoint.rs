//! One server's `POST /chat/completions`.

use crate::settings::ModelSettings;
use anyhow::{Context, Result, bail, ensure};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use reqwest::{Response, StatusCode, Url};
use serde::Serialize;
use serde_json::{Value, value::RawValue};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

const DEFAULT_TIMEOUT_S: f64 = 20.0;
const MAX_TIMEOUT_S: f64 = 600.0;
const MAX_TOKENS: u32 = 256;
const MAX_ANSWER_BYTES: usize = 64 * 1024;

#[derive(Serialize)]
struct Request<'a> {
    model: &'a str,
    messages: &'a [Value],
    temperature: u32,
    max_tokens: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_format: Option<Format<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Format<'a> {
    JsonSchema { json_schema: NamedSchema<'a> },
}

#[derive(Serialize)]
struct NamedSchema<'a> {
    name: &'a str,
    strict: bool,
    schema: &'a RawValue,
}

pub struct Endpoint {
    pub model: String,
    pub url: Url,
    http: reqwest::Client,
    /// Cleared once the server has refused a schema and then answered without one.
    takes_schema: AtomicBool,
}

impl Endpoint {
    pub fn new(settings: &ModelSettings) -> Result<Self> {
        let (url, http) = connect(settings, "/chat/completions")?;
        Ok(Self { model: settings.model.clone(), url, http, takes_schema: AtomicBool::new(true) })
    }

    /// The text of the model's answer.
    pub async fn complete(&self, messages: &[Value], schema: &RawValue) -> Result<String> {
        if self.takes_schema.load(Relaxed) {
            let json_schema = NamedSchema { name: "plan", strict: true, schema };
            let response = self.post(messages, Some(Format::JsonSchema { json_schema })).await?;
            let refusals = [StatusCode::BAD_REQUEST, StatusCode::UNPROCESSABLE_ENTITY];
            if !refusals.contains(&response.status()) {
                return content(response).await;
            }
        }
        let content = content(self.post(messages, None).await?).await?;
        self.takes_schema.store(false, Relaxed);
        Ok(content)
    }

    async fn post(
        &self,
        messages: &[Value],
        response_format: Option<Format<'_>>,
    ) -> reqwest::Result<Response> {
        let (model, temperature, max_tokens) = (&*self.model, 0, MAX_TOKENS);
        let request = Request { model, messages, temperature, max_tokens, response_format };
        let sent = self.http.post(self.url.clone()).json(&request).send().await;
        // Some services take their key in the URL.
        sent.map_err(reqwest::Error::without_url)
    }
}

/// The URL of `path` under the server's base, and a client that carries its key.
pub fn connect(settings: &ModelSettings, path: &str) -> Result<(Url, reqwest::Client)> {
    let mut url = Url::parse(&settings.url)
        .ok()
        .filter(|url| ["http", "https"].contains(&url.scheme()))
        .context("`url` must look like http://127.0.0.1:11434/v1")?;
    let base = url.path().trim_end_matches('/').trim_end_matches(path);
    url.set_path(&format!("{}{path}", if base.is_empty() { "/v1" } else { base }));
    let seconds = settings.timeout_s.unwrap_or(DEFAULT_TIMEOUT_S);
    ensure!(
        seconds > 0.0 && seconds <= MAX_TIMEOUT_S,
        "`timeout_s` must be above 0 and at most {MAX_TIMEOUT_S}"
    );

    // This also installs the TLS provider. Only a server that needs them gets certificates.
    let local = client::http_builder();
    let builder = if url.scheme() == "https" { reqwest::Client::builder() } else { local };
    let http = builder
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .timeout(Duration::from_secs_f64(seconds))
        .default_headers(key_header(settings.api_key_env.as_deref())?)
        .build()?;
    Ok((url, http))
}

fn key_header(variable: Option<&str>) -> Result<HeaderMap> {
    let Some(variable) = variable else { return Ok(HeaderMap::new()) };
    // The name stays out of the message, in case it is the key itself.
    let key = std::env::var(variable).ok().filter(|key| !key.trim().is_empty());
    let key = key.context("the environment variable that `api_key_env` names is not set")?;
    let mut value = HeaderValue::try_from(format!("Bearer {}", key.trim()))
        .context("the key holds characters that a header cannot")?;
    value.set_sensitive(true);
    Ok(HeaderMap::from_iter([(AUTHORIZATION, value)]))
}

pub async fn read_answer(mut response: Response) -> Result<Value> {
    // An error's body is not shown: servers repeat the key in it.
    ensure!(response.status().is_success(), "the server answered {}", response.status());
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
        body.extend_from_slice(&chunk);
        ensure!(body.len() <= MAX_ANSWER_BYTES, "the answer is over {MAX_ANSWER_BYTES} bytes");
    }
    serde_json::from_slice(&body).context("the answer is not JSON")
}

async fn content(response: Response) -> Result<String> {
    match read_answer(response).await?.pointer("/choices/0/message") {
        Some(message) => Ok(message["content"].as_str().unwrap_or_default().into()),
        None => bail!("the answer is not a chat completion"),
    }
}
