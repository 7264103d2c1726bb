use contracts::Pose;
use site::{Fit, Grid, Map};
use std::f64::consts::{FRAC_PI_2, PI};

const RADIUS_M: f64 = 0.22;

/// 4 m square, with an occupied wall over x 3.0 to 3.1 and an unknown cell at (1.0, 3.0).
fn room(origin: Pose) -> Grid {
    let cell = |i: u32| match (i % 40, i / 40) {
        (30, _) => 100,
        (10, 30) => -1,
        _ => 0,
    };
    Grid { width: 40, height: 40, resolution_m: 0.1, origin, cells: (0..1600).map(cell).collect() }
}

fn plain_room() -> Map {
    Map::from_grid(room(Pose::default())).unwrap()
}

#[track_caller]
fn assert_near(found: f64, wanted: f64, within: f64) {
    assert!((found - wanted).abs() <= within, "{found} is not {wanted}");
}

#[test]
fn clearance_is_the_distance_to_the_nearest_blocked_square() {
    let map = Map::arena();
    let Grid { width, resolution_m: side, origin, cells, .. } = map.grid();
    for i in 0..150 {
        let (x, y) = (3.3 * (f64::from(i) * 1.7).sin(), 2.8 * (f64::from(i) * 2.3).cos());
        let gap = |at: f64, index: u32| {
            ((at - (f64::from(index) + 0.5) * side).abs() - side / 2.0).max(0.0)
        };
        let blocked = (0..).zip(cells).filter(|(_, cell)| **cell != 0);
        let distances =
            blocked.map(|(i, _)| gap(x - origin.x, i % width).hypot(gap(y - origin.y, i / width)));
        assert_near(map.clearance_m(x, y), distances.fold(f64::MAX, f64::min), 1e-9);
    }
}

#[test]
fn fit_names_the_reason() {
    let map = plain_room();
    assert_eq!(map.fit(2.0, 2.0, RADIUS_M), Fit::Fits);
    assert_eq!(map.fit(3.05, 2.0, RADIUS_M), Fit::InObstacle);
    assert_eq!(map.fit(1.05, 3.05, RADIUS_M), Fit::Unknown);
    assert_eq!(map.fit(-0.01, 2.0, RADIUS_M), Fit::OffMap);
    for (x, y) in [(2.9, 2.0), (0.1, 2.0), (2.0, 3.9), (1.05, 2.9)] {
        let Fit::TooClose { clearance_m } = map.fit(x, y, RADIUS_M) else {
            panic!("({x}, {y}) fits")
        };
        assert_near(clearance_m, 0.1, 1e-9);
    }
}

#[test]
fn numbers_that_are_no_place_fit_nowhere() {
    let map = plain_room();
    for odd in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MAX, -1e300] {
        let pose = Pose::new(odd, 2.0, 0.0);
        assert_eq!(map.fit(odd, 2.0, RADIUS_M), Fit::OffMap);
        assert_eq!(map.clearance_m(2.0, odd), 0.0);
        assert_eq!(map.nearest_fit(pose, RADIUS_M), None);
        assert_eq!(map.free_run_m(pose, 1.0, RADIUS_M), 0.0);
        assert_eq!(map.raycast(pose, 5.0), None);
    }
    let inside = Pose::new(2.0, 2.0, 0.0);
    assert_ne!(map.fit(2.0, 2.0, f64::NAN), Fit::Fits);
    assert_eq!(map.free_run_m(inside, f64::NAN, RADIUS_M), 0.0);
    assert_eq!(map.free_run_m(inside, 5.0, f64::NAN), 0.0);
    assert_eq!(map.raycast(Pose { yaw: f64::NAN, ..inside }, f64::INFINITY), None);
}

#[test]
fn the_nearest_fit_is_nearest_and_fits() {
    let map = plain_room();
    assert_eq!(map.nearest_fit(Pose::new(3.02, 2.0, 1.0), 0.225), Some(Pose::new(2.77, 2.0, 1.0)));
    assert_eq!(
        map.nearest_fit(Pose::new(2.004, 1.0, 0.0), RADIUS_M),
        Some(Pose::new(2.0, 1.0, 0.0))
    );
    assert_eq!(map.nearest_fit(Pose::new(-1.0, 1.0, 0.0), 0.225), Some(Pose::new(0.23, 1.0, 0.0)));
    assert_eq!(map.nearest_fit(Pose::new(-2.0, 1.0, 0.0), RADIUS_M), None);
}

#[test]
fn a_run_ends_where_the_disc_would_touch() {
    let map = plain_room();
    let from = Pose::new(2.0, 1.0, 0.0);
    assert_eq!(map.free_run_m(from, 0.5, RADIUS_M), 0.5);
    assert_near(map.free_run_m(from, f64::INFINITY, RADIUS_M), 0.78, 0.005);
    assert_near(map.free_run_m(from, -5.0, RADIUS_M), 1.78, 0.005);
    assert_near(map.free_run_m(from, 5.0, 0.0), 1.0, 0.005);
}

#[test]
fn an_overlapping_disc_may_leave_or_slide_but_not_press_on() {
    let map = plain_room();
    let touching = Pose::new(2.9, 1.0, 0.0);
    assert_eq!(map.free_run_m(touching, 1.0, RADIUS_M), 0.0);
    assert_eq!(map.free_run_m(touching, -1.0, RADIUS_M), 1.0);
    assert_eq!(map.free_run_m(Pose { yaw: FRAC_PI_2, ..touching }, 1.0, RADIUS_M), 1.0);
    assert_near(map.free_run_m(touching, -5.0, RADIUS_M), 2.68, 0.005);
}

#[test]
fn a_ray_stops_at_occupied_cells_only() {
    let map = plain_room();
    assert_near(map.raycast(Pose::new(0.5, 3.05, 0.0), 5.0).unwrap(), 2.5, 1e-9);
    assert_near(map.raycast(Pose::new(2.0, 1.0, PI / 3.0), 5.0).unwrap(), 2.0, 1e-9);
    assert_near(map.raycast(Pose::new(3.55, 1.0, PI), 5.0).unwrap(), 0.45, 1e-9);
    assert_eq!(map.raycast(Pose::new(0.5, 1.0, 0.0), 2.4), None);
    assert_eq!(map.raycast(Pose::new(0.5, 1.0, PI), 5.0), None);
}

#[test]
fn a_rotated_origin_turns_the_whole_map() {
    let map = Map::from_grid(room(Pose::new(10.0, 0.0, FRAC_PI_2))).unwrap();
    assert!(map.contains(8.0, 1.0) && !map.contains(11.0, 1.0));
    assert_eq!(map.fit(8.0, 3.05, RADIUS_M), Fit::InObstacle);
    assert_near(map.raycast(Pose::new(8.0, 1.0, FRAC_PI_2), 5.0).unwrap(), 2.0, 1e-9);
}

#[test]
fn the_digest_survives_the_wire_and_sees_every_change() {
    let grid = room(Pose::new(1.0, 2.0, PI));
    let digest = |change: fn(&mut Grid)| {
        let mut grid = grid.clone();
        change(&mut grid);
        Map::from_grid(grid).unwrap().digest().to_owned()
    };
    let original = digest(|_| {});
    assert_eq!(
        digest(|grid| (grid.resolution_m, grid.origin.yaw) = (f64::from(0.1_f32), -PI)),
        original
    );
    let changes: [fn(&mut Grid); 5] = [
        |grid| grid.cells[7] = 100,
        |grid| grid.origin.x += 0.001,
        |grid| grid.origin.yaw += 0.001,
        |grid| grid.resolution_m = 0.05,
        |grid| (grid.width, grid.height) = (20, 80),
    ];
    for change in changes {
        assert_ne!(digest(change), original);
    }
}

#[test]
fn a_grid_that_makes_no_sense_is_refused() {
    let good = || room(Pose::default());
    for (grid, cause) in [
        (Grid { width: 41, ..good() }, "holds 1600 cells"),
        (Grid { width: 0, cells: vec![], ..good() }, "0 x 40"),
        (Grid { width: u32::MAX, height: u32::MAX, ..good() }, "from 1 to"),
        (Grid { resolution_m: 0.0, ..good() }, "resolution"),
        (Grid { resolution_m: f64::NAN, ..good() }, "resolution"),
        (room(Pose::new(0.0, f64::NAN, 0.0)), "origin"),
    ] {
        let error = Map::from_grid(grid).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
