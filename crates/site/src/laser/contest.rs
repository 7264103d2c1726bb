//! The poses that compete to explain one sweep.

use super::coarse::{Lattice, SIDE, Window};
use super::evidence::Evidence;
use super::outline::{Echo, Outline, sample};
use super::plan::{Plan, dot, turning};
use super::refine::{FINELY_M, ROUGHLY_M, Slack, refine};
use super::{NEAR_M, NEAR_RAD, Sweep, is_near};
use contracts::Pose;
use std::f64::consts::FRAC_PI_4;

/// The lead that sets a pose apart from a rival: that of three echoes for it and none against.
pub(super) const CLEAR_LEAD: f64 = 1.5;
/// The lead that decides between the belief and a pose close to it, of which there are few.
pub(super) const FAIR_LEAD: f64 = 1.25;
/// A lead below this, which is about that of one echo, is a tie.
pub(super) const TIE: f64 = 0.75;
/// Fewer echoes than this, about a metre and a half of surface, say nothing.
const LEAST_ECHOES: usize = 16;
/// So many echoes must stand in the way of every motion. One could be a passer-by.
const LEAST_STOPS: usize = 2;
/// One more is needed for so many echoes on open floor: in a crowd, some lie on walls by chance.
const STRAYS_PER_STOP: usize = 10;
/// The most peaks of one window that are refined and weighed.
const PEAKS: usize = 10;

/// Every pose that has been weighed for one sweep. Poses are the laser's, in the plan's frame.
pub(super) struct Contest<'a> {
    plan: Plan<'a>,
    outline: Outline,
    /// Where the laser is on the robot.
    pub mount: Pose,
    entries: Vec<Evidence>,
}

impl<'a> Contest<'a> {
    /// None if the sweep shows too little, or the map is too coarse to tell near from far.
    pub fn new(plan: Plan<'a>, sweep: &Sweep) -> Option<Self> {
        let outline = Outline::of(sweep);
        let mount = Pose::new(sweep.origin[0].into(), sweep.origin[1].into(), 0.0);
        let usable = outline.even.len() >= LEAST_ECHOES && plan.cell_m <= NEAR_M;
        usable.then_some(Self { plan, outline, mount, entries: Vec::new() })
    }

    /// Where the robot is if its laser is at `laser`.
    pub fn robot(&self, laser: Pose) -> Pose {
        laser.compose(self.mount.relative(Pose::default()))
    }

    /// Whether there are echoes on every side, which one new piece of furniture cannot give.
    pub fn is_surrounded(&self) -> bool {
        let sides = (0..8).map(|eighth| turning(f64::from(eighth) * FRAC_PI_4)([1.0, 0.0]));
        // Within 66° of each of eight directions, which leaves no gap of half a turn.
        let lies_to = |side, echo: &Echo| dot(side, echo.at) > 0.4 * echo.range_m;
        sides.into_iter().all(|side| self.outline.even.iter().any(|echo| lies_to(side, echo)))
    }

    /// Enters a pose as it is.
    pub fn enter(&mut self, pose: Pose) {
        self.entries.push(self.weigh(pose));
    }

    /// Enters the best pose around `start`, unless that has been entered.
    pub fn enter_around(&mut self, start: Pose) {
        let pose = refine(self.plan, &self.outline.even, start, ROUGHLY_M);
        let same = |other: Pose| pose.distance_to(other).max(pose.turn_to(other).abs()) < 0.005;
        if !self.entries.iter().any(|entry| same(entry.pose)) {
            self.enter(pose);
        }
    }

    /// Prepares a window for this sweep.
    pub fn lattice(&self, window: Window) -> Lattice<'a> {
        Lattice::new(self.plan, sample(&self.outline.even, window.echoes), window)
    }

    /// Enters the peaks of a lattice.
    pub fn enter_peaks(&mut self, lattice: &Lattice) {
        lattice.peaks::<SIDE>(PEAKS).iter().for_each(|peak| self.enter_around(peak.pose));
    }

    /// Every pose that has been entered.
    pub fn entries(&self) -> &[Evidence] {
        &self.entries
    }

    /// The entry with the highest score among those that are `wanted`.
    pub fn best(&self, wanted: impl Fn(Pose) -> bool) -> Option<&Evidence> {
        let entries = self.entries.iter().filter(|entry| wanted(entry.pose));
        entries.max_by(|a, b| a.score.total_cmp(&b.score))
    }

    /// Whether `entry` fits, cannot slide, and has the lead that is `needed` over each other place.
    pub fn is_won_by(&self, entry: &Evidence, needed: impl Fn(&Evidence) -> f64) -> bool {
        let mut rivals = self.entries.iter().filter(|rival| !is_near(rival.pose, entry.pose));
        entry.fits()
            && rivals.all(|rival| entry.lead_over(rival) >= needed(rival))
            && self.is_pinned(entry)
    }

    /// The entry that fits well and clearly leads all others, if there is one.
    pub fn outright_winner(&self) -> Option<&Evidence> {
        self.best(|_| true).filter(|best| best.fits_well() && self.is_won_by(best, |_| CLEAR_LEAD))
    }

    /// Where the robot is by this entry, refined with every echo.
    pub fn estimate(&self, entry: &Evidence) -> Pose {
        self.robot(refine(self.plan, &self.outline.fine, entry.pose, FINELY_M))
    }

    /// Corrects a pose of the robot that an earlier sweep gave, in the ways that this one can.
    /// None if this sweep does not fit there, or fits better elsewhere.
    pub fn endorse(&self, robot: Pose) -> Option<Pose> {
        let start = robot.compose(self.mount);
        let rough = refine(self.plan, &self.outline.fine, start, ROUGHLY_M);
        let mut here = self.weigh(refine(self.plan, &self.outline.fine, rough, FINELY_M));
        if !self.is_pinned(&here) {
            // Along a corridor this sweep knows nothing, and only its noise has moved the pose.
            let moved = self.slack(&here).removed_from(start.relative(here.pose));
            here = self.weigh(start.compose(moved));
        }
        let agrees = here.fits() && self.entries.iter().all(|entry| entry.lead_over(&here) < TIE);
        agrees.then(|| self.robot(here.pose))
    }

    fn slack(&self, entry: &Evidence) -> Slack {
        Slack::of(&entry.hits(&self.outline.even))
    }

    fn weigh(&self, pose: Pose) -> Evidence {
        Evidence::of(self.plan, &self.outline.even, pose)
    }

    /// Whether surfaces stand in the way of the loosest motion, and making it spoils the fit.
    fn is_pinned(&self, entry: &Evidence) -> bool {
        let Slack { motion: [x, y, yaw], stops } = self.slack(entry);
        let to_edge = (x.hypot(y) / NEAR_M).max(yaw.abs() / NEAR_RAD).recip();
        let spoils = |by: f64| {
            // Along an arc, as a robot slides in a round room.
            let halfway = entry.pose.compose(Pose::new(0.0, 0.0, by * yaw / 2.0));
            let slid = halfway.compose(Pose::new(by * x, by * y, by * yaw / 2.0));
            entry.lead_over(&self.weigh(slid)) >= FAIR_LEAD
        };
        stops >= LEAST_STOPS + entry.strays() / STRAYS_PER_STOP
            && spoils(to_edge)
            && spoils(-to_edge)
    }
}
