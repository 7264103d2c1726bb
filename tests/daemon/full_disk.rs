//! Writes that really fail.
#![cfg(target_os = "linux")]

use crate::support::*;
use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};
use std::process::Command;
use std::{fs, io};

fn limit_file_size(site: &Site, bytes: Option<u64>) {
    let daemon = Pid::from_raw(site.process.as_ref().unwrap().id() as i32);
    let limit = Rlimit { current: bytes, ..getrlimit(Resource::Fsize) };
    prlimit(daemon, Resource::Fsize, limit).unwrap();
}

fn assert_takes_no_work(site: &Site) {
    let answer = site.socket().post("/v1/actions?wait=true", &go_to(SPAWN));
    assert_refused(answer, (503, "LEDGER_UNAVAILABLE"));
    site.run(&["status"]).fails_with("cannot be written");
}

fn wait_until_writing(site: &Site) {
    wait_until("the ledger", || site.socket().get("/v1/status").1["refusing"].is_null());
}

#[test]
fn a_stop_needs_no_disk_and_its_receipt_waits_for_one() {
    let site = Site::daemon(&[]);
    let trip = site.set_off();
    limit_file_size(&site, Some(0));
    site.run(&["stop"]).ok();
    site.sim().assert_still();
    assert_takes_no_work(&site);

    limit_file_size(&site, None);
    wait_until_writing(&site);
    assert_ends(&site.receipt(&trip), "CANCELLED STOPPED");
    site.wait_until_ready();
    assert_ends(&site.submit(&go_to(SPAWN)), "COMPLETED");
    site.run(&["ledger", "verify"]).ok();
}

#[test]
fn what_cannot_be_recorded_is_not_sent_and_a_latch_is_kept_anyway() {
    let mut site = Site::daemon(&[]);
    limit_file_size(&site, Some(0));
    assert_takes_no_work(&site);
    site.run(&["estop"]).ok();
    site.kill();
    site.start_daemon("SIMULATION");
    assert_eq!(site.body()["estop_latched"], true);
    site.sim().assert_never_commanded();

    site.run(&["estop", "clear"]).ok();
    site.start_daemon("SIMULATION");
    assert_eq!(site.body()["estop_latched"], false);
}

/// A small file system, unmounted when dropped.
struct Tmpfs(std::path::PathBuf);

impl Drop for Tmpfs {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("--lazy").arg(&self.0).status();
    }
}

#[test]
#[ignore = "needs root, to mount a tmpfs"]
fn on_a_full_disk_rosclawd_still_stops_and_still_starts() {
    let mut site = Site::beside_simulator(&["--fault", "no_deadman"]);
    let disk = Tmpfs(site.path(""));
    let mount = ["-t", "tmpfs", "-o", "size=2m", "tmpfs"];
    assert!(Command::new("mount").args(mount).arg(&disk.0).status().unwrap().success());
    site.start_daemon("SIMULATION");
    site.wait_until_ready();
    let trip = site.set_off();
    let fill = |site: &Site| {
        let mut filler = fs::File::options().create(true).append(true).open(site.path("filler"));
        let full = io::copy(&mut io::repeat(1), filler.as_mut().unwrap()).unwrap_err();
        assert_eq!(full.kind(), io::ErrorKind::StorageFull);
    };
    fill(&site);
    site.kill();
    fill(&site);
    site.start_daemon("SIMULATION");
    site.wait_until_ready();
    site.sim().assert_still();
    assert!(site.sim().state().pose.x < 0.5);

    site.sim().fault("preempt", serde_json::json!([2.2, 1.6, 0.0]));
    wait_until("the other goal", || site.body()["condition"]["foreign_goal"] == true);
    site.run(&["estop"]).ok();
    site.sim().assert_still();
    assert_takes_no_work(&site);

    site.kill();
    fs::remove_file(site.path("filler")).unwrap();
    site.start_daemon("SIMULATION");
    assert_eq!(site.body()["estop_latched"], true);
    assert_ends(&site.receipt(&trip), "OUTCOME_UNKNOWN DAEMON_RESTARTED");
    site.run(&["ledger", "verify"]).ok();
}
