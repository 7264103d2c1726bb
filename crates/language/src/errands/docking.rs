//! Tells going to charge from going to the charger. To the grammar of trips they are one.

use super::rules::Sentence;
use crate::text::tokens::{Target, tokenise, words_in};
use crate::text::word::{PAUSES, Word, words};
use crate::{Context, Grammar, Step};

impl Grammar {
    pub(super) fn mark_docks(&self, text: &str, context: &Context, steps: &mut [Step]) {
        let [charger] = &self.places.called("charger")[..] else { return };
        let is_trip = |step: &Step| matches!(step, Step::Goto { place } if place == charger);
        let trips: Vec<&mut Step> = steps.iter_mut().filter(|step| is_trip(step)).collect();
        if trips.is_empty() {
            return;
        }
        let mentions = self.mentions(text, charger);
        let (count, sentence) = (trips.len(), Sentence::new(text, None, None));
        let docks_last = mentions.contains(&true)
            || mentions.is_empty() && context.repeats_a_dock(text)
            || (0..sentence.len()).any(|at| sentence.longest("dock_verb", at).is_some());
        let one_each = count > 1 && mentions.len() == count;
        for (nth, trip) in trips.into_iter().enumerate() {
            if if one_each { mentions[nth] } else { docks_last && nth + 1 == count } {
                *trip = Step::Dock { place: charger.clone() };
            }
        }
    }

    /// For each time that the charger comes up, whether charging is asked for.
    fn mentions(&self, text: &str, charger: &String) -> Vec<bool> {
        let tokens = tokenise(text, Some(&self.places));
        let mut mentions = Vec::new();
        for clause in tokens.split(|token| PAUSES.has(token.word)) {
            for (at, token) in clause.iter().enumerate() {
                match &token.target {
                    Some(Target::Named(ids)) if ids.contains(charger) => mentions.push(false),
                    _ if token.word != Word::Charger => {}
                    _ => mentions.push(!words_in(&clause[..at]).any(words![Not, No, Skip])),
                }
            }
        }
        mentions
    }
}

impl Context {
    /// "Again" or "go on", after a plan that docked.
    fn repeats_a_dock(&self, text: &str) -> bool {
        self.docked() && !words_in(&tokenise(text, None)).any(words![There, Previous, Return, Back])
    }
}
