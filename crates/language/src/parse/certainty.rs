//! Refuses clauses that can be read as further steps but may be a gloss, an echo or an unmarked correction.

use super::clause::{Clause, Kind};
use crate::text::word::{Word::*, words};

/// Whether each of `clauses`, in the order spoken, can only be a step of its own.
pub(super) fn are_distinct_steps(clauses: &[Clause]) -> bool {
    (1..clauses.len()).all(|i| {
        let (earlier, last, clause) = (&clauses[..i], &clauses[i - 1], &clauses[i]);
        !(glosses(last, clause)
            || i == 1 && may_only_agree(last, clause)
            || echoes(last, clause, clauses.len() == 2)
            || revisits(earlier, clause)
            || competes_for_first(earlier, clause)
            || i + 1 == clauses.len() && may_count_all(clause))
    })
}

fn is_sequenced(clause: &Clause) -> bool {
    clause.link.any(words![And, Then, But])
        || clause.marks.any(words![More, First, Last, Earlier, Before, After, Via, Arrive])
}

/// "Go to the charger (the door)" and "turn left, the kitchen" may only explain.
fn glosses(last: &Clause, clause: &Clause) -> bool {
    let bare_place = clause.kind() == Some(Kind::Trip) && !clause.has_verb();
    let steered = matches!(last.kind(), Some(Kind::Straight | Kind::Rotation));
    !is_sequenced(clause) && (clause.has(Open) || bare_place && steered)
}

/// In "right, forward two metres" the first word may be no turn.
fn may_only_agree(first: &Clause, next: &Clause) -> bool {
    let bare = !first.has_verb() && first.amount.is_none() && !first.has(Little);
    first.side == Some(Right) && bare && !next.link.any(words![And, Then])
}

/// "Forward one metre, forward two metres" may be one move, and 去厨房，去客厅 one trip.
fn echoes(last: &Clause, clause: &Clause, only_two: bool) -> bool {
    let same_way = match clause.kind() {
        Some(Kind::Trip) => {
            last.targets != clause.targets
                && last.seconds.is_none()
                && last.has(GoTo)
                && clause.has(GoTo)
                && (only_two || clause.marks.any(words![Modal, Lead]) || clause.link == words![])
        }
        _ => clause.side.is_none() || last.side == clause.side,
    };
    let leads_on = last.marks.any(words![First, Last, Before, Beforehand, After, Via, Arrive]);
    clause.kind().is_some()
        && clause.kind() == last.kind()
        && same_way
        && !(leads_on || is_sequenced(clause) || clause.marks.any(words![Again, Around, Return]))
}

/// A place that is named again is visited again only if the words say so, or as a plain item of a list.
fn revisits(earlier: &[Clause], clause: &Clause) -> bool {
    let named = |other: &Clause| other.targets.iter().any(|place| clause.targets.contains(place));
    let says_so = clause.link.any(words![And, Then])
        || clause.marks.any(words![Return, Back, More, Again, Last, First, Arrive, At, From]);
    let plain_item = !clause.has_verb() && !clause.marks.any(words![Filler, Aside, Lead, Modal]);
    // "…and the pantry before the door" only refers to the door.
    let landmark = clause.marks.any(words![Before, Beforehand, After]);
    earlier[..earlier.len() - 1].iter().any(named) && (landmark || !says_so && !plain_item)
}

/// In 先去厨房，先去客厅 only one can be first.
fn competes_for_first(earlier: &[Clause], clause: &Clause) -> bool {
    let anchored = |clause: &Clause| {
        clause.marks.any(words![Arrive, There, Before, Beforehand, After, Earlier])
    };
    clause.has(First)
        && !clause.link.has(Then)
        && !anchored(clause)
        && !earlier.last().is_some_and(anchored)
        && earlier.iter().any(|other| other.has(First))
}

/// "Go forward and turn left four times" may repeat the turn or both.
fn may_count_all(last: &Clause) -> bool {
    let own_step = last.side.is_some() || last.amount.is_some() && last.targets.is_empty();
    own_step
        && last.count > Some(1.0)
        && !last.has(Each)
        && (last.has(Again) || last.link.has(And) && !last.link.has(Then))
}
