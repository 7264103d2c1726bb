//! VDA 5050 and the witness, through a real Mosquitto. `.ci/fleet` runs these.

mod broker;
mod faults;
mod master;
mod orders;
mod witness;

use crate::support::*;
use broker::Mosquitto;
use master::Master;
pub use master::{PATH, order};
use serde_json::{Value, json};

/// A site that a master can give orders to. The fields end in this order.
struct Fleet {
    adapter: Option<Process>,
    master: Master,
    site: Site,
    broker: Mosquitto,
}

impl Fleet {
    /// With no adapter yet.
    fn around(site: Site) -> Self {
        let broker = Mosquitto::open();
        Self { adapter: None, master: Master::connect(broker.port), site, broker }
    }

    fn of(site: Site) -> Self {
        let mut fleet = Self::around(site);
        fleet.start_adapter(&fleet.broker.url());
        fleet
    }

    fn simulated() -> Self {
        Self::of(Site::daemon(&["--sim-speed", "4"]))
    }

    fn start_adapter(&mut self, url: &str) {
        self.adapter = None;
        let adapter = Process::start(self.site.command(&["fleet", "--mqtt", url]));
        assert_eq!(adapter.url, url);
        self.adapter = Some(adapter);
    }

    /// Sends the whole path, and returns the order once the robot is on its slow way from b to c.
    fn set_off(&self) -> Value {
        let mut order = master::order("trip", &PATH, 0, 4);
        order["edges"][1]["maxSpeed"] = json!(0.06);
        self.master.send(&order);
        self.master.state(|it| it["lastNodeId"] == "b" && it["driving"] == true);
        self.site.sim().wait_until_moving();
        order
    }

    /// Asserts that the path was driven to its end, with one verified receipt for each node and
    /// `cut_short` more goals besides.
    #[track_caller]
    fn assert_driven_once(&self, cut_short: u64) {
        let state = self.master.sees_done_at("d");
        assert_eq!((&state["lastNodeSequenceId"], &state["edgeStates"]), (&json!(6), &json!([])));
        self.master.state(|it| it["driving"] == false && it["errors"] == json!([]));
        let mut receipts = self.site.receipts();
        receipts.retain(|it| it["final_state"] == "COMPLETED");
        assert!(receipts.iter().all(|it| it["evidence_level"] == "TASK_VERIFIED"));
        let reached = receipts.iter().map(|it| it["command"]["target"]["x"].as_f64().unwrap());
        assert_eq!(Vec::from_iter(reached), PATH.map(|(_, x, _)| x));
        let truth = self.site.sim().state();
        assert_eq!(truth.goals_received, 4 + cut_short);
        assert!((truth.pose.x - PATH[3].1).hypot(truth.pose.y - PATH[3].2) < 0.3, "{truth:?}");
    }
}
