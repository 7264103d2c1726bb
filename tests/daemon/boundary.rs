//! Who can reach rosclawd, and what it lets out.

use crate::support::*;
use reqwest::Method;
use serde_json::json;
use std::fs::{self, Permissions};
use std::os::unix::{fs::PermissionsExt, process::CommandExt};

#[test]
fn state_is_private() {
    let site = Site::up(&["--sim-speed", "10"]);
    site.run(&["say", "去充电桩"]).ok();
    let shared =
        |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o077 != 0;
    for within in ["daemon", "agent", "practice/sessions", "run/rosclawd.sock"] {
        assert!(!shared(&site.path(within)), "{within}");
    }
    // A file that is being replaced may be gone by now.
    for file in files_under(&site.path("daemon")) {
        let mode = file.metadata().map_or(0, |it| it.permissions().mode());
        assert_eq!(mode & 0o077, 0, "{}", file.display());
    }
}

#[test]
fn the_console_answers_only_its_own_page_and_only_an_operator() {
    let site = Site::up(&[]);
    let link = site.run(&["console"]).ok().stdout;
    let origin = link.split_once("/#").unwrap().0;
    assert!(origin.starts_with("http://127.0.0.1:"), "{link}");
    let console = Http::at_link(link.trim());
    let desk = |header, value: &str| {
        Http::try_send(console.request(Method::GET, "/v1/operator/desk").header(header, value))
            .unwrap()
    };
    assert_eq!(desk("origin", origin).0, 200);
    for (header, value) in [
        ("host", "rebound.example"),
        ("host", "127.0.0.1.rebound.example"),
        ("origin", "http://other.example"),
        ("origin", "http://127.0.0.1:1"),
        ("origin", "null"),
    ] {
        assert_refused(desk(header, value), (403, "FORBIDDEN"));
    }

    let chat_token = site.process.as_ref().unwrap().url.split_once("#token=").unwrap().1;
    let on_socket = Http::on_socket(&site.path("daemon/admin.sock"));
    for stranger in [site.console(), site.console().with_token(chat_token), on_socket] {
        assert_refused(stranger.get("/v1/operator/desk"), (401, "UNAUTHORIZED"));
        assert_refused(
            stranger.post("/v1/operator/orders", &json!({"do": "arm"})),
            (401, "UNAUTHORIZED"),
        );
        assert_refused(stranger.post("/v1/actions", &go_to(CHARGER)), (404, "NOT_FOUND"));
    }
}

#[test]
fn no_secret_reaches_a_log_or_the_record() {
    let mut site = Site::beside_simulator(&["--no-clock", "--sim-speed", "10"]);
    site.operate(&["operator", "add", "ada"]).ok();
    let url = format!("{}/?key=hunter2", site.sim().url());
    let mut command =
        site.command(&["up", "--listen", "127.0.0.1:0", "--rosbridge", &url, "--mode", "REAL"]);
    command.env("ROSCLAW_LOG", "trace");
    site.start_logged(command);
    site.sim().fault("drop_connections", true);
    wait_until("the link's loss to be logged", || site.log().contains("connected to"));
    site.arm();
    let login = json!({"name": "ada", "passphrase": PASSPHRASE});
    let (_, session) = site.console().post("/v1/operator/login", &login);
    let trip = site.ask_approval(&site.live("REAL", go_to(CHARGER)));
    site.operate(&["approve", &trip]).ok();
    site.receipt(&trip);
    site.run(&["say", "where are you"]).ok();
    site.write("status", &site.run(&["status", "--json"]).stdout);

    let link = site.process.take().unwrap().url.clone();
    let chat_token = link.split_once("#token=").unwrap().1;
    let everywhere = ["hunter2", PASSPHRASE, session["token"].as_str().unwrap()];
    let records =
        ["log", "status", "daemon/ledger.sqlite3", "agent/live.jsonl"].map(|it| site.path(it));
    for file in files_under(&site.path("")).iter().filter(|file| file.is_file()) {
        let text = String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned();
        for secret in everywhere.iter().chain(records.contains(file).then_some(&chat_token)) {
            assert!(!text.contains(secret), "{secret} is in {}", file.display());
        }
    }
}

#[test]
#[ignore = "needs root, to act as other users"]
fn the_socket_admits_only_the_users_that_it_is_told_to() {
    let mut site = Site::empty();
    site.write("rosclaw.toml", "[daemon]\nagent_uids = [54321]");
    site.write("trip.json", &go_to(CHARGER).to_string());
    fs::set_permissions(site.path(""), Permissions::from_mode(0o755)).unwrap();
    site.start(&["rosclawd"]);
    // Other users may be unable to reach the build folder.
    fs::copy(site.command(&[]).get_program(), site.path("rosclaw")).unwrap();
    let as_user = |uid, arguments: &[&str]| {
        let mut command = std::process::Command::new(site.path("rosclaw"));
        command.uid(uid).gid(uid).current_dir(site.path("")).args(["--home", "."]).args(arguments);
        Run::of(command, b"")
    };
    as_user(54322, &["submit", "trip.json"]).fails_with("FORBIDDEN");
    let receipt = as_user(54321, &["submit", "--json", "trip.json"]).json();
    assert_eq!(receipt["caller"]["uid"], 54321);
    as_user(54321, &["estop", "clear"]).fails_with("Permission denied");
    as_user(54321, &["ledger", "list"]).fails_with("Permission denied");
}
