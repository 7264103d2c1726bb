//! The way between two poses: A* on an inflated grid, then straightened.

use crate::Map;
use contracts::Pose;
use pathfinding::directed::astar::astar;
use std::collections::HashMap;

/// Between the poses of a route.
pub const SPACING_M: f64 = 0.05;
/// Nearness to an obstacle costs nothing once this much is free beside the body.
const CROWDED_M: f64 = 0.33;
/// In the open the search strides over this many grid points at once.
const STRIDE: i64 = 4;
/// The search joins its grid to the exact start and goal within this distance.
const JOIN_M: f64 = 0.3;
const LONGEST_SHORTCUT_M: f64 = 3.0;
/// Bounds a search's time and memory.
const MAX_VISITS: usize = 1_000_000;

type Point = (i64, i64);

impl Map {
    /// Poses from `start` to `end`, each facing the next. `None` if a round body finds no way.
    pub fn route(&self, start: Pose, end: Pose, radius_m: f64) -> Option<Vec<Pose>> {
        let corners = straighten(self, &search(self, start, end, radius_m)?, radius_m);
        let legs = corners.windows(2).flat_map(|leg| points_along(leg[0], leg[1]));
        Some(legs.chain([end]).collect())
    }
}

pub fn length_m(route: &[Pose]) -> f64 {
    route.windows(2).map(|pair| pair[0].distance_to(pair[1])).sum()
}

/// Searches backwards, so that a goal shut in a small pocket fails at once.
fn search(map: &Map, start: Pose, end: Pose, radius_m: f64) -> Option<Vec<Pose>> {
    let inflation_m = radius_m + CROWDED_M;
    let place = |point: Option<Point>| {
        point.map_or(end, |(x, y)| Pose::new(x as f64 * SPACING_M, y as f64 * SPACING_M, 0.0))
    };
    let mut clearances = HashMap::new();
    let mut clearance_m = |point: Option<Point>| {
        let at = place(point);
        *clearances.entry(point).or_insert_with(|| map.clearance_up_to(at.x, at.y, inflation_m))
    };
    let successors = |from: &Option<Point>| {
        let next = match *from {
            None => {
                around(((end.x / SPACING_M).round() as i64, (end.y / SPACING_M).round() as i64), 1)
            }
            Some(point) if clearance_m(*from) < inflation_m => around(point, 1),
            Some((x, y)) if x % STRIDE == 0 && y % STRIDE == 0 => around((x, y), STRIDE),
            Some((x, y)) => {
                let (x, y) = (x - x.rem_euclid(STRIDE), y - y.rem_euclid(STRIDE));
                vec![(x, y), (x + STRIDE, y), (x, y + STRIDE), (x + STRIDE, y + STRIDE)]
            }
        };
        let with_cost = |to| {
            let clearance_m = clearance_m(Some(to));
            let crowding = (inflation_m - clearance_m) / CROWDED_M;
            let cost =
                place(*from).distance_to(place(Some(to))) * (1.0 + 4.0 * crowding * crowding);
            (clearance_m >= radius_m).then_some((Some(to), millimetres(cost)))
        };
        next.into_iter().filter_map(with_cost).collect::<Vec<_>>()
    };
    let joins_start =
        |at: Pose| at.distance_to(start) <= JOIN_M && is_clear(map, start, at, radius_m);
    // Overestimating a little trades a few centimetres for a much smaller search.
    let estimate = |point: &Option<Point>| millimetres(1.2 * place(*point).distance_to(start));
    let mut visits = 0;
    let (points, _) = astar(&None, successors, estimate, |point| {
        visits += 1;
        visits > MAX_VISITS || joins_start(place(*point))
    })?;
    (visits <= MAX_VISITS)
        .then(|| [start].into_iter().chain(points.into_iter().rev().map(place)).collect())
}

fn around((x, y): Point, step: i64) -> Vec<Point> {
    [-step, 0, step]
        .into_iter()
        .flat_map(|dx| [-step, 0, step].map(|dy| (x + dx, y + dy)))
        .collect()
}

fn millimetres(metres: f64) -> u64 {
    (metres * 1000.0).ceil() as u64
}

/// Drops the points that a straight line can skip without passing much closer to anything.
fn straighten(map: &Map, points: &[Pose], radius_m: f64) -> Vec<Pose> {
    let room_m = |at: Pose| map.clearance_up_to(at.x, at.y, radius_m + CROWDED_M);
    let mut corners = vec![points[0]];
    let mut tightest_m = room_m(points[0]);
    for pair in points[1..].windows(2) {
        let (corner, here, next) = (corners[corners.len() - 1], pair[0], pair[1]);
        tightest_m = tightest_m.min(room_m(here)).min(room_m(next));
        let berth_m = (tightest_m - 0.03).max(radius_m);
        if corner.distance_to(next) > LONGEST_SHORTCUT_M || !is_clear(map, corner, next, berth_m) {
            corners.push(here);
            tightest_m = room_m(here);
        }
    }
    corners.extend(points.last());
    corners
}

fn facing(from: Pose, to: Pose) -> Pose {
    Pose { yaw: (to.y - from.y).atan2(to.x - from.x), ..from }
}

fn is_clear(map: &Map, from: Pose, to: Pose, radius_m: f64) -> bool {
    let length_m = from.distance_to(to);
    map.free_run_m(facing(from, to), length_m, radius_m) >= length_m
}

fn points_along(from: Pose, to: Pose) -> impl Iterator<Item = Pose> {
    let count = (from.distance_to(to) / SPACING_M).ceil();
    let step_m = from.distance_to(to) / count;
    (0..count as u32)
        .map(move |i| facing(from, to).compose(Pose::new(f64::from(i) * step_m, 0.0, 0.0)))
}
