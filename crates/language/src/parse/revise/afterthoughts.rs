//! Clauses that add to the one before them rather than make a step of their own.

use super::Reviser;
use crate::parse::clause::{Clause, Kind, TRAVEL};
use crate::text::tokens::Target;
use crate::text::word::{SIDES, Word::*, words};

impl Reviser<'_> {
    /// "Go forward, two metres", "左转两次，每次45度".
    pub(super) fn complete_previous(&mut self, clause: &Clause) -> bool {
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
            && (clause.side.is_some() && clause.side == last.side
                || clause.side.is_none() && last.has(Each) && clause.has(Turn) && last.has(Turn))
            && !clause.link.any(words![And, Then])
            && !clause.marks.any(words![More, Again]);
        if counts && last.count.is_none() {
            last.count = clause.count;
            return true;
        }
        // "The same, do it again" is one repeat, and so is "again, the same to the right".
        let follow_up = |clause: &Clause| {
            clause.marks.any(words![Again, Same]) || clause.has(More) && clause.count.is_some()
        };
        if follow_up(last)
            && !last.has_slots()
            && last.count.is_none_or(|count| count == 1.0)
            && follow_up(clause)
            && !clause.link.any(words![And, Then])
        {
            *last =
                Clause { link: last.link, marks: last.marks.and(clause.marks), ..clause.clone() };
            return true;
        }
        // 翻倍再来一次 is one move.
        if last.unit() == Some(Scale)
            && clause.has(Again)
            && !clause.has_slots()
            && clause.count.is_none_or(|count| count == 1.0)
            && !clause.link.has(Then)
        {
            return true;
        }
        // "Back up a metre, back up!" and "forward a metre, go" only urge.
        let urges = clause.amount.is_none()
            && clause.seconds.is_none()
            && clause.count.is_none()
            && clause.targets.is_empty()
            && last.amount.is_some()
            && (clause.side.is_some() && clause.side == last.side
                || clause.side.is_none()
                    && clause.has_verb()
                    && (clause.kind().is_none() || clause.kind() == last.kind()))
            && clause.link == words![Comma]
            && clause.marks.within(SIDES.and(words![Go, Move, Turn, Filler, Aside, Lead]));
        if urges {
            last.speed = last.speed.or(clause.speed);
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

    /// "The other way, turn right 90" spells out its opening words. "Again, go to the door" may or may not.
    pub(super) fn drop_heading(&mut self, clause: &Clause) -> Option<()> {
        let [heading] = &self.kept[..] else { return Some(()) };
        let vague =
            heading.amount.is_none() && heading.seconds.is_none() && heading.targets.is_empty();
        if !vague
            || heading.count > Some(1.0)
            || clause.link != words![Comma]
            || clause.marks.any(words![More, Last])
        {
            return Some(());
        }
        let spelled_out = heading.has(Return) && !clause.targets.is_empty()
            || heading.side == Some(Opposite) && clause.side.is_some() && clause.amount.is_some()
            || heading.has(Around) && clause.has(Around);
        if spelled_out {
            self.kept.clear();
            return Some(());
        }
        let turns_back = heading.has(Turn) && heading.side == Some(Back);
        (!turns_back && !heading.marks.any(words![Again, Undo, Return, Opposite])).then_some(())
    }

    /// "Forward and back, one metre each".
    pub(super) fn share_amount(&mut self, clause: &Clause) {
        let waiting = |earlier: &&mut Clause| {
            clause.has(Each) && earlier.kind() == clause.kind() && earlier.amount.is_none()
        };
        self.kept
            .iter_mut()
            .rev()
            .take_while(waiting)
            .for_each(|earlier| earlier.amount = clause.amount);
    }
}

/// "Turn left, oh, turn right" may be one turn or two, and "turn left and right 30°" may share its angle.
pub(super) fn is_unclear_after(last: &Clause, clause: &Clause) -> bool {
    let sequenced =
        clause.link.has(Then) || clause.marks.any(words![More, Last, First, Each, Earlier]);
    let differs = clause.side != last.side && clause.side.is_some() && last.side.is_some()
        || clause.targets != last.targets;
    let hesitant = clause.has(Aside) && !clause.link.has(And);
    let shares = clause.side.is_some()
        && clause.link.any(words![And, Then])
        && !clause.has(Each)
        && !clause.has_verb()
        && clause.amount.is_some()
        && last.amount.is_none()
        && !last.has(Little);
    // 去厨房，坐标(1,2) may say where the kitchen is.
    let is_pose = |clause: &Clause| matches!(clause.targets[..], [Target::Pose { .. }]);
    let locates = !clause.has_verb() && !clause.link.has(And) && is_pose(clause) != is_pose(last);
    clause.kind() == last.kind() && differs && (shares || !sequenced && (hesitant || locates))
}
