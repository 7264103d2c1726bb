//! Tables of sentences, and properties that hold for any sentence.

mod corpora;
mod errands;
mod learning;
mod properties;
mod readings;
mod speeds;
mod teaching;

use language::corpus::Case;
use language::{Grammar, PlaceNames, Reading};

fn site() -> Vec<PlaceNames> {
    language::corpus::evaluation_places()
}

/// The site with one more place for each name, whose id is that name.
fn grammar_with(names: &[&str]) -> Grammar {
    let extra = names.iter().map(|&name| PlaceNames { id: name.into(), names: vec![name.into()] });
    Grammar::new(site().into_iter().chain(extra))
}

/// Reads the last of the utterances that ` >> ` separates.
fn read(grammar: &Grammar, conversation: &str) -> Reading {
    let mut history: Vec<String> = conversation.split(" >> ").map(String::from).collect();
    grammar.read_case(&Case { text: history.pop().unwrap(), history, ..Case::default() })
}
