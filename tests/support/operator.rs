//! The operator's side of a site, and a simulator that plays a real robot.

use super::{Http, Run, Site, in_mode, time_in, wait_until, with};
use serde_json::Value;

pub const PASSPHRASE: &str = "correct horse 电池 staple";

impl Site {
    /// rosclawd in REAL, disarmed, with the operator "ada", on a simulator that has no `/clock`.
    pub fn real(options: &[&str]) -> Self {
        let mut site = Self::beside_simulator(&[&["--no-clock"], options].concat());
        site.operate(&["operator", "add", "ada"]).ok();
        site.start_daemon("REAL");
        site
    }

    pub fn armed(options: &[&str]) -> Self {
        let site = Self::real(options);
        site.arm();
        site
    }

    pub fn arm(&self) {
        self.operate(&["arm"]).ok();
        self.wait_until_ready();
        wait_until("the first scan", || self.body()["condition"]["scan_missing"] == false);
    }

    /// Runs a command, and gives it the passphrase.
    pub fn operate(&self, arguments: &[&str]) -> Run {
        self.run_with_input(&[arguments, &["--passphrase-stdin"]].concat(), PASSPHRASE)
    }

    /// The console's port, with no credential.
    pub fn console(&self) -> Http {
        Http::at_link(self.socket().get("/v1/status").1["console_url"].as_str().unwrap())
    }

    /// With the fields that SHADOW and REAL need.
    pub fn live(&self, mode: &str, envelope: Value) -> Value {
        let bound = with(envelope, "/body_snapshot_hash", self.body()["snapshot_hash"].take());
        let timed = with(bound, "/deadline_at", time_in(300_000));
        in_mode(mode, with(timed, "/lease_ttl_ms", 10_000))
    }

    /// Submits in the background, holding the lease as a waiting caller does.
    pub fn propose(&self, envelope: &Value) -> String {
        let action_id = envelope["action_id"].as_str().unwrap().to_owned();
        let request = self.socket().request(reqwest::Method::POST, "/v1/actions?wait=true");
        let request = request.json(envelope);
        std::thread::spawn(|| Http::try_send(request));
        let path = format!("/v1/actions/{action_id}");
        wait_until("the action to be known", || self.socket().get(&path).0 != 404);
        action_id
    }

    /// As [`Site::propose`], for an action that must then wait for the operator.
    #[track_caller]
    pub fn ask_approval(&self, envelope: &Value) -> String {
        let action_id = self.propose(envelope);
        let (_, action) = self.socket().get(&format!("/v1/actions/{action_id}"));
        assert_eq!(action["phase"], "awaiting_approval", "{action:#}");
        action_id
    }
}
