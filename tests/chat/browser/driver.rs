//! Just enough of WebDriver to use a page as a person does.

use crate::support::{Http, PATIENCE};
use reqwest::Method;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub const ENTER: &str = "\u{e007}";
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";

pub struct Browser {
    driver: Child,
    http: Http,
    session: String,
}

fn start_driver() -> Option<(Child, String)> {
    let mut command = Command::new("chromedriver");
    let mut driver = command.arg("--port=0").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(driver.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
    let Some(started) = lines.find(|line| line.contains("started successfully")) else {
        driver.wait().unwrap();
        return None;
    };
    Some((driver, started.trim_end_matches('.').rsplit(' ').next().unwrap().into()))
}

impl Browser {
    pub fn open(url: &str) -> Self {
        Self::open_with(url, &[])
    }

    pub fn open_with(url: &str, options: &[&str]) -> Self {
        // It takes a port that is free for IPv6, and ends if IPv4 has that one in use.
        let (driver, port) = (0..20).find_map(|_| start_driver()).expect("chromedriver starts");
        let http = Http::at_link(&format!("http://127.0.0.1:{port}"));
        // Chromium's sandbox cannot start as root, which CI is.
        let usual = ["--headless", "--no-sandbox", "--disable-dev-shm-usage", "--disable-gpu"];
        let arguments = [&usual[..], &["--window-size=1280,900"], options].concat();
        let wanted = json!({"capabilities": {"alwaysMatch": {
            "goog:chromeOptions": {"args": arguments},
            "goog:loggingPrefs": {"browser": "SEVERE"},
        }}});
        let mut browser = Self { driver, http, session: String::new() };
        let (_, answer) = browser.http.post("/session", &wanted);
        let id = answer["value"]["sessionId"].as_str().unwrap_or_else(|| panic!("{answer}"));
        browser.session = format!("/session/{id}");
        browser.visit(url);
        browser
    }

    fn attempt(&self, path: &str, body: Value) -> Result<Value, Value> {
        let (status, mut answer) = self.http.post(&format!("{}/{path}", self.session), &body);
        if status == 200 {
            Ok(answer["value"].take())
        } else {
            Err(answer["value"]["message"].take())
        }
    }

    #[track_caller]
    pub fn command(&self, path: &str, body: Value) -> Value {
        self.attempt(path, body).unwrap()
    }

    /// Tries until it works, as a person waits for a page.
    #[track_caller]
    fn persist<T>(&self, what: &str, mut attempt: impl FnMut() -> Result<T, Value>) -> T {
        let until = Instant::now() + PATIENCE;
        loop {
            match attempt() {
                Ok(done) => return done,
                Err(last) if Instant::now() > until => {
                    let page = self.run("return document.body.innerText");
                    panic!("gave up on {what}: {last}\npage: {page}\nlog: {:?}", self.log());
                }
                Err(_) => std::thread::sleep(Duration::from_millis(50)),
            }
        }
    }

    /// Chromium drops every open request, on loopback too, when a container starts on the machine.
    pub fn visit(&self, url: &str) {
        self.command("url", json!({"url": url}));
        while self.run("return document.querySelector('header') === null") == true {
            let log = self.log();
            assert!(json!(log).to_string().contains("ERR_NETWORK_CHANGED"), "no page: {log:#?}");
            self.command("refresh", json!({}));
        }
    }

    #[track_caller]
    pub fn run(&self, script: &str) -> Value {
        self.command("execute/sync", json!({"script": script, "args": []}))
    }

    fn find(&self, selector: &str) -> Result<Value, Value> {
        self.attempt("element", json!({"using": "css selector", "value": selector}))
    }

    fn on(&self, selector: &str, verb: &str, body: Value) -> Result<Value, Value> {
        let element = self.find(selector)?;
        self.attempt(&format!("element/{}/{verb}", element[ELEMENT].as_str().unwrap()), body)
    }

    /// Waits until it is shown and enabled.
    #[track_caller]
    pub fn click(&self, selector: &str) {
        let enabled = format!("{selector}:not(:disabled, [aria-disabled=true])");
        self.persist(selector, || self.on(&enabled, "click", json!({})));
    }

    #[track_caller]
    pub fn type_into(&self, selector: &str, keys: &str) {
        self.persist(selector, || self.on(selector, "clear", json!({})));
        self.persist(selector, || self.on(selector, "value", json!({"text": keys})));
    }

    pub fn choose_file(&self, selector: &str, file: &std::path::Path) {
        self.persist(selector, || self.on(selector, "value", json!({"text": file})));
    }

    /// Presses at the first offset from the element's middle, and lets go at the last.
    pub fn press(&self, selector: &str, offsets: &[[i32; 2]]) {
        let origin = self.persist(selector, || self.find(selector));
        let to =
            |[x, y]: &[i32; 2]| json!({"type": "pointerMove", "origin": origin, "x": x, "y": y});
        let mut steps: Vec<Value> = offsets.iter().map(to).collect();
        steps.insert(1, json!({"type": "pointerDown", "button": 0}));
        steps.push(json!({"type": "pointerUp", "button": 0}));
        self.mouse(&steps);
    }

    pub fn hold(&self, selector: &str, meanwhile: impl FnOnce()) {
        let origin = self.persist(selector, || self.find(selector));
        let aim = json!({"type": "pointerMove", "origin": origin, "x": 0, "y": 0});
        self.mouse(&[aim, json!({"type": "pointerDown", "button": 0})]);
        meanwhile();
        self.mouse(&[json!({"type": "pointerUp", "button": 0})]);
    }

    pub fn mouse(&self, steps: &[Value]) {
        let mouse = json!({"type": "pointer", "id": "mouse", "actions": steps});
        self.command("actions", json!({"actions": [mouse]}));
    }

    /// The text of each match that can be seen.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let script = "return [...document.querySelectorAll(arguments[0])]
            .filter((it) => it.checkVisibility()).map((it) => it.innerText.replaceAll('\u{a0}', ' '))";
        let found = self.attempt("execute/sync", json!({"script": script, "args": [selector]}));
        found.map_or(Vec::new(), |texts| serde_json::from_value(texts).unwrap())
    }

    /// Waits until a match shows these words, and returns all of its text.
    #[track_caller]
    pub fn sees(&self, selector: &str, words: &str) -> String {
        self.persist(&format!("{words:?} in {selector}"), || {
            let texts = self.texts(selector);
            texts.iter().find(|text| text.contains(words)).cloned().ok_or(json!(texts))
        })
    }

    #[track_caller]
    pub fn sees_no(&self, selector: &str) {
        self.persist(&format!("no {selector}"), || match self.texts(selector) {
            texts if texts.is_empty() => Ok(()),
            texts => Err(json!(texts)),
        });
    }

    fn log(&self) -> Vec<Value> {
        serde_json::from_value(self.command("se/log", json!({"type": "browser"}))).unwrap()
    }

    /// Uncaught exceptions and what the content security policy refused.
    fn errors(&self) -> Vec<Value> {
        self.log().into_iter().filter(|entry| entry["source"] != "network").collect()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let errors = if std::thread::panicking() { Vec::new() } else { self.errors() };
        let _ = Http::try_send(self.http.request(Method::DELETE, &self.session));
        let _ = self.driver.kill();
        let _ = self.driver.wait();
        assert!(errors.is_empty(), "the page had errors: {errors:#?}");
    }
}
