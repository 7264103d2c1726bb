use contracts::Pose;
use site::{Bundled, Grid, Lineage, Map};

fn is_same_map(before: &Map, after: Grid) -> bool {
    let after = Lineage::of(before).pass_on(Map::from_grid(after).unwrap());
    assert_ne!(after.digest(), before.digest());
    after.id() == before.id()
}

/// The office as far as SLAM has come: unknown from this column on.
fn explored_to(column: usize) -> Grid {
    let mut grid = Bundled::Office.map().grid().clone();
    grid.cells.chunks_mut(grid.width as usize).for_each(|row| row[column..].fill(-1));
    grid
}

#[test]
fn a_map_keeps_its_id_however_far_slam_draws_on() {
    let first = Map::from_grid(explored_to(40)).unwrap();
    let last = (2..8).fold(first.clone(), |map, part| {
        Lineage::of(&map).pass_on(Map::from_grid(explored_to(40 * part)).unwrap())
    });
    assert!(last.id() == first.digest() && last.digest() != first.digest());
}

#[test]
fn a_small_shift_is_the_same_map_and_a_large_one_or_a_fresh_start_is_another() {
    let office = Bundled::Office.map();
    let shifted = |x, y, yaw| {
        let origin = office.grid().origin.compose(Pose::new(x, y, yaw));
        Grid { origin, ..office.grid().clone() }
    };
    assert!(is_same_map(&office, shifted(0.08, -0.06, 0.002)));
    for other in [shifted(0.5, 0.0, 0.0), shifted(0.0, 0.5, 0.0), shifted(0.0, 0.0, 0.05)] {
        assert!(!is_same_map(&office, other));
    }
    assert!(!is_same_map(&office, explored_to(100)));
    assert!(!is_same_map(&office, Map::arena().grid().clone()));
    let all_wall = Grid { cells: vec![100; office.grid().cells.len()], ..office.grid().clone() };
    assert!(!is_same_map(&office, all_wall));
}
