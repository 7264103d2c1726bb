//! The main job, as the README tells it.

use crate::support::{Site, assert_ends};

#[test]
fn a_sentence_ends_in_a_verified_receipt() {
    let site = Site::up(&["--sim-speed", "5"]);
    let answer = site.run(&["say", "--json", "去充电桩"]).ok().json();
    let receipt = &answer["receipts"][0];
    assert_ends(receipt, "COMPLETED");
    assert_eq!(receipt["evidence_level"], "TASK_VERIFIED");
    assert_eq!(receipt["evidence_domain"], "SIMULATION");
    assert_eq!(receipt["release"]["released_by"]["kind"], "POLICY_AUTO");
    let error_m = receipt["verification"]["position_error_m"].as_f64().unwrap();
    assert!(error_m > 0.0 && error_m <= 0.3, "{receipt:#}");

    let trace_id = receipt["trace_id"].as_str().unwrap();
    assert!(site.run(&["ledger", "show", trace_id]).ok().stdout.contains("POLICY_AUTO"));
    site.run(&["ledger", "verify"]).ok();
    site.run(&["status"]).ok();
}
