//! Both pages in real Chromium, with real clicks and keys. `.ci/web` runs these.

mod chat;
mod console;
mod driver;
mod learning;
mod places;

use crate::support::{PASSPHRASE, Site};
use driver::{Browser, ENTER};

const MARKUP: &str = "<img src=x onerror=document.title='run'><b>bold</b>";

/// `rosclaw up` in REAL and armed, so that every motion waits for an operator.
fn armed_site() -> Site {
    let mut site = Site::beside_simulator(&["--no-clock", "--sim-speed", "3"]);
    site.operate(&["operator", "add", "ada"]).ok();
    site.start_up("REAL");
    site.arm();
    site
}

fn console_link(site: &Site) -> String {
    site.run(&["console"]).ok().stdout.trim().into()
}

fn log_in(console: &Browser) {
    console.type_into("[name=name]", "ada");
    console.type_into("[name=passphrase]", &format!("{PASSPHRASE}{ENTER}"));
}

fn say(page: &Browser, text: &str) {
    page.type_into("#text", &format!("{text}{ENTER}"));
}
