//! Spoken commands: against a scripted transcription server, and against a real one.

use crate::chat::api::{Chat, FAST};
use crate::support::{Http, PATIENCE, Site, assert_ends, wait_until};
use reqwest::Method;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

const WAV: &[u8] = b"RIFF, and a sound";

/// Answers each request when the test tells it to.
pub struct Transcriber(TcpListener);

pub struct Upload {
    connection: TcpStream,
    pub request: Vec<u8>,
}

impl Transcriber {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self(listener)
    }

    pub fn chat(&self) -> Chat {
        chat_that_hears_at(self.0.local_addr().unwrap().port())
    }

    pub fn next(&self) -> Upload {
        let (connection, _) = crate::support::wait_for("a recording", || self.0.accept().ok());
        connection.set_nonblocking(false).unwrap();
        connection.set_read_timeout(Some(PATIENCE)).unwrap();
        let (mut reader, mut head) = (BufReader::new(&connection), String::new());
        while reader.read_line(&mut head).unwrap() > 2 {}
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let length = length.unwrap().parse().unwrap();
        let mut request = head.into_bytes();
        reader.take(length).read_to_end(&mut request).unwrap();
        Upload { connection, request }
    }
}

impl Upload {
    pub fn answer(mut self, status: u16, text: &str) {
        let body = json!({"text": text});
        write!(self.connection, "HTTP/1.1 {status} X\r\nConnection: close\r\n\r\n{body}").unwrap();
    }
}

fn chat_that_hears_at(port: u16) -> Chat {
    let site = Site::daemon(FAST);
    let settings = format!("url = 'http://127.0.0.1:{port}/v1'\nmodel = 'tiny'\ntimeout_s = 300");
    site.write("rosclaw.toml", &format!("[agent.voice]\n{settings}"));
    Chat::on(site, &[])
}

/// Joining it gives the status and the answer.
fn speak(chat: &Chat, lang: &str, wav: &[u8]) -> std::thread::JoinHandle<(u16, Value)> {
    let request = chat.http().request(Method::POST, &format!("/v1/voice?lang={lang}"));
    let request = request.timeout(5 * PATIENCE).body(wav.to_vec());
    std::thread::spawn(|| Http::try_send(request).unwrap())
}

#[test]
fn what_was_heard_takes_the_path_of_a_typed_message() {
    let server = Transcriber::start();
    let chat = server.chat();
    let speaking = speak(&chat, "zh", WAV);
    let upload = server.next();
    let request = String::from_utf8(upload.request.clone()).unwrap();
    for part in
        ["POST /v1/audio/transcriptions ", "起点，场地中心，充电桩，1号角", "\r\nzh\r\n", "RIFF"]
    {
        assert!(request.contains(part), "{part:?} is not in {request}");
    }
    upload.answer(200, " 去充电桩。\n");
    let card = chat.outcome(&speaking.join().unwrap().1["card_id"]);
    assert_eq!((&card["text"], &card["source"]), (&json!("去充电桩。"), &json!("voice")));
    assert_ends(&card["steps"][0]["receipt"], "COMPLETED");
}

#[test]
fn a_stop_overtakes_words_that_are_still_being_transcribed_unless_they_are_a_stop() {
    let server = Transcriber::start();
    let chat = server.chat();
    for (words, taken) in [("go to the charger", false), ("emergency stop", true)] {
        let speaking = speak(&chat, "en", WAV);
        let upload = server.next();
        chat.say("stop", "done", "at rest");
        upload.answer(200, words);
        let (_, answer) = speaking.join().unwrap();
        assert_eq!((&answer["heard"], answer["card_id"].is_string()), (&json!(words), taken));
    }
    assert_eq!(chat.site.sim().state().goals_received, 0);
}

#[test]
fn each_failure_names_its_cause() {
    let server = Transcriber::start();
    let chat = server.chat();
    assert_eq!(speak(&chat, "en", b"OggS").join().unwrap().0, 400);
    let speaking = speak(&chat, "en", WAV);
    server.next().answer(401, "go to the charger");
    let (_, problem) = speaking.join().unwrap();
    assert!(problem["message"].as_str().unwrap().contains("401"), "{problem}");
    let (_, problem) = speak(&Chat::start(FAST), "en", WAV).join().unwrap();
    assert!(problem["message"].as_str().unwrap().contains("[agent.voice]"), "{problem}");
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
#[ignore = "needs whisper.cpp, a model and espeak-ng: see .ci/voice"]
fn a_real_whisper_model_takes_a_spoken_command_to_a_receipt() {
    let variable = |name| std::env::var(name).expect(name);
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let mut server = Command::new(variable("ROSCLAW_TEST_WHISPER_SERVER"));
    server.args(["--model", &variable("ROSCLAW_TEST_WHISPER_MODEL"), "--threads", "1"]);
    server.args(["--port", &port.to_string(), "--inference-path", "/v1/audio/transcriptions"]);
    let _server = Server(server.stdout(Stdio::null()).spawn().unwrap());
    wait_until("whisper-server", || TcpStream::connect(("127.0.0.1", port)).is_ok());

    let chat = chat_that_hears_at(port);
    let file = chat.site.path("speech.wav");
    let words = ["-v", "en-us", "-s", "140", "Go to the charging station.", "-w"];
    assert!(Command::new("espeak-ng").args(words).arg(&file).status().unwrap().success());
    let (_, answer) = speak(&chat, "en", &std::fs::read(file).unwrap()).join().unwrap();
    println!("{answer}");
    assert!(answer["card_id"].is_string(), "{answer}");
    let step = &chat.outcome(&answer["card_id"])["steps"][0];
    assert_eq!(step["place"], "charger", "{answer}");
    assert_ends(&step["receipt"], "COMPLETED");
}
