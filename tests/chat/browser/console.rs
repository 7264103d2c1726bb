//! The operator console.

use super::driver::{Browser, ENTER};
use super::{MARKUP, armed_site, console_link, log_in};
use crate::support::{CHARGER, CORNER, Http, Site, assert_ends, go_to, wait_for, wait_until, with};
use rustix::process::Signal;
use serde_json::json;

const WAITING: &str = ".pending:not(.ended)";

#[test]
#[ignore = "needs Chromium"]
fn one_approval_releases_the_mission_that_was_shown() {
    let site = armed_site();
    let page = Browser::open(&console_link(&site));
    log_in(&page);
    page.sees("#approvals", "Nothing is waiting");
    site.agent().post("/v1/chat", &json!({"text": "go to the charger, then turn left"}));

    let card = page.sees(WAITING, "Go to (-1.20, -0.50), facing 0°");
    for shown in ["Turn left 90°", "REAL", "agentd", "Expires", "Approve 2 steps"] {
        assert!(card.contains(shown), "{shown:?} is not in {card}");
    }
    site.sim().assert_never_commanded();
    page.click(".approve");
    let receipts = wait_for("both receipts", || Some(site.receipts()).filter(|it| it.len() == 2));
    for receipt in receipts {
        assert_ends(&receipt, "COMPLETED");
        assert_eq!(receipt["release"]["released_by"]["operator"], "ada");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn an_operator_who_logs_in_to_a_waiting_action_sees_it_on_the_map() {
    let site = armed_site();
    site.ask_approval(&site.live("REAL", go_to(CHARGER)));
    let page = Browser::open(&console_link(&site));
    log_in(&page);
    page.sees(WAITING, "Go to (-1.20, -0.50)");
    page.sees(".scale", " m");
}

#[test]
#[ignore = "needs Chromium"]
fn a_click_aimed_at_one_action_never_approves_the_next() {
    let site = armed_site();
    let page = Browser::open(&console_link(&site));
    log_in(&page);
    let first = site.ask_approval(&site.live("REAL", go_to(CHARGER)));
    page.sees(".approve[aria-disabled=false]", "Approve");
    let aim = "const { x, y } = document.querySelector('.approve').getBoundingClientRect();
        return { type: 'pointerMove', x: Math.round(x + 20), y: Math.round(y + 10) }";
    page.mouse(&[page.run(aim)]);

    site.socket().post(&format!("/v1/actions/{first}/cancel"), &json!({}));
    site.receipt(&first);
    let second = with(go_to(CORNER), "/action_id", MARKUP.replace('/', ""));
    let second = site.ask_approval(&site.live("REAL", second));
    page.sees(&format!("{WAITING} .approve[aria-disabled=false]"), "Approve");
    let [down, up] = ["pointerDown", "pointerUp"].map(|kind| json!({"type": kind, "button": 0}));
    // Longer than an ended card stays when nobody points at it.
    page.mouse(&[json!({"type": "pause", "duration": 5000}), down, up]);

    page.sees(WAITING, "<img src=x");
    assert!(page.texts(".pending img, .pending b").is_empty());
    page.type_into(&format!("{WAITING} input"), "the floor is wet");
    page.click(&format!("{WAITING} .deny"));
    let receipt = site.receipt(&second);
    assert_ends(&receipt, "BLOCKED APPROVAL_DENIED");
    assert!(receipt["message"].as_str().unwrap().contains("the floor is wet"));
    site.sim().assert_never_commanded();
}

#[test]
#[ignore = "needs Chromium"]
fn anyone_can_estop_and_only_an_operator_can_clear_arm_and_review() {
    let mut site = Site::real(&[]);
    let page = Browser::open(&console_link(&site));
    page.sees("#login", "Operator log-in");
    page.click("#stop");
    wait_until("the latch", || site.body()["estop_latched"] == true);

    page.type_into("[name=name]", "ada");
    page.type_into("[name=passphrase]", &format!("not the passphrase{ENTER}"));
    page.sees("#login", "Wrong name or passphrase");
    log_in(&page);
    page.sees("header", "A real robot moves");
    page.click(".clear");
    page.sees_no(".alarm");
    page.click(".arm");
    site.wait_until_ready();

    let action_id = site.ask_approval(&site.live("REAL", go_to(CORNER)));
    page.click(".approve");
    site.sim().wait_until_moving();
    site.process.as_mut().unwrap().end_with(Signal::KILL);
    page.sees("#notices", "not answering");
    site.start_daemon("REAL");
    page.visit(&console_link(&site));
    log_in(&page);
    page.sees(".alarm", &action_id);
    page.click(".recover");
    page.sees_no(".alarm");
    page.click(".arm");
    page.click(".disarm");
    page.sees(".arming", "Disarmed");

    let token = page.run("return sessionStorage.token");
    page.click(".logout");
    page.sees("#login", "Operator log-in");
    let link = format!("{}#token={}", console_link(&site), token.as_str().unwrap());
    assert_eq!(Http::at_link(&link).get("/v1/operator/desk").0, 401);
}

#[test]
#[ignore = "needs Chromium"]
fn a_standing_approval_is_granted_and_revoked() {
    let site = armed_site();
    site.submit(&with(go_to(CHARGER), "/execution_mode", "DRY_RUN"));
    let page = Browser::open(&console_link(&site));
    log_in(&page);
    page.click(".new-grant");
    page.type_into("[name=count]", &format!("3{ENTER}"));
    page.sees(".grant", "nav2.navigate_to_pose");
    let receipt = site.submit(&site.live("REAL", go_to(CHARGER)));
    assert_eq!(receipt["release"]["released_by"]["kind"], "STANDING_APPROVAL");
    page.sees(".grant", "Actions left\n2");
    page.click(".revoke");
    page.sees_no(".grant");
}

#[test]
#[ignore = "needs Chromium"]
fn a_simulated_home_logs_in_by_its_link_and_sets_a_pose_on_the_map() {
    let site = Site::daemon(&[]);
    let page = Browser::open(&console_link(&site));
    page.sees(".scale", " m");
    assert_eq!(page.run("return location.hash"), "");
    page.click(".set-pose");
    page.press(".map", &[[70, 70], [70, 30], [70, 0]]);
    let shown =
        page.run("return [...document.querySelectorAll('.placing input')].map((it) => +it.value)");
    let [x, y, heading]: [f64; 3] = serde_json::from_value(shown).unwrap();
    assert!(x > 0.2 && y < -0.2 && heading == 90.0, "{x} {y} {heading}");
    page.click(".placing .primary");
    wait_until("the robot to believe it", || {
        let pose = &site.body()["condition"]["pose"];
        pose["x"].as_f64().is_some_and(|believed| (believed - x).abs() < 0.05)
    });
}

#[test]
#[ignore = "needs Chromium"]
fn a_drag_on_the_map_goes_to_the_one_form_that_is_open() {
    let site = Site::daemon(&[]);
    let page = Browser::open(&console_link(&site));
    page.sees(".scale", " m");
    page.click(".new-grant");
    page.sees("#grants output", "Anywhere");
    page.click(".set-pose");
    page.sees_no("#grants form");
    page.click(".new-grant");
    page.sees_no(".placing");
    page.press(".map", &[[0, 0], [30, 30], [70, 70]]);
    page.sees("#grants output", "–");
}

#[test]
#[ignore = "needs Chromium"]
fn one_click_accepts_the_pose_that_the_laser_found() {
    let site = Site::daemon(&[]);
    let page = Browser::open(&console_link(&site));
    page.sees("#bodies", "The laser confirms");
    site.sim().fault("kidnap", serde_json::json!(CORNER));
    page.sees("#bodies", "The laser contradicts");
    page.sees(".accept-pose", "Accept the laser's position");
    page.click(".accept-pose");
    page.sees("#bodies", "The laser confirms");
    let state = site.sim().state();
    assert_eq!(state.belief, state.pose);
}
