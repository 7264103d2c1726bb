//! The global planner: A* on an inflated grid, then straightened.

use contracts::Pose;
use pathfinding::directed::astar::astar;
use site::{Fit, Map, Zones};
use std::collections::HashMap;

pub const ROBOT_RADIUS_M: f64 = 0.22;
/// How far a blocked goal may be moved.
const GOAL_TOLERANCE_M: f64 = 0.5;
/// Nearness to an obstacle costs nothing beyond this.
const INFLATION_M: f64 = 0.55;
pub const SPACING_M: f64 = 0.05;
/// In the open the search strides over this many grid points at once.
const STRIDE: i64 = 4;
/// The search joins its grid to the exact start and goal within this distance.
const JOIN_M: f64 = 0.3;
const LONGEST_SHORTCUT_M: f64 = 3.0;
const MAX_VISITS: usize = 2_000_000;

pub const GOAL_OUTSIDE_MAP: u16 = 204;
const START_OUTSIDE_MAP: u16 = 203;
pub const NO_VALID_PATH: u16 = 208;

type Point = (i64, i64);

/// The map with the keep-out zones drawn in, if there are zones. The laser does not see them.
pub struct Costmap(Option<Map>);

impl Costmap {
    pub fn new(map: &Map, zones: &Zones) -> Self {
        Self((!zones.is_empty()).then(|| map.with_keep_out(zones)))
    }

    /// A robot that stands in a zone goes by the plain map, so that it can leave.
    pub fn seen_from<'a>(&'a self, at: Pose, map: &'a Map) -> &'a Map {
        let outside = |costmap: &&Map| costmap.fit(at.x, at.y, 0.0) == Fit::Fits;
        self.0.as_ref().filter(outside).unwrap_or(map)
    }
}

/// Poses [`SPACING_M`] apart from start to goal, or Nav2's error code. A goal where the robot does
/// not fit is moved without a word, as Nav2 does.
pub fn plan(map: &Map, start: Pose, goal: Pose) -> Result<Vec<Pose>, u16> {
    if !map.contains(start.x, start.y) {
        return Err(START_OUTSIDE_MAP);
    }
    let end = match map.fit(goal.x, goal.y, ROBOT_RADIUS_M) {
        Fit::Fits => goal,
        Fit::OffMap => return Err(GOAL_OUTSIDE_MAP),
        _ => map
            .nearest_fit(goal, ROBOT_RADIUS_M)
            .filter(|moved| moved.distance_to(goal) <= GOAL_TOLERANCE_M)
            .ok_or(NO_VALID_PATH)?,
    };
    let corners = straighten(map, &search(map, start, end).ok_or(NO_VALID_PATH)?);
    let mut path: Vec<Pose> =
        corners.windows(2).flat_map(|leg| points_along(leg[0], leg[1])).collect();
    path.push(end);
    Ok(path)
}

/// Searches backwards, so that a goal shut in a small pocket fails at once.
fn search(map: &Map, start: Pose, end: Pose) -> Option<Vec<Pose>> {
    let place = |point: Option<Point>| {
        point.map_or(end, |(x, y)| Pose::new(x as f64 * SPACING_M, y as f64 * SPACING_M, 0.0))
    };
    let mut clearances = HashMap::new();
    let mut clearance_m = |point: Option<Point>| {
        let at = place(point);
        *clearances.entry(point).or_insert_with(|| map.clearance_up_to(at.x, at.y, INFLATION_M))
    };
    let successors = |from: &Option<Point>| {
        let next = match *from {
            None => {
                around(((end.x / SPACING_M).round() as i64, (end.y / SPACING_M).round() as i64), 1)
            }
            Some(point) if clearance_m(*from) < INFLATION_M => around(point, 1),
            Some((x, y)) if x % STRIDE == 0 && y % STRIDE == 0 => around((x, y), STRIDE),
            Some((x, y)) => {
                let (x, y) = (x - x.rem_euclid(STRIDE), y - y.rem_euclid(STRIDE));
                vec![(x, y), (x + STRIDE, y), (x, y + STRIDE), (x + STRIDE, y + STRIDE)]
            }
        };
        let with_cost = |to| {
            let clearance_m = clearance_m(Some(to));
            let crowding = (INFLATION_M - clearance_m) / (INFLATION_M - ROBOT_RADIUS_M);
            let cost =
                place(*from).distance_to(place(Some(to))) * (1.0 + 4.0 * crowding * crowding);
            (clearance_m >= ROBOT_RADIUS_M).then_some((Some(to), millimetres(cost)))
        };
        next.into_iter().filter_map(with_cost).collect::<Vec<_>>()
    };
    let joins_start =
        |at: Pose| at.distance_to(start) <= JOIN_M && is_clear(map, start, at, ROBOT_RADIUS_M);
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
fn straighten(map: &Map, points: &[Pose]) -> Vec<Pose> {
    let room_m = |at: Pose| map.clearance_up_to(at.x, at.y, INFLATION_M);
    let mut corners = vec![points[0]];
    let mut tightest_m = room_m(points[0]);
    for pair in points[1..].windows(2) {
        let (corner, here, next) = (corners[corners.len() - 1], pair[0], pair[1]);
        tightest_m = tightest_m.min(room_m(here)).min(room_m(next));
        let radius_m = (tightest_m - 0.03).max(ROBOT_RADIUS_M);
        if corner.distance_to(next) > LONGEST_SHORTCUT_M || !is_clear(map, corner, next, radius_m) {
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
