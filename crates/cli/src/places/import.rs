//! `rosclaw places import`: the preview, the question, and the import.

use crate::context::{Context, columns, read_input};
use anyhow::{Context as _, Result};
use places::import::{self, MAX_FILE_BYTES, Options, Outcome, Report, Row};
use std::io::{self, IsTerminal};
use std::path::PathBuf;

const OUTCOMES: [(Outcome, &str); 5] = [
    (Outcome::New, "new"),
    (Outcome::Moved, "moved"),
    (Outcome::Aliased, "aliased"),
    (Outcome::Unchanged, "unchanged"),
    (Outcome::Refused, "refused"),
];

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The file, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    options: Options,
}

pub fn run(Args { file, mut options }: Args, context: &Context) -> Result<bool> {
    let name = || file.display().to_string();
    let bytes = read_input(&file, MAX_FILE_BYTES).with_context(name)?;
    let found = import::read(&bytes, &options).with_context(name)?;
    let robot = super::standpoint(context, options.body_id.as_deref())?.unwrap_or_default();
    let merge = |options: &Options| import::merge(&context.home.places(), &found, options, &robot);

    let report = merge(&options)?;
    context.print(&report, || table(&report) + &summary(&report))?;
    let acceptable = options.skip_refused || count(&report, Outcome::Refused) == 0;
    if report.applied || context.json {
        return Ok(acceptable);
    }
    if !acceptable {
        eprintln!("Mend the refused places, or leave them out with --skip-refused.");
    } else if !io::stdin().is_terminal() {
        eprintln!("Run it again with --yes to import.");
    } else if agrees()? {
        options.apply = true;
        let report = merge(&options)?;
        context.print(&report, || summary(&report))?;
    }
    Ok(acceptable)
}

fn agrees() -> io::Result<bool> {
    eprint!("Import? [y/N] ");
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

fn count(report: &Report, outcome: Outcome) -> usize {
    report.rows.iter().filter(|row| row.outcome == outcome).count()
}

fn table(report: &Report) -> String {
    let cells = |Row { place, outcome, note }: &Row| {
        let word = OUTCOMES.iter().find(|(it, _)| it == outcome).map_or("", |(_, word)| word);
        let [x, y, yaw] = super::numbers(place.pose);
        [
            place.at.clone(),
            place.names.join(", "),
            x,
            y,
            yaw,
            word.into(),
            note.clone().unwrap_or_default(),
        ]
    };
    let notes: String = report.notes.iter().map(|note| format!("{note}\n")).collect();
    columns(["FROM", "NAMES", "X", "Y", "YAW", "", ""], report.rows.iter().map(cells)) + &notes
}

fn summary(report: &Report) -> String {
    let counts = OUTCOMES.iter().map(|(outcome, word)| (count(report, *outcome), word));
    let counts: Vec<_> =
        counts.filter(|(n, _)| *n > 0).map(|(n, word)| format!("{n} {word}")).collect();
    let verb = if report.applied { "Imported" } else { "Preview of" };
    format!("{verb} {}: {}.", report.format, counts.join(", "))
}
