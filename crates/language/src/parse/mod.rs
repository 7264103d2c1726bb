//! From tokens to a plan. Every stage returns `None` as soon as a word is not accounted for.

mod certainty;
mod clause;
mod order;
mod phrases;
mod remarks;
mod revise;
mod small_talk;
mod split;
mod statement;
mod steps;

use crate::places::Places;
use crate::text::tokens::{Token, words_in};
use crate::text::word::{PADDING, PAUSES, Word, shade, words};
use crate::{Context, Reading};

/// The reading of a sentence that is a command from its first word to its last.
pub(crate) fn command(
    text: &str,
    tokens: &[Token],
    places: &Places,
    context: &Context,
) -> Option<Reading> {
    let idle = |token: &Token| {
        PADDING.and(PAUSES).and(words![Yes, Lead]).has(token.word)
            || token.value == shade::SLIGHT && !words![Number, Length, Angle].has(token.word)
    };
    let (tokens, mention) = remarks::set_aside(tokens)?;
    if tokens.iter().all(idle) || small_talk::has_small_talk(text, &tokens) {
        return None;
    }
    let escorts_from = mention
        .as_ref()
        .filter(|_| words_in(&tokens).has(Word::Escort))
        .map(|mention| mention.place.clone());
    let tokens = phrases::settle_all(text, &tokens, places, context);
    let sentence = split::clauses(&tokens)?;
    let (clauses, corrects) = revise::apply(sentence.clauses, context)?;
    certainty::are_distinct_steps(&clauses).then_some(())?;
    let clauses = order::arrange(clauses)?;
    let drives = tokens.iter().any(|token| token.is(Word::Move, shade::DRIVES));
    let setting = steps::Setting {
        places,
        context,
        mention,
        said: sentence.said,
        drives,
        replaces: corrects,
    };
    // "A guest is at the door, take her to the kitchen" may or may not mean going to the door first.
    steps::resolve(&clauses, setting).filter(|reading| match (reading, escorts_from) {
        (Reading::Plan(plan), Some(place)) => {
            place.is_some() && Context::destination(&plan.steps[0]) == place
        }
        _ => true,
    })
}
