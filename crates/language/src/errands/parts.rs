//! Finds the errands of a sentence. What lies between them is left to the grammar of trips.

use super::rules::{Match, Sentence};
use super::things::{Choice, Thing};
use crate::{Aim, Step};

const RULES: [&str; 9] =
    ["look", "approach", "reach", "dock", "undock", "condition", "back_if", "otherwise", "address"];
const COME_BACK: &str = "come back";
const BETWEEN: [&str; 2] = ["link", "padding"];

#[derive(Debug)]
pub(super) enum Part<'a> {
    Trip(String),
    /// A rule of [`RULES`], and how it matched.
    Errand(&'static str, Match<'a>),
}

/// `None` if two parts run into each other, as in 看看有没有人去厨房, which is about someone else's trip.
/// In a sentence that `is_trip` as it stands, a place that is named after a thing or a target is that place.
pub(super) fn split<'a>(sentence: &Sentence<'a>, is_trip: bool) -> Option<Vec<Part<'a>>> {
    let opening = sentence.skip(&["request", "padding"], 0, sentence.len());
    let mut end = sentence.len();
    let asks_politely = (0..opening).any(|at| sentence.longest("request", at).is_some());
    if asks_politely && sentence.is_sign(end - 1, '?') {
        end -= 1;
    }
    let (mut parts, mut from, mut at) = (Vec::new(), 0, opening);
    let mut for_arm = false;
    while at < end {
        let usable = |(rule, found): &(&str, Match)| match *rule {
            "approach" => !is_trip,
            // A step after it might or might not fall under the condition.
            "back_if" => sentence.skip(&BETWEEN, found.end, end) == end,
            "reach" => for_arm || !(found.has("needs") || is_trip && found.has("target")),
            "dock" => {
                let next = sentence.skip(&["padding"], found.end, end);
                (at == opening || is_linked(sentence, from, at))
                    && (next == end || sentence.longest("link", next).is_some())
            }
            // Elsewhere a name is part of a remark, or of a place's name.
            "address" => at == opening || is_linked(sentence, from, at),
            _ => true,
        };
        let all = RULES.iter().filter_map(|rule| Some((*rule, sentence.longest(rule, at)?)));
        let Some((rule, mut found)) = all.filter(usable).rev().max_by_key(|(_, found)| found.end)
        else {
            at += 1;
            continue;
        };
        if at > opening {
            between(sentence, from..at, Some(rule), &mut parts)?;
        }
        if rule == "look" {
            found.end = sentence.longest("report", found.end)?.end;
        } else if rule == "address" {
            for_arm = found.get("role") == Some("arm");
        }
        (from, at) = (found.end, found.end);
        match rule {
            "back_if" => {
                parts.extend([Part::Errand("condition", found), Part::Trip(COME_BACK.into())])
            }
            _ => parts.push(Part::Errand(rule, found)),
        }
    }
    if !parts.is_empty() {
        between(sentence, from..end, None, &mut parts)?;
    }
    Some(parts)
}

/// Whether the words from `from` end at `to` with a comma, a "then" or the like.
fn is_linked(sentence: &Sentence, from: usize, to: usize) -> bool {
    let mut links = (from..to).filter_map(|at| sentence.longest("link", at));
    links.any(|link| sentence.skip(&BETWEEN, link.end, to) == to)
}

fn between<'a>(
    sentence: &Sentence<'a>,
    std::ops::Range { start, end }: std::ops::Range<usize>,
    next: Option<&str>,
    parts: &mut Vec<Part<'a>>,
) -> Option<()> {
    let first = if parts.is_empty() { start } else { sentence.skip(&BETWEEN, start, end) };
    let leads_on = match parts.last() {
        Some(Part::Errand(rule, _)) => ["address", "condition", "otherwise"].contains(rule),
        _ => true,
    };
    if first == end {
        return (leads_on || next.is_none() || is_linked(sentence, start, end)).then_some(());
    }
    (leads_on || is_linked(sentence, start, first)).then_some(())?;
    let trails = |at: &usize| sentence.skip(&["link", "link_after", "padding"], *at, end) == end;
    let joins =
        |at: &usize| ["link", "link_after"].iter().any(|r| sentence.longest(r, *at).is_some());
    let last = (first + 1..end).filter(|_| next.is_some()).filter(joins).find(trails);
    (last.is_some() || matches!(next, None | Some("look"))).then_some(())?;
    // After a name, 再 and "now" keep their meaning.
    let first = if leads_on { start } else { first };
    parts.push(Part::Trip(sentence.spelling(first, last.unwrap_or(end))));
    Some(())
}

/// The steps of a look, an approach, a reach or an undocking.
pub(super) fn steps(rule: &str, found: &Match) -> Option<Vec<Step>> {
    let trip = found.get("place").map(|place| Step::Goto { place: place.into() });
    let step = match rule {
        "look" => Step::Look { thing: Thing::of(found) },
        "approach" if found.all("pick").count() > 1 => return None,
        "approach" => Step::Approach { thing: Thing::of(found)?, choice: Choice::of(found) },
        "reach" => reach(found)?,
        _ => Step::Undock,
    };
    Some(trip.into_iter().chain([step]).collect())
}

fn reach(found: &Match) -> Option<Step> {
    let mut numbers = found.numbers.clone();
    let payload_kg = match (found.has("load"), found.has("load_first")) {
        (true, true) => Some(numbers.remove(0)),
        (true, false) => numbers.pop(),
        (false, _) => None,
    };
    let scales: Vec<f64> = found.all("scale").filter_map(|scale| scale.parse().ok()).collect();
    let target = match (found.get("target"), &numbers[..], &scales[..]) {
        (Some(id), ..) => Aim::Named(id.into()),
        (_, &[x, y, z], []) => Aim::Point([x, y, z]),
        (_, &[x, y, z], &[all]) => Aim::Point([x * all, y * all, z * all]),
        (_, &[x, y, z], &[a, b, c]) => Aim::Point([x * a, y * b, z * c]),
        _ => return None,
    };
    Some(Step::Reach { target, payload_kg })
}
