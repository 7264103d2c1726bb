//! The page and the console over TLS. Loopback stands in for the local network.

use crate::support::{Http, PATIENCE, Site};
use reqwest::{Certificate, Method};
use serde_json::{Value, json};
use std::{fs, net::TcpStream};

const UP: &[&str] = &["up", "--listen", "127.0.0.1:0"];
pub const OPEN: &str =
    "[agent.network]\nlisten = '127.0.0.1:0'\n[daemon.network]\nlisten = '127.0.0.1:0'";

/// Trusts only the certificate that is in this folder of the home.
fn send(
    site: &Site,
    folder: &str,
    method: Method,
    url: &str,
    headers: &[(&str, &str)],
) -> (u16, Value) {
    let pem = fs::read(site.path(&format!("{folder}/tls.pem"))).unwrap();
    let client = client::http_builder().tls_certs_only(Certificate::from_pem_bundle(&pem).unwrap());
    let request = client.build().unwrap().request(method, url).timeout(PATIENCE);
    Http::try_send(headers.iter().fold(request, |it, (name, value)| it.header(*name, *value)))
        .unwrap()
}

#[test]
fn both_pages_open_over_tls_with_their_guards_and_a_lasting_certificate() {
    let mut site = Site::empty();
    site.write("rosclaw.toml", OPEN);
    site.start(UP);
    let pairing = site.run(&["pair", "--json"]).ok().json();
    let (page, token) = pairing["link"].as_str().unwrap().split_once("/#token=").unwrap();
    let _silent_peer = TcpStream::connect(page.strip_prefix("https://").unwrap()).unwrap();
    let bearer = format!("Bearer {token}");
    let paired = ("authorization", &*bearer);
    for (headers, status) in [
        (&[paired, ("origin", page)][..], 200),
        (&[], 401),
        (&[paired, ("host", "other.example")], 403),
        (&[paired, ("origin", "https://other.example")], 403),
    ] {
        let answer = send(&site, "agent", Method::GET, &format!("{page}/v1/pairing"), headers);
        assert_eq!(answer.0, status, "{headers:?}");
    }

    let status = site.socket().get("/v1/status").1;
    let console = |method, path: &str| {
        let url = format!("{}{path}", status["console_network_url"].as_str().unwrap());
        send(&site, "daemon", method, &url, &[paired]).0
    };
    for (path, status) in
        [("", 200), ("v1/operator/desk", 401), ("v1/pairing", 401), ("v1/options", 404)]
    {
        assert_eq!(console(Method::GET, path), status, "{path}");
    }
    assert_eq!(console(Method::POST, "v1/estop"), 200);
    assert_eq!(site.body()["estop_latched"], true);

    site.start(UP);
    assert_eq!(site.run(&["pair", "--json"]).ok().json()["fingerprint"], pairing["fingerprint"]);
}

#[test]
fn the_network_is_closed_by_default_and_a_bad_setting_names_its_cause() {
    let mut site = Site::up(&[]);
    site.run(&["pair"]).fails_with("[agent.network]");
    assert_eq!(site.socket().get("/v1/status").1["console_network_url"], json!(null));
    site.process = None;
    for (line, cause) in [
        ("name = 'robot:8443'", "no port"),
        ("key = 'key.pem'", "both `certificate` and `key`"),
        ("key = 'key.pem'\ncertificate = 'missing.pem'", "missing.pem"),
    ] {
        site.write("rosclaw.toml", &format!("{OPEN}\n{line}"));
        site.run(&["rosclawd"]).fails_with(cause);
    }
}
