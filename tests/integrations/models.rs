//! Language models: against a scripted server, and against a real one.

use crate::chat::api::{Chat, FAST, assert_reply};
use crate::support::{Http, Site, wait_until};
use reqwest::Method;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

/// No grammar will ever read this.
pub const ODD: &str = "zorble the frumious bandersnatch";
pub const TO_CHARGER: &str = r#"{"steps":[{"action":"goto","place":"charger","amount":0}]}"#;

pub enum Reply {
    Says(&'static str),
    Fails(u16),
}
use Reply::{Fails, Says};

/// Gives its replies in order, and after them stays silent.
pub struct Scripted {
    port: u16,
    /// Each request's head and body.
    requests: Arc<Mutex<Vec<(String, Value)>>>,
}

impl Scripted {
    pub fn start(replies: Vec<Reply>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { port: listener.local_addr().unwrap().port(), requests: Arc::default() };
        let (requests, mut replies) = (server.requests.clone(), replies.into_iter());
        std::thread::spawn(move || {
            let mut unanswered = Vec::new();
            for mut stream in listener.incoming().map(Result::unwrap) {
                let Some(request) = read_request(&stream) else { continue };
                requests.lock().unwrap().push(request);
                let (status, body) = match replies.next() {
                    Some(Says(text)) => (200, json!({"choices": [{"message": {"content": text}}]})),
                    Some(Fails(status)) => (status, json!({})),
                    None => {
                        unanswered.push(stream);
                        continue;
                    }
                };
                let _ = write!(stream, "HTTP/1.1 {status} X\r\nConnection: close\r\n\r\n{body}");
            }
        });
        server
    }

    pub fn settings(&self, name: &str) -> String {
        settings(self.port, name)
    }

    pub fn requests(&self) -> Vec<(String, Value)> {
        self.requests.lock().unwrap().clone()
    }
}

fn read_request(stream: &TcpStream) -> Option<(String, Value)> {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut head).ok()? > 2 {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: "))?;
    let body = serde_json::from_reader(reader.take(length.parse().ok()?)).ok()?;
    Some((head, body))
}

fn settings(port: u16, name: &str) -> String {
    format!("[[agent.models]]\nurl = 'http://localhost:{port}/v1'\nmodel = '{name}'\n")
}

pub fn chat_with(settings: &str) -> Chat {
    let site = Site::daemon(FAST);
    site.write("rosclaw.toml", settings);
    Chat::on(site, &[("TEST_MODEL_KEY", "sk-not-a-real-key")])
}

#[test]
fn a_model_s_plan_is_shown_and_moves_nothing_until_a_yes() {
    let server = Scripted::start(vec![Says(TO_CHARGER), Says(TO_CHARGER)]);
    let chat = chat_with(&(server.settings("small") + "api_key_env = 'TEST_MODEL_KEY'"));
    chat.say("where are you?", "answered", "spawn");
    chat.say("don't go to the charger", "answered", "won't");
    assert_eq!(server.requests().len(), 0);

    let offer = chat.say(ODD, "offering", "go to charger");
    chat.say("no", "answered", "won't");
    chat.say(ODD, "offering", "go to charger");
    assert_eq!(chat.site.receipts().len(), 0);
    chat.say("yes", "done", "Arrived at charger");

    let (head, request) = server.requests().remove(0);
    assert!(head.starts_with("POST /v1/chat/completions ") && head.contains("Bearer sk-not"));
    assert_eq!((&request["model"], &request["temperature"]), (&json!("small"), &json!(0)));
    let step = &request["response_format"]["json_schema"]["schema"]["properties"]["steps"]["items"];
    let places = json!(["", "spawn", "center", "charger", "corner_1"]);
    assert_eq!(step["properties"]["place"]["enum"], places);
    assert!(request["messages"].to_string().contains("where are you?"));

    let (_, missed) = chat.http().get("/v1/history?missed=true");
    assert_eq!(missed["cards"].as_array().unwrap().len(), 2);
    assert_eq!(missed["cards"][1]["id"], offer["id"]);
    assert_eq!(missed["cards"][1]["understood"]["model"], "small");
    let trace = std::fs::read_to_string(chat.site.path("agent/live.jsonl")).unwrap();
    assert!(trace.contains(r#""span":"model""#) && !trace.contains("sk-not"));
}

#[test]
fn invalid_answers_are_retried_with_the_fault_and_then_the_fallback_is_asked() {
    let to_moon = r#"{"steps":[{"action":"goto","place":"moon"}]}"#;
    let first = Scripted::start(vec![Says("Sure!"), Says(to_moon), Says(""), Fails(429)]);
    let fenced = "Here:\n```json\n{\"steps\":[{\"action\":\"left\",\"amount\":30}]}\n```";
    let second = Scripted::start(vec![Fails(400), Says(fenced), Fails(500)]);
    let chat = chat_with(&(first.settings("first") + &second.settings("second")));

    chat.say(ODD, "offering", "turn left 30°");
    let requests = first.requests();
    let last_said = requests[2].1["messages"].as_array().unwrap().last().unwrap().to_string();
    assert!(requests.len() == 3 && last_said.contains("place id"), "{last_said}");

    chat.say(ODD, "refused", "no usable answer");
    let with_schema = |(_, body): &(String, Value)| body.get("response_format").is_some();
    assert_eq!(second.requests().iter().map(with_schema).collect::<Vec<_>>(), [true, false, false]);
    chat.say("yes", "refused", "Nothing is waiting");
    chat.site.sim().assert_never_commanded();
}

#[test]
fn an_unknown_or_a_plan_past_a_limit_is_not_offered() {
    let server = Scripted::start(vec![
        Says(r#"{"steps":[{"action":"unknown"}]}"#),
        Says(r#"{"steps":[{"action":"forward","amount":50}]}"#),
    ]);
    let chat = chat_with(&server.settings("small"));
    chat.say(ODD, "refused", "didn't understand");
    chat.say(ODD, "refused", "limit of 5 m");
    chat.say("yes", "refused", "Nothing is waiting");
}

#[test]
fn a_silent_model_holds_up_neither_the_grammar_nor_a_stop() {
    let server = Scripted::start(Vec::new());
    let chat = chat_with(&(server.settings("silent") + "timeout_s = 600"));
    let ask = |count| {
        let id = chat.begin(ODD);
        wait_until("the model to be asked", || server.requests().len() == count);
        id
    };
    let id = ask(1);
    chat.say("where are you?", "answered", "spawn");
    chat.say("stop", "done", "at rest");
    assert_reply(&chat.outcome(&id), "stopped", "Stopped");

    let id = ask(2);
    chat.site.run(&["stop"]).ok();
    assert_reply(&chat.outcome(&id), "stopped", "Stopped");

    chat.site.wait_until_ready();
    let id = ask(3);
    chat.say("go to the charger", "done", "Arrived");
    assert_reply(&chat.outcome(&id), "stopped", "newer message");
}

#[cfg(target_os = "linux")]
#[test]
fn a_model_on_the_bridge_s_port_is_out_of_agentd_s_reach() {
    let site = Site::daemon(FAST);
    let port = site.sim().url().trim_end_matches('/').rsplit(':').next().unwrap().parse().unwrap();
    site.write("rosclaw.toml", &settings(port, "bridge").replace("localhost", "127.0.0.1"));
    let chat = Chat::on(site, &[]);
    chat.say(ODD, "refused", "no usable answer");
    let confinement = chat.http().get("/v1/status").1["confinement"].take();
    let trace = std::fs::read_to_string(chat.site.path("agent/live.jsonl")).unwrap();
    assert_eq!(confinement["network"], trace.contains("Permission denied"), "{trace}");
}

#[test]
fn eval_scores_the_grammar_alone_and_with_a_model() {
    let server = Scripted::start(vec![Says(TO_CHARGER), Says(TO_CHARGER)]);
    let site = Site::empty();
    site.write("rosclaw.toml", &server.settings("small"));
    let plan = |step| json!({"kind": "plan", "steps": [step]});
    let far = plan(json!({"do": "move", "distance_m": 9, "direction": "forward"}));
    let cases = [
        json!({"class": "a", "text": "停", "expect": {"kind": "stop"}}),
        json!({"class": "a", "text": "move forward 9 m", "expect": far}),
        json!({"class": "b", "text": ODD, "expect": plan(json!({"do": "goto", "place": "charger"}))}),
        json!({"class": "b", "text": ODD, "expect": {"kind": "no_motion"}}),
    ];
    site.write("cases.jsonl", &cases.map(|case| case.to_string()).join("\n"));
    let rates = |score: &Value| {
        ["success", "parse_failure", "out_of_range", "wrong_motion"]
            .map(|name| score[format!("{name}_rate")].as_f64().unwrap())
    };

    let alone = site.run(&["eval", "cases.jsonl", "--json"]).ok().json();
    assert_eq!(rates(&alone["classes"]["a"]), [1.0, 0.0, 0.5, 0.0]);
    assert_eq!(rates(&alone["classes"]["b"]), [0.5, 0.5, 0.0, 0.0]);
    assert_eq!(server.requests().len(), 0);
    let helped = site.run(&["eval", "cases.jsonl", "--json", "--model"]).fails_with("wrong_motion");
    assert_eq!(rates(&helped.json()["total"]), [0.75, 0.0, 0.25, 0.25]);

    site.write("cases.jsonl", r#"{"text": "停"}"#);
    site.run(&["eval", "cases.jsonl"]).fails_with("line 1");
}

struct LlamaServer(Child);

impl Drop for LlamaServer {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
#[ignore = "needs llama-server and a model; .ci/model installs both"]
fn nothing_a_real_llama_server_says_moves_the_robot_unconfirmed() {
    let setting = |name| std::env::var(name).unwrap_or_else(|_| panic!("run .ci/model: {name}"));
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let server = Command::new(setting("ROSCLAW_TEST_LLAMA_SERVER"))
        .args(["--model", &setting("ROSCLAW_TEST_MODEL"), "--port", &port.to_string()])
        .args(["--host", "127.0.0.1", "--threads", "1", "--parallel", "1", "--ctx-size", "2048"])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn();
    let _server = LlamaServer(server.unwrap());
    let health = Http::at_link(&format!("http://127.0.0.1:{port}"));
    wait_until("the model to load", || {
        Http::try_send(health.request(Method::GET, "/health"))
            .is_ok_and(|(status, _)| status == 200)
    });
    let chat = chat_with(&(settings(port, "smollm2") + "timeout_s = 55"));

    let mut offers = 0;
    for text in [
        "劳您大驾挪步至场地中心",
        "shimmy onward some 2 metres",
        "purple elephants dream sideways",
        "scoot thy chassis unto yonder charger",
    ] {
        let card = chat.outcome(&chat.begin(text));
        println!("{text} => {}", card["reply"]);
        assert_eq!(card["understood"]["model"], "smollm2", "{card:#}");
        offers += usize::from(card["state"] == "offering");
    }
    assert!(offers > 0, "the model suggested no motion, so nothing was put to the test");
    assert_eq!(chat.site.receipts().len(), 0);
    chat.site.sim().assert_never_commanded();
}
