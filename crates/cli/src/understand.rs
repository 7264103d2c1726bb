//! `rosclaw understand`: what chat would act on, for each line of standard input.

use crate::context::{Context, report};
use agentd::lessons::Book;
use anyhow::{Context as _, Result};
use language::corpus::Case;
use language::{Expect, Grammar, PlaceNames};
use places::Places;
use std::io::{self, BufRead, Write};
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The places [default: the home's, or else those of the built-in arena]
    #[arg(long, value_name = "FILE")]
    places: Option<PathBuf>,
}

impl Args {
    pub fn places(&self, context: &Context) -> Result<Vec<PlaceNames>> {
        let in_home = Some(context.home.places()).filter(|path| path.exists());
        let places = match self.places.clone().or(in_home) {
            Some(path) => Places::load(&path)?,
            None => Places::parse(site::DEFAULT_PLACES)?,
        };
        let names =
            |place: &places::Place| PlaceNames { id: place.id.clone(), names: place.names.clone() };
        Ok(places.iter().map(names).collect())
    }
}

/// A bad line is reported and still gets its answer, so that the lines after it keep theirs.
pub fn run(args: Args, context: &Context) -> Result<bool> {
    let (grammar, book) = (Grammar::new(args.places(context)?), Book::load(&context.home)?);
    let mut all_read = true;
    for (line, case) in cases(io::stdin().lock()) {
        let expect = match case.with_context(|| format!("line {line}")) {
            Ok(case) => book.read(&case.text, grammar.read_case(&case)).expect(),
            Err(error) => {
                report(&error);
                all_read = false;
                Expect::NoMotion
            }
        };
        writeln!(io::stdout(), "{}", serde_json::to_string(&expect)?)?;
    }
    Ok(all_read)
}

/// Each line that is not blank, with its number.
pub fn cases(input: impl BufRead) -> impl Iterator<Item = (usize, Result<Case>)> {
    crate::lines::read(input, r#"{"text": "go to the charger"}"#)
}
