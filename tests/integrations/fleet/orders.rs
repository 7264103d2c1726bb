//! Orders and instant actions, with nothing going wrong on the way to the broker.

use super::master::action;
use super::*;

#[test]
#[ignore = "needs Mosquitto and ../shared: run .ci/fleet"]
fn an_order_with_a_horizon_and_an_update_ends_in_verified_receipts() {
    let mut fleet = Fleet::simulated();
    let Fleet { master, site, .. } = &fleet;
    master.sees_connection("ONLINE");
    master.send(&master::order("trip", &PATH, 0, 2));
    let waiting = master.state(|it| it["lastNodeId"] == "b" && it["driving"] == false);
    assert_eq!(
        waiting["nodeStates"][0],
        json!({"nodeId": "c", "sequenceId": 4, "released": false})
    );
    assert_eq!(waiting["newBaseRequest"], true);
    master.act("stateRequest");
    master.sees_action("stateRequest", "FINISHED");
    assert_eq!(site.sim().state().goals_received, 2);

    master.send(&master::order("trip", &PATH, 1, 4));
    fleet.assert_driven_once(0);
    assert!(site.receipts().iter().all(|it| it["trace_id"] == "trip"));
    assert!(site.receipts().iter().all(|it| it["caller"]["name"] == "fleet"));
    master.latest("visualization", |it| it["agvPosition"]["y"].as_f64() > Some(0.2));
    master.latest("factsheet", |it| it["physicalParameters"]["speedMax"] == 0.5);
    let ids = Vec::from_iter(master.all("state").iter().map(|it| it["headerId"].as_u64().unwrap()));
    assert_eq!(ids, Vec::from_iter(0..ids.len() as u64));

    fleet.adapter = None;
    fleet.master.sees_connection("OFFLINE");
}

#[test]
#[ignore = "needs Mosquitto and ../shared: run .ci/fleet"]
fn a_pause_stops_the_robot_and_the_order_goes_on_after_it() {
    let fleet = Fleet::simulated();
    fleet.set_off();
    fleet.master.act("startPause");
    let state = fleet.master.sees_action("startPause", "FINISHED");
    assert_eq!([&state["paused"], &state["driving"]], [true, false]);
    assert_eq!(state["lastNodeId"], "b");
    fleet.site.sim().assert_still();
    fleet.master.act("stopPause");
    fleet.assert_driven_once(1);
}

#[test]
#[ignore = "needs Mosquitto and ../shared: run .ci/fleet"]
fn a_stop_at_the_site_pauses_the_order() {
    let fleet = Fleet::simulated();
    fleet.set_off();
    fleet.site.run(&["stop"]).ok();
    fleet.master.sees_error("pausedAtVehicle");
    fleet.master.act("stateRequest");
    assert_eq!(fleet.master.sees_action("stateRequest", "FINISHED")["paused"], true);
    fleet.site.sim().assert_still();
    fleet.master.act("stopPause");
    fleet.assert_driven_once(1);
}

#[test]
#[ignore = "needs Mosquitto and ../shared: run .ci/fleet"]
fn a_cancelled_order_makes_way_for_one_that_starts_where_the_robot_stands() {
    let fleet = Fleet::simulated();
    let Fleet { master, site, .. } = &fleet;
    fleet.set_off();
    let cancel = master.act("cancelOrder");
    let state = master.sees_action("cancelOrder", "FINISHED");
    assert_eq!([&state["orderId"], &state["lastNodeId"]], ["trip", "b"]);
    assert_eq!(state["nodeStates"], json!([]));
    site.sim().assert_still();

    let here = site.sim().state().pose;
    master.send(&master::order("back", &[("here", here.x, here.y), PATH[0]], 0, 2));
    master.publish(&master.topic("instantActions"), &cancel, false);
    master.sees_done_at("a");
}

#[test]
#[ignore = "needs Mosquitto and ../shared: run .ci/fleet"]
fn a_false_arrival_is_an_error_and_no_progress() {
    let fleet = Fleet::simulated();
    fleet.site.sim().fault("false_success", true);
    fleet.master.send(&master::order("trip", &PATH, 0, 4));
    let error = fleet.master.sees_error("navigationError");
    assert!(error.to_string().contains("NAV2_FINAL_POSE_OUTSIDE_TOLERANCE"), "{error}");
    assert_eq!(fleet.master.state(|_| true)["lastNodeId"], "a");
}

#[test]
#[ignore = "needs Mosquitto and ../shared: run .ci/fleet"]
fn a_real_body_waits_for_a_standing_approval_and_says_so() {
    let fleet = Fleet::of(Site::real(&[]));
    let Fleet { master, site, .. } = &fleet;
    master.state(|it| it["agvPosition"].is_object());
    master.send(&master::order("trip", &PATH[..2], 0, 2));
    master.state(|it| it["orderId"] == "trip" && it["errors"].to_string().contains("NOT_ARMED"));
    site.operate(&["arm"]).ok();
    master.sees_error("awaitingApproval");
    site.sim().assert_never_commanded();

    site.operate(&["grant", "--caller", "fleet"]).ok();
    master.sees_done_at("b");
    let receipts = site.receipts();
    assert_eq!(receipts.len(), 2, "{receipts:#?}");
    for receipt in receipts {
        assert_eq!(receipt["release"]["released_by"]["kind"], "STANDING_APPROVAL");
    }
}

#[test]
#[ignore = "needs Mosquitto and ../shared: run .ci/fleet"]
fn each_body_is_a_vehicle_of_its_own() {
    let mut fleet = Fleet::of(Site::up(&["--robots", "2", "--sim-speed", "4"]));
    fleet.master.serial = "turtlebot3-2".into();
    let at = fleet.master.state(|it| it["agvPosition"].is_object())["agvPosition"].take();
    let here = ("here", at["x"].as_f64().unwrap(), at["y"].as_f64().unwrap());
    fleet.master.send(&master::order("trip", &[here, PATH[2]], 0, 2));
    fleet.master.sees_done_at("c");
    assert!(fleet.site.receipts().iter().all(|it| it["body_id"] == "turtlebot3-2"));
    fleet.master.serial = "turtlebot3".into();
    assert_eq!(fleet.master.state(|_| true)["orderId"], "");
}

#[test]
#[ignore = "needs Mosquitto and ../shared: run .ci/fleet"]
fn charging_docks_and_the_next_order_leaves_the_dock() {
    let fleet = Fleet::simulated();
    let Fleet { master, site, .. } = &fleet;
    let mut order = master::order("charge", &PATH[..2], 0, 2);
    order["nodes"][1]["actions"] = json!([action("startCharging")]);
    master.send(&order);
    master.sees_action("startCharging", "FINISHED");
    let state = master.state(|it| it["batteryState"]["charging"] == true);
    assert!(state["batteryState"]["batteryCharge"].as_f64() > Some(1.0), "{state}");
    assert!(site.sim().state().docked);

    master.act("stopCharging");
    master.sees_action("stopCharging", "FINISHED");
    assert!(!site.sim().state().docked);
    master.act("startCharging");
    master.state(|it| {
        it["batteryState"]["charging"] == true
            && it["actionStates"][2]["actionStatus"] == "FINISHED"
    });
    let mut order = master::order("work", &PATH[1..3], 0, 2);
    order["nodes"][0]["actions"] = json!([action("stopCharging")]);
    master.send(&order);
    master.sees_done_at("c");
    assert_eq!(master.sees_action("stopCharging", "FINISHED")["batteryState"]["charging"], false);
}
