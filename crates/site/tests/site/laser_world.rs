//! Worlds with exact geometry, the maps that SLAM would make of them, and a noisy laser.

use contracts::Pose;
use site::laser::Sweep;
use site::{Fit, Grid, Map};
use std::f64::consts::{PI, TAU};

/// A seeded source of numbers.
pub struct Dice(pub u64);

impl Dice {
    pub fn between(&mut self, least: f64, most: f64) -> f64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        least + (most - least) * (self.0 >> 11) as f64 / (1u64 << 53) as f64
    }

    pub fn within(&mut self, limit: f64) -> f64 {
        self.between(-limit, limit)
    }

    /// What a sound localiser might believe.
    pub fn near(&mut self, truth: Pose) -> Pose {
        truth.compose(Pose::new(self.within(0.14), self.within(0.14), self.within(0.2)))
    }

    /// Anywhere that a robot fits.
    pub fn spot(&mut self, map: &Map) -> Pose {
        let grid = map.grid();
        loop {
            let [x, y] = [grid.width, grid.height]
                .map(|cells| self.between(0.0, f64::from(cells) * grid.resolution_m));
            let pose = grid.origin.compose(Pose::new(x, y, self.within(PI)));
            if map.fit(pose.x, pose.y, 0.22) == Fit::Fits {
                return pose;
            }
        }
    }
}

/// Walls of no thickness, each from one end to the other.
#[derive(Clone, Default)]
pub struct World(Vec<[[f64; 2]; 2]>);

impl World {
    pub fn wall(mut self, corners: &[[f64; 2]]) -> Self {
        self.0.extend(corners.windows(2).map(|ends| [ends[0], ends[1]]));
        self
    }

    pub fn block(self, [west, south, east, north]: [f64; 4]) -> Self {
        self.wall(&[[west, south], [east, south], [east, north], [west, north], [west, south]])
    }

    pub fn disc(self, x: f64, y: f64, radius_m: f64) -> Self {
        let sides = if radius_m < 1.0 { 12 } else { 90 };
        let angles = (0..=sides).map(|i| f64::from(i) * TAU / f64::from(sides));
        let rim = angles.map(|angle| [x + radius_m * angle.cos(), y + radius_m * angle.sin()]);
        self.wall(&rim.collect::<Vec<_>>())
    }

    /// With people who stand from 0.5 m to `farthest_m` from a pose.
    pub fn crowded(self, around: Pose, people: usize, farthest_m: f64, dice: &mut Dice) -> Self {
        (0..people).fold(self, |world, _| {
            let (away_m, angle) = (dice.between(0.5, farthest_m), dice.within(PI));
            world.disc(around.x + away_m * angle.cos(), around.y + away_m * angle.sin(), 0.2)
        })
    }

    /// The usual map: 40 m square around zero, at 5 cm.
    pub fn map(&self) -> Map {
        Map::from_grid(self.grid(0.05, 20.0, 0.0)).unwrap()
    }

    /// A grid that reaches `half_m` each way along axes at `yaw`, with walls one cell thick.
    pub fn grid(&self, resolution_m: f64, half_m: f64, yaw: f64) -> Grid {
        let origin = Pose::new(0.0, 0.0, yaw).compose(Pose::new(-half_m, -half_m, 0.0));
        let side = (2.0 * half_m / resolution_m) as usize;
        let mut cells = vec![0; side * side];
        for [a, b] in &self.0 {
            let steps = ((b[0] - a[0]).hypot(b[1] - a[1]) * 2.0 / resolution_m).ceil();
            for share in (0..=steps as u32).map(|step| f64::from(step) / steps) {
                let [x, y] = [0, 1].map(|i| a[i] + share * (b[i] - a[i]));
                let at = origin.relative(Pose::new(x, y, 0.0));
                let [column, row] = [at.x, at.y].map(|m| (m / resolution_m).floor());
                if [column, row].iter().all(|index| (0.0..side as f64).contains(index)) {
                    cells[row as usize * side + column as usize] = 100;
                }
            }
        }
        Grid { width: side as u32, height: side as u32, resolution_m, origin, cells }
    }
}

/// Something that a laser can measure.
pub trait Solid {
    fn range_m(&self, beam: Pose, max_m: f64) -> Option<f64>;
}

impl Solid for Map {
    fn range_m(&self, beam: Pose, max_m: f64) -> Option<f64> {
        self.raycast(beam, max_m)
    }
}

impl Solid for World {
    fn range_m(&self, beam: Pose, max_m: f64) -> Option<f64> {
        let (sin, cos) = beam.yaw.sin_cos();
        let local = |[x, y]: [f64; 2]| {
            let (x, y) = (x - beam.x, y - beam.y);
            (cos * x + sin * y, cos * y - sin * x)
        };
        let crossings = self.0.iter().map(|ends| ends.map(local)).filter(|[a, b]| a.1 * b.1 <= 0.0);
        let ranges_m = crossings.map(|[a, b]| a.0 + (b.0 - a.0) * a.1 / (a.1 - b.1));
        ranges_m.filter(|m| (0.0..=max_m).contains(m)).min_by(f64::total_cmp)
    }
}

/// One thing in front of another.
impl<A: Solid, B: Solid> Solid for (&A, &B) {
    fn range_m(&self, beam: Pose, max_m: f64) -> Option<f64> {
        let ranges_m = [self.0.range_m(beam, max_m), self.1.range_m(beam, max_m)];
        ranges_m.into_iter().flatten().min_by(f64::total_cmp)
    }
}

#[derive(Clone, Copy)]
pub struct Laser {
    pub mount: Pose,
    /// Negative for a laser that is upside down.
    pub view_rad: f64,
    pub beams: u32,
    pub range_m: f64,
}

pub const LONG: Laser =
    Laser { mount: Pose::new(0.0, 0.0, 0.0), view_rad: TAU, beams: 360, range_m: 12.0 };
pub const SHORT: Laser = Laser { range_m: 3.5, ..LONG };

impl Laser {
    /// A sweep from a robot at `truth`, with about 1 cm of noise.
    pub fn sweep(self, world: &impl Solid, truth: Pose, dice: &mut Dice) -> Sweep {
        self.placed(world, truth, Pose::default(), dice)
    }

    /// The same, for a robot that odometry says was `then` at that pose in its present frame.
    pub fn placed(self, world: &impl Solid, truth: Pose, then: Pose, dice: &mut Dice) -> Sweep {
        let flat = |pose: Pose| [pose.x as f32, pose.y as f32];
        let echoes = (0..self.beams).filter_map(|index| {
            let angle = self.view_rad * (f64::from(index) / f64::from(self.beams) - 0.5);
            let beam = self.mount.compose(Pose::new(0.0, 0.0, angle));
            let range_m = world.range_m(truth.compose(beam), self.range_m)? + dice.within(0.017);
            Some(flat(then.compose(beam).compose(Pose::new(range_m, 0.0, 0.0))))
        });
        Sweep { origin: flat(then.compose(self.mount)), echoes: echoes.collect() }
    }
}
