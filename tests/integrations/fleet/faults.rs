//! The broker, the adapter or rosclawd failing in the middle of an order.

use super::broker::Wire;
use super::*;
use rustix::process::Signal;

#[test]
#[ignore = "needs Mosquitto and ../shared: run .ci/fleet"]
fn with_the_wire_cut_the_base_is_finished_and_then_reported() {
    let mut fleet = Fleet::around(Site::daemon(&["--sim-speed", "4"]));
    let wire = Wire::to(&fleet.broker);
    fleet.start_adapter(&wire.url);
    let order = fleet.set_off();
    wire.cut(true);
    fleet.master.sees_connection("CONNECTIONBROKEN");
    wait_until("the last node", || fleet.site.receipts().len() == 4);
    assert_eq!(fleet.master.state(|_| true)["lastNodeId"], "b");
    wire.cut(false);
    fleet.master.sees_connection("ONLINE");
    fleet.master.send(&order);
    fleet.assert_driven_once(0);
}

#[test]
#[ignore = "needs Mosquitto and ../shared: run .ci/fleet"]
fn a_restarted_broker_is_told_everything_again() {
    let mut fleet = Fleet::simulated();
    let order = fleet.set_off();
    fleet.broker.kill();
    fleet.broker.start("allow_anonymous true");
    for name in ["connection", "factsheet"] {
        wait_until(name, || fleet.master.all(name).len() >= 2);
    }
    fleet.master.send(&order);
    fleet.master.act("stateRequest");
    fleet.master.sees_action("stateRequest", "FINISHED");
    fleet.assert_driven_once(0);
}

#[test]
#[ignore = "needs Mosquitto and ../shared: run .ci/fleet"]
fn repeated_messages_drive_nothing_twice() {
    let mut fleet = Fleet::simulated();
    let order = fleet.set_off();
    wait_until("the last node", || {
        fleet.master.send(&order);
        std::thread::sleep(std::time::Duration::from_millis(100));
        fleet.master.state(|_| true)["lastNodeId"] == "d"
    });
    fleet.assert_driven_once(0);

    // Back at its start, and after a restart, only memory tells the old order from a new one.
    let back = master::order("back", &[PATH[3], PATH[0]], 0, 2);
    fleet.master.send(&back);
    fleet.master.sees_done_at("a");
    fleet.start_adapter(&fleet.broker.url());
    fleet.master.send(&order);
    fleet.master.sees_error("orderError");

    // With that memory lost, the ledger still knows.
    fleet.adapter = None;
    std::fs::remove_dir_all(fleet.site.path("fleet")).unwrap();
    fleet.start_adapter(&fleet.broker.url());
    fleet.master.send(&order);
    fleet.master.sees_error("navigationError");
    assert_eq!(fleet.site.sim().state().goals_received, 6);
}

#[test]
#[ignore = "needs Mosquitto and ../shared: run .ci/fleet"]
fn a_retained_order_is_not_driven() {
    let mut fleet = Fleet::around(Site::daemon(&[]));
    let master = &fleet.master;
    master.publish(&master.topic("order"), &master::order("stale", &PATH, 0, 4), true);
    master.latest("order", |_| true);
    fleet.start_adapter(&fleet.broker.url());
    fleet.master.act("stateRequest");
    assert_eq!(fleet.master.sees_action("stateRequest", "FINISHED")["orderId"], "");
}

fn restart_adapter(signal: Signal, connection: &str) {
    let mut fleet = Fleet::simulated();
    let order = fleet.set_off();
    fleet.adapter.as_mut().unwrap().end_with(signal);
    fleet.master.sees_connection(connection);
    wait_until("the trip to be stopped", || fleet.site.receipts().len() == 3);
    fleet.site.sim().assert_still();
    fleet.start_adapter(&fleet.broker.url());
    fleet.master.send(&order);
    fleet.assert_driven_once(1);
}

#[test]
#[ignore = "needs Mosquitto and ../shared: run .ci/fleet"]
fn a_killed_adapter_goes_on_from_the_last_verified_node() {
    restart_adapter(Signal::KILL, "CONNECTIONBROKEN");
}

#[test]
#[ignore = "needs Mosquitto and ../shared: run .ci/fleet"]
fn an_ended_adapter_stops_the_robot_and_keeps_the_order() {
    restart_adapter(Signal::TERM, "OFFLINE");
}

#[test]
#[ignore = "needs Mosquitto and ../shared: run .ci/fleet"]
fn a_trip_of_unknown_outcome_is_not_sent_again() {
    let mut fleet = Fleet::simulated();
    fleet.set_off();
    fleet.site.kill();
    fleet.master.sees_error("vehicleNotReady");
    fleet.site.start_daemon("SIMULATION");
    assert!(fleet.master.sees_error("navigationError").to_string().contains("DAEMON_RESTARTED"));
    fleet.master.act("cancelOrder");
    assert_eq!(fleet.master.sees_action("cancelOrder", "FINISHED")["lastNodeId"], "b");
    assert_eq!(fleet.site.sim().state().goals_received, 3);
}

#[test]
#[ignore = "needs Mosquitto and ../shared: run .ci/fleet"]
fn tls_a_client_certificate_and_a_password_are_all_checked() {
    let mut broker = Mosquitto::unstarted();
    let authority = |name: &str| {
        let mut params = rcgen::CertificateParams::default();
        params.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
        params.distinguished_name.push(rcgen::DnType::CommonName, name);
        rcgen::CertifiedIssuer::self_signed(params, rcgen::KeyPair::generate().unwrap()).unwrap()
    };
    let (ours, key) = (authority("ours"), rcgen::KeyPair::generate().unwrap());
    let params = rcgen::CertificateParams::new(["127.0.0.1".into()]).unwrap();
    let [ca, other, cert, key, users] = [
        ("ca", ours.pem()),
        ("other", authority("other").pem()),
        ("cert", params.signed_by(&key, &ours).unwrap().pem()),
        ("key", key.serialize_pem()),
        ("users", "ada:p@ss word\n".into()),
    ]
    .map(|(name, text)| broker.write(name, &text).display().to_string());
    let mut hash = std::process::Command::new("mosquitto_passwd");
    hash.args(["-U", &users]);
    Run::of(hash, b"").ok();
    broker.start(&format!(
        "cafile {ca}\ncertfile {cert}\nkeyfile {key}\nrequire_certificate true\npassword_file {users}"
    ));

    let (site, address) = (Site::daemon(&[]), format!("127.0.0.1:{}", broker.port));
    let command = |login: &str, ca: &str| {
        let url = format!("mqtts://{login}@{address}");
        site.command(&[
            "fleet",
            "--mqtt",
            &url,
            "--ca-file",
            ca,
            "--cert-file",
            &cert,
            "--key-file",
            &key,
        ])
    };
    Run::of(command("ada:p%40ss%20word", &other), b"").fails_with("certificate");
    let refused = Run::of(command("ada:wrong-secret", &ca), b"").fails_with("NotAuthorized");
    assert!(!refused.stderr.contains("wrong-secret"));
    assert_eq!(Process::start(command("ada:p%40ss%20word", &ca)).url, format!("mqtts://{address}"));
    let mut by_environment = command("ada", &ca);
    by_environment.env("ROSCLAW_MQTT_PASSWORD", "p@ss word");
    Process::start(by_environment);
}
