//! What each echo says about a pose, and whether one pose is clearly better than another.

use super::outline::Echo;
use super::plan::{Plan, dot, placing, turning};
use crate::map::Cell;
use contracts::Pose;

/// An echo counts fully inside an occupied cell, and less and less out to this distance, which
/// covers a laser's noise and the errors of a map made by SLAM.
const ON_WALL_M: f64 = 0.12;
/// Within this share of that distance, the echo is said to be on the wall.
const NEARLY: f64 = 0.7;
/// A beam crossed a wall only if it ended this far behind it.
const BEHIND_M: f64 = 0.2;
/// And only if lines this far to either side cross one too. A real map is dotted with the legs of
/// chairs and passers-by, and a beam may shave a corner.
const ASIDE_M: f64 = 0.05;
/// What the map shows this close to the laser is under the robot, so it is not there.
const BODY_M: f64 = 0.1;

/// The share of the echoes that must be on walls for a pose to fit at all.
const FITTING: f64 = 0.4;
/// The share for it to fit well. A few people who stand close account for the rest.
const WELL_FITTING: f64 = 0.75;
/// The share of the beams that go through walls at a true pose, by the flaws of a real map.
const LEAKING: f64 = 0.05;
/// The share that no flaw explains, but only glass, a changed room or a wrong pose.
const GAPING: f64 = 0.25;
/// The share of the echoes that a wrong pose puts on walls by chance.
const LUCKY: f64 = 0.15;

/// What became of one beam, if the laser was at the pose.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    /// It ended on a wall.
    Hit,
    /// It crossed a wall and ended on another, as through glass or a door that has been opened.
    HitBeyond,
    /// It ended where the map knows nothing.
    Unmapped,
    /// It ended on open floor: a person, furniture, or a wrong pose.
    Short,
    /// It crossed a wall and ended on nothing that is mapped.
    Through,
}

impl Fate {
    /// What could be at the true pose too counts for something. People are no evidence at all.
    fn vote(self) -> f64 {
        match self {
            Self::Hit => 1.0,
            Self::HitBeyond => 0.75,
            Self::Unmapped => 0.5,
            Self::Short => 0.0,
            Self::Through => -1.0,
        }
    }

    fn is_on_wall(self) -> bool {
        matches!(self, Self::Hit | Self::HitBeyond)
    }
}

#[derive(Clone, Copy)]
struct Beam {
    fate: Fate,
    /// Its fate's vote, or a blend of two for an echo that is nearly on a wall.
    vote: f64,
    /// Whether it ended on something too flat and wide to be a person.
    is_flat: bool,
}

/// A pose of the laser, weighed against the map.
#[derive(Clone)]
pub(super) struct Evidence {
    pub pose: Pose,
    /// The sum of the votes.
    pub score: f64,
    beams: Vec<Beam>,
}

impl Evidence {
    /// Follows each beam from `pose`.
    pub fn of(plan: Plan, echoes: &[Echo], pose: Pose) -> Self {
        let (placed, turned) = (placing(pose), turning(pose.yaw));
        let beam = |echo: &Echo| {
            let (end, along) = (placed(echo.at), echo.at.map(|m| m / echo.range_m));
            // A slanted beam runs close to its own wall for longer.
            let slant = echo.facing.map_or(0.5, |facing| -dot(facing, along)).max(0.1);
            let clear_m = echo.range_m - BODY_M - BEHIND_M.max(1.5 * plan.cell_m) / slant;
            let start = placed(along.map(|part| part * BODY_M));
            let [x, y] = turned(along);
            let stopped = |aside_m: f64| {
                let from = [start[0] - y * aside_m, start[1] + x * aside_m];
                plan.first_wall_m(from, [x, y], clear_m).is_some()
            };
            let crossed = [0.0, ASIDE_M, -ASIDE_M].into_iter().all(stopped);
            let (on, off) = match crossed {
                true => (Fate::HitBeyond, Fate::Through),
                false if plan.under(end) == Cell::Unknown => (Fate::Hit, Fate::Unmapped),
                false => (Fate::Hit, Fate::Short),
            };
            let miss = plan.wall_distance_m(end, ON_WALL_M) / ON_WALL_M;
            let vote = (1.0 - miss) * on.vote() + miss * off.vote();
            Beam { fate: if miss <= NEARLY { on } else { off }, vote, is_flat: echo.is_flat }
        };
        let beams: Vec<_> = echoes.iter().map(beam).collect();
        Self { pose, score: beams.iter().map(|beam| beam.vote).sum(), beams }
    }

    /// Those of the `echoes` that it was made from which ended on a wall.
    pub fn hits(&self, echoes: &[Echo]) -> Vec<Echo> {
        let pairs = echoes.iter().zip(&self.beams);
        pairs.filter(|(_, beam)| beam.fate.is_on_wall()).map(|(echo, _)| *echo).collect()
    }

    /// How far this pose is ahead of the other, in standard deviations of what chance would give.
    /// It is a sign test: echoes on which the two agree, such as a corridor's sides, add nothing.
    pub fn lead_over(&self, other: &Self) -> f64 {
        lead(self.beams.iter().zip(&other.beams).map(|(ours, theirs)| ours.vote - theirs.vote))
    }

    /// The same without the beams that the other can excuse: those that end in unmapped space and,
    /// if it `may_be_crowded`, those that end early on what could be a person.
    pub fn case_against(&self, other: &Self, may_be_crowded: bool) -> f64 {
        let excused = |beam: &Beam| match beam.fate {
            Fate::Short => may_be_crowded && !beam.is_flat,
            fate => fate == Fate::Unmapped,
        };
        let pairs = self.beams.iter().zip(&other.beams).filter(|(_, theirs)| !excused(theirs));
        lead(pairs.map(|(ours, theirs)| ours.vote - theirs.vote))
    }

    /// How many beams ended on open floor.
    pub fn strays(&self) -> usize {
        self.beams.iter().filter(|beam| beam.fate == Fate::Short).count()
    }

    /// Whether this could be the place: enough is on walls, and far less went through them.
    pub fn fits(&self) -> bool {
        self.on_walls() >= FITTING && self.share(Fate::Through) <= self.on_walls() / 3.0
    }

    /// Whether the fit is too good for chance.
    pub fn fits_well(&self) -> bool {
        self.on_walls() >= WELL_FITTING && self.share(Fate::Through) <= LEAKING
    }

    /// As [`Self::fits_well`], but granting it the beams that end in unmapped space.
    pub fn is_unopposed(&self) -> bool {
        self.on_walls() + self.share(Fate::Unmapped) >= WELL_FITTING
            && self.share(Fate::Through) <= LEAKING
    }

    /// Whether it leaves nothing but a stray echo or two for another pose to explain.
    pub fn fits_wholly(&self) -> bool {
        self.beams.iter().filter(|beam| beam.fate != Fate::Hit).count() <= 2
    }

    /// Whether more beams went through walls than an open door or a missing chair would let by.
    pub fn sees_through_walls(&self) -> bool {
        self.share(Fate::Through) >= 2.0 * LEAKING
    }

    /// Whether many beams went through walls and the others miss too. Behind glass they would fit.
    pub fn is_impossible(&self) -> bool {
        self.share(Fate::Through) >= GAPING && self.on_walls() < self.share(Fate::Short) + LUCKY
    }

    fn on_walls(&self) -> f64 {
        self.share(Fate::Hit) + self.share(Fate::HitBeyond)
    }

    fn share(&self, fate: Fate) -> f64 {
        self.beams.iter().filter(|beam| beam.fate == fate).count() as f64 / self.beams.len() as f64
    }
}

/// The sum of the differences over its spread. One more vote of spread keeps a trifle from leading.
fn lead(differences: impl Iterator<Item = f64>) -> f64 {
    let (sum, squares) = differences.fold((0.0, 1.0), |(sum, sq), by| (sum + by, sq + by * by));
    sum / f64::sqrt(squares)
}
