//! Finds a start and a few places on a map that has none.

use crate::{Bundled, Fit, Map};
use contracts::Pose;

const STEP_M: f64 = 0.2;
/// Room to turn and set off, or failing that, room for the simulated robot to stand.
const CLEARANCES_M: [f64; 2] = [0.3, 0.245];
const ROOMY_M: f64 = 0.4;
/// Keeps a first trip short on a large map, in lattice steps.
const FARTHEST_STEPS: usize = 100;

/// Poses that a robot can drive between, in the map's largest open area.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Survey {
    pub spawn: Pose,
    pub charger: Pose,
    pub center: Pose,
    pub corner: Pose,
}

impl Map {
    /// `None` for a map with no room for the simulated robot.
    pub fn survey(&self) -> Option<Survey> {
        CLEARANCES_M.into_iter().find_map(|clearance_m| Lattice::new(self, clearance_m).survey())
    }
}

struct Lattice<'a> {
    map: &'a Map,
    columns: usize,
    open: Vec<bool>,
}

impl<'a> Lattice<'a> {
    fn new(map: &'a Map, clearance_m: f64) -> Self {
        let grid = map.grid();
        let steps = |cells: u32| (f64::from(cells) * grid.resolution_m / STEP_M) as usize + 1;
        let mut lattice = Self { map, columns: steps(grid.width), open: Vec::new() };
        let fits = |at: Pose| map.fit(at.x, at.y, clearance_m) == Fit::Fits;
        let points = 0..lattice.columns * steps(grid.height);
        lattice.open = points.map(|point| fits(lattice.pose(point))).collect();
        lattice
    }

    fn pose(&self, point: usize) -> Pose {
        let [x, y] = [point % self.columns, point / self.columns].map(|i| i as f64 * STEP_M);
        let at = self.map.grid().origin.compose(Pose::new(x, y, 0.0));
        let [x, y] = [at.x, at.y].map(|metres| (metres * 100.0).round() / 100.0 + 0.0);
        Pose::new(x, y, 0.0)
    }

    /// Takes out of `open` the points that `start` leads to, nearest first, with their steps.
    fn flood(&self, open: &mut [bool], start: usize) -> Vec<(usize, usize)> {
        let mut reached = Vec::from_iter(std::mem::take(&mut open[start]).then_some((start, 0)));
        let mut next = 0;
        while let Some(&(point, steps)) = reached.get(next) {
            // The first row and column lie on the map's edge, so no open point is in them.
            for beside in [point - 1, point + 1, point - self.columns, point + self.columns] {
                if open.get_mut(beside).is_some_and(std::mem::take) {
                    reached.push((beside, steps + 1));
                }
            }
            next += 1;
        }
        reached
    }

    fn survey(&self) -> Option<Survey> {
        let mut open = self.open.clone();
        let area =
            (0..open.len()).map(|start| self.flood(&mut open, start)).max_by_key(Vec::len)?;
        let is_roomy = |at: Pose| self.map.fit(at.x, at.y, ROOMY_M) == Fit::Fits;
        let nearest = |points: &[(usize, usize)], wanted: Pose| {
            let rank = |(point, _): &&(usize, usize)| {
                let at = self.pose(*point);
                (!is_roomy(at), (at.distance_to(wanted) * 1000.0) as u64)
            };
            points.iter().min_by_key(rank).map(|(point, _)| *point)
        };
        let start = nearest(&area, Bundled::Arena.spawn())?;
        let spawn = self.pose(start);
        let usual = |id: &str| {
            let at = Bundled::Arena.place(id);
            let is_near = |(point, _): &(usize, usize)| self.pose(*point).distance_to(at) < STEP_M;
            let fits = self.map.fit(at.x, at.y, CLEARANCES_M[0]) == Fit::Fits;
            (fits && area.iter().any(is_near)).then_some(at)
        };

        let mut around = self.flood(&mut self.open.clone(), start);
        around.retain(|(_, steps)| *steps <= FARTHEST_STEPS);
        let poses = || around.iter().map(|(point, _)| self.pose(*point));
        let mean = |of: fn(Pose) -> f64| poses().map(of).sum::<f64>() / around.len() as f64;
        let middle = Pose::new(mean(|at| at.x), mean(|at| at.y), 0.0);
        let corner =
            poses().max_by_key(|at| (is_roomy(*at), (at.distance_to(spawn) * 1e3) as u64))?;
        // Nav2's TurtleBot world is one of the maps on which the arena's places hold.
        if let [Some(spawn), Some(charger), Some(center)] =
            ["spawn", "charger", "center"].map(usual)
        {
            return Some(Survey {
                spawn,
                charger,
                center,
                corner: usual("corner_1").unwrap_or(corner),
            });
        }
        // Each place is a trip away from those before it, where the area allows.
        let mut apart = |from: Pose, wanted: Pose| {
            around.retain(|(point, _)| self.pose(*point).distance_to(from) > 0.75);
            nearest(&around, wanted).map_or(from, |point| self.pose(point))
        };
        let charger = apart(spawn, Pose { x: spawn.x + 0.8, ..spawn });
        Some(Survey { spawn, charger, center: apart(charger, middle), corner })
    }
}

impl Survey {
    /// The text of a `semantic-places.toml` with the arena's names.
    pub fn places(&self) -> String {
        let Self { spawn, charger, center, corner } = self;
        let mut text = String::from(
            "# Named poses in the map frame: metres, and radians counter-clockwise from +x.\n\
             # These four are examples, put in open space on the map.\nformat = 1\n",
        );
        for (id, Pose { x, y, yaw }) in
            [("spawn", spawn), ("center", center), ("charger", charger), ("corner_1", corner)]
        {
            let entry = Bundled::Arena.entry(id);
            let names = &entry["names"];
            text +=
                &format!("\n[places.{id}]\nnames = {names}\nx = {x:?}\ny = {y:?}\nyaw = {yaw:?}\n");
            text.extend(entry.get("approach_m").map(|metres| format!("approach_m = {metres}\n")));
        }
        text
    }
}
