//! What users stored with a released version opens whole. Each folder under `released/` is a home
//! that such a version wrote, in simulation. Its keys have never guarded anything.

use crate::support::*;
use std::path::Path;

fn copy_of(home: &str) -> Site {
    let folder =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/deploy/released").join(home);
    let site = Site::empty();
    for file in files_under(&folder) {
        let copy = site.path(file.strip_prefix(&folder).unwrap().to_str().unwrap());
        std::fs::create_dir_all(copy.parent().unwrap()).unwrap();
        std::fs::copy(file, copy).unwrap();
    }
    site
}

/// It has a trip, a turn, a taught place, and an installed copy of that version's `nav2-sim`.
#[test]
fn a_home_of_format_1_opens_whole_and_goes_on_working() {
    let mut site = copy_of("format-1");
    for check in [["ledger", "verify"], ["practice", "verify"], ["memory", "verify"]] {
        site.run(&check).ok();
    }
    let receipts = site.receipts();
    assert_eq!(receipts.len(), 2);
    site.start(&["up", "--listen", "127.0.0.1:0", "--sim-speed", "10"]);
    for receipt in &receipts {
        assert_ends(receipt, "COMPLETED");
        site.run(&["practice", "replay", receipt["action_id"].as_str().unwrap()]).ok();
    }
    assert_eq!(site.agent().get("/v1/history").1["cards"].as_array().unwrap().len(), 3);

    // The laser is a witness under that pack too, which allows no last stretch.
    let places = std::fs::read_to_string(site.path("semantic-places.toml")).unwrap();
    site.write("semantic-places.toml", &(places + "approach_m = 0.05\n"));
    let receipt =
        site.run(&["say", "--json", "go to the printer"]).ok().json()["receipts"][0].take();
    assert_ends(&receipt, "COMPLETED");
    assert_eq!(receipt["verification"]["laser"]["verdict"], "confirmed");
    assert!(receipt["last_stretch"].is_null(), "{receipt:#}");
}
