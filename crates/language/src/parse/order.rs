//! Puts clauses in the order in which they are to be done.

use super::clause::{Clause, Kind};
use crate::text::word::{Word::*, Words, words};

pub(super) fn arrange(clauses: Vec<Clause>) -> Option<Vec<Clause>> {
    let mut done: Vec<Clause> = Vec::new();
    // Spoken early, but to be done after the next clause, or after all of them.
    let (mut deferred, mut ending) = (None, Vec::new());
    let mut clauses = gather_lists(clauses).into_iter();
    while let Some(mut clause) = clauses.next() {
        let is_final = clauses.as_slice().is_empty();
        let joined = clause.link == Words::default() && !done.is_empty();
        let next = clauses.as_slice().first();
        let in_sequence = clause.link.has(Then)
            || clause.has(First) && clause.marks.any(words![Arrive, There])
            || done.last().is_none_or(|last| last.has(Arrive));
        if clause.has(Beforehand) || clause.has(Before) && !joined && (done.is_empty() || !is_final)
        {
            // "去厨房，去之前先左转" speaks of the same trip twice.
            let repeats = clause.kind().is_none() && !clause.has(Return)
                || done.last().is_some_and(|last| same_trip(last, &clause));
            if deferred.replace(if repeats { done.pop()? } else { clause }).is_some() {
                return None;
            }
            continue;
        }
        // "A, B and C, A last" may move A or visit it again.
        let listed = |target| {
            done.iter().any(|list| list.targets.len() > 1 && list.targets.contains(target))
        };
        let relists = !clause.has_verb()
            && !clause.link.any(words![And, Then])
            && clause.targets.iter().any(listed);
        if clause.has(Last) && (relists || clause.has(GoTo) && clause.targets.is_empty()) {
            return None;
        }
        let via = clause.has(Via) && !in_sequence && !clause.link.has(And) && (joined || is_final);
        // After "first…", "after" is often meant as "afterwards".
        let after = clause.has(After)
            && !done.last().is_some_and(|last| last.has(First))
            && !in_sequence
            && !clause.link.has(And)
            && (joined || is_final);
        let arrival_first =
            clause.has(Arrive) && joined && is_final && !clause.marks.any(words![Wait, Stop]);
        if leaves_order_open(&clause, done.last(), next, after, deferred.is_some()) {
            return None;
        }
        if deferred.is_none() && (via || after || arrival_first || clause.has(Earlier)) {
            // After several steps, "before that" may mean before the last or before them all.
            let steps = done.iter().filter(|step| !step.marks.any(words![From, Arrive]));
            if !via && !arrival_first && !clause.has(At) && steps.count() > 1 {
                return None;
            }
            let previous = done.len().checked_sub(1);
            if previous.is_some_and(|i| done[i].has(From)) {
                done.push(clause);
            } else {
                clause.marks.add(Earlier);
                done.insert(previous.or((!clause.has(Via) || !is_final).then_some(0))?, clause);
            }
        } else if clause.has(First)
            && !in_sequence
            && deferred.is_none()
            && !done.iter().any(|c| c.has(First))
        {
            if !done[0].has(Last) && !is_final {
                return None;
            }
            // "Visit A and B, B first" goes to B once.
            for list in done.iter_mut().filter(|list| list.targets.len() > 1) {
                list.targets.retain(|target| !clause.targets.contains(target));
            }
            ending = std::mem::replace(&mut done, vec![clause]);
        } else {
            done.push(clause);
        }
        // "Before X, do A and B" may put X after A or after B.
        if deferred.is_some() && next.is_some_and(|next| next.link == words![And]) {
            continue;
        }
        done.extend(deferred.take());
    }
    done.append(&mut ending);
    // 最后去厨房，现在去客厅.
    let opens_with_last = done.len() > 1 && done[0].has(Last) && done[0].targets.len() < 2;
    (deferred.is_none() && !opens_with_last).then_some(done)
}

/// Whether `clause` could be done at more than one point.
fn leaves_order_open(
    clause: &Clause,
    previous: Option<&Clause>,
    next: Option<&Clause>,
    comes_first: bool,
    before_deferred: bool,
) -> bool {
    let (Some(next), moves_up) = (next, comes_first || clause.has(Earlier)) else {
        // 去厨房和门口，中间等五秒.
        return clause.has(Earlier)
            && !clause.has(Via)
            && previous.is_some_and(|list| list.targets.len() > 1 || list.count.is_some());
    };
    let sequel = next.link.has(Then) || next.has(More);
    // "…after you turn and back up", 去厨房之前先左转再前进, "go to A, via B, then C".
    moves_up
        && previous.is_some()
        && (next.link.has(And) && !next.link.has(Comma) || clause.has(First) && sequel)
        || before_deferred && clause.has(First) && sequel && !next.link.has(Comma)
        || clause.has(Via)
            && !moves_up
            && clause.link == words![Comma]
            && previous.is_some()
            && sequel
}

fn same_trip(a: &Clause, b: &Clause) -> bool {
    a.kind() == Some(Kind::Trip) && a.targets == b.targets
}

/// Makes one clause of "A, B and C", so that its verb, order and count apply to the whole list.
fn gather_lists(clauses: Vec<Clause>) -> Vec<Clause> {
    let mut gathered: Vec<Clause> = Vec::new();
    for clause in clauses {
        match gathered.last_mut() {
            Some(list) if continues_list(list, &clause) => {
                list.marks = list.marks.and(clause.marks);
                list.count = clause.count.or(list.count);
                list.amount = clause.amount;
                list.seconds = clause.seconds;
                list.speed = list.speed.or(clause.speed);
                list.targets.extend(clause.targets);
            }
            _ => gathered.push(clause),
        }
    }
    gathered
}

fn continues_list(list: &Clause, item: &Clause) -> bool {
    let closes_list =
        item.marks.any(words![Patrol]) && !list.marks.any(words![GoTo, To, Patrol, Return]);
    !list.targets.is_empty()
        && !item.targets.is_empty()
        && (!item.has_verb() || closes_list)
        && (list.count.is_none() || list.has(Patrol) && item.count.is_none())
        && list.seconds.is_none()
        && list.amount.is_none()
        && !list.marks.any(words![Beforehand, Before, Last])
        && !item.link.any(words![But, Then])
        && !item.marks.any(words![First, Last, Earlier, After, Before, More])
}
