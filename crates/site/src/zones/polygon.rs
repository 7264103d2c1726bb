//! A simple polygon in the map frame.

use super::Point;
use crate::map::MAX_ORIGIN_M;

const MAX_CORNERS: usize = 1000;

#[derive(Debug)]
pub(super) struct Polygon {
    corners: Vec<Point>,
    low: Point,
    high: Point,
}

impl Polygon {
    pub fn new(mut corners: Vec<Point>) -> Result<Self, String> {
        corners.dedup();
        if corners.len() > 1 && corners.first() == corners.last() {
            corners.pop();
        }
        if !(3..=MAX_CORNERS).contains(&corners.len()) {
            let found = corners.len();
            return Err(format!("`polygon` has {found} corners; it needs 3 to {MAX_CORNERS}"));
        }
        if !corners.iter().flatten().all(|value| value.abs() <= MAX_ORIGIN_M) {
            return Err(format!("`polygon` needs finite numbers within {MAX_ORIGIN_M} m of zero"));
        }
        let bound = |pick: fn(f64, f64) -> f64| {
            corners.iter().fold(corners[0], |[x, y], at| [pick(x, at[0]), pick(y, at[1])])
        };
        let polygon = Self { low: bound(f64::min), high: bound(f64::max), corners };
        polygon.check_simple()?;
        Ok(polygon)
    }

    /// A rectangle's corners in the wrong order make a bow tie, which covers half of what was meant.
    fn check_simple(&self) -> Result<(), String> {
        let straddles = |(a, b), (c, d)| side(a, b, c) * side(a, b, d) < 0.0;
        for (index, edge) in self.edges().enumerate() {
            let crosses = |other: &_| straddles(edge, *other) && straddles(*other, edge);
            if let Some(other) = self.edges().take(index).find(crosses) {
                return Err(format!(
                    "the sides {other:?} and {edge:?} of `polygon` cross; \
                     list the corners in order around the zone"
                ));
            }
        }
        if self.edges().all(|(a, b)| side(a, b, self.corners[0]).abs() < 1e-9) {
            return Err("the corners of `polygon` lie on one line".into());
        }
        Ok(())
    }

    pub fn corners(&self) -> &[Point] {
        &self.corners
    }

    fn edges(&self) -> impl Iterator<Item = (Point, Point)> {
        self.corners.iter().copied().zip(self.corners.iter().copied().cycle().skip(1))
    }

    pub fn touches(&self, centre: Point, radius_m: f64) -> bool {
        let beside = |axis: usize| {
            centre[axis] + radius_m < self.low[axis] || centre[axis] - radius_m > self.high[axis]
        };
        !(beside(0) || beside(1))
            && (self.contains(centre)
                || self.edges().any(|(a, b)| distance_to_edge(centre, a, b) <= radius_m))
    }

    fn contains(&self, point: Point) -> bool {
        let passes_right = |(a, b): &(Point, Point)| {
            (a[1] > point[1]) != (b[1] > point[1]) && (side(*a, *b, point) > 0.0) == (b[1] > a[1])
        };
        self.edges().filter(passes_right).count() % 2 == 1
    }
}

/// Positive where the point is left of the line from `a` to `b`.
fn side(a: Point, b: Point, point: Point) -> f64 {
    (b[0] - a[0]) * (point[1] - a[1]) - (b[1] - a[1]) * (point[0] - a[0])
}

fn distance_to_edge(point: Point, a: Point, b: Point) -> f64 {
    let (dx, dy, px, py) = (b[0] - a[0], b[1] - a[1], point[0] - a[0], point[1] - a[1]);
    let share = ((px * dx + py * dy) / (dx * dx + dy * dy)).clamp(0.0, 1.0);
    (px - share * dx).hypot(py - share * dy)
}
