//! The OpenAPI document of the agents' socket.

use super::actions::Options;
use super::audit::{ReceiptPage, Selection, Story, StoryQuery, Verdict};
use super::watch::{ReceiptQuery, UpdateQuery};
use contracts::api::{
    ActionView, CapabilityInfo, Challenge, Route, RouteQuery, Status, StopAnswer, StopRequest,
    Update, Utterance, ZoneOutline,
};
use contracts::{Envelope, Receipt};
use http_server::openapi::{Document, JSON, LINES};
use serde_json::Value;

pub fn document() -> Value {
    let mut api = Document::new(
        "rosclawd",
        "HTTP on the Unix socket run/rosclawd.sock, for the daemon's own user and its agent_uids.",
    );
    let (ended, open) = ("The receipt, a refusal included", "The action is still open");
    api.add("POST /v1/actions", "Propose an action")
        .query::<Options>()
        .takes::<Envelope>()
        .gives::<Receipt>("200", JSON, ended)
        .gives::<ActionView>("202", JSON, open);
    api.add("GET /v1/actions/{action_id}", "Look up an action, or wait for it")
        .query::<Options>()
        .gives::<Receipt>("200", JSON, ended)
        .gives::<ActionView>("202", JSON, open);
    api.add("POST /v1/actions/{action_id}/renew", "Renew an action's lease")
        .gives_nothing("204", "Renewed");
    api.add("POST /v1/actions/{action_id}/cancel", "Cancel an action")
        .gives_nothing("202", "The action is being stopped");
    for (route, summary) in [("POST /v1/stop", "Stop"), ("POST /v1/estop", "Stop, and latch")] {
        let sent = "The stop is on its way";
        api.add(route, summary).takes::<StopRequest>().gives::<StopAnswer>("200", JSON, sent);
    }
    api.add("GET /v1/status", "Read the state of the daemon and its bodies").gives::<Status>(
        "200",
        JSON,
        "The status",
    );
    api.add("GET /v1/capabilities", "List what each body can do").gives::<Vec<CapabilityInfo>>(
        "200",
        JSON,
        "One for each body and capability",
    );
    api.add("GET /v1/receipts", "List receipts").query::<ReceiptQuery>().gives::<Vec<Receipt>>(
        "200",
        JSON,
        "Newest first",
    );
    let list = api.add("GET /v1/audit/receipts", "Filter receipts").query::<Selection>();
    list.gives::<ReceiptPage>("200", JSON, "One page of them");
    let story = api.add("GET /v1/audit/story", "Tell one action's story").query::<StoryQuery>();
    story.gives::<Story>("200", JSON, "Its receipt, events and track");
    let verify = api.add("GET /v1/audit/verify", "Check every row of the ledger");
    verify.gives::<Verdict>("200", JSON, "Its length, or the first damage");
    let export = api.add("GET /v1/audit/export", "Export the record").query::<Selection>();
    export.gives::<String>("200", "*/*", "As `rosclaw ledger export` writes it");
    api.add("GET /v1/updates", "Follow the bodies").query::<UpdateQuery>().gives::<Update>(
        "200",
        LINES,
        "One update a line, without end",
    );
    api.add("GET /v1/bodies/{body_id}/map.png", "Get a body's map").gives::<String>(
        "200",
        "image/png",
        "The top row is the highest y",
    );
    api.add("GET /v1/bodies/{body_id}/zones", "List the zones that bind a body")
        .gives::<Vec<ZoneOutline>>("200", JSON, "Their outlines");
    api.add("POST /v1/bodies/{body_id}/say", "Publish a reply on /robot_say")
        .takes::<Utterance>()
        .gives_nothing("202", "Passed on, where the body's settings relay chat");
    let route = api.add("POST /v1/bodies/{body_id}/route", "Find a way on the map");
    route.takes::<RouteQuery>().gives::<Route>("200", JSON, "The way; nothing moves");
    let outcomes = api.add("GET /v1/outcomes", "Catch up on every receipt that is not CHECKED");
    outcomes.query::<super::advice::Cursor>().gives::<Vec<Receipt>>("200", JSON, "Oldest first");
    api.add("GET /v1/checkpoint", "Get the ledger's latest checkpoint").gives::<Value>(
        "200",
        JSON,
        "As docs/ledger.md describes it",
    );
    api.add("GET /v1/attestation", "Answer a witness").query::<Challenge>().gives::<Value>(
        "200",
        JSON,
        "As docs/witness.md describes it",
    );
    api.add("GET /healthz", "Ask whether the daemon takes work").gives::<String>(
        "200",
        "text/plain",
        "It does",
    );
    api.add("GET /metrics", "Scrape metrics").gives::<String>(
        "200",
        http_server::metrics::CONTENT_TYPE,
        "For Prometheus",
    );
    api.add("GET /openapi.json", "Get this document").gives::<Value>("200", JSON, "OpenAPI 3.1");
    api.finish()
}
