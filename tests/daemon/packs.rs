//! Making, trusting and tampering with Robot Packs.

use crate::support::*;
use std::io::{BufRead, BufReader};
use std::{fs, process::Stdio};

/// Writes a signed copy of nav2-sim, named "mine", to `mine/`. Returns its public key.
fn make_pack(site: &Site) -> String {
    pack::Files::bundled("nav2-sim").unwrap().write(&site.path("mine")).unwrap();
    edit(site, "mine/pack.toml", "nav2-sim", "mine");
    let key = site.run(&["pack", "keygen"]).ok().stdout.trim().to_owned();
    assert!(site.run(&["pack", "sign", "mine"]).ok().stdout.contains(&key));
    site.write("rosclaw.toml", "[bodies.turtlebot3]\npacks = [\"mine\"]\n");
    key
}

fn edit(site: &Site, file: &str, from: &str, to: &str) {
    let text = fs::read_to_string(site.path(file)).unwrap();
    assert!(text.contains(from));
    site.write(file, &text.replace(from, to));
}

#[test]
fn a_pack_needs_a_trusted_key_and_a_first_party_one_to_move_unasked() {
    let mut site = Site::beside_simulator(&["--sim-speed", "10"]);
    let key = make_pack(&site);
    site.run(&["pack", "keygen"]).fails_with("exists");
    site.run(&["pack", "verify", "mine"]).fails_with("not trusted");
    site.run(&["pack", "install", "mine"]).fails_with("not trusted");
    let other_key = site.run(&["pack", "keygen", "other.key"]).ok().stdout;
    site.run(&["pack", "install", "mine", "--trust", other_key.trim()]).fails_with("not trusted");
    site.run(&["pack", "verify", "mine", "--trust", &key]).ok();
    site.run(&["rosclawd"]).fails_with("no pack mine is installed");
    assert!(!site.path("trust.toml").exists());

    site.run(&["pack", "install", "mine", "--trust", &key]).ok();
    site.start_daemon("SIMULATION");
    site.wait_until_ready();
    site.write("trip.json", &with(go_to(CHARGER), "/action_id", "trip").to_string());
    let mut submit = site.command(&["submit", "trip.json"]);
    let mut caller = submit.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let said = BufReader::new(caller.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(said.starts_with("Waiting for the operator"), "{said}");
    site.sim().assert_never_commanded();
    site.run(&["approve", "trip"]).ok();
    assert!(caller.wait().unwrap().success());
    assert_eq!(site.receipt("trip")["release"]["released_by"]["kind"], "OPERATOR");

    site.run(&["pack", "install", "mine", "--trust", &key, "--first-party"]).ok();
    site.start_daemon("SIMULATION");
    site.wait_until_ready();
    assert_eq!(site.submit(&go_to(SPAWN))["release"]["released_by"]["kind"], "POLICY_AUTO");

    // The key is trusted for that name alone.
    edit(&site, "mine/pack.toml", "\"mine\"", "\"nav2-sim\"");
    site.run(&["pack", "sign", "mine"]).ok();
    site.run(&["pack", "install", "mine"]).fails_with("not trusted to sign nav2-sim");
}

#[test]
fn a_tampered_pack_is_not_loaded_and_its_file_is_named() {
    let site = Site::beside_simulator(&[]);
    let key = make_pack(&site);
    let remove = |site: &Site, file: &str| fs::remove_file(site.path(file)).unwrap();
    type Tamper = fn(&Site, &str);
    let cases: [(&str, Tamper); _] = [
        ("capabilities/nav2.navigate_to_pose.toml", |site, file| edit(site, file, "0.3", "0.5")),
        ("policies/bounded-map.toml", remove),
        ("policies/extra.toml", |site, file| site.write(file, "")),
        ("signature.toml", remove),
        ("checksums.sha256", |site, file| edit(site, file, "pack.toml", "pick.toml")),
    ];
    for (file, tamper) in cases {
        site.run(&["pack", "install", "mine", "--trust", &key, "--first-party"]).ok();
        tamper(&site, &format!("packs/mine/{file}"));
        site.run(&["pack", "verify", "packs/mine"]).fails_with(file);
        let daemon = ["rosclawd", "--rosbridge", site.sim().url(), "--mode", "SIMULATION"];
        site.run(&daemon).fails_with(file);
    }
    site.sim().assert_never_commanded();
}

#[test]
fn the_bundled_packs_verify_and_a_private_key_is_never_signed_into_one() {
    let site = Site::empty();
    for name in ["nav2-sim", "nav2-real"] {
        assert_eq!(site.run(&["pack", "verify", "--json", name]).ok().json()["first_party"], true);
    }
    make_pack(&site);
    fs::copy(site.path("pack-signing.key"), site.path("mine/notes.txt")).unwrap();
    site.run(&["pack", "sign", "mine"]).fails_with("private key");
}
