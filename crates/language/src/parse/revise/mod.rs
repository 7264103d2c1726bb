//! Applies what a speaker does to their own words: afterthoughts, negations and corrections.

mod afterthoughts;

use afterthoughts::is_unclear_after;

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
        if self.is_swapped_out(&mut clause, later) {
            clause.marks.add(Not);
        }
        if clause.marks.any(words![Not, Skip]) {
            return self.negate(clause, later);
        }
        if clause.has(Reorder) {
            return self.reorder(&clause, later);
        }
        if clause.marks.any(words![Stop, Wait])
            && !clause.has_slots()
            && !clause.has(Same)
            && clause.count.is_none()
        {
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
        // After a mere pause, only a bare name goes on with a list: not "maybe the door" or 厨房就够了.
        let listed = !self.kept.is_empty()
            && !clause.targets.is_empty()
            && !clause.has_verb()
            && !clause.link.any(words![And, Then])
            && !clause.marks.any(words![First, Last, More, Earlier, Before, After, Beforehand]);
        if listed
            && (clause.marks.any(words![Filler, Modal, Lead])
                || matches!(clause.targets[0], Target::Referred(_)))
        {
            return None;
        }
        if self.kept.last().is_some_and(|last| is_unclear_after(last, &clause)) {
            return None;
        }
        if !self.complete_previous(&clause) {
            self.drop_heading(&clause)?;
            self.share_amount(&clause);
            self.kept.push(clause);
        }
        Some(())
    }

    /// 厨房改成客厅 and 第一个改成客厅 name what goes.
    fn is_swapped_out(&self, clause: &mut Clause, later: &[Clause]) -> bool {
        let swaps = |next: &Clause| {
            next.marks.any(words![Correct, Instead]) && next.link == Words::default()
        };
        if !later.first().is_some_and(swaps) || clause.marks.any(TRAVEL) {
            return false;
        }
        let running = self.context.plan().filter(|_| self.kept.is_empty() && !clause.has_verb());
        let running: Vec<Clause> =
            running.iter().flat_map(|plan| &plan.steps).map(Clause::of).collect();
        let said = if running.is_empty() { &self.kept } else { &running };
        if let ([Target::Referred(Earliest)], [first, ..]) = (&clause.targets[..], &said[..]) {
            clause.targets.clone_from(&first.targets);
        }
        said.iter().any(|earlier| covers(clause, earlier))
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

    fn negate(&mut self, mut clause: Clause, later: &[Clause]) -> Option<()> {
        if let ([Target::Referred(There)], Some(last)) = (&clause.targets[..], self.kept.last()) {
            clause.targets.clone_from(&last.targets);
        }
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
        // After "no, don't…" something already said must go.
        if clause.marks.any(CORRECTING)
            && !self.kept.is_empty()
            && !self.kept.iter().any(|kept| covers(&clause, kept))
        {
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

    fn correct(
        &mut self,
        mut clause: Clause,
        rejected: Option<&Clause>,
        later: &[Clause],
    ) -> Option<()> {
        let following =
            later.iter().take_while(|c| !c.marks.any(CORRECTING.and(words![Not]))).count();
        // "Sorry, then the door" and "actually, the door first" may add a step rather than replace one.
        let adds = clause.link.has(Then) || clause.has(More) || clause.has(First) && following == 0;
        if adds
            && self.kept.len() == 1
            && rejected.is_none()
            && !clause.marks.any(words![Retract, Instead])
        {
            return None;
        }
        if self.kept.is_empty() {
            self.replaces = true;
            let earlier = self.context.plan().map_or(&[][..], |plan| &plan.steps);
            let restated = clause.has_verb() && earlier.len() > 1
                || clause.marks.any(words![More, Again, Undo, Return]);
            // "No, back a bit" and "不对，再转十度" build on the last move rather than redo it.
            if !restated && clause.side != Some(Back)
                || clause.amount.is_none() && earlier.len() == 1 && !restated
            {
                // Mending one step of several would do the others again, though some may be done.
                let only_trips = earlier.iter().all(|step| Context::destination(step).is_some());
                if earlier.len() > 1 && !(only_trips && rejected.is_some()) {
                    return None;
                }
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
        let starts_over = self.kept.len() > 1
            && rejected.is_none()
            && starts_over(&self.kept, &clause, &later[..following])?;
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
            _ if starts_over => None,
            _ if clause.has(First) => return None,
            // After a left and a right turn, "no, left 45" may correct either.
            (_, [earlier @ .., last])
                if clause.side.is_some()
                    && clause.amount.is_some()
                    && self.kept[*last].side != clause.side
                    && earlier.iter().any(|&i| self.kept[i].side == clause.side) =>
            {
                return None;
            }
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
        // "Patrol A and B twice, no, three times".
        if old.kind() == Some(Kind::Trip) && clause.kind().is_none() && !clause.has(Return) {
            let recounts = old.count.is_some() && clause.count.is_some() && !clause.has_slots();
            self.kept[wrong].count = clause.count;
            return recounts.then_some(());
        }
        // Unclear whether the wait of 去厨房等十秒 or the half turn of 掉头 goes with what is corrected.
        let drops_stay = clause.kind() == Some(Kind::Trip)
            && (old.seconds.is_some() && clause.seconds.is_none()
                || old.count.is_some() && clause.count.is_none());
        let lends_angle = old.has(Turn)
            && old.side.is_none()
            && old.amount.is_some()
            && clause.has(Turn)
            && clause.amount.is_none()
            && !clause.has(Around);
        if drops_stay || lends_angle {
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
        if wrong > 0 && old.marks.any(words![More, Last]) {
            clause.link.add(Then);
        }
        clause.marks = clause.marks.without(words![Last]);
        self.kept[wrong] = clause;
        Some(())
    }
}

/// Whether a correction after several steps replaces them all rather than one. `None` if it could do either.
fn starts_over(said: &[Clause], clause: &Clause, following: &[Clause]) -> Option<bool> {
    let (first, last) = (said.first()?, said.last()?);
    let like = |other: &Clause| clause.kind() == other.kind();
    let whole = clause.has_verb() || !clause.targets.is_empty();
    if clause.link.has(Then) || clause.marks.any(words![Last, More]) || !whole {
        // It names its step, or is only a part of one.
        return (!clause.has(Retract)).then_some(false);
    }
    if clause.has(Retract) {
        return (like(first) || !like(last)).then_some(true);
    }
    if following.is_empty() {
        // "The kitchen, then the door; no, go to the pantry".
        return (like(last) && !(like(first) && clause.has_verb())).then_some(false);
    }
    // "…sorry, the pantry then the door" says it all again, if it names a place again.
    let names_first = |again: &Clause| {
        !first.targets.is_empty()
            && again.targets == first.targets
            && !again.marks.any(words![Return, Back])
    };
    let restates = clause.has(First)
        || like(first) && !like(last)
        || names_first(clause)
        || following.iter().any(names_first)
        || like(first) && !last.targets.is_empty() && following[0].targets == last.targets;
    if restates { Some(true) } else { (like(last) && !like(first)).then_some(false) }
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
