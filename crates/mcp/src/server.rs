//! The MCP handler: lists the tools, and routes each call.

use crate::act::Call;
use crate::reply::{Answer, Reply};
use crate::{PlaceSource, catalog, fixed, look, recall};
use client::Client;
use contracts::api::{BodyStatus, CapabilityInfo};
use contracts::{Home, Problem, code};
use memory::Recall;
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, Implementation, JsonObject,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{broadcast, watch};

/// The name under which the ledger records what the tools propose.
pub const CALLER: &str = "mcp";
const LOOK_FOR_TOOLS_EVERY: Duration = Duration::from_secs(3);
const STOP_BACKLOG: usize = 16;
const INSTRUCTIONS: &str = "These tools propose actions to a robot's safety daemon, which may \
    refuse them. Start with rosclaw_robot_state. Report an outcome as its receipt gives it: only \
    COMPLETED means that the robot did it, and only in REAL was that hardware. Always name the \
    mode. rosclaw_stop stops the robot at any time. Only a human operator can approve, arm or \
    clear an e-stop. Units are metres, radians and seconds; poses are in the map frame.";

#[derive(Clone)]
pub struct Server {
    pub client: Client,
    pub places: PlaceSource,
    pub recall: Recall,
    /// Turns true when the process ends or, on standard input, the client has gone.
    pub closing: watch::Receiver<bool>,
    /// The body of each stop made here, for calls that rosclawd has not yet heard of.
    pub stops: broadcast::Sender<Option<String>>,
    /// What the client last heard of. `None` where the tools' changes are not announced.
    listed: Option<Arc<watch::Sender<Vec<CapabilityInfo>>>>,
}

impl Server {
    pub fn new(
        home: &Home,
        client: Client,
        places: PlaceSource,
        closing: watch::Receiver<bool>,
    ) -> Self {
        let (recall, stops) = (Recall::new(home, &client), broadcast::Sender::new(STOP_BACKLOG));
        Self { client, places, recall, closing, stops, listed: None }
    }

    /// For a single client, which may start before rosclawd and outlive it.
    pub fn announcing_changes(self) -> Self {
        Self { listed: Some(Arc::default()), ..self }
    }

    async fn tools_change(&self) {
        let Some(listed) = &self.listed else { return std::future::pending().await };
        loop {
            tokio::time::sleep(LOOK_FOR_TOOLS_EVERY).await;
            if let Ok(now) = self.client.capabilities().await
                && listed.send_replace(now.clone()) != now
            {
                return;
            }
        }
    }

    /// `None` for a tool that does not exist.
    async fn route(&self, name: &str, fields: JsonObject, call: Call<'_>) -> Option<Answer> {
        Some(match name {
            fixed::STOP => call.stop(&fields).await,
            fixed::CANCEL => call.cancel(fields).await,
            fixed::GO => call.go_to_place(fields).await,
            fixed::REQUEST => call.request(fields).await,
            fixed::STATE => look::state(self, fields).await,
            fixed::PLACES => look::places(self, fields).await,
            fixed::MAP => look::map(self, fields).await,
            fixed::STATUS => look::action(self, fields).await,
            fixed::RECEIPTS => look::receipts(self, fields).await,
            fixed::RECALL => recall::facts(self, fields).await,
            fixed::ESTIMATE => recall::estimate(self, fields).await,
            _ => return call.capability(name, fields).await.transpose(),
        })
    }
}

/// Reads a tool's arguments. A misspelt one is refused, since it may have been a limit or a mode.
pub fn read<T: DeserializeOwned>(fields: JsonObject) -> Result<T, Problem> {
    serde_path_to_error::deserialize(Value::Object(fields))
        .map_err(|error| code::ARGUMENTS_INVALID.because(error.to_string()))
}

/// The named body, or else all of them.
pub fn named<'a>(
    bodies: &'a [BodyStatus],
    id: Option<&str>,
) -> Result<Vec<&'a BodyStatus>, Problem> {
    let found: Vec<_> = bodies.iter().filter(|it| id.is_none_or(|id| it.body_id == id)).collect();
    if found.is_empty() {
        let known: Vec<&str> = bodies.iter().map(|it| &*it.body_id).collect();
        return Err(code::UNKNOWN_BODY.because(format!("No such body; there are {known:?}.")));
    }
    Ok(found)
}

/// The named body, or else the only one that `suits`. With several it does not guess.
pub fn choose<'a>(
    bodies: &'a [BodyStatus],
    id: Option<&str>,
    suits: impl Fn(&BodyStatus) -> bool,
) -> Result<&'a BodyStatus, Problem> {
    let mut found = named(bodies, id)?;
    if found.iter().any(|body| suits(body)) {
        found.retain(|body| suits(body));
    }
    let ids: Vec<&str> = found.iter().map(|it| &*it.body_id).collect();
    match found[..] {
        [body] => Ok(body),
        _ => Err(code::FIELD_REQUIRED.because(format!("Give body_id: one of {ids:?}."))),
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let tools = ServerCapabilities::builder().enable_tools();
        let tools = if self.listed.is_some() { tools.enable_tool_list_changed() } else { tools };
        ServerConfig::new(tools.build())
            .with_server_info(Implementation::new("rosclaw", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        if page.is_some_and(|page| page.cursor.is_some()) {
            return Err(ErrorData::invalid_params("the list of tools has one page", None));
        }
        // Without rosclawd the fixed tools remain, and each says what to start.
        let capabilities = self.client.capabilities().await.unwrap_or_default();
        let mut tools = fixed::tools(&capabilities);
        tools.extend(catalog::entries(&capabilities).iter().map(catalog::Entry::tool));
        if let Some(listed) = &self.listed {
            listed.send_replace(capabilities);
        }
        Ok(ListToolsResult::with_all_items(tools)
            .with_ttl_ms(0)
            .with_cache_scope(CacheScope::Private))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (name, fields) = (request.name, request.arguments.unwrap_or_default());
        match self.route(&name, fields, Call::new(self, &context)).await {
            Some(Ok(Reply(result)) | Err(Reply(result))) => Ok(result.into()),
            None => Err(ErrorData::invalid_params(format!("there is no tool {name:?}"), None)),
        }
    }

    /// Before revision 2026-07-28, changes are announced unasked.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        if self.listed.is_some() {
            let server = self.clone();
            tokio::spawn(async move {
                server.tools_change().await;
                while context.peer.notify_tool_list_changed().await.is_ok() {
                    server.tools_change().await;
                }
            });
        }
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        self.listed.as_ref().map(|_| SubscriptionFilter::builder().tools_list_changed().build())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let mut closing = self.closing.clone();
        loop {
            tokio::select! {
                () = self.tools_change() => {}
                () = context.cancelled() => return Ok(()),
                _ = closing.changed() => return Ok(()),
            }
            let _ = context.sink().notify_tool_list_changed().await;
        }
    }
}
