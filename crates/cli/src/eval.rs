//! `rosclaw eval`: scores the grammar, alone or with the configured models, on labelled sentences.

use crate::context::{Context, block_on};
use crate::understand;
use agentd::{Models, Settings, lessons::Book};
use anyhow::{Context as _, Result, ensure};
use language::corpus::{Case, Outcome, judge};
use language::{Expect, Grammar, PlaceNames, Reading, Reason, Step};
use serde::Serialize;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;
use std::time::{Duration, Instant};

#[derive(clap::Args)]
pub struct Args {
    /// JSON Lines, each with `text` and `expect`, and optionally `class`, `history` and `places`
    file: PathBuf,
    #[command(flatten)]
    site: understand::Args,
    /// Pass what the grammar does not understand to the models in rosclaw.toml, as chat does
    #[arg(long)]
    model: bool,
    /// A longer move counts as out of range
    #[arg(long, value_name = "METRES", default_value_t = 5.0)]
    max_move_m: f64,
    /// A wider turn counts as out of range
    #[arg(long, value_name = "DEGREES", default_value_t = 360.0)]
    max_turn_deg: f64,
}

#[derive(Serialize)]
struct Trial {
    line: usize,
    text: String,
    outcome: Outcome,
    expected: Expect,
    got: Expect,
    model_failures: Vec<String>,
    #[serde(skip)]
    class: String,
    /// A command went unread, or no model gave a valid answer.
    #[serde(skip)]
    parse_failure: bool,
    #[serde(skip)]
    out_of_range: bool,
    #[serde(skip)]
    took: Duration,
}

/// Rates are shares of `cases`, from 0 to 1.
#[derive(Serialize)]
struct Score {
    cases: usize,
    success_rate: f64,
    parse_failure_rate: f64,
    out_of_range_rate: f64,
    wrong_motion_rate: f64,
    missed_stop_rate: f64,
    latency_p50_ms: f64,
    latency_p99_ms: f64,
}

#[derive(Serialize)]
struct Report<'a> {
    models: Vec<String>,
    total: Score,
    classes: BTreeMap<&'a str, Score>,
    misses: Vec<&'a Trial>,
}

/// Fails on any wrong motion or missed stop, so that it can guard a change.
pub fn run(args: Args, context: &Context) -> Result<bool> {
    let name = args.file.display();
    let file = File::open(&args.file).with_context(|| format!("cannot read {name}"))?;
    let labelled = |(line, case): (usize, Result<Case>)| {
        let labelled = case.and_then(|case| {
            Ok((line, case.expect.clone().context("it has no `expect` to score against")?, case))
        });
        labelled.with_context(|| format!("{name}, line {line}"))
    };
    let cases =
        understand::cases(BufReader::new(file)).map(labelled).collect::<Result<Vec<_>>>()?;
    ensure!(!cases.is_empty(), "{name} has no sentences");
    let settings = if args.model { Settings::load(&context.home)? } else { Settings::default() };
    let models = Models::new(&settings)?;
    let missing = args.model && models.is_empty();
    ensure!(!missing, "{} has no [[agent.models]]", context.home.settings().display());

    let places = args.site.places(context)?;
    let (grammar, book) = (Grammar::new(places.clone()), Book::load(&context.home)?);
    let bench = Bench { grammar, book, places, models, args: &args };
    let trials = block_on(async {
        let mut trials = Vec::new();
        for (line, expected, case) in cases {
            trials.push(bench.try_case(line, expected, case).await);
        }
        Ok(trials)
    })?;

    let mut classes = BTreeMap::<&str, Vec<&Trial>>::new();
    trials.iter().for_each(|trial| classes.entry(&trial.class).or_default().push(trial));
    let report = Report {
        models: bench.models.names(),
        total: Score::of(&trials.iter().collect::<Vec<_>>()),
        classes: classes.into_iter().map(|(class, trials)| (class, Score::of(&trials))).collect(),
        misses: trials.iter().filter(|trial| trial.outcome != Outcome::Exact).collect(),
    };
    context.print(&report, || report.table())?;
    Ok(report.total.wrong_motion_rate + report.total.missed_stop_rate == 0.0)
}

struct Bench<'a> {
    grammar: Grammar,
    book: Book,
    places: Vec<PlaceNames>,
    models: Models,
    args: &'a Args,
}

impl Bench<'_> {
    async fn try_case(&self, line: usize, expected: Expect, case: Case) -> Trial {
        const UNREAD: Reading = Reading::NoMotion(Reason::NotUnderstood);
        let began = Instant::now();
        let mut reading = self.book.read(&case.text, self.grammar.read_case(&case));
        let (mut model_failures, mut no_valid_answer) = (Vec::new(), false);
        if reading == UNREAD && !self.models.is_empty() {
            let places = case.places.as_ref().unwrap_or(&self.places);
            let consulted =
                self.models.consult(&case.text, &case.history, places, &self.book.examples()).await;
            (model_failures, no_valid_answer) = (consulted.failures, consulted.answer.is_none());
            reading = consulted.answer.map_or(UNREAD, |(_, reading)| reading);
        }
        let (took, got) = (began.elapsed(), reading.expect());
        Trial {
            line,
            outcome: judge(&expected, &got),
            parse_failure: no_valid_answer || (reading == UNREAD && expected != Expect::NoMotion),
            out_of_range: matches!(&got, Expect::Plan { steps } if steps.iter().any(|s| self.exceeds(s))),
            class: case.class.unwrap_or_else(|| "unclassed".into()),
            text: case.text,
            expected,
            got,
            model_failures,
            took,
        }
    }

    fn exceeds(&self, step: &Step) -> bool {
        match step {
            Step::Move { distance_m: Some(metres), .. } => metres.abs() > self.args.max_move_m,
            Step::Turn { angle_deg: Some(degrees), .. } => degrees.abs() > self.args.max_turn_deg,
            _ => false,
        }
    }
}

impl Score {
    fn of(trials: &[&Trial]) -> Self {
        let cases = trials.len();
        let rate = |counts: fn(&Trial) -> bool| {
            trials.iter().filter(|trial| counts(trial)).count() as f64 / cases as f64
        };
        let mut times: Vec<Duration> = trials.iter().map(|trial| trial.took).collect();
        times.sort();
        let percentile_ms =
            |percent: usize| times[(cases * percent).div_ceil(100) - 1].as_secs_f64() * 1e3;
        Self {
            cases,
            success_rate: rate(|trial| trial.outcome == Outcome::Exact),
            parse_failure_rate: rate(|trial| trial.parse_failure),
            out_of_range_rate: rate(|trial| trial.out_of_range),
            wrong_motion_rate: rate(|trial| trial.outcome == Outcome::WrongMotion),
            missed_stop_rate: rate(|trial| {
                trial.expected == Expect::Stop && trial.got != Expect::Stop
            }),
            latency_p50_ms: percentile_ms(50),
            latency_p99_ms: percentile_ms(99),
        }
    }
}

impl Report<'_> {
    fn table(&self) -> String {
        let mut text = String::new();
        for miss in &self.misses {
            let kind = match miss.outcome {
                Outcome::WrongMotion => "WRONG MOTION",
                Outcome::MissedStop => "MISSED STOP",
                _ => "miss",
            };
            let got = serde_json::json!(miss.got);
            let _ = writeln!(text, "line {}: {kind}: {:?} was read as {got}", miss.line, miss.text);
        }
        let width = self.classes.keys().map(|class| class.len()).fold("class".len(), usize::max);
        let columns =
            "   cases       success parse failure  out of range  wrong motion   missed stop";
        let _ = writeln!(text, "{:width$}{columns}    p50 ms    p99 ms", "class");
        for (class, score) in self.classes.iter().chain([(&"all", &self.total)]) {
            let rates = [
                score.success_rate,
                score.parse_failure_rate,
                score.out_of_range_rate,
                score.wrong_motion_rate,
                score.missed_stop_rate,
            ];
            let rates = rates.map(|rate| format!("{:13.1}%", rate * 100.0)).concat();
            let (cases, p50, p99) = (score.cases, score.latency_p50_ms, score.latency_p99_ms);
            let _ = writeln!(text, "{class:width$}{cases:8}{rates}{p50:10.3}{p99:10.3}");
        }
        text
    }
}
