//! Plain HTTP, as an outside program would speak it.

use reqwest::{Method, RequestBuilder};
use serde_json::Value;
use std::{path::Path, sync::LazyLock};
use tokio::runtime::Runtime;

pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

#[derive(Clone)]
pub struct Http {
    client: reqwest::Client,
    origin: String,
    token: Option<String>,
}

impl Http {
    pub fn on_socket(path: &Path) -> Self {
        let client = client::http_builder().unix_socket(path).build().unwrap();
        Self { client, origin: "http://localhost".into(), token: None }
    }

    /// From a link such as `http://127.0.0.1:8420/#token=…`.
    pub fn at_link(link: &str) -> Self {
        let (url, token) =
            link.split_once("#token=").map_or((link, None), |(url, it)| (url, Some(it)));
        let client = client::http_builder().build().unwrap();
        Self { client, origin: url.trim_end_matches('/').into(), token: token.map(String::from) }
    }

    pub fn with_token(self, token: &str) -> Self {
        Self { token: Some(token.into()), ..self }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.client.request(method, format!("{}{path}", self.origin));
        self.token.iter().fold(request.timeout(super::PATIENCE), RequestBuilder::bearer_auth)
    }

    /// The status and the body: JSON where it is that, and text otherwise.
    pub fn try_send(request: RequestBuilder) -> reqwest::Result<(u16, Value)> {
        RUNTIME.block_on(async {
            let response = request.send().await?;
            let (status, text) = (response.status().as_u16(), response.text().await?);
            Ok((status, serde_json::from_str(&text).unwrap_or(text.into())))
        })
    }

    pub fn get(&self, path: &str) -> (u16, Value) {
        Self::try_send(self.request(Method::GET, path)).unwrap()
    }

    pub fn post(&self, path: &str, body: &Value) -> (u16, Value) {
        Self::try_send(self.request(Method::POST, path).json(body)).unwrap()
    }
}
