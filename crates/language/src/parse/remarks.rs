//! Sets aside remarks that cannot change the command beside them.

use crate::text::tokens::{Target, Token, word_at, words_in};
use crate::text::word::{PADDING, PAUSES, Word::*, Words, shade, words};

pub(super) const CHATTER: Words = words![Remark, Me, Le, Is, For, Little].and(PADDING);

/// The place that a remark in the same sentence named.
#[derive(Debug, Clone)]
pub(super) struct Mention {
    pub place: Option<String>,
    /// "I am in the kitchen", so that "come here" has a meaning.
    pub speaker_is_there: bool,
}

pub(super) fn set_aside(tokens: &[Token]) -> Option<(Vec<Token>, Option<Mention>)> {
    let (mut kept, mut mention) = (Vec::with_capacity(tokens.len()), None);
    let mut segments = tokens.split_inclusive(|token| PAUSES.has(token.word)).peekable();
    while let Some(segment) = segments.next() {
        let next = segments.peek().map(|next| &next[0]);
        if !is_remark(
            segment,
            next.is_some_and(|next| {
                matches!(next.word, Lead | Escort) || next.is(Please, shade::POLITE)
            }),
        ) {
            kept.extend_from_slice(segment);
            continue;
        }
        // "客人到了，再去前台" sets a condition.
        let leads_on = next.is_some_and(|next| next.word == Then || next.word == More && next.han);
        if kept.is_empty() && leads_on && words_in(segment).any(words![Arrive, Le, Place]) {
            return None;
        }
        for token in segment {
            if let Some(Target::Named(ids)) = &token.target {
                let place = ids.first().filter(|_| ids.len() == 1 && mention.is_none()).cloned();
                let speaker_is_there =
                    segment.windows(2).any(|pair| pair[0].word == Me && pair[1].word == At);
                mention = Some(Mention { place, speaker_is_there });
            }
        }
    }
    Some((kept, mention))
}

/// A stretch between pauses that only describes people and things: "a guest is waiting at the door".
fn is_remark(segment: &[Token], robot_addressed_next: bool) -> bool {
    let words = words_in(segment);
    let mut allowed = words![
        Place, At, To, Suffix, Lead, There, Here, Purpose, Arrive, And, Ma, Comma, Open, Close,
        Yes, Charger
    ];
    let mut content =
        segment.iter().filter(|token| !PADDING.and(PAUSES).has(token.word) && token.word != Lead);
    let Some(opener) = content.next() else { return false };
    // 等 with a person is a reason, but with a time or an arrival it is a step or a condition.
    if (0..segment.len()).any(|i| {
        segment[i].word == Wait && matches!(word_at(segment, i + 1), Some(Lead | Ma | Comma | At))
    }) {
        allowed.add(Wait);
    }
    // 客人要去厨房 is somebody else's trip, as long as what follows is clearly the robot's.
    let others_trip = robot_addressed_next
        && (opener.word == Me || opener.is(Remark, shade::PERSON))
        && !words.has(Lead);
    if others_trip {
        allowed = allowed.and(words![Go, GoTo]);
    }
    // "Mum, go to the door" is said to someone else, and "The note: go to the door" quotes.
    let calls = opener.is(Remark, shade::PERSON) && content.next().is_none() && !words.has(Lead);
    let quotes = segment.last().is_some_and(|last| last.is(Comma, shade::COLON));
    let sends = segment
        .windows(2)
        .any(|pair| pair[0].word == To && matches!(pair[1].word, Place | Article))
        && words.has(Place);
    words.within(CHATTER.and(allowed))
        && (words.any(words![Remark, Me])
            || opener.word == Purpose && opener.value != shade::WAIT_FOR_ME && !words.has(Place))
        && !(calls || quotes || sends && !others_trip)
        && !matches!(opener.word, Arrive | And | Is | Wait | To | Charger)
        && !(opener.word == Purpose && words.has(Place))
}
