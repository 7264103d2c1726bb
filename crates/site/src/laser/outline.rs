//! Turns a sweep into evenly spaced echoes, each with the direction that its surface faces.
//!
//! Spacing by length and not by angle makes a metre of far wall count as much as a metre of near
//! wall, and a person who stands close and hides many beams count for little.

use super::Sweep;
use super::plan::{Xy, cross, dot};

/// Nearer echoes come from the robot itself; farther ones would only widen the search.
const RANGES_M: std::ops::RangeInclusive<f64> = 0.05..=30.0;
/// The spacing and the most echoes for the last refinement. Closer ones share their noise.
const FINE: (f64, usize) = (0.025, 720);
/// The spacing and the most echoes for weighing poses: about one for each thing that can differ.
const EVEN: (f64, usize) = (0.08, 240);
/// A surface's direction is taken over this much to each side: well above a laser's noise, and
/// no more than a pillar's radius.
const SURFACE_M: f64 = 0.15;
/// Three far-apart echoes are one surface if their line bends by less than this sine.
const STRAIGHT: f64 = 0.15;
/// A surface this wide is not a person,
const FLAT_M: f64 = 0.7;
/// and if its echoes are this close to one line it is not several people either.
const ROUGHNESS_M: f64 = 0.05;

/// Where a beam ended, measured from the laser.
#[derive(Clone, Copy)]
pub(super) struct Echo {
    pub at: Xy,
    pub range_m: f64,
    /// The unit normal of its surface, on the laser's side. A lone echo has none.
    pub facing: Option<Xy>,
    /// Whether it lies on a flat surface that is wider than a person. Set for `even` echoes only.
    pub is_flat: bool,
}

/// What one sweep saw, at two densities.
pub(super) struct Outline {
    pub fine: Vec<Echo>,
    pub even: Vec<Echo>,
}

impl Outline {
    /// Leaves out whatever is not a number or is out of range.
    pub fn of(sweep: &Sweep) -> Self {
        let echoes = sweep.echoes.iter().filter_map(|end| {
            let at = [0, 1].map(|axis| f64::from(end[axis]) - f64::from(sweep.origin[axis]));
            let range_m = dot(at, at).sqrt();
            RANGES_M.contains(&range_m).then_some(Echo {
                at,
                range_m,
                facing: None,
                is_flat: false,
            })
        });
        let mut fine = spaced(&echoes.collect::<Vec<_>>(), FINE);
        for index in 0..fine.len() {
            fine[index].facing = facing(&fine, index);
        }
        let mut even = spaced(&fine, EVEN);
        mark_flats(&mut even);
        Self { fine, even }
    }
}

/// At most `most` of the echoes, taken at an even stride.
pub(super) fn sample(echoes: &[Echo], most: usize) -> Vec<Echo> {
    let count = echoes.len().min(most);
    (0..count).map(|index| echoes[index * echoes.len() / count]).collect()
}

fn spaced(echoes: &[Echo], (spacing_m, most): (f64, usize)) -> Vec<Echo> {
    let mut kept = echoes.to_vec();
    kept.dedup_by(|next, last| between(last, next).1 < spacing_m);
    sample(&kept, most)
}

/// The unit direction and the distance from one echo to another.
fn between(from: &Echo, to: &Echo) -> (Xy, f64) {
    let step = [to.at[0] - from.at[0], to.at[1] - from.at[1]];
    let length_m = dot(step, step).sqrt();
    (step.map(|m| m / length_m.max(1e-9)), length_m)
}

fn facing(echoes: &[Echo], index: usize) -> Option<Xy> {
    let echo = &echoes[index];
    let close = |other: &&Echo| between(echo, other).1 <= SURFACE_M;
    let first = echoes[..index].iter().rev().take_while(close).last().unwrap_or(echo);
    let last = echoes[index..].iter().take_while(close).last().unwrap_or(echo);
    let (mut along, length_m) = between(first, last);
    if length_m < SURFACE_M / 2.0 {
        // A far or slanted wall gives sparse echoes, which still lie on a line.
        along = [1, 0, 2].into_iter().find_map(|back| {
            let [a, b, c] = echoes.get(index.checked_sub(back)?..)?.first_chunk()?;
            let (one, two) = (between(a, b).0, between(b, c).0);
            let bend = cross(one, two);
            (bend.abs() < STRAIGHT && dot(one, two) > 0.0).then(|| between(a, c).0)
        })?;
    }
    let normal = [-along[1], along[0]];
    Some(if dot(normal, echo.at) < 0.0 { normal } else { normal.map(|part| -part) })
}

fn mark_flats(echoes: &mut [Echo]) {
    for first in 0..echoes.len() {
        let start = echoes[first];
        // Three echoes fall on a line by chance too often.
        let is_last = |last: &usize| between(&start, &echoes[*last]).1 >= FLAT_M;
        let Some(last) = (first + 3..echoes.len()).find(is_last) else { continue };
        let along = between(&start, &echoes[last]).0;
        let off_line_m = |echo: &Echo| (cross(along, echo.at) - cross(along, start.at)).abs();
        if echoes[first..last].iter().all(|echo| off_line_m(echo) <= ROUGHNESS_M) {
            echoes[first..=last].iter_mut().for_each(|echo| echo.is_flat = true);
        }
    }
}
