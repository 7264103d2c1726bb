//! The laser as a second witness: which scans go to the matcher, and when. The matching itself is
//! the shell's to do, on a thread that no stop waits for.

mod scan;
mod standing;

pub(crate) use scan::Echoes;
pub use scan::sweep_of;

use crate::odometry::Odometry;
use crate::{millis, senses::is_fresh};
use contracts::{LaserFix, Moment, Pose, ScanMatch, Scans};
use gate::Sight;
use standing::{Answer, Standing};
use std::{collections::VecDeque, sync::Arc, time::Duration};

/// With no scan for this long, the laser has nothing to say.
const SILENT_AFTER: Duration = millis(3000);
/// The time between matches: by the robot's stamps, and while nothing runs by our clock too.
const EVERY_S: f64 = 0.5;
const IDLE_EVERY: Duration = millis(1000);
/// A search of the whole map can take a second of a core.
const SEARCH_EVERY: Duration = millis(10_000);
/// A scan from this far into a standstill was taken wholly at rest.
const STILL_FOR_S: f64 = 0.2;
/// Earlier scans help in a corridor. This many are kept, this far apart in metres or radians.
const TRAIL: usize = 4;
const TRAIL_GAP: f64 = 0.8;
const TRAIL_THINNED: usize = 3;
/// A robot that has stood idle for longer may have been carried along its corridor unseen.
const TRAIL_KEEPS_S: f64 = 10.0;

/// A scan, with when it was taken and where odometry had the body then.
pub(crate) struct Scan {
    pub echoes: Echoes,
    pub stamp_s: f64,
    pub odometry: Pose,
}

#[derive(Default)]
pub(crate) struct Laser {
    heard: Option<Moment>,
    ways: [scan::Way; 2],
    /// The newest scan that the matcher has not had.
    unmatched: Option<Scan>,
    /// Scans that it has had, newest first.
    trail: VecDeque<Scan>,
    /// The question that is out, with its scan's stamp and odometry.
    open: Option<(Arc<Scans>, f64, Pose)>,
    /// The last question's stamp, and when it was put.
    asked: Option<(f64, Moment)>,
    searched: Option<Moment>,
    /// The belief has jumped since the last question.
    is_outdated: bool,
    standing: Standing,
}

impl Laser {
    /// `scan` is `None` for one that is of no use to the matcher.
    pub fn hear(&mut self, ways: [scan::Way; 2], scan: Option<Scan>, now: Moment) {
        self.heard = Some(now);
        for (known, way) in self.ways.iter_mut().zip(ways) {
            known.is_swept = way.is_swept;
            known.has_echoed = [0, 1].map(|side| known.has_echoed[side] || way.has_echoed[side]);
        }
        self.unmatched = scan.or(self.unmatched.take());
    }

    pub fn is_alive(&self, now: Moment) -> bool {
        self.heard.is_some_and(|heard| is_fresh(heard, now, SILENT_AFTER))
    }

    pub fn was_ever_heard(&self) -> bool {
        self.heard.is_some()
    }

    pub fn sight(&self) -> Sight {
        let [ahead, behind] = self.ways.map(scan::Way::is_seen);
        Sight { ahead, behind }
    }

    /// The localiser has changed its mind. At rest that is someone placing the robot anew.
    pub fn belief_jumped(&mut self, at_rest: bool) {
        (self.is_outdated, self.unmatched) = (true, None);
        if at_rest || self.standing.is_lost() {
            (self.standing, self.open) = (Standing::default(), None);
            self.trail.clear();
        }
    }

    /// The next question for the matcher, if one is due. Only one is ever out.
    pub fn ask(&mut self, body: &Odometry, is_idle: bool, now: Moment) -> Option<Arc<Scans>> {
        let on_map = body.latest.pose.filter(|_| self.open.is_none())?;
        let stamp_s = self.unmatched.as_ref()?.stamp_s;
        let still_s = still_from_s(body);
        let is_due = self.asked.is_none_or(|(asked_s, at)| {
            let can_wait = is_idle && self.standing.doubt.is_none() && now < at + IDLE_EVERY;
            let is_first_at_rest = asked_s < still_s && still_s <= stamp_s;
            self.is_outdated || is_first_at_rest || (stamp_s >= asked_s + EVERY_S && !can_wait)
        });
        let scan = self.unmatched.take_if(|_| is_due)?;
        let search = is_idle
            && body.at_rest()
            && self.standing.is_lost()
            && self.searched.is_none_or(|at| now >= at + SEARCH_EVERY);
        if is_idle && stamp_s > still_s + TRAIL_KEEPS_S {
            self.trail.clear();
        }
        let earlier = self.trail.iter().map(|earlier| {
            earlier.echoes.sweep(scan.odometry.relative(earlier.odometry), TRAIL_THINNED)
        });
        let last = self.standing.fix_at(scan.odometry);
        let scans = Arc::new(Scans {
            believed: on_map.compose(body.latest.odometry.relative(scan.odometry)),
            sweeps: [scan.echoes.sweep(Pose::default(), 1)].into_iter().chain(earlier).collect(),
            last_found: last.pose.filter(|_| last.contradicts()),
            search,
        });
        self.open = Some((scans.clone(), stamp_s, scan.odometry));
        (self.asked, self.is_outdated) = (Some((stamp_s, now)), false);
        self.searched = search.then_some(now).or(self.searched);
        self.extend_trail(scan);
        Some(scans)
    }

    fn extend_trail(&mut self, scan: Scan) {
        let is_close = |last: &Scan| {
            let moved = last.odometry.relative(scan.odometry);
            moved.x.hypot(moved.y).max(moved.yaw.abs()) < TRAIL_GAP
        };
        if !self.trail.front().is_some_and(is_close) {
            self.trail.push_front(scan);
            self.trail.truncate(TRAIL);
        }
    }

    /// An answer from before the robot was placed anew, or before a new connection, is dropped.
    pub fn answered(&mut self, found: ScanMatch) {
        let open = self.open.take_if(|(scans, ..)| Arc::ptr_eq(scans, &found.scans));
        let Some((_, stamp_s, odometry)) = open else { return };
        self.standing.hear(Answer { found, stamp_s, odometry });
        if self.standing.is_lost() {
            // The robot may have been carried, and then odometry does not place the earlier scans.
            self.trail.clear();
        }
    }

    /// The verdict in force. A laser that falls silent takes back all but a contradiction.
    pub fn fix(&self, body: &Odometry, now: Moment) -> Option<LaserFix> {
        (self.is_alive(now) || self.standing.is_lost())
            .then(|| self.standing.fix_at(body.latest.odometry))
    }

    /// The match that decides where the body stands, from a scan no older than `stamp_s`.
    pub fn match_at_rest(&self, body: &Odometry, stamp_s: f64) -> Option<&ScanMatch> {
        self.standing.decided_since(still_from_s(body).max(stamp_s)).filter(|_| !self.is_outdated)
    }

    /// Whether scans come, and there is a belief to hold them against.
    pub fn can_answer(&self, body: &Odometry, now: Moment) -> bool {
        self.is_alive(now) && body.latest.pose.is_some()
    }

    /// For when there is no more waiting.
    pub fn at_worst(&self) -> ScanMatch {
        self.standing.at_worst()
    }
}

fn still_from_s(body: &Odometry) -> f64 {
    body.still_since_s() + STILL_FOR_S
}
