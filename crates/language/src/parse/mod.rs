//! From tokens to a plan. Every stage returns `None` as soon as a word is not accounted for.

mod clause;
mod order;
mod phrases;
mod remarks;
mod revise;
mod split;
mod steps;

use crate::places::Places;
use crate::text::tokens::Token;
use crate::{Context, Reading};

/// The reading of a sentence that is a command from its first word to its last.
pub(crate) fn command(
    text: &str,
    tokens: &[Token],
    places: &Places,
    context: &Context,
) -> Option<Reading> {
    let (tokens, mention) = remarks::set_aside(tokens)?;
    let tokens = phrases::settle_all(text, &tokens, places, context);
    let sentence = split::clauses(&tokens)?;
    let (clauses, corrects) = revise::apply(sentence.clauses, context)?;
    let clauses = order::arrange(clauses)?;
    let setting =
        steps::Setting { places, context, mention, said: sentence.said, replaces: corrects };
    steps::resolve(&clauses, setting)
}
