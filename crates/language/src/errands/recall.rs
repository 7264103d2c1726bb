//! Questions that are answered from memory.

use super::rules::Sentence;
use super::things::Thing;
use crate::Question;

pub(super) fn question(sentence: &Sentence) -> Option<Question> {
    let found = sentence.whole("recall")?;
    let place = found.get("place").map(String::from);
    Some(match found.get("asks")? {
        "time" => place.map_or(Question::TimeLeft, |place| Question::TimeTo { place }),
        "failures" => Question::MostFailures { today: found.has("today") },
        "record" => Question::Reliability { place: place? },
        _ => Question::LastSeen { thing: Thing::of(&found)? },
    })
}
