//! The chat page.

use super::driver::{Browser, ENTER};
use super::{MARKUP, armed_site, log_in, say};
use crate::chat::api::{Chat, FAST};
use crate::integrations::voice::Transcriber;
use crate::support::{Process, Site, assert_ends};
use rustix::process::Signal;
use serde_json::json;

const NEWEST: &str = ".exchange:last-child";

#[test]
#[ignore = "needs Chromium"]
fn a_hint_ends_in_a_receipt_that_a_reload_and_a_second_window_show_too() {
    let chat = Chat::start(FAST);
    let [page, other] = [(); 2].map(|()| Browser::open(&chat.agentd.url));
    page.sees("header", "No real robot moves");
    page.sees(".hints button", "go to center");
    page.click(".hints button");
    page.click(".composer .primary");
    let card = page.sees(NEWEST, "Arrived at center");
    for shown in [
        "Verified",
        "of 0.3 m allowed",
        "Evidence from simulation",
        "COMPLETED · TASK_VERIFIED",
        "as 1 step",
    ] {
        assert!(card.contains(shown), "{shown:?} is not in {card}");
    }
    assert_eq!(other.sees(NEWEST, "Arrived at center"), card);

    page.click(".language");
    page.sees("header", "不会驱动真实机器人");
    page.sees(NEWEST, "已验证");
    say(&page, "去(0.0, 9.0)");
    page.sees(NEWEST, "已拒绝");
    let outside = "return performance.getEntriesByType('resource').filter((it) => !it.name.startsWith(origin))";
    assert_eq!(page.run(outside), json!([]));
}

#[test]
#[ignore = "needs Chromium"]
fn the_stop_button_stops_a_trip_from_any_view_and_says_when_it_could_not() {
    let mut chat = Chat::start(&[]);
    let page = Browser::open(&chat.agentd.url);
    let slow_trip = "move forward 1 m at 0.02 m/s";
    say(&page, slow_trip);
    page.sees(NEWEST, "m to go");
    page.click("#tab-places");
    page.click(".phone");
    page.sees("dialog", "[agent.network]");
    page.click("#stop");
    page.sees(NEWEST, "The robot is at rest");
    assert_ends(&chat.site.receipts()[0], "CANCELLED STOPPED");
    assert_eq!(page.texts(".said"), [slow_trip, "Stop"]);

    chat.agentd.end_with(Signal::KILL);
    page.click("#stop");
    page.sees(".toast", "NOT confirmed");
}

#[test]
#[ignore = "needs Chromium"]
fn a_click_on_the_map_asks_and_then_sends_the_robot_to_that_spot() {
    let chat = Chat::start(FAST);
    let page = Browser::open(&chat.agentd.url);
    page.sees(".scale", " m");
    page.press(".map", &[[0, 0], [30, 0], [60, 0]]);
    assert!(page.texts(".map-prompt").is_empty(), "a drag pans");
    page.click(".fit");
    page.press(".map", &[[-100, 20]]);
    let prompt = page.sees(".map-prompt", "This spot");
    let spot = prompt.split(['(', ')']).nth(1).unwrap().split(", ");
    let spot = Vec::from_iter(spot.map(|number| number.parse::<f64>().unwrap()));
    chat.site.sim().assert_never_commanded();
    page.click(".go");
    page.sees(NEWEST, "Verified");
    let truth = chat.site.sim().state().pose;
    assert!((truth.x - spot[0]).hypot(truth.y - spot[1]) < 0.3, "{truth} for {spot:?}");

    page.click("#tab-places");
    page.type_into("[name=search]", "充电");
    page.click("#places .entry");
    page.click(".go");
    page.sees(NEWEST, "Arrived at charger");
}

#[test]
#[ignore = "needs Chromium"]
fn every_robot_is_shown_and_a_message_goes_to_the_one_that_is_picked() {
    let mut site = Site::empty();
    site.write("rosclaw.toml", "[bodies.first]\n[bodies.second]");
    site.start(&["up", "--listen", "127.0.0.1:0", "--sim-speed", "5"]);
    let page = Browser::open(&site.process.as_ref().unwrap().url);
    page.sees(".chip:nth-child(1)", "first");
    page.sees(".chip:nth-child(2)", "Ready");
    page.click(".chip:nth-child(2)");
    say(&page, "go to the charger");
    page.sees(NEWEST, "Verified");
    assert_eq!(site.receipts()[0]["body_id"], "second");
}

#[test]
#[ignore = "needs Chromium"]
fn a_mission_waits_for_approval_and_links_to_the_console() {
    let site = armed_site();
    let page = Browser::open(&site.process.as_ref().unwrap().url);
    page.sees("header", "A real robot moves");
    say(&page, "go to the charger");
    page.sees(NEWEST, "Waiting for approval");
    let link = page.run("return document.querySelector('.exchange .console-link').href");
    let console = Browser::open(link.as_str().unwrap());
    log_in(&console);
    console.click(".approve");
    page.sees(NEWEST, "Evidence from the real robot");
    page.click(".exchange .link");
    page.sees(".timeline", "ada approved it");
}

#[test]
#[ignore = "needs Chromium"]
fn the_audit_view_filters_tells_a_story_verifies_and_exports() {
    let chat = Chat::start(FAST);
    chat.say("please go to the charger", "done", "Arrived");
    chat.say("go to (0, 9)", "refused", "outside the map");
    let page = Browser::open(&chat.agentd.url);
    page.click("#tab-audit");
    page.sees("#chain", "The record is intact");
    page.sees("#audit .entry", "GOAL_OFF_MAP");
    page.click("[name=state] [value=COMPLETED]");
    page.sees_no("#audit .entry .warn");

    let downloads = json!({"behavior": "allow", "downloadPath": chat.site.path("")});
    page.command(
        "goog/cdp/execute",
        json!({"cmd": "Browser.setDownloadBehavior", "params": downloads}),
    );
    page.click(".export");
    page.click(".csv");
    let read = || std::fs::read_to_string(chat.site.path("rosclaw-receipts.csv")).ok();
    let csv = crate::support::wait_for("the download", || read().filter(|it| !it.is_empty()));
    assert!(csv.contains("COMPLETED") && !csv.contains("BLOCKED"), "{csv}");

    page.click("#audit .entry");
    let story = page.sees(".timeline", "please go to the charger");
    let steps = ["Proposed by", "Released by policy", "SUCCEEDED", "Measured at rest", "Verified"];
    assert!(steps.map(|step| story.find(step).expect(step)).is_sorted(), "{story}");
    page.sees(".map", "not live");
    page.click(".back");
    page.sees(".map", "Ready");
}

#[test]
#[ignore = "needs Chromium"]
fn a_dropped_connection_is_told_and_what_was_missed_appears() {
    let mut chat = Chat::start(FAST);
    let page = Browser::open(&chat.agentd.url);
    say(&page, "where are you?");
    page.sees(NEWEST, "I am at spawn");
    chat.agentd.end_with(Signal::TERM);
    page.sees("#notices", "connection is lost");
    say(&page, "turn left");
    page.sees(".toast", "not confirmed");
    assert_eq!(page.run("return document.getElementById('text').value"), "turn left");

    let address = chat.agentd.url.split('/').nth(2).unwrap().to_owned();
    chat.restart_agentd(Signal::TERM);
    chat.say("hello", "answered", "Hello");
    chat.agentd.end_with(Signal::TERM);
    page.run("new MutationObserver(() => { document.title += toasts.innerText }).observe(toasts, { childList: true })");
    chat.agentd = Process::start(chat.site.command(&["agentd", "--listen", &address]));
    page.sees(NEWEST, "Hello");
    assert_eq!(page.texts(".said"), ["where are you?", "hello"]);
    assert!(page.run("return document.title").as_str().unwrap().contains("Connected again"));
    page.sees_no(".banner");
}

#[test]
#[ignore = "needs Chromium"]
fn markup_in_a_message_or_a_place_name_stays_text() {
    let mut site = Site::empty();
    let place = format!("[places.odd]\nnames = [\"{MARKUP}\"]\nx = -1.2\ny = -0.5\nyaw = 0.0");
    site.write("semantic-places.toml", &place);
    site.start(&["up", "--listen", "127.0.0.1:0", "--sim-speed", "5"]);
    let page = Browser::open(&site.process.as_ref().unwrap().url);
    page.sees(".hints button", MARKUP);
    say(&page, MARKUP);
    page.sees(".said", MARKUP);
    say(&page, "go to odd");
    page.sees(".done .reply", MARKUP);
    page.click(".exchange .link");
    page.sees(".story h2", MARKUP);
    page.click("#tab-places");
    page.click("#places .entry");
    page.sees(".map-prompt", MARKUP);
    assert_eq!(page.run("return document.images.length"), 0);
}

#[test]
#[ignore = "needs Chromium"]
fn holding_the_button_records_and_shows_what_was_heard() {
    let server = Transcriber::start();
    let chat = server.chat();
    let microphone = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"];
    let page = Browser::open_with(&chat.agentd.url, &microphone);
    page.sees(".microphone.available", "");
    page.hold(".microphone", || {
        page.sees(".voice-state", "Listening");
        // The fake microphone beeps twice a second.
        std::thread::sleep(std::time::Duration::from_secs(3));
    });
    let upload = server.next();
    let format = b"WAVEfmt \x10\0\0\0\x01\0\x01\0\x80\x3e\0\0";
    assert!(upload.request.windows(format.len()).any(|it| it == format), "16 kHz mono PCM");
    upload.answer(200, "Go to the charger.");
    page.sees(".said:has(svg)", "Go to the charger.");
    page.sees(NEWEST, "Verified");
}

#[test]
#[ignore = "needs Chromium"]
fn a_phone_pairs_by_the_link_and_a_stranger_is_told_how() {
    let mut site = Site::empty();
    site.write("rosclaw.toml", crate::deploy::network::OPEN);
    site.start(&["up", "--listen", "127.0.0.1:0"]);
    let link = site.run(&["pair", "--json"]).ok().json()["link"].take();
    let link = link.as_str().unwrap();
    let phone = ["--ignore-certificate-errors", "--window-size=500,800"];
    let page = Browser::open_with(link.split('#').next().unwrap(), &phone);
    page.sees("#notices", "not paired");
    page.visit(link);
    page.type_into("#text", &format!("emergency stop{ENTER}"));
    page.sees("#notices", "Emergency stop is on");
    let console = page.run("return document.querySelector('.console-link').href");
    assert_eq!(console, site.socket().get("/v1/status").1["console_network_url"]);
    page.click(".microphone");
    page.sees("dialog", "[agent.voice]");
    page.click(".phone");
    page.sees("dialog", "fingerprint");
    page.sees(".qr", "");
}

#[test]
#[ignore = "needs Chromium"]
fn a_card_says_whose_word_an_arrival_rests_on_and_the_map_follows_slam() {
    let chat = Chat::start(FAST);
    let page = Browser::open(&chat.agentd.url);
    say(&page, "go to the charger");
    page.sees(
        &format!("{NEWEST} .witness"),
        "The laser confirms the position; it guided the last 0.2",
    );
    chat.site.sim().fault("no_laser", true);
    say(&page, "go to start");
    page.sees(&format!("{NEWEST} .witness"), "only the robot's own word supports this");

    let pictures = "return performance.getEntriesByType('resource').filter((it) => it.name.endsWith('map.png')).length";
    let before = page.run(pictures);
    chat.site.sim().fault("slam", 10);
    crate::support::wait_until("the new picture", || page.run(pictures) != before);
}
