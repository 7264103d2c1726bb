//! Another way in, as goals that leave a planner no reason to try the blocked one again.

use crate::Map;
use crate::route::{SPACING_M, length_m};
use contracts::Pose;

/// Wide enough to close a door.
const BLOCKAGE_RADIUS_M: f64 = 0.55;
/// Between the body and the blockage, so that the body can still leave.
const GAP_M: f64 = 0.1;
/// By this much the way past the blockage must be the longer one, since planners differ.
const MARGIN_M: f64 = 0.3;
/// A nearer goal would count as reached before the robot had moved.
const SHORTEST_LEG_M: f64 = 0.5;
const MAX_GOALS: usize = 4;

#[derive(Debug)]
pub struct Detour {
    pub via: Vec<Pose>,
    pub length_m: f64,
}

impl Map {
    /// Takes the usual route to be shut just ahead of `start`. `None` if there is no other.
    pub fn detour(&self, start: Pose, end: Pose, radius_m: f64) -> Option<Detour> {
        let ahead_m = radius_m + GAP_M + BLOCKAGE_RADIUS_M;
        let usual = self.route(start, end, radius_m)?;
        let blockage = *usual.iter().find(|at| start.distance_to(**at) >= ahead_m)?;
        let shut = self.occupied_where(&|at, radius_m| {
            at.distance_to(blockage) <= BLOCKAGE_RADIUS_M + radius_m
        });
        let route = shut.route(start, end, radius_m)?;
        let (mut rest, mut via) = (&route[..], Vec::new());
        loop {
            let reach = safe_reach(rest, blockage);
            if reach + 1 == rest.len() {
                return (!via.is_empty()).then(|| Detour { via, length_m: length_m(&route) });
            }
            if via.len() == MAX_GOALS || length_m(&rest[..=reach]) < SHORTEST_LEG_M {
                return None;
            }
            via.push(rest[reach]);
            rest = &rest[reach..];
        }
    }
}

/// The last pose to which following `route` is shorter than any way through `blockage` could be.
fn safe_reach(route: &[Pose], blockage: Pose) -> usize {
    let through_m = |to: Pose| route[0].distance_to(blockage) + blockage.distance_to(to);
    let is_safe = |at: &usize| *at as f64 * SPACING_M + MARGIN_M < through_m(route[*at]);
    (0..route.len()).take_while(is_safe).last().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use crate::Bundled;
    use contracts::Pose;

    #[test]
    fn the_shortest_way_through_the_goals_uses_the_other_door() {
        let map = Bundled::Office.map();
        let cases = [
            ((17.1, 9.0), (17.1, 8.2), (17.1, 10.6)),
            ((4.5, 9.0), (4.7, 8.3), (4.5, 10.4)),
            ((6.5, 9.0), (6.5, 9.6), (12.4, 2.0)),
            ((15.0, 5.9), (14.3, 5.9), (16.4, 5.4)),
        ];
        for (door, start, end) in cases {
            let [door, start, end] = [door, start, end].map(|(x, y)| Pose::new(x, y, 0.0));
            let passes_door = |from, to| {
                map.route(from, to, 0.22).unwrap().iter().any(|at| at.distance_to(door) < 0.5)
            };
            assert!(passes_door(start, end));
            let detour = map.detour(start, end, 0.22).unwrap_or_else(|| panic!("{door}"));
            let stops = [&[start], &detour.via[..], &[end]].concat();
            assert!(!stops.windows(2).any(|leg| passes_door(leg[0], leg[1])), "{detour:?}");
        }
    }

    #[test]
    fn there_is_no_way_round_to_a_goal_that_is_itself_in_the_blockage() {
        let (start, end) = (Pose::new(7.2, 8.05, 0.0), Pose::new(8.2, 8.05, 0.0));
        assert!(Bundled::Office.map().detour(start, end, 0.22).is_none());
    }
}
