//! The checks on the home's own files.

use super::findings::Findings;
use contracts::{Home, Now, Posture, Timestamp};
use gate::Gate;
use ledger::Error;
use places::Places;
use rosclawd::settings::Settings;
use std::collections::BTreeSet;
use std::{fs, io};

pub fn settings(found: &mut Findings, home: &Home, options: &rosclawd::Args) -> Option<Settings> {
    // agentd's reader comes first: its errors never quote a line, which could hold a key.
    let loaded = agentd::Settings::load(home).and_then(|_| Settings::load(home, options));
    match &loaded {
        Ok(_) if home.settings().exists() => found.ok("settings", home.settings().display()),
        Ok(_) => found.ok("settings", "The defaults; `rosclaw up` writes them to rosclaw.toml."),
        Err(error) => found.fail("settings", error, "Mend that; docs/settings.md has every key."),
    }
    loaded.ok()
}

/// A gate with no ledger and no link, which shows the bodies as rosclawd would load them.
pub fn packs(found: &mut Findings, home: &Home, settings: &Settings) -> Option<Gate> {
    match rosclawd::load_bodies(home, settings) {
        Ok(bodies) => {
            let names: BTreeSet<_> = settings.bodies.values().flat_map(|it| it.packs()).collect();
            found.ok("packs", format!("Verified: {}.", Vec::from_iter(names).join(", ")));
            let now = Now { moment: Default::default(), wall: Timestamp::default() };
            return Some(Gate::start("doctor".into(), bodies, Posture::default(), Vec::new(), now));
        }
        Err(error) if format!("{error:#}").contains(&*home.zones().to_string_lossy()) => {
            found.fail("zones", error, "Mend the file; rosclawd does not start without its zones.");
        }
        Err(error) if error.is::<site::SiteError>() => {
            found.fail("map", error, "Mend the file, or leave `map` out to use the robot's own.");
        }
        Err(error) => found.fail(
            "packs",
            error,
            "Install a pack again with `rosclaw pack install`, or remove its folder under packs/. \
             Keep the body's limits in rosclaw.toml within the pack's.",
        ),
    }
    None
}

pub fn places(found: &mut Findings, home: &Home) -> Option<Places> {
    let loaded = match home.places().exists() {
        true => Places::load(&home.places()),
        false => Places::parse(site::DEFAULT_PLACES),
    };
    let fix = "Mend the file: each place has names, x, y and yaw.";
    loaded.inspect_err(|error| found.fail("places", error, fix)).ok()
}

pub fn ledger(found: &mut Findings, home: &Home) {
    if fs::read_dir(home.daemon()).is_err_and(|it| it.kind() == io::ErrorKind::PermissionDenied) {
        let fix = "Run `rosclaw doctor` as rosclawd's user.";
        return found.note("ledger", "This user cannot read it.", fix);
    }
    match ledger::verify(&home.daemon(), None) {
        Ok(verified) => found.ok("ledger", format!("All {} rows verify.", verified.length)),
        Err(Error::NoLedger(_)) => found.ok("ledger", "None here yet; rosclawd makes one."),
        Err(Error::Damaged(damage)) => found.fail(
            "ledger",
            damage,
            "Change no file. Stop rosclawd, then run `rosclaw ledger set-aside`.",
        ),
        Err(error) => found.fail("ledger", error, "Check the disk's space and the files' owner."),
    }
}
