//! The OpenAPI document of agentd's API.

use super::learning::Reader;
use crate::api::{ChatAnswer, ChatRequest, Event, History, PlaceList, Status};
use crate::lessons::{Change, Decision, Review};
use crate::record::Page;
use contracts::api::ZoneOutline;
use http_server::openapi::{Document, JSON, LINES};
use places::import::{Options, Report};
use places::{Edit, Edited};
use serde_json::Value;

pub fn document() -> Value {
    let mut api = Document::new("agentd", "The chat API. The token is the one in the chat link.");
    api.require_bearer_token();
    api.add("POST /v1/chat", "Say something to a robot")
        .takes::<ChatRequest>()
        .gives::<ChatAnswer>("200", JSON, "With `wait`, the outcome");
    let voice = api.add("POST /v1/voice", "Say it aloud: the body is a WAV file");
    voice.query::<super::voice::Options>().gives::<crate::api::Heard>("200", JSON, "The words");
    let card = api.add("GET /v1/cards/{id}", "Read one message");
    card.gives::<crate::api::Card>("200", JSON, "Its card");
    let audit = api.add("GET /v1/audit/{question}", "Ask rosclawd's endpoint of the same path");
    audit.gives::<String>("200", "*/*", "Its answer");
    let pairing = api.add("GET /v1/pairing", "Get the link for a phone");
    pairing.gives::<Option<http_server::Pairing>>("200", JSON, "Null without [agent.network]");
    api.add("GET /v1/history", "Read the conversation").query::<Page>().gives::<History>(
        "200",
        JSON,
        "One page of it",
    );
    api.add("GET /v1/stream", "Follow the conversation and the bodies")
        .query::<super::stream::Options>()
        .gives::<Event>("200", LINES, "One event a line, without end");
    api.add("GET /v1/places", "List the places").gives::<PlaceList>("200", JSON, "In file order");
    api.add("POST /v1/places", "Teach, rename, alias, delete or bind a place")
        .query::<super::places::Whose>()
        .takes::<Edit>()
        .gives::<Edited>("200", JSON, "The edit is saved and in use");
    api.add("POST /v1/places/import", "Preview or import the CSV or YAML file that is the body")
        .query::<Options>()
        .gives::<Report>("200", JSON, "What each place of the file does, or would do");
    api.add("GET /v1/bodies/{id}/zones", "Get a body's zones").gives::<Vec<ZoneOutline>>(
        "200",
        JSON,
        "Their outlines",
    );
    let facts = api.add("GET /v1/memory", "List what is remembered");
    facts.gives::<Vec<memory::Described>>("200", JSON, "The newest 500 facts");
    let forget = api.add("POST /v1/memory/{id}/forget", "Drop one fact");
    forget.gives::<memory::Fact>("200", JSON, "What it said");
    let review = api.add("GET /v1/review", "List what could be learned").query::<Reader>();
    review.gives::<Review>("200", JSON, "The open items, and the decisions so far");
    let decide = api.add("POST /v1/review", "Accept, dismiss or undo").query::<Reader>();
    decide.takes::<Decision>().gives::<Change>("200", JSON, "It is saved and in use");
    api.add("GET /v1/status", "Read agentd's state").gives::<Status>("200", JSON, "The status");
    api.add("GET /v1/bodies/{id}/map.png", "Get a body's map").gives::<String>(
        "200",
        "image/png",
        "The top row is the highest y",
    );
    let events = "text/event-stream";
    api.add("POST /mcp", "Send an MCP message").takes::<Value>().gives::<String>(
        "200",
        events,
        "Progress, then the answer",
    );
    api.add("GET /mcp", "Listen to an MCP session").gives::<String>("200", events, "Its messages");
    api.add("DELETE /mcp", "End an MCP session").gives_nothing("204", "Its calls are cancelled");
    api.add("GET /metrics", "Scrape metrics").gives::<String>(
        "200",
        http_server::metrics::CONTENT_TYPE,
        "For Prometheus",
    );
    api.add("GET /healthz", "Ask whether agentd reaches rosclawd").open().gives::<String>(
        "200",
        "text/plain",
        "It does",
    );
    api.add("GET /openapi.json", "Get this document").open().gives::<Value>(
        "200",
        JSON,
        "OpenAPI 3.1",
    );
    api.finish()
}
