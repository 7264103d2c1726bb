use places::Places;
use site::{Bundled, DEFAULT_PLACES, Fit, Grid, Map, Zones};

#[test]
fn every_place_of_the_office_has_room_outside_its_zone() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, Bundled::Office.zones().unwrap()).unwrap();
    let zones = Zones::load(file.path(), "base").unwrap();
    let (map, places) = (Bundled::Office.map(), Places::parse(Bundled::Office.places()).unwrap());
    let costmap = map.with_keep_out(&zones);
    for place in places.iter() {
        assert_eq!(costmap.fit(place.pose.x, place.pose.y, 0.45), Fit::Fits, "{place:?}");
    }
    assert_eq!(map.fit(11.5, 5.9, 0.45), Fit::Fits);
    assert_eq!(costmap.fit(11.5, 5.9, 0.0), Fit::InObstacle);
}

#[test]
fn a_survey_keeps_to_the_largest_open_area() {
    assert_eq!(Map::arena().survey().unwrap().spawn, Bundled::Arena.spawn());
    // A wall at x = -1 shuts the arena's spawn into the smaller part.
    let mut grid = Map::arena().grid().clone();
    grid.cells.chunks_mut(grid.width as usize).for_each(|row| row[48] = 100);
    let map = Map::from_grid(grid.clone()).unwrap();
    let places = Places::parse(&map.survey().unwrap().places()).unwrap();
    assert_eq!(places.iter().count(), 4);
    for place in places.iter() {
        assert!(place.pose.x > -1.0 && map.clearance_m(place.pose.x, place.pose.y) >= 0.4);
        let near = places.iter().filter(|other| other.pose.distance_to(place.pose) < 0.7);
        assert_eq!(near.count(), 1, "{places:?}");
    }
    let full = Grid { cells: vec![100; grid.cells.len()], ..grid };
    assert_eq!(Map::from_grid(full).unwrap().survey(), None);
}

#[test]
fn the_default_places_are_comfortable_in_the_arena() {
    let (map, places) = (Map::arena(), Places::parse(DEFAULT_PLACES).unwrap());
    assert_eq!(places.iter().count(), 4);
    for place in places.iter() {
        assert!(map.clearance_m(place.pose.x, place.pose.y) > 0.55, "{}", place.id);
    }
    let spawn = places.get("spawn").unwrap().pose;
    assert_eq!(map.free_run_m(spawn, 2.0, 0.45), 2.0);
    assert_eq!(map.free_run_m(spawn, -0.5, 0.45), 0.5);
}
