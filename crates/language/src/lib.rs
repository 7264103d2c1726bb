//! Words to a plan, in Chinese and English: normalise, tokenise against the lexicons, parse.
//!
//! A sentence moves the robot only if every word of its command is accounted for. A stop needs no such thing.

mod answer;
mod classify;
mod context;
pub mod corpus;
mod errands;
mod learning;
mod parse;
mod places;
mod plan;
mod reading;
mod stop;
mod teaching;
mod text;

use std::sync::LazyLock;

pub use context::Context;
pub use corpus::Expect;
pub use errands::{Cast, Choice, Heard, Thing};
pub use learning::{Objection, normal_form, vet_alias};
pub use places::PlaceNames;
use places::Places;
pub use plan::{Aim, Manner, MoveDirection, Plan, Speed, Step, TurnDirection};
pub use reading::{Clarification, Draft, Lang, Limit, Question, Reading, Reason};
pub use teaching::{MAX_NAME_CHARACTERS, NameFault, NameKey, PlaceEdit, check_name};
use text::slips::{fits, respellings};
use text::tokens::{Token, tokenise, words_in};
use text::word::{PADDING, PAUSES, STOPS, Word, words};

/// The longest utterance that can be a command. A stop is found at any length.
pub const MAX_CHARACTERS: usize = 1000;
/// The most steps in a plan, with repeats written out.
pub const MAX_STEPS: usize = 100;
pub const MAX_REPEATS: usize = 20;

#[derive(Debug)]
pub struct Grammar {
    places: Places,
}

impl Grammar {
    pub fn new(places: impl IntoIterator<Item = PlaceNames>) -> Grammar {
        // The first stop should not wait for the lexicon.
        LazyLock::force(&text::lexicon::LEXICON);
        teaching::load();
        errands::load();
        Grammar { places: Places::new(places) }
    }

    fn trips(&self, text: &str, context: &Context) -> Reading {
        if text.chars().nth(MAX_CHARACTERS).is_some() {
            let too_long = Reading::NoMotion(Reason::PastLimit(Limit::Characters(MAX_CHARACTERS)));
            return stop::find(&tokenise(text, None), context).unwrap_or(too_long);
        }
        let tokens = tokenise(text, Some(&self.places));
        if let Some(edit) = self.place_edit(text) {
            return stop::find(&tokens, context).unwrap_or(Reading::Edit(edit));
        }
        self.as_written(text, &tokens, context)
            .or_else(|| self.respelled(text, &tokens, context))
            .unwrap_or_else(|| classify::other(&tokens))
    }

    /// The one stop, or the one plan with a place or an amount in it, that mending a slip gives.
    fn respelled(&self, text: &str, tokens: &[Token], context: &Context) -> Option<Reading> {
        let mut readings = respellings(text, tokens).into_iter().filter_map(|(text, at)| {
            let tokens = tokenise(&text, Some(&self.places));
            let said = words_in(&tokens);
            self.as_written(&text, &tokens, context).filter(|reading| match reading {
                _ if said.has(Word::Unknown) || !fits(&tokens, at) => false,
                Reading::Plan(_) => said.any(words![Place, Length, Angle, Time, Number]),
                reading => {
                    matches!(reading, Reading::Stop { .. })
                        && said.within(PADDING.and(PAUSES).and(STOPS))
                }
            })
        });
        readings.next().filter(|first| readings.all(|other| other == *first))
    }

    fn as_written(&self, text: &str, tokens: &[Token], context: &Context) -> Option<Reading> {
        let stop = stop::find(tokens, context);
        if stop.is_none()
            && let Some(plan) = context
                .pending()
                .and_then(|asked| answer::complete(asked, text, tokens, &self.places))
        {
            return Some(Reading::Plan(plan));
        }
        // Only a whole command can explain a stop word away: "到门口停下", "停，改去厨房".
        let command = parse::command(text, tokens, &self.places, context);
        if let Some(Reading::Plan(plan)) = &command {
            let only_waits = plan.steps.iter().all(|step| matches!(step, Step::Wait { .. }));
            if only_waits && stop::is_offhand_pause(text, tokens) {
                return Some(Reading::Stop { emergency: false });
            }
            // 停五秒 halts what is running, and "stop, give me a minute" has nothing to do instead.
            let halts = stop.is_some() && only_waits;
            if !(halts && plan.replaces) {
                return Some(Reading::Plan(Plan {
                    replaces: plan.replaces || halts,
                    ..plan.clone()
                }));
            }
        }
        if stop.is_some() {
            return stop;
        }
        // A place's name may have swallowed a stop, or a word of a command that needs no place.
        if words_in(tokens).has(Word::Place) {
            let plain = tokenise(text, None);
            let rescued = || {
                parse::command(text, &plain, &self.places, context)
                    .filter(|r| matches!(r, Reading::Plan(_)))
            };
            let swallowed = words_in(&plain).any(STOPS) && !words_in(tokens).any(STOPS);
            if let Some(reading) =
                stop::find(&plain, context).filter(|_| swallowed).or_else(rescued)
            {
                return Some(reading);
            }
        }
        command
    }
}
