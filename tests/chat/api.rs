//! agentd's API, its records and its places, and `say` and `understand`.

use crate::support::{Http, Process, Site, assert_ends, wait_for, wait_until};
use reqwest::Method;
use rustix::process::Signal;
use serde_json::{Value, json};
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;

pub const FAST: &[&str] = &["--sim-speed", "5"];
const AGENTD: &[&str] = &["agentd", "--listen", "127.0.0.1:0"];

/// agentd beside a rosclawd, so that a test can end either.
pub struct Chat {
    pub agentd: Process,
    pub site: Site,
}

impl Chat {
    pub fn start(simulator_options: &[&str]) -> Self {
        Self::on(Site::daemon(simulator_options), &[])
    }

    pub fn on(site: Site, environment: &[(&str, &str)]) -> Self {
        site.write("semantic-places.toml", site::DEFAULT_PLACES);
        let mut command = site.command(AGENTD);
        command.envs(environment.iter().copied());
        Self { agentd: Process::start(command), site }
    }

    pub fn restart_agentd(&mut self, signal: Signal) -> Option<i32> {
        let code = self.agentd.end_with(signal);
        self.agentd = Process::start(self.site.command(AGENTD));
        code
    }

    pub fn http(&self) -> Http {
        Http::at_link(&self.agentd.url)
    }

    #[track_caller]
    pub fn post(&self, request: Value) -> Value {
        let (status, answer) = self.http().post("/v1/chat", &request);
        assert_eq!(status, 200, "{answer}");
        answer
    }

    /// Waits for the outcome, and asserts its state and some words of its reply.
    #[track_caller]
    pub fn say(&self, text: &str, state: &str, words: &str) -> Value {
        let answer = self.post(json!({"text": text, "wait": true}));
        assert_reply(&answer, state, words);
        answer
    }

    /// Returns the card's id at once.
    #[track_caller]
    pub fn begin(&self, text: &str) -> Value {
        self.post(json!({"text": text}))["id"].take()
    }

    #[track_caller]
    pub fn card_when(&self, id: &Value, holds: impl Fn(&Value) -> bool) -> Value {
        wait_for("the card to get there", || {
            let (_, history) = self.http().get("/v1/history?limit=200");
            let mut cards = history["cards"].as_array()?.iter();
            cards.find(|card| card["id"] == *id && holds(card)).cloned()
        })
    }

    #[track_caller]
    pub fn outcome(&self, id: &Value) -> Value {
        self.card_when(id, |card| card["state"] != "pending" && card["state"] != "running")
    }

    /// The live stream. HTTP/1.0 brings it without chunk marks.
    fn events(&self) -> impl Iterator<Item = Value> + use<> {
        let (address, token) = self.agentd.url["http://".len()..].split_once("/#token=").unwrap();
        let mut stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(crate::support::PATIENCE)).unwrap();
        let headers = format!("Host: {address}\r\nAuthorization: Bearer {token}");
        write!(stream, "GET /v1/stream HTTP/1.0\r\n{headers}\r\n\r\n").unwrap();
        BufReader::new(stream).lines().filter_map(|line| serde_json::from_str(&line.unwrap()).ok())
    }
}

#[track_caller]
pub fn assert_reply(card: &Value, state: &str, words: &str) {
    let says = card["reply"].as_str().unwrap().contains(words);
    assert!(card["state"] == state && says, "expected {state} and {words:?}: {card:#}");
}

#[test]
fn one_id_leads_from_the_sentence_to_its_spans_its_card_and_its_receipt() {
    let mut chat = Chat::start(FAST);
    let answer = chat.say("去充电桩", "done", "【仿真】已到达充电桩");
    assert_ends(&answer["receipts"][0], "COMPLETED");
    assert_eq!(answer["receipts"][0]["trace_id"], answer["id"]);

    let trace = fs::read_to_string(chat.site.path("agent/live.jsonl")).unwrap();
    let spans: Vec<Value> = trace.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(spans.iter().all(|span| span["trace_id"] == answer["id"]), "{trace}");
    let names: Vec<_> = spans.iter().map(|span| &span["span"]).collect();
    assert_eq!(names, ["understand", "action", "message"]);

    let token = chat.agentd.url.split('#').nth(1).unwrap().to_owned();
    assert_eq!(chat.restart_agentd(Signal::TERM), Some(0));
    assert!(chat.agentd.url.ends_with(&token));
    let card = chat.outcome(&answer["id"]);
    assert_eq!((&card["text"], &card["reply"]), (&json!("去充电桩"), &answer["reply"]));
    assert_eq!(card["steps"][0]["receipt"], answer["receipts"][0]);
    for file in ["agent", "agent/token", "agent/missions.db", "agent/live.jsonl"] {
        let mode = chat.site.path(file).metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o077, 0, "{file}");
    }
}

#[test]
fn questions_are_answered_from_live_state_and_the_ledger() {
    let chat = Chat::start(FAST);
    chat.say("where are you?", "answered", "[simulation] I am at spawn");
    chat.say("why did it fail?", "answered", "nothing yet");
    chat.say("what can you do?", "answered", "up to 5 m");
    // Another caller's action is in the ledger, and nowhere in the conversation.
    chat.site.submit(&crate::support::go_to([50.0, 50.0, 0.0]));
    chat.say("why did it fail?", "answered", "GOAL_OFF_MAP");
    chat.say("为什么失败", "answered", "目标在地图范围之外");
    chat.site.sim().assert_never_commanded();

    chat.say("go to the charger", "done", "Arrived at charger");
    chat.say("到了吗", "answered", "已到达充电桩");
}

#[test]
fn a_false_success_is_told_as_a_failure_and_say_exits_1() {
    let chat = Chat::start(FAST);
    chat.site.sim().fault("false_success", true);
    let run = chat.site.run(&["say", "go to the center"]);
    assert!(!run.fails_with("NAV2_FINAL_POSE_OUTSIDE_TOLERANCE").stdout.contains("Arrived"));
    chat.site.run(&["say", "purple", "elephants"]).fails_with("started nothing");
    chat.site.run(&["say", "你在哪"]).ok();
}

#[test]
fn a_rehearsal_is_never_told_as_a_trip() {
    let mut site = Site::beside_simulator(FAST);
    site.start_daemon("SHADOW");
    site.wait_until_ready();
    let chat = Chat::on(site, &[]);
    let answer = chat.say("go to the charger", "checked", "the robot did not move");
    assert!(answer["reply"].as_str().unwrap().starts_with("[shadow]"));
    assert_ends(&answer["receipts"][0], "CHECKED");
    chat.site.sim().assert_never_commanded();
}

#[test]
fn bad_requests_are_refused_by_name_and_move_nothing() {
    let chat = Chat::start(FAST);
    let go = json!({"text": "去充电桩"});
    let (origin, _) = chat.agentd.url.split_once('#').unwrap();
    for link in [origin.into(), format!("{origin}#token=wrong")] {
        assert_eq!(Http::at_link(&link).post("/v1/chat", &go).0, 401);
        assert_eq!(Http::at_link(&link).get("/v1/history").0, 401);
        assert_eq!(Http::at_link(&link).get("/main.js").0, 200);
    }
    for (name, value) in [("origin", "http://elsewhere.test"), ("host", "elsewhere.test")] {
        let request = chat.http().request(Method::POST, "/v1/chat").header(name, value).json(&go);
        assert_eq!(Http::try_send(request).unwrap().0, 403, "{name}");
    }
    for (request, status, words) in [
        (json!({"text": " "}), 400, "empty"),
        (json!({"text": "去充电桩", "approved": true}), 400, "approved"),
        (json!({"text": "去充电桩", "body_id": "other"}), 404, "turtlebot3"),
        (json!({"text": "去充电桩".repeat(251)}), 413, "1000 characters"),
        (json!({"text": "a".repeat(70_000)}), 413, "65536 bytes"),
    ] {
        let (got, problem) = chat.http().post("/v1/chat", &request);
        assert!(got == status && problem["message"].as_str().unwrap().contains(words), "{problem}");
    }
    chat.say(&format!("{} stop!", "a ".repeat(2000)), "done", "at rest");
    chat.site.sim().assert_never_commanded();
}

#[test]
fn places_follow_their_file_and_outlive_a_broken_edit() {
    let chat = Chat::start(FAST);
    let save_as_editors_do = |text: &str| {
        chat.site.write("edited", text);
        fs::rename(chat.site.path("edited"), chat.site.path("semantic-places.toml")).unwrap();
    };
    chat.say("go to the printer", "asking", "printer");
    let place = |id| format!("[places.{id}]\nnames = ['{id}']\nx = -1.3\ny = -0.5\n");
    save_as_editors_do(&(place("scanner") + &place("printer")));
    chat.say("go to the printer", "done", "Arrived at printer");

    save_as_editors_do("[places.printer\n");
    let answer = chat.say("where is the printer?", "answered", "(-1.3, -0.5)");
    assert_reply(&answer, "answered", "The places file has an error");
    assert!(chat.http().get("/v1/status").1["places_problem"].is_string());
}

#[test]
fn the_stream_and_the_history_agree() {
    let chat = Chat::start(FAST);
    let hello = chat.say("hello", "answered", "Hello");
    let mut events = chat.events();
    let history = events.find(|event| event["kind"] == "history").unwrap();
    assert_eq!(history["cards"][0]["id"], hello["id"]);

    let id = chat.begin("go to the center");
    let (mut kinds, mut last) = (std::collections::BTreeSet::new(), Value::Null);
    while !(last["state"] == "done" && kinds.contains("scan")) {
        let mut event = events.next().unwrap();
        let kind = event.as_object_mut().unwrap().remove("kind").unwrap();
        kinds.insert(kind.as_str().unwrap().to_owned());
        if kind == "card" {
            last = event;
        }
    }
    assert!(["body", "step"].iter().all(|kind| kinds.contains(*kind)), "{kinds:?}");
    assert_eq!(last, chat.outcome(&id));

    let (_, newest) = chat.http().get("/v1/history?limit=1");
    assert_eq!((&newest["cards"][0]["id"], &newest["next"]), (&id, &id));
    let (_, older) = chat.http().get(&format!("/v1/history?before={}", id.as_str().unwrap()));
    assert_eq!((&older["cards"][0]["id"], &older["next"]), (&hello["id"], &Value::Null));
}

#[test]
fn ros_side_text_takes_the_same_path_and_gets_its_reply() {
    let mut site = Site::beside_simulator(FAST);
    site.write("rosclaw.toml", "[bodies.turtlebot3.ros]\nrelay_chat = true");
    site.start_daemon("SIMULATION");
    site.wait_until_ready();
    let chat = Chat::on(site, &[]);
    let (mut peer, string) = (chat.site.sim().peer(), "std_msgs/msg/String");
    peer.send(json!({"op": "subscribe", "topic": "/robot_say", "type": string}));
    peer.call("/sim/state", json!({}));
    let mut speaker = chat.site.sim().peer();
    // rosclawd takes what comes right after it subscribes for an old, latched message.
    wait_until("the relay to listen", || {
        speaker.publish("/nl_command", string, json!({"data": "hello"}));
        chat.http().get("/v1/history").1["cards"] != json!([])
    });
    speaker.publish("/nl_command", string, json!({"data": "去充电桩"}));
    let of_the_trip = |frame: &Value| frame["msg"]["data"].to_string().contains("仿真");
    let mut hear = || peer.next(of_the_trip)["msg"]["data"].to_string();
    let heard = [hear(), hear()];
    assert!(heard[0].contains("前往充电桩") && heard[1].contains("已到达"), "{heard:?}");
    assert_eq!(chat.http().get("/v1/history").1["cards"][0]["source"], "robot");
}

#[cfg(target_os = "linux")]
#[test]
fn agentd_reports_the_confinement_that_the_kernel_offers() {
    let chat = Chat::start(FAST);
    let confinement = chat.http().get("/v1/status").1["confinement"].take();
    if chat.site.socket().get("/v1/status").1["can_confine"] == true {
        let whole = json!({"files": true, "network": true, "tcp_ports": [], "notes": []});
        assert_eq!(confinement, whole);
    } else {
        assert_ne!(confinement["notes"], json!([]));
    }
}

#[test]
fn agentd_does_not_start_on_bad_settings_or_in_a_taken_home() {
    let chat = Chat::start(FAST);
    chat.site.run(AGENTD).fails_with("another agentd");
    let site = Site::empty();
    site.write("rosclaw.toml", "[agent]\nmodle = 'x'");
    site.run(AGENTD).fails_with("modle");
    site.run(&["say", "去充电桩"]).fails_with("rosclaw up");
}

#[test]
fn understand_answers_every_line_in_order() {
    let lines = [
        "\u{feff}{\"text\": \"去充电桩\"}",
        "",
        "not JSON",
        r#"{"text": "停", "id": "extra"}"#,
        r#"{"text": "go to the lab", "places": [{"id": "l", "names": ["lab"]}]}"#,
    ];
    let run =
        Site::empty().run_with_input(&["understand"], lines.join("\r\n")).fails_with("line 3");
    let goto = |place| json!({"kind": "plan", "steps": [{"do": "goto", "place": place}]});
    let read: Vec<Value> = run.stdout.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(
        read,
        [goto("charger"), json!({"kind": "no_motion"}), json!({"kind": "stop"}), goto("l")]
    );
}
