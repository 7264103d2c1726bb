//! `rosclaw understand`: what chat would act on, for each line of standard input.

use crate::context::{Context, report};
use agentd::lessons::Book;
use anyhow::{Context as _, Result, ensure};
use language::corpus::Case;
use language::{Expect, Grammar, PlaceNames};
use places::Places;
use std::io::{self, BufRead, Read, Write};
use std::path::PathBuf;

/// Room for a line that brings 100,000 places of its own.
const MAX_LINE_BYTES: u64 = 16 << 20;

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

/// Each line that is not blank, with its number. A line that cannot be read whole is the last.
pub fn cases(mut input: impl BufRead) -> impl Iterator<Item = (usize, Result<Case>)> {
    let mut ended = false;
    let lines = std::iter::from_fn(move || {
        let mut line = Vec::new();
        if ended {
            return None;
        }
        let read = input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line);
        ended = !line.ends_with(b"\n") || read.is_err();
        Some(read.map(|_| line))
    });
    (1..).zip(lines).filter_map(|(number, line)| Some((number, parse(line).transpose()?)))
}

fn parse(line: io::Result<Vec<u8>>) -> Result<Option<Case>> {
    let line = line?;
    ensure!((line.len() as u64) < MAX_LINE_BYTES, "a line may have {MAX_LINE_BYTES} bytes at most");
    let line = str::from_utf8(&line).context("it is not UTF-8 text")?;
    let line = line.trim_start_matches('\u{feff}').trim();
    let case = (!line.is_empty()).then(|| serde_json::from_str(line)).transpose();
    case.context(r#"expected an object such as {"text": "go to the charger"}"#)
}
