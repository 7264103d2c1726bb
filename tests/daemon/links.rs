//! Links and navigators that fail during a trip.

use crate::support::*;
use serde_json::json;
use std::sync::Arc;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::rustls::{ServerConfig, pki_types::PrivateKeyDer};

/// The trip ends as `expected`, the robot comes to rest, and no goal is sent again.
fn mid_trip(bridge: &str, faults: &[&str], expected: &str) {
    // With no deadman, whatever stops the robot is rosclawd.
    let site = Site::daemon(&["--bridge", bridge, "--fault", "no_deadman"]);
    let trip = site.set_off();
    faults.iter().for_each(|fault| site.sim().fault(fault, true));
    let receipt = site.receipt(&trip);
    assert_ends(&receipt, expected);
    if receipt["final_state"] != "OUTCOME_UNKNOWN" {
        site.sim().assert_still();
    }
    faults.iter().for_each(|fault| site.sim().fault(fault, false));
    site.wait_until_ready();
    site.sim().assert_still();
    let state = site.sim().state();
    assert!(state.goals_received == 1 && state.pose.x < 0.5, "{state:?}");
    site.sim().wait_until_limited_to(0.0);
}

cases! { mid_trip:
    a_dropped_link("2.7.1", &["drop_connections"], "FAILED LINK_LOST");
    a_dropped_link_on_an_old_bridge("2.0.8", &["drop_connections"], "FAILED LINK_LOST");
    a_link_that_stays_down("2.7.1", &["refuse_connections", "drop_connections"], "OUTCOME_UNKNOWN LINK_LOST");
    a_deaf_bridge("2.7.1", &["deaf"], "OUTCOME_UNKNOWN LINK_LOST");
    a_killed_navigator("2.7.1", &["navigator_killed"], "FAILED NAV2_LOST");
    a_killed_navigator_that_blocks_calls("2.1.0", &["navigator_killed"], "FAILED NAV2_LOST");
    a_paused_nav2("2.7.1", &["inactive"], "FAILED NAV2_PAUSED");
}

#[test]
fn a_stale_pose_proves_nothing() {
    let site = Site::daemon(&[]);
    let trip = site.set_off();
    site.sim().fault("tf_stale", true);
    let receipt = site.receipt(&trip);
    assert_eq!(receipt["final_state"], "OUTCOME_UNKNOWN", "{receipt:#}");
    assert!(receipt["verification"].is_null() && receipt["stop"]["at_rest_after_ms"].is_null());
    assert!(receipt["stop"]["sent_after_ms"].is_u64(), "{receipt:#}");
    site.sim().assert_still();
}

#[test]
fn the_deadman_stops_a_robot_that_rosclawd_cannot_reach() {
    let site = Site::daemon(&[]);
    site.set_off();
    site.sim().fault("deaf", true);
    site.sim().wait_until_still();
    assert_eq!(site.sim().state().deadman_trips, 1);
}

#[test]
fn a_controller_that_drives_on_after_an_abort_is_stopped() {
    let site = Site::daemon(&["--fault", "abort_controller_drives_on", "--fault", "no_deadman"]);
    assert_ends(&site.submit(&slow_trip()), "FAILED NAV2_ABORTED");
    site.sim().assert_still();
}

#[test]
fn a_person_who_takes_over_is_not_fought() {
    let site = Site::daemon(&[]);
    let trip = site.set_off();
    site.sim().fault("preempt", json!([-2.0, -1.8, 0.0]));
    assert_ends(&site.receipt(&trip), "FAILED NAV2_PREEMPTED");
    site.sim().wait_until_still();
    let state = site.sim().state();
    assert!(state.pose.y < -1.5 && state.cancel_calls + state.deadman_trips == 0, "{state:?}");
}

#[test]
fn a_robot_that_comes_up_late_is_waited_for() {
    let faults = ["--fault", "refuse_connections", "--fault", "inactive"];
    let mut site = Site::beside_simulator(
        &[&["--bridge", "2.1.0", "--sim-speed", "10"], &faults[..]].concat(),
    );
    site.start_daemon("SIMULATION");
    site.wait_until_refusing("LINK_DOWN");
    site.sim().fault("refuse_connections", false);
    site.wait_until_refusing("NAV2_NOT_ACTIVE");
    site.sim().fault("inactive", false);
    site.wait_until_ready();
    assert_ends(&site.submit(&go_to(CHARGER)), "COMPLETED");
}

/// Serves TLS for `localhost` in front of the simulator. Returns its URL and its authority's PEM.
fn tls_proxy(simulator: &Simulator) -> (String, String) {
    let mut params = rcgen::CertificateParams::default();
    params.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    params.distinguished_name.push(rcgen::DnType::CommonName, "test authority");
    let [authority_key, key] = [(); 2].map(|()| rcgen::KeyPair::generate().unwrap());
    let authority = rcgen::CertifiedIssuer::self_signed(params, authority_key).unwrap();
    let params = rcgen::CertificateParams::new(["localhost".into()]).unwrap();
    let chain = vec![params.signed_by(&key, &authority).unwrap().der().clone()];
    let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
    #[expect(deprecated, reason = "ring is the one provider that the product builds")]
    let provider = tokio_rustls::rustls::crypto::ring::default_provider();
    let config = ServerConfig::builder_with_provider(provider.into());
    let config = config
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(chain, key);
    let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(config.unwrap()));

    let behind = simulator.url().trim_start_matches("ws://").to_owned();
    let listener = RUNTIME.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("wss://localhost:{}", listener.local_addr().unwrap().port());
    RUNTIME.spawn(async move {
        while let Ok((outer, _)) = listener.accept().await {
            let (acceptor, behind) = (acceptor.clone(), behind.clone());
            tokio::spawn(async move {
                let mut outer = acceptor.accept(outer).await?;
                tokio::io::copy_bidirectional(&mut outer, &mut TcpStream::connect(behind).await?)
                    .await
            });
        }
    });
    (url, authority.pem())
}

#[test]
fn wss_needs_a_certificate_that_is_trusted() {
    let mut site = Site::beside_simulator(&["--sim-speed", "10"]);
    let (url, authority) = tls_proxy(site.sim());
    let (_, another) = tls_proxy(site.sim());
    let start_trusting = |site: &mut Site, authority: &str| {
        site.write("authority.pem", authority);
        let mut command = site.command(&["rosclawd", "--rosbridge", &url, "--mode", "SIMULATION"]);
        command.env("SSL_CERT_FILE", site.path("authority.pem"));
        site.start_logged(command);
    };
    start_trusting(&mut site, &another);
    wait_until("the cause to be logged", || site.log().contains("certificate"));
    site.wait_until_refusing("LINK_DOWN");

    start_trusting(&mut site, &authority);
    site.wait_until_ready();
    assert_ends(&site.submit(&go_to(CHARGER)), "COMPLETED");
}
