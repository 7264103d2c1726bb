//! A witness in a home of its own, and a site that loses or changes its history.

use super::*;

const ALARM: &str = "rosclaw/v1/ledger/turtlebot3/alarm";

struct Watched {
    witness: Site,
    fleet: Fleet,
}

impl Watched {
    /// The site has a backup, and the witness has seen three actions that came after it.
    fn new() -> Self {
        let mut it = Self { witness: Site::empty(), fleet: Fleet::simulated() };
        it.start_witness();
        it.fleet.site.run(&["ledger", "backup", "backup"]).ok();
        it.write_history(3);
        it.wait_until_witnessed();
        it
    }

    fn start_witness(&mut self) {
        self.witness.start(&["ledger", "witness", "--mqtt", &self.fleet.broker.url()]);
    }

    fn write_history(&self, actions: usize) {
        for _ in 0..actions {
            assert_ends(&self.fleet.site.submit(&in_mode("FIXTURE", go_to(CHARGER))), "CHECKED");
        }
    }

    fn wait_until_witnessed(&self) {
        let length = |it: &Value| it["length"].as_u64();
        let now = length(&self.fleet.site.run(&["ledger", "checkpoint"]).ok().json());
        wait_until("the witness to catch up", || {
            let told = self.witness.run(&["ledger", "witness", "--json"]);
            told.code == Some(0) && length(&told.json()["checkpoint"]) >= now
        });
    }

    /// Puts `replacement` in place of the daemon's folder, and works on before anyone can look.
    fn restore(&mut self, replacement: Option<&str>, actions: usize) {
        let Fleet { adapter, site, .. } = &mut self.fleet;
        (*adapter, site.process) = (None, None);
        std::fs::remove_dir_all(site.path("daemon")).unwrap();
        if let Some(folder) = replacement {
            std::fs::rename(site.path(folder), site.path("daemon")).unwrap();
        }
        site.start_daemon("SIMULATION");
        site.wait_until_ready();
        self.write_history(actions);
        // No check at the site itself can tell.
        self.fleet.site.run(&["ledger", "verify"]).ok();
        self.fleet.start_adapter(&self.fleet.broker.url());
    }

    fn alarm(&self) -> Value {
        let alarm =
            wait_for("the alarm", || self.fleet.master.on(ALARM).pop().filter(Value::is_object));
        self.witness.run(&["ledger", "witness"]).fails_with("ALARM turtlebot3");
        alarm
    }
}

#[test]
#[ignore = "needs Mosquitto and ../shared: run .ci/fleet"]
fn a_site_restored_from_an_older_backup_is_caught() {
    let mut watched = Watched::new();
    watched.restore(Some("backup"), 0);
    assert_eq!(watched.alarm()["kind"], "cut_off");
    let kept = watched.witness.path("witness/site-turtlebot3/checkpoint.json");
    let verify = ["ledger", "verify", "--checkpoint", kept.to_str().unwrap()];
    watched.fleet.site.run(&verify).fails_with("rolled back");

    watched.witness.run(&["ledger", "witness", "--start-over", "turtlebot3"]).ok();
    watched.write_history(1);
    watched.wait_until_witnessed();
}

#[test]
#[ignore = "needs Mosquitto and ../shared: run .ci/fleet"]
fn a_restored_site_that_has_outgrown_its_old_length_is_caught() {
    let mut watched = Watched::new();
    watched.witness.process = None;
    watched.restore(Some("backup"), 10);
    watched.start_witness();
    let alarm = watched.alarm();
    assert_eq!(alarm["kind"], "forked");
    assert!(alarm["answer"]["checkpoint"]["length"].as_u64() > alarm["held"]["length"].as_u64());
}

#[test]
#[ignore = "needs Mosquitto and ../shared: run .ci/fleet"]
fn a_site_that_starts_a_new_ledger_is_caught() {
    let mut watched = Watched::new();
    watched.restore(None, 10);
    assert_eq!(watched.alarm()["kind"], "other_ledger");
}

#[test]
#[ignore = "needs Mosquitto and ../shared: run .ci/fleet"]
fn a_crash_and_old_messages_raise_no_alarm() {
    let mut watched = Watched::new();
    let topics =
        ["checkpoint", "attestation"].map(|it| format!("rosclaw/v1/ledger/turtlebot3/{it}"));
    watched.write_history(2);
    watched.fleet.site.kill();
    watched.fleet.site.start_daemon("SIMULATION");
    watched.wait_until_witnessed();
    let master = &watched.fleet.master;
    for topic in topics {
        let first = master.on(&topic).remove(0);
        master.publish(&topic, &first, false);
        master.publish(&topic, &with(first, "/length", 1), false);
    }
    watched.write_history(2);
    watched.wait_until_witnessed();
    assert!(master.on(ALARM).iter().all(Value::is_null));
}
