//! Applies what a speaker does to their own words: afterthoughts, negations and corrections.

use super::clause::{Clause, Kind, TRAVEL, VERBS};
use crate::Context;
use crate::text::tokens::Target;
use crate::text::word::{Word::*, Words, words};

const CORRECTING: Words = words![Correct, No, Retract, Cancel];

/// The clauses that still stand, and whether they replace the previous command.
pub(super) fn apply(clauses: Vec<Clause>, context: &Context) -> Option<(Vec<Clause>, bool)> {
    let mut reviser = Reviser { kept: Vec::new(), replaces: false, rejected: None, context };
    let mut clauses = clauses.into_iter();
    while let Some(clause) = clauses.next() {
        reviser.take(clause, clauses.as_slice())?;
    }
    Some((reviser.kept, reviser.replaces))
}

struct Reviser<'a> {
    kept: Vec<Clause>,
    replaces: bool,
    /// The clause just before, if it was negated.
    rejected: Option<Clause>,
    context: &'a Context,
}

impl Reviser<'_> {
    fn take(&mut self, mut clause: Clause, later: &[Clause]) -> Option<()> {
        let rejected = self.rejected.take();
        if clause.marks.any(words![Not, Skip]) {
            return self.negate(clause, later);
        }
        if clause.has(Reorder) {
            return self.reorder(&clause, later);
        }
        if clause.marks.any(words![Stop, Wait]) && !clause.has_slots() && !clause.has(Same) {
            return self.bare_stop(&clause, later);
        }
        // "去厨房了" reports; "该去厨房了" asks.
        if clause.has(Le) && !clause.marks.any(words![Modal, Arrive, Correct, Instead]) {
            return None;
        }
        let corrects = clause.marks.any(CORRECTING)
            || clause.marks.any(words![Instead, Is]) && !clause.link.has(Then);
        if let Some(rejected) = &rejected {
            // A negation reaches over "and", "then" and lists; only a fresh start ends it.
            let paused = clause.link.any(words![Comma, But]) && !clause.link.any(words![And, Then])
                || rejected.has(Skip) && clause.link.has(And) && clause.has_verb();
            let parallel = clause.link == Words::default() && clause.kind() == rejected.kind();
            let contrasts = paused
                && !rejected.has_verb()
                && later.is_empty()
                && clause.kind() == rejected.kind();
            let restarts =
                contrasts || (paused || parallel) && (clause.has_verb() || clause.side.is_some());
            if !corrects && !restarts {
                return None;
            }
            if !clause.has_verb()
                || !rejected.has_verb()
                || self.kept.iter().any(|kept| covers(rejected, kept))
            {
                return self.correct(clause, Some(rejected), later);
            }
            self.replaces |= self.kept.is_empty()
                && self.context.plan().is_some_and(|plan| {
                    corrects || plan.steps.iter().any(|step| covers(rejected, &Clause::of(step)))
                });
            if !corrects || self.kept.is_empty() {
                clause.marks.add(Instead);
                self.kept.push(clause);
                return Some(());
            }
        }
        if corrects {
            return self.correct(clause, None, later);
        }
        if !self.complete_previous(&clause) {
            self.share_amount(&clause);
            self.kept.push(clause);
        }
        Some(())
    }

    /// "The kitchen, then the door; no, the other way round".
    fn reorder(&mut self, clause: &Clause, later: &[Clause]) -> Option<()> {
        let [first, second] = &mut self.kept[..] else { return None };
        let ordered = words![Before, After, Beforehand, Earlier, Via];
        let plain = |trip: &Clause| {
            trip.targets.len() == 1 && trip.seconds.is_none() && !trip.marks.any(ordered)
        };
        (plain(first) && plain(second) && !clause.has_slots() && later.is_empty())
            .then(|| std::mem::swap(&mut first.targets, &mut second.targets))
    }

    /// "Forward and back, one metre each".
    fn share_amount(&mut self, clause: &Clause) {
        let waiting = |earlier: &&mut Clause| {
            clause.has(Each) && earlier.kind() == clause.kind() && earlier.amount.is_none()
        };
        self.kept
            .iter_mut()
            .rev()
            .take_while(waiting)
            .for_each(|earlier| earlier.amount = clause.amount);
    }

    fn negate(&mut self, clause: Clause, later: &[Clause]) -> Option<()> {
        // A ban on a route ("don't pass the door") or on turning during a trip is a promise that we could not keep.
        let route = !clause.targets.is_empty()
            && clause.marks.any(words![Via, Move, From, At])
            && !clause.marks.any(words![To, Stop, Wait]);
        let during_trip = clause.kind() != Some(Kind::Trip)
            && self.kept.last().is_some_and(|c| c.kind() == Some(Kind::Trip));
        // "Not before…" orders rather than forbids.
        if clause.marks.any(words![Before, After]) {
            return None;
        }
        let keep_going = clause.has(Stop) && !clause.has_slots();
        if keep_going {
            return Some(());
        }
        if clause.kind().is_none()
            && !clause.has_slots()
            && !(self.kept.is_empty() && clause.has(Le))
            || route
            || during_trip
        {
            return None;
        }
        if clause.has(Skip) && self.kept.is_empty() && later.is_empty() {
            return None;
        }
        let replacement_follows =
            later.first().is_some_and(|next| next.kind() == clause.kind() && !next.link.has(Then));
        if !replacement_follows {
            // The rest of a list keeps the verb that its first item had.
            let directed = self.kept.first().is_some_and(|first| first.marks.any(TRAVEL));
            self.kept.retain(|kept| !covers(&clause, kept));
            if let Some(first) = self
                .kept
                .first_mut()
                .filter(|first| directed && !first.targets.is_empty() && !first.has_verb())
            {
                first.marks.add(GoTo);
            }
        }
        self.rejected = Some(clause);
        Some(())
    }

    /// A stop with no place or time either opens a replacement or closes a mission.
    fn bare_stop(&mut self, clause: &Clause, later: &[Clause]) -> Option<()> {
        let next = later.first();
        let next_corrects =
            next.is_some_and(|next| next.marks.any(CORRECTING.and(words![Instead, Is])));
        if self.kept.is_empty() {
            let next = next.filter(|next| next.has_verb() || next_corrects)?;
            // "停止前进" stops, and "等一下再走" names no time.
            let separate =
                next.link.has(Comma) || clause.has(Stop) && next.link != Words::default();
            let delayed = clause.has(Wait) && (next.link.has(Then) || next.has(More));
            self.replaces = true;
            return (next_corrects || separate && !delayed).then_some(());
        }
        let arrived = self.kept.last().is_some_and(|last| last.has(Arrive));
        let closes = next.is_none()
            && (clause.link.any(words![And, Then])
                || clause.marks.any(words![More, Last])
                || arrived)
            && !clause.marks.any(CORRECTING);
        (closes || next_corrects).then_some(())
    }

    /// "Go forward, two metres", "左转两次，每次45度".
    fn complete_previous(&mut self, clause: &Clause) -> bool {
        let Some((last, earlier)) = self.kept.split_last_mut() else { return false };
        let relisted =
            clause.has(Last) && earlier.iter().any(|other| other.targets == last.targets);
        // "Repeat it, twice in all".
        if last.has(Again)
            && last.count.is_none()
            && clause.count.is_some()
            && !clause.has_slots()
            && !clause.link.has(Then)
        {
            last.count = clause.count;
            return true;
        }
        // 每次后退十厘米，退三次.
        let counts = clause.count.is_some()
            && clause.amount.is_none()
            && clause.seconds.is_none()
            && clause.side.is_some()
            && clause.side == last.side
            && !clause.link.any(words![And, Then])
            && !clause.marks.any(words![More, Again]);
        if counts && last.count.is_none() {
            last.count = clause.count;
            return true;
        }
        // "The kitchen, go there", "A、B，按顺序跑".
        let only_verb = clause.targets.iter().all(|target| *target == Target::Referred(There))
            && clause.side.is_none()
            && clause.amount.is_none();
        if !last.targets.is_empty()
            && !last.has_verb()
            && only_verb
            && !relisted
            && clause.marks.any(words![GoTo, Go, Patrol])
            && !clause.link.has(Then)
        {
            (last.marks, last.count) = (last.marks.and(clause.marks), clause.count);
            return true;
        }
        // "Back up, back up a metre" insists on one move.
        let insists = clause.side.is_some()
            && clause.side == last.side
            && last.amount.is_none()
            && last.seconds.is_none()
            && last.count.is_none()
            && last.targets.is_empty()
            && !clause.link.any(words![And, Then])
            && !clause.marks.any(words![More, Again, Last, After, Before, Each, Around])
            && !last.marks.any(words![Around, First, After, Before, Beforehand]);
        if insists {
            let (link, marks) = (last.link, last.marks.without(words![Little]).and(clause.marks));
            *last = Clause { link, marks, speed: clause.speed.or(last.speed), ..clause.clone() };
            return true;
        }
        let free = |slot: bool, taken: bool| !(slot && taken);
        let measured = |clause: &Clause| clause.amount.is_some() || clause.seconds.is_some();
        let same_kind = match (last.kind(), clause.kind()) {
            (Some(Kind::Trip), _) | (_, Some(Kind::Trip)) => false,
            (_, Some(Kind::Pause)) => !clause.has_verb(),
            (Some(last), Some(this)) => last == this,
            _ => true,
        };
        let adds = measured(clause) || clause.side.is_some() || clause.has(Little);
        let restates =
            clause.has_verb() && last.kind().is_some() && clause.side.is_some() && last.has_verb();
        let fits = adds
            && same_kind
            && !restates
            && !last.marks.any(TRAVEL.and(words![Shape, Undo]))
            && (last.has_slots() || last.has_verb() || last.count.is_none())
            && !clause.link.any(words![And, Then])
            && !clause.marks.any(TRAVEL.and(words![After, Before]))
            && free(clause.side.is_some(), last.side.is_some())
            && free(measured(clause) || clause.has(Little), measured(last));
        if fits {
            if measured(clause) {
                last.marks = last.marks.without(words![Little]);
            }
            if last.has(Again) {
                last.marks.add(Same);
            }
            last.inherit(clause);
            last.marks = last.marks.and(clause.marks);
            let completed = self.kept.remove(self.kept.len() - 1);
            self.share_amount(&completed);
            self.kept.push(completed);
        }
        fits
    }

    fn correct(
        &mut self,
        mut clause: Clause,
        rejected: Option<&Clause>,
        later: &[Clause],
    ) -> Option<()> {
        let following =
            later.iter().take_while(|c| !c.marks.any(CORRECTING.and(words![Not]))).count();
        if self.kept.is_empty() {
            self.replaces = true;
            let earlier = self.context.plan().map_or(&[][..], |plan| &plan.steps);
            let restated = clause.has_verb() && earlier.len() > 1
                || clause.marks.any(words![More, Again, Undo, Return]);
            // "No, back a bit" and "不对，再转十度" build on the last move rather than redo it.
            if !restated && clause.side != Some(Back)
                || clause.amount.is_none() && earlier.len() == 1 && !restated
            {
                self.kept = earlier.iter().map(Clause::of).collect();
            }
            if self.kept.is_empty()
                && !clause.has_verb()
                && clause.side.is_none()
                && rejected.is_none()
            {
                return None;
            }
        }
        let starts_over = clause.has(Retract)
            || following > 0 && (clause.has(First) || following + 1 >= self.kept.len());
        let alike: Vec<usize> = (0..self.kept.len())
            .filter(|&i| match rejected {
                Some(rejected) => covers(rejected, &self.kept[i]),
                None => clause.kind().is_none() || clause.kind() == self.kept[i].kind(),
            })
            .collect();
        let wrong = match (self.kept.len(), &alike[..]) {
            (0, _) => None,
            (1, []) if clause.has_verb() || clause.side.is_some() || !clause.targets.is_empty() => {
                None
            }
            (1, [only]) => Some(*only),
            _ if starts_over
                && rejected.is_none()
                && (clause.has_verb() || clause.has(Retract) && !clause.targets.is_empty()) =>
            {
                None
            }
            _ if clause.has(First) => return None,
            (length, [.., last]) if last + 1 == length || alike.len() == 1 => Some(*last),
            _ => return None,
        };
        let Some(wrong) = wrong else {
            clause.marks.add(Instead);
            self.kept = vec![clause];
            return Some(());
        };
        let old = &self.kept[wrong];
        if clause.unit() == Some(Number) && !old.is_in_plain_units() {
            return None;
        }
        if clause.side == Some(Opposite) {
            clause.side = Some(super::steps::opposite(old.side?));
        }
        if clause.kind() == Some(Kind::Trip) {
            clause.marks.add(GoTo);
        } else if !clause.has(Around) && old.kind() != Some(Kind::Trip) {
            if !(clause.has(Retract) && clause.has_verb() && clause.side.is_some()) {
                clause.inherit(old);
            }
            clause.marks =
                clause.marks.and(old.marks.without(old.marks.without(VERBS.and(words![For]))));
        }
        clause.link = old.link;
        clause.marks = clause.marks.without(words![Last]);
        self.kept[wrong] = clause;
        Some(())
    }
}

/// Whether everything that `rejected` names is true of `clause`.
fn covers(rejected: &Clause, clause: &Clause) -> bool {
    let straight_back =
        |side: Option<_>| side.map(|side| if side == Back { Backward } else { side });
    (rejected.kind().is_none() && rejected.has_slots() || rejected.kind() == clause.kind())
        && (rejected.side.is_none() || straight_back(rejected.side) == straight_back(clause.side))
        && rejected
            .amount
            .is_none_or(|(_, value)| clause.amount.is_some_and(|(_, other)| value == other))
        && rejected.seconds.is_none_or(|seconds| clause.seconds == Some(seconds))
        && rejected.targets.iter().all(|target| clause.targets.contains(target))
}
