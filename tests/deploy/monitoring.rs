//! What the daemons say of themselves: health, metrics, OpenAPI documents and completions.

use crate::support::*;
use reqwest::Method;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::path::Path;

/// `METHOD /path` for each `.route(…)` under a folder. The operator's API is not the agents'.
fn routes_in(folder: &Path) -> BTreeSet<String> {
    let mut routes = BTreeSet::new();
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            routes.extend(routes_in(&path));
        } else if !path.ends_with("console.rs") {
            for call in std::fs::read_to_string(path).unwrap().split(".route(").skip(1) {
                // A map has a method of the same name.
                let Some(call) = call.trim_start().strip_prefix('"') else { continue };
                let (route, handlers) = call.split_once('"').unwrap();
                let mut depth = 0;
                let outermost = handlers.chars().map_while(|c| {
                    depth += i32::from(c == '(') - i32::from(c == ')');
                    (depth >= 0).then_some(if depth == 0 { c } else { ' ' })
                });
                let calls = String::from_iter(outermost).to_uppercase();
                let words = calls.split(|c: char| !c.is_alphabetic()).filter(|it| !it.is_empty());
                routes.extend(words.map(|method| format!("{method} {route}")));
            }
        }
    }
    routes.remove("GET /v1/options");
    routes
}

#[test]
fn each_document_lists_exactly_its_daemons_routes() {
    for daemon in ["rosclawd", "agentd"] {
        let document = Site::empty().run(&["openapi", daemon]).ok().json();
        let paths = document["paths"].as_object().unwrap().iter();
        let documented = paths.flat_map(|(path, methods)| {
            methods
                .as_object()
                .unwrap()
                .keys()
                .map(move |it| format!("{} {path}", it.to_uppercase()))
        });
        let routes =
            routes_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../{daemon}/src")));
        let documented = BTreeSet::from_iter(documented);
        let odd = Vec::from_iter(routes.symmetric_difference(&documented));
        assert!(odd.is_empty(), "{odd:?} must be both routed and in {daemon}'s http/openapi.rs");
    }
}

/// Sends a request, and holds it and its answer to the daemon's own document.
fn exchange(http: &Http, path: &str, body: Option<Value>, expected: u16) -> Value {
    let document = http.get("/openapi.json").1;
    let check = |described: &Value, value: &Value| {
        let mut schema = described["content"]["application/json"]["schema"].clone();
        assert!(schema.is_object(), "{path} has no schema");
        schema["components"] = document["components"].clone();
        jsonschema::validate(&schema, value).unwrap_or_else(|error| panic!("{path}: {error}"));
    };
    let methods = &document["paths"][path.split('?').next().unwrap()];
    let (operation, (status, answer)) = match &body {
        Some(body) => (&methods["post"], http.post(path, body)),
        None => (&methods["get"], http.get(path)),
    };
    assert_eq!(status, expected, "{path}: {answer}");
    let responses = &operation["responses"];
    check(responses.get(status.to_string()).unwrap_or(&responses["default"]), &answer);
    body.iter().filter(|_| status < 300).for_each(|body| check(&operation["requestBody"], body));
    answer
}

#[test]
fn answers_match_the_documents_and_the_metrics_count_them() {
    let site = Site::up(&["--sim-speed", "10"]);
    let (socket, agent) = (site.socket(), site.agent());
    exchange(&agent, "/v1/chat", Some(json!({"text": "去充电桩", "wait": true})), 200);
    exchange(&agent, "/v1/chat", Some(json!({})), 400);
    let odd_body = with(go_to(SPAWN), "/body_id", "\"}\n");
    exchange(&socket, "/v1/actions?wait=true", Some(odd_body), 200);
    exchange(&socket, "/v1/stop", Some(json!({})), 200);
    for path in ["/v1/history", "/v1/status"] {
        exchange(&agent, path, None, 200);
    }
    for path in ["/v1/capabilities", "/v1/receipts"] {
        exchange(&socket, path, None, 200);
    }

    let console =
        Http::at_link(exchange(&socket, "/v1/status", None, 200)["console_url"].as_str().unwrap());
    let stranger = Http::at_link(site.process.as_ref().unwrap().url.split('#').next().unwrap());
    for http in [&socket, &console, &stranger] {
        assert_eq!(http.get("/healthz"), (200, json!("ok\n")));
    }
    assert_eq!(
        (stranger.get("/metrics").0, console.get("/v1/options").0, socket.get("/v1/options").0),
        (401, 404, 404)
    );
    for (http, line) in [
        (
            &console,
            r#"rosclawd_receipts_total{mode="SIMULATION",final_state="COMPLETED",error_code=""} 1"#,
        ),
        (
            &socket,
            r#"rosclawd_receipts_total{mode="SIMULATION",final_state="BLOCKED",error_code="UNKNOWN_BODY"} 1"#,
        ),
        (&socket, "rosclawd_action_duration_seconds_count 1"),
        (&socket, r#"rosclawd_body_link_up{body_id="turtlebot3"} 1"#),
        (&agent, r#"agentd_messages_total{state="done",read_by="grammar"} 1"#),
    ] {
        let (_, text) = Http::try_send(http.request(Method::GET, "/metrics")).unwrap();
        assert!(text.as_str().unwrap().lines().any(|it| it == line), "{line}: {text:#}");
    }
}

#[test]
fn agentd_is_unhealthy_without_rosclawd() {
    let mut site = Site::daemon(&[]);
    let agentd = Process::start(site.command(&["agentd", "--listen", "127.0.0.1:0"]));
    let health = || Http::at_link(&agentd.url).get("/healthz").0;
    assert_eq!(health(), 200);
    site.process = None;
    wait_until("agentd to notice", || health() == 503);
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(Site::empty().run(&["completions", shell]).ok().stdout.contains("estop"));
    }
}
