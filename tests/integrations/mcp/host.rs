//! An MCP host at the level of the wire, on either transport.

use crate::support::*;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, Sender, channel};
use tokio::task::JoinHandle;

const REVISION: &str = "2025-11-25";

#[derive(Clone, Copy)]
pub enum Over {
    Stdio,
    Http,
}

enum Link {
    Stdio(Child),
    Http { agent: Http, session: String, streams: Vec<JoinHandle<()>> },
}

pub struct Host {
    link: Link,
    heard: (Sender<Value>, Receiver<Value>),
    last_id: u64,
}

pub fn initialize() -> Value {
    let client = json!({"name": "test", "version": "1"});
    let params = json!({"protocolVersion": REVISION, "capabilities": {}, "clientInfo": client});
    json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params})
}

pub fn post(agent: &Http, message: &Value) -> RequestBuilder {
    let request = agent.request(Method::POST, "/mcp").json(message);
    request.header("accept", "application/json, text/event-stream")
}

impl Host {
    pub fn connect(site: &Site, over: Over) -> Self {
        let heard = channel();
        let link = match over {
            Over::Stdio => {
                let mut command = site.command(&["mcp"]);
                let mut child =
                    command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
                let (lines, hear) =
                    (BufReader::new(child.stdout.take().unwrap()).lines(), heard.0.clone());
                let messages = lines.map(|line| serde_json::from_str(&line.unwrap()).unwrap());
                std::thread::spawn(move || messages.for_each(|it| drop(hear.send(it))));
                Link::Stdio(child)
            }
            Over::Http => {
                let agent = site.agent();
                let answer = RUNTIME.block_on(async { post(&agent, &initialize()).send().await });
                let session = answer.unwrap().headers()["mcp-session-id"].to_str().unwrap().into();
                Link::Http { agent, session, streams: Vec::new() }
            }
        };
        let mut host = Self { link, heard, last_id: 0 };
        if let Over::Stdio = over {
            host.send(initialize());
            assert_eq!(host.answer(0)["result"]["protocolVersion"], REVISION);
        }
        host.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        host
    }

    pub fn send(&mut self, message: Value) {
        match &mut self.link {
            Link::Stdio(child) => writeln!(child.stdin.as_ref().unwrap(), "{message}").unwrap(),
            Link::Http { agent, session, streams } => {
                let request = post(agent, &message).header("mcp-session-id", &*session);
                let request = request.header("mcp-protocol-version", REVISION);
                let response = RUNTIME.block_on(async { request.send().await });
                let mut response = response.unwrap().error_for_status().unwrap();
                let (hear, mut unread) = (self.heard.0.clone(), Vec::new());
                streams.push(RUNTIME.spawn(async move {
                    while let Ok(Some(chunk)) = response.chunk().await {
                        unread.extend(chunk);
                        while let Some(end) = unread.iter().position(|&byte| byte == b'\n') {
                            let line = Vec::from_iter(unread.drain(..=end));
                            if let Some(Ok(message)) =
                                line.strip_prefix(b"data:").map(serde_json::from_slice)
                            {
                                let _ = hear.send(message);
                            }
                        }
                    }
                }));
            }
        }
    }

    pub fn ask(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        );
        self.last_id
    }

    /// Skips the messages before it.
    pub fn next(&self, wanted: impl Fn(&Value) -> bool) -> Value {
        std::iter::repeat_with(|| self.heard.1.recv_timeout(PATIENCE).unwrap())
            .find(wanted)
            .unwrap()
    }

    pub fn answer(&self, id: u64) -> Value {
        self.next(|message| message["id"] == id)
    }

    pub fn tools(&mut self) -> Vec<Value> {
        let id = self.ask("tools/list", json!({}));
        serde_json::from_value(self.answer(id)["result"]["tools"].take()).unwrap()
    }

    pub fn begin(&mut self, name: &str, arguments: Value) -> u64 {
        let meta = json!({"progressToken": "progress"});
        self.ask("tools/call", json!({"name": name, "arguments": arguments, "_meta": meta}))
    }

    /// The structured content, with the result's `isError` added.
    pub fn call(&mut self, name: &str, arguments: Value) -> Value {
        let id = self.begin(name, arguments);
        let result = self.answer(id)["result"].take();
        assert_eq!(result["content"][0]["text"], result["structuredContent"]["summary"]);
        with(result["structuredContent"].clone(), "/isError", result["isError"].as_bool().unwrap())
    }

    /// Closes standard input, or the connections.
    pub fn hang_up(&mut self) {
        match &mut self.link {
            Link::Stdio(child) => drop(child.stdin.take()),
            Link::Http { streams, .. } => streams.iter().for_each(JoinHandle::abort),
        }
    }

    /// Kills the process, or deletes the session.
    pub fn end(&mut self) {
        match &mut self.link {
            Link::Stdio(child) => drop((child.kill(), child.wait())),
            Link::Http { agent, session, .. } => {
                let request = agent.request(Method::DELETE, "/mcp");
                let _ = Http::try_send(request.header("mcp-session-id", &*session));
            }
        }
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.end();
    }
}
