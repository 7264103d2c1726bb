use contracts::Pose;
use site::{Fit, Map};
use std::path::Path;

fn load(name: &str) -> Map {
    Map::load(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../../shared/maps/{name}.yaml")),
    )
    .unwrap()
}

#[test]
#[ignore = "needs ../shared/maps"]
fn every_map_loads_with_its_size_and_its_meaning_of_grey() {
    for (name, size, resolution_m, origin, has_unknown) in [
        ("tb3_sandbox", (384, 384), 0.05, (-10.0, -10.0), true),
        ("depot", (604, 307), 0.05, (-7.14, -7.83), false),
        ("depot_keepout", (604, 307), 0.05, (0.0, 0.0), false),
        ("warehouse", (1006, 1674), 0.03, (-15.1, -25.0), true),
        ("willow-2010-02-18-0.10", (566, 608), 0.1, (0.0, 0.0), true),
    ] {
        let map = load(name);
        let grid = map.grid();
        assert_eq!(((grid.width, grid.height), grid.resolution_m), (size, resolution_m), "{name}");
        assert_eq!((grid.origin.x, grid.origin.y), origin, "{name}");
        assert_eq!(grid.cells.contains(&-1), has_unknown, "{name}");
        assert!(grid.cells.contains(&0) && grid.cells.contains(&100), "{name}");
    }
}

#[test]
#[ignore = "needs ../shared/maps"]
fn the_sandbox_is_as_nav2_saw_it() {
    let map = load("tb3_sandbox");
    assert_eq!(map.fit(1.0, 1.0, 0.22), Fit::InObstacle);
    assert_eq!(map.fit(0.0, 0.0, 0.22), Fit::Unknown);
    assert_eq!(map.fit(5.0, 5.0, 0.22), Fit::Unknown);
    assert_eq!(map.fit(50.0, 50.0, 0.22), Fit::OffMap);
    // The captures measure to a cell's centre, which lies 0.025 to 0.035 m behind its near side.
    for (x, y, to_centre_m) in [(-2.0, -0.5, 0.51), (-0.6, 0.5, 0.50), (-1.2, -0.5, 0.38)] {
        let behind_m = to_centre_m - map.clearance_m(x, y);
        assert!((0.02..=0.041).contains(&behind_m), "({x}, {y}): {behind_m}");
    }
    let corner = Pose::new(1.0, 1.0, 1.57);
    let moved = map.nearest_fit(corner, 0.22).unwrap();
    // Nav2's planner moved this goal 0.25 m, on a grid of 0.05 m.
    assert!((moved.distance_to(corner) - 0.25).abs() <= 0.05, "{moved}");
}
