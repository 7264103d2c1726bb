//! Questions that are answered from memory. They are sought only in what is no command and no stop.

use super::rules::{Match, Sentence};
use super::things::Thing;
use crate::{Question, Reading, Reason};

/// `plain` is what the grammar of trips made of the sentence.
pub(super) fn question(sentence: &Sentence, plain: &Reading) -> Option<Question> {
    let place = match plain {
        Reading::NoMotion(Reason::ClaimsApproval | Reason::PastLimit(_) | Reason::NotForRobot) => {
            return None;
        }
        Reading::NoMotion(_)
        | Reading::Question(Question::WhereAreYou | Question::DistanceTo { .. }) => {
            first(sentence, "place_named").and_then(|found| found.get("place")).map(String::from)
        }
        _ => return None,
    };
    let has = |rule| first(sentence, rule).is_some();
    let thing_of = |rule| Thing::of(&first(sentence, rule)?);
    let remembered = has("recalled").then(|| thing_of("thing_named")).flatten();
    // 机器人在哪 ends in the word for a person.
    let mislaid = || thing_of("mislaid").filter(|thing| thing.kind != "person");
    if let Some(thing) = remembered.or_else(mislaid) {
        return Some(Question::LastSeen { thing });
    }
    let asks_record = || has("record") || has("failure") && has("how_often");
    match place {
        Some(place) if has("duration") => Some(Question::TimeTo { place }),
        Some(place) if asks_record() && has("question") => Some(Question::Reliability { place }),
        None if has("nearly") || has("duration") && has("underway") => Some(Question::TimeLeft),
        None if has("failure") && has("spot_asked") && (has("most") || has("today")) => {
            Some(Question::MostFailures { today: has("today") })
        }
        _ => None,
    }
}

fn first<'a>(sentence: &Sentence<'a>, rule: &'static str) -> Option<Match<'a>> {
    (0..sentence.len()).find_map(|at| sentence.longest(rule, at))
}
