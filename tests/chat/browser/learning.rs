//! Retries on a card, the facts, and the review list.

use super::driver::{Browser, ENTER};
use super::{MARKUP, say};
use crate::chat::api::{Chat, FAST};
use serde_json::json;

#[test]
#[ignore = "needs Chromium"]
fn a_retry_shows_both_receipts_and_its_fact_can_be_forgotten() {
    let chat = Chat::start(FAST);
    chat.site.sim().fault("abort", json!({"code": 0, "once": true}));
    let page = Browser::open(&chat.agentd.url);
    say(&page, "go to the charger");
    page.sees(".exchange.done", "try again");
    page.click(".earlier .link");
    page.sees(".timeline", "go to the charger");

    page.click("#tab-learning");
    page.sees(".known", "charger: reached 1 of 2 times");
    page.click("[aria-label^='Forget: charger']");
    page.sees_no("[aria-label^='Forget: charger']");
    assert!(!chat.site.run(&["memory", "list"]).ok().stdout.contains("was reached"));
}

#[test]
#[ignore = "needs Chromium"]
fn a_missed_sentence_stays_text_and_is_taught_and_untaught() {
    let chat = Chat::start(FAST);
    let page = Browser::open(&chat.agentd.url);
    chat.say(MARKUP, "refused", "didn't understand");
    page.click("#tab-learning");
    page.sees(".review", MARKUP);
    page.type_into("[name=means]", &format!("go to the charger{ENTER}"));
    page.sees(".decided", MARKUP);
    page.sees_no("#learning img");
    chat.say(MARKUP, "done", "Arrived at charger");
    page.click(".undo");
    page.sees(".review", MARKUP);
    chat.say(MARKUP, "refused", "didn't understand");
}
