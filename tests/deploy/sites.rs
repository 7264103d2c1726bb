//! The office, a user's own map, and what a home remembers of them.

use crate::support::{Site, assert_ends, go_to};
use places::Places;
use site::Bundled;
use std::fs;

const FAST: [&str; 2] = ["--sim-speed", "20"];

pub fn up(site: &mut Site, options: &[&str]) {
    site.start(&[&["up", "--listen", "127.0.0.1:0"][..], &FAST, options].concat());
}

fn places_file(site: &Site) -> String {
    fs::read_to_string(site.path("semantic-places.toml")).unwrap()
}

fn visit_every_place(site: &Site) {
    for place in Places::parse(&places_file(site)).unwrap().iter() {
        let said = site.run(&["say", "--json", &format!("去{}", place.names[0])]).ok().json();
        assert_ends(&said["receipts"][0], "COMPLETED");
    }
}

/// An empty room of 4 m by 3 m, far from the arena's places, with its origin turned.
pub fn write_room(site: &Site) {
    let mut image = b"P5 40 30 255\n".to_vec();
    image.extend([254; 40 * 30]);
    fs::write(site.path("room.pgm"), image).unwrap();
    let yaml = "image: room.pgm\nresolution: 0.1\norigin: [30, 40, 0.5]\nnegate: 0\n\
                occupied_thresh: 0.65\nfree_thresh: 0.196\n";
    site.write("room.yaml", yaml);
}

#[test]
fn every_place_of_the_office_can_be_reached() {
    let mut site = Site::empty();
    up(&mut site, &["--site", "office"]);
    visit_every_place(&site);
    site.process = None;
    assert!(site.run(&["doctor"]).stdout.contains("lounge is"));
}

#[test]
fn a_home_remembers_its_site_and_swaps_only_files_that_nobody_edited() {
    let mut site = Site::empty();
    up(&mut site, &[]);
    up(&mut site, &["--site", "office"]);
    up(&mut site, &[]);
    assert_eq!(site.body()["map"]["digest"], Bundled::Office.map().digest());
    assert_eq!(places_file(&site), Bundled::Office.places());
    assert!(site.path("zones.toml").exists());

    let edited = places_file(&site) + "# ours\n";
    site.write("semantic-places.toml", &edited);
    up(&mut site, &["--site", "arena"]);
    assert_eq!(site.body()["map"]["digest"], Bundled::Arena.map().digest());
    assert_eq!(places_file(&site), edited);
    assert!(!site.path("zones.toml").exists());

    let zones = "[keep_out.ours]\npolygon = [[0, 0], [1, 0], [1, 1]]\n";
    site.write("zones.toml", zones);
    up(&mut site, &["--site", "office"]);
    assert_eq!(fs::read_to_string(site.path("zones.toml")).unwrap(), zones);
}

#[test]
fn a_new_home_on_its_own_map_gets_places_on_it_and_remembers_it() {
    let mut site = Site::empty();
    site.run(&["up", "--map", "room.yaml"]).fails_with("room.yaml");
    assert!(!site.path("site.toml").exists());
    write_room(&site);
    up(&mut site, &["--map", "room.yaml"]);
    up(&mut site, &[]);
    visit_every_place(&site);
    assert_ends(&site.submit(&go_to([31.0, 42.0, 0.0])), "COMPLETED");

    site.process = None;
    fs::remove_file(site.path("room.yaml")).unwrap();
    site.run(&["up"]).fails_with("give --map FILE or --site arena");
}

#[test]
#[ignore = "needs ../shared/maps"]
fn every_shared_map_can_be_driven_on() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/maps");
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let maps: Vec<_> =
        files.filter(|file| file.extension().is_some_and(|it| it == "yaml")).collect();
    assert!(maps.len() >= 5, "{maps:?}");
    for map in maps {
        let mut site = Site::empty();
        up(&mut site, &["--map", map.to_str().unwrap()]);
        visit_every_place(&site);
    }
}
