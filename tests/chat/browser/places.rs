//! Teaching, editing and importing places on the page.

use super::driver::{Browser, ENTER};
use super::say;
use crate::chat::api::{Chat, FAST};

#[test]
#[ignore = "needs Chromium"]
fn a_place_is_taught_on_the_map_renamed_driven_to_and_deleted() {
    let chat = Chat::start(FAST);
    let file = || std::fs::read_to_string(chat.site.path("semantic-places.toml")).unwrap();
    let page = Browser::open(&chat.agentd.url);
    page.sees(".scale", " m");
    page.press(".map", &[[-100, 20]]);
    page.click(".change");
    page.type_into("dialog [name=name]", &format!("charger{ENTER}"));
    page.sees("dialog .replace", "Move that place here");
    page.type_into("dialog [name=name]", &format!("printer{ENTER}"));
    page.sees_no("dialog");

    page.click("#tab-places");
    page.click("[aria-label='Edit printer']");
    page.type_into("[name=alias]", &format!("打印机{ENTER}"));
    page.sees(".alias", "打印机");
    page.type_into("dialog [name=name]", &format!("copier{ENTER}"));
    page.sees("#places .entry", "copier");
    page.click("dialog .spread .close");
    page.click("#tab-chat");
    say(&page, "去打印机");
    page.sees(".exchange", "已到达打印机");
    say(&page, "call this the window");
    page.click("#tab-places");
    page.sees("#places .entry", "window");

    page.click("[aria-label='Edit copier']");
    page.click(".delete");
    assert!(file().contains("copier"), "deleting asks first");
    page.click(".really");
    page.sees_no("dialog");
    assert!(!file().contains("copier") && file().contains("window"), "{}", file());
}

#[test]
#[ignore = "needs Chromium"]
fn an_import_is_shown_before_it_is_saved() {
    let chat = Chat::start(FAST);
    chat.site.write("desks.csv", "name,x,y,yaw\ndesk,-1.5,-1.5,0\ncharger,1,1,0\n");
    let page = Browser::open(&chat.agentd.url);
    page.click("#tab-places");
    page.choose_file("[type=file]", &chat.site.path("desks.csv"));
    page.sees(".preview", "Refused");
    page.sees("dialog .primary", "Import 1, leave out 1");
    assert!(!chat.http().get("/v1/places").1.to_string().contains("desk"));
    page.click("dialog .primary");
    page.sees("#places .entry", "desk");
}
