//! Those who use a running site: an MCP host, and the page.

use crate::measure::{Samples, Table, timed};
use crate::stage::files_in;
use crate::warehouse;
use crate::wire::Wire;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

pub fn mcp(table: &Table) {
    let calls = ["`tools/list`", "a DRY_RUN to a named place", "`rosclaw_get_map`"];
    table.scaled(calls.map(|call| format!("MCP over HTTP: {call}")), |scale| {
        let (_robots, _stage, link) = warehouse::start(scale);
        let mut wire = Wire::to_link(&link);
        time_calls(|message| wire.call("POST /mcp", &message.to_string()))
    });
    table.scaled(calls.map(|call| format!("MCP over standard input: {call}")), |scale| {
        let (_robots, stage, _) = warehouse::start(scale);
        let mut command = stage.command(&["mcp"]);
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(server.stdout.take().unwrap()).lines().map(Result::unwrap);
        let samples = time_calls(|message| {
            server.stdin.as_ref().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
            let answer = message.get("id").and_then(|_| lines.find(|it| it.contains(r#""id":"#)));
            answer.unwrap_or_default()
        });
        server.wait().unwrap();
        samples
    });
}

fn time_calls(mut send: impl FnMut(Value) -> String) -> [Samples; 3] {
    let client = json!({"name": "bench", "version": "1"});
    let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
    send(json!({"jsonrpc": "2.0", "id": "hello", "method": "initialize", "params": hello}));
    send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    let tool = |name: &str, arguments| json!({"name": name, "arguments": arguments});
    let trip = json!({"place": "charger", "body_id": "r0", "execution_mode": "DRY_RUN"});
    let calls = [
        ("tools/list", json!({}), "rosclaw_stop"),
        ("tools/call", tool("rosclaw_go_to_place", trip), "CHECKED"),
        ("tools/call", tool("rosclaw_get_map", json!({"body_id": "r0"})), "image/png"),
    ];
    calls.map(|(method, params, wanted)| {
        Samples::of(21, |serial| {
            let id = format!("{wanted:.3}{serial}");
            let message = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
            timed(|| {
                let answer = send(message);
                assert!(answer.contains(wanted), "{answer}");
            })
        })
    })
}

pub fn page(table: &Table) {
    let web = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../web");
    let shared = files_in(&web.join("shared")).into_iter().map(|it| format!("shared/{it}"));
    let mut paths = files_in(&web.join("chat"));
    paths.extend(shared.chain(["v1/bodies/r0/map.png".into(), "v1/bodies/r0/zones".into()]));
    let measures = [
        "the page's first load: its files, the map and the present state",
        "a sentence to its card on the live stream, 6 viewers",
    ];
    table.scaled(measures, |scale| {
        let (_robots, _stage, link) = warehouse::start(scale);
        let mut speaker = Wire::to_link(&link);
        let mut viewers = Vec::from_iter((0..6 * scale).map(|_| Wire::viewer(&link)));
        let cards = Samples::of(50, |serial| {
            std::thread::sleep(Duration::from_millis(30));
            let text = format!("robot zero {serial}?");
            timed(|| {
                speaker.call("POST /v1/chat", &json!({"text": text}).to_string());
                viewers.iter_mut().for_each(|viewer| viewer.read_until(&text));
            })
        });
        drop(viewers);
        let loads = Samples::of(11, |_| {
            timed(|| {
                let mut wire = Wire::to_link(&link);
                paths.iter().for_each(|path| drop(wire.call(&format!("GET /{path}"), "")));
                Wire::viewer(&link)
            })
        });
        [loads, cards]
    });
}
