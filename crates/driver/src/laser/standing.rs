//! What a run of matches comes to. A confirmation counts at once. Anything else must last, so
//! that one bad scan, or one bad pose, ends nothing.

use contracts::{LaserFix, LaserVerdict, Pose, ScanMatch};

/// How long, by the scans' stamps, another verdict must last to be believed.
const HOLD_S: f64 = 1.5;
/// So many contradictions are no accident, and only a confirmation clears them.
const NO_ACCIDENT: u32 = 3;
/// With no usable scan over this distance, a confirmation has run out.
const VOUCHES_FOR_M: f64 = 3.0;

/// A match, with the stamp of its newest scan and where odometry had the body then.
#[derive(Clone)]
pub(crate) struct Answer {
    pub found: ScanMatch,
    pub stamp_s: f64,
    pub odometry: Pose,
}

/// The contradictions since the last confirmation.
pub(crate) struct Doubt {
    latest: Answer,
    since_s: f64,
    count: u32,
}

#[derive(Default)]
pub(crate) struct Standing {
    /// The latest answer that agreed with the verdict in force.
    settled: Option<Answer>,
    pub doubt: Option<Doubt>,
    unsure_since_s: Option<f64>,
    /// The stamp of the latest answer of any kind.
    answered_s: Option<f64>,
}

impl Standing {
    pub fn hear(&mut self, answer: Answer) {
        let stamp_s = *self.answered_s.insert(answer.stamp_s);
        match answer.found.fix.verdict {
            LaserVerdict::Confirmed => self.settle(answer),
            LaserVerdict::Contradicted => {
                let (since_s, count) =
                    self.doubt.take().map_or((stamp_s, 0), |it| (it.since_s, it.count));
                self.unsure_since_s = None;
                if self.is_lost() || stamp_s - since_s >= HOLD_S {
                    self.settle(answer);
                } else {
                    self.doubt = Some(Doubt { latest: answer, since_s, count: count + 1 });
                }
            }
            // Driving into a corridor does not find a lost robot.
            LaserVerdict::CannotTell if self.is_lost() => {}
            LaserVerdict::CannotTell => {
                let is_news = self.doubt.is_some() || self.verdict() == LaserVerdict::Confirmed;
                if !is_news || stamp_s - *self.unsure_since_s.get_or_insert(stamp_s) >= HOLD_S {
                    let uncleared = self.doubt.take().filter(|doubt| doubt.count >= NO_ACCIDENT);
                    self.settle(uncleared.map_or(answer, |doubt| doubt.latest));
                }
            }
        }
    }

    fn settle(&mut self, answer: Answer) {
        (self.settled, self.doubt, self.unsure_since_s) = (Some(answer), None, None);
    }

    fn verdict(&self) -> LaserVerdict {
        self.settled.as_ref().map(|answer| answer.found.fix.verdict).unwrap_or_default()
    }

    pub fn is_lost(&self) -> bool {
        self.verdict() == LaserVerdict::Contradicted
    }

    /// The verdict in force, with its estimate carried on by odometry. One in doubt has none.
    pub fn fix_at(&self, odometry: Pose) -> LaserFix {
        let Some(answer) = &self.settled else { return LaserFix::default() };
        let (fix, moved) = (answer.found.fix, answer.odometry.relative(odometry));
        if !fix.contradicts() && moved.x.hypot(moved.y) > VOUCHES_FOR_M {
            return LaserFix::default();
        }
        let pose = fix.pose.filter(|_| self.doubt.is_none()).map(|pose| pose.compose(moved));
        LaserFix { pose, ..fix }
    }

    /// The match that decides where the body has been since this stamp, once there is one.
    pub fn decided_since(&self, stamp_s: f64) -> Option<&ScanMatch> {
        let settled = self.settled.as_ref().filter(|_| self.doubt.is_none())?;
        let as_of_s = if self.is_lost() { self.answered_s? } else { settled.stamp_s };
        (as_of_s >= stamp_s).then_some(&settled.found)
    }

    /// For when there is no more waiting: a contradiction that nothing has cleared stands.
    pub fn at_worst(&self) -> ScanMatch {
        let lost = self.settled.as_ref().filter(|_| self.is_lost());
        let against = self.doubt.as_ref().map(|doubt| &doubt.latest).or(lost);
        against.map(|answer| answer.found.clone()).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use LaserVerdict::{CannotTell, Confirmed, Contradicted};

    /// One letter for each half second: `y` confirmed, `n` contradicted, `?` cannot tell.
    fn after(answers: &str) -> Standing {
        let mut standing = Standing::default();
        for (index, letter) in answers.chars().enumerate() {
            let verdict = [Confirmed, Contradicted, CannotTell]["yn?".find(letter).unwrap()];
            let found = ScanMatch { fix: LaserFix { verdict, pose: None }, ..Default::default() };
            standing.hear(Answer { found, stamp_s: index as f64 / 2.0, odometry: Pose::default() });
        }
        standing
    }

    #[test]
    fn a_confirmation_runs_out_with_distance_and_a_contradiction_does_not() {
        let at = |answers, x| after(answers).fix_at(Pose::new(x, 0.0, 0.0)).verdict;
        assert_eq!(
            [at("y", 3.0), at("y", 3.1), at("nnnn", 50.0)],
            [Confirmed, CannotTell, Contradicted]
        );
    }

    #[test]
    fn only_what_lasts_is_believed_and_only_a_confirmation_finds_a_lost_robot() {
        for (answers, in_force, is_decided, at_worst) in [
            ("y", Confirmed, true, CannotTell),
            ("?", CannotTell, true, CannotTell),
            ("n", CannotTell, false, Contradicted),
            ("ynnn", Confirmed, false, Contradicted),
            ("ynnny", Confirmed, true, CannotTell),
            ("ynnnn", Contradicted, true, Contradicted),
            ("yn?n?n", Contradicted, true, Contradicted),
            ("y???", Confirmed, false, CannotTell),
            ("y????", CannotTell, true, CannotTell),
            ("?n???", CannotTell, false, Contradicted),
            ("?n????", CannotTell, true, CannotTell),
            ("ynn????", CannotTell, true, CannotTell),
            ("ynnn????", Contradicted, true, Contradicted),
            ("nnnn????????", Contradicted, true, Contradicted),
            ("nnnn??y", Confirmed, true, CannotTell),
        ] {
            let standing = after(answers);
            let decided = standing.decided_since(standing.answered_s.unwrap());
            let found = (standing.verdict(), decided.is_some(), standing.at_worst().fix.verdict);
            assert_eq!(found, (in_force, is_decided, at_worst), "{answers}");
        }
    }
}
