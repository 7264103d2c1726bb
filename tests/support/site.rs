//! A fresh home, and what runs in it.

use super::process::{Process, Run, rosclaw};
use super::{Http, Simulator, wait_until};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::process::Command;

pub struct Site {
    /// `rosclaw up`, or `rosclaw rosclawd`. Declared first, so that it ends before the rest.
    pub process: Option<Process>,
    simulator: Option<Simulator>,
    home: tempfile::TempDir,
}

impl Site {
    pub fn empty() -> Self {
        Self { process: None, simulator: None, home: tempfile::tempdir().unwrap() }
    }

    /// `rosclaw up` with these options, its own simulator included.
    pub fn up(options: &[&str]) -> Self {
        let mut site = Self::empty();
        site.start(&[&["up", "--listen", "127.0.0.1:0"], options].concat());
        site
    }

    /// Only a simulator, with these options, that the test can reach.
    pub fn beside_simulator(options: &[&str]) -> Self {
        Self { simulator: Some(Simulator::start(options)), ..Self::empty() }
    }

    /// rosclawd alone in SIMULATION, ready, on a simulator with these options.
    pub fn daemon(options: &[&str]) -> Self {
        let mut site = Self::beside_simulator(options);
        site.start_daemon("SIMULATION");
        site.wait_until_ready();
        site
    }

    /// rosclawd and agentd in SIMULATION, on a simulator with these options.
    pub fn chatting(options: &[&str]) -> Self {
        let mut site = Self::beside_simulator(options);
        site.start_up("SIMULATION");
        site.wait_until_ready();
        site
    }

    pub fn start(&mut self, arguments: &[&str]) {
        self.process = None;
        self.process = Some(Process::start(self.command(arguments)));
    }

    /// Starts `command` with its standard error going to [`Site::log`].
    pub fn start_logged(&mut self, mut command: Command) {
        self.process = None;
        command.stderr(std::fs::File::create(self.path("log")).unwrap());
        self.process = Some(Process::start(command));
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.path("log")).unwrap()
    }

    pub fn start_daemon(&mut self, mode: &str) {
        let url = self.sim().url().to_owned();
        self.start(&["rosclawd", "--rosbridge", &url, "--mode", mode]);
    }

    pub fn kill(&mut self) {
        self.process.take().unwrap().end_with(rustix::process::Signal::KILL);
    }

    pub fn start_up(&mut self, mode: &str) {
        let url = self.sim().url().to_owned();
        self.start(&["up", "--listen", "127.0.0.1:0", "--rosbridge", &url, "--mode", mode]);
    }

    /// `rosclaw up` in SIMULATION with the office's places and zones, for a simulator that is there.
    pub fn start_in_office(&mut self) {
        let url = self.sim().url().to_owned();
        self.start(&[
            "up",
            "--listen",
            "127.0.0.1:0",
            "--site",
            "office",
            "--rosbridge",
            &url,
            "--mode",
            "SIMULATION",
        ]);
    }

    pub fn sim(&self) -> &Simulator {
        self.simulator.as_ref().expect("the site has a simulator of the test's own")
    }

    pub fn path(&self, within: &str) -> PathBuf {
        self.home.path().join(within)
    }

    pub fn write(&self, within: &str, text: &str) {
        std::fs::write(self.path(within), text).unwrap();
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = rosclaw();
        command.env("ROSCLAW_HOME", self.home.path()).current_dir(self.home.path()).args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        self.run_with_input(arguments, "")
    }

    pub fn run_with_input(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Run {
        Run::of(self.command(arguments), input.as_ref())
    }

    /// The agents' socket.
    pub fn socket(&self) -> Http {
        Http::on_socket(&self.path("run/rosclawd.sock"))
    }

    /// agentd, with its token.
    pub fn agent(&self) -> Http {
        Http::at_link(&self.process.as_ref().unwrap().url)
    }

    /// The default body's status.
    pub fn body(&self) -> Value {
        self.socket().get("/v1/status").1["bodies"][0].take()
    }

    pub fn wait_until_ready(&self) {
        wait_until("the body to be ready and at rest", || {
            let body = self.body();
            let at_rest =
                body["condition"]["at_rest"] == true && body["condition"]["stopping"] == false;
            at_rest && body["not_ready"].is_null() && body["action"].is_null()
        });
    }

    pub fn wait_until_refusing(&self, error_code: &str) {
        wait_until(error_code, || self.body()["not_ready"]["error_code"] == error_code);
    }

    /// Begins a slow trip, and returns its id once the robot moves.
    pub fn set_off(&self) -> String {
        let action_id = self.begin(&super::slow_trip());
        self.wait_until_under_way();
        action_id
    }

    /// Until rosclawd, too, has seen the robot move.
    pub fn wait_until_under_way(&self) {
        wait_until("the robot to be under way", || {
            let body = self.body();
            body["action"]["phase"] == "running" && body["condition"]["at_rest"] == false
        });
    }

    /// Submits, and waits for the receipt.
    #[track_caller]
    pub fn submit(&self, envelope: &Value) -> Value {
        let (status, receipt) = self.socket().post("/v1/actions?wait=true", envelope);
        assert_eq!(status, 200, "{receipt}");
        receipt
    }

    /// Submits without waiting, under a lease that outlasts the test. Returns the action's id.
    #[track_caller]
    pub fn begin(&self, envelope: &Value) -> String {
        let mut envelope = envelope.clone();
        envelope.as_object_mut().unwrap().entry("lease_ttl_ms").or_insert(json!(120_000));
        let (status, action) = self.socket().post("/v1/actions", &envelope);
        assert_eq!(status, 202, "{action}");
        action["action_id"].as_str().unwrap().into()
    }

    #[track_caller]
    pub fn receipt(&self, action_id: &str) -> Value {
        let (status, receipt) = self.socket().get(&format!("/v1/actions/{action_id}?wait=true"));
        assert_eq!(status, 200, "{receipt}");
        receipt
    }

    /// Every receipt in the ledger, as the audit CLI lists them.
    pub fn receipts(&self) -> Vec<Value> {
        self.run(&["ledger", "list", "--json"]).ok().json_lines()
    }
}
