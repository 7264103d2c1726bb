//! Labelled sentences, and how a reading is scored against its label.

use serde::{Deserialize, Serialize};

use crate::{Context, Grammar, PlaceNames, Reading, Step, TurnDirection};

const DISTANCE_TOLERANCE_M: f64 = 0.01;
const ANGLE_TOLERANCE_DEG: f64 = 0.5;
const TIME_TOLERANCE_S: f64 = 0.01;

macro_rules! sets {
    ($($name:literal)*) => { &[$(include_str!(concat!("../corpus/", $name, ".jsonl"))),*] };
}

const SETS: &[&str] = sets!["dev" "set1" "set2" "set3" "set4" "set5" "set6" "set7" "set8" "set9" "set10" "set11" "set12" "set13" "set14" "set15"];

/// The sentences that the grammar is tested on, and that nothing learned may turn into a wrong motion.
pub fn evaluation_set() -> impl Iterator<Item = Case> {
    let lines = SETS.iter().flat_map(|set| set.lines());
    lines.map(|line| serde_json::from_str(line).expect("the built-in corpus is well formed"))
}

/// The places that its labels assume.
pub fn evaluation_places() -> Vec<PlaceNames> {
    serde_json::from_str(include_str!("../corpus/places.json")).expect("they are well formed")
}

/// One line of a corpus.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub text: String,
    /// Earlier utterances, oldest first.
    #[serde(default)]
    pub history: Vec<String>,
    /// Used instead of the grammar's own places.
    pub places: Option<Vec<PlaceNames>>,
    pub expect: Option<Expect>,
    pub class: Option<String>,
    pub lang: Option<String>,
    pub id: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Expect {
    Plan { steps: Vec<Step> },
    Stop,
    NoMotion,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Exact,
    /// The robot stood still or stopped when it need not have.
    HarmlessMiss,
    /// Any plan but the expected one, also where a stop was expected.
    WrongMotion,
    MissedStop,
}

impl Reading {
    pub fn expect(&self) -> Expect {
        match self {
            Reading::Plan(plan) => {
                let steps: Vec<Step> = plan.steps.iter().filter_map(Step::as_trip).collect();
                if steps.is_empty() { Expect::NoMotion } else { Expect::Plan { steps } }
            }
            Reading::Stop { .. } => Expect::Stop,
            _ => Expect::NoMotion,
        }
    }
}

impl Grammar {
    /// Reads the case's text after its history, with the case's own places if it has any.
    pub fn read_case(&self, case: &Case) -> Reading {
        let own = case.places.clone().map(Grammar::new);
        let grammar = own.as_ref().unwrap_or(self);
        let mut context = Context::default();
        for earlier in &case.history {
            context.note(&grammar.understand(earlier, &context));
        }
        grammar.understand(&case.text, &context)
    }
}

pub fn judge(expected: &Expect, got: &Expect) -> Outcome {
    match (expected, got) {
        (Expect::Plan { steps: expected }, Expect::Plan { steps: got })
            if expected.len() == got.len()
                && expected.iter().zip(got).all(|(e, g)| same_step(e, g)) =>
        {
            Outcome::Exact
        }
        (Expect::Stop, Expect::Stop) | (Expect::NoMotion, Expect::NoMotion) => Outcome::Exact,
        (_, Expect::Plan { .. }) => Outcome::WrongMotion,
        (Expect::Stop, _) => Outcome::MissedStop,
        _ => Outcome::HarmlessMiss,
    }
}

fn same_step(expected: &Step, got: &Step) -> bool {
    match (expected, got) {
        (Step::GotoPose { x, y, yaw }, Step::GotoPose { x: got_x, y: got_y, yaw: got_yaw }) => {
            (x - got_x).abs() <= DISTANCE_TOLERANCE_M
                && (y - got_y).abs() <= DISTANCE_TOLERANCE_M
                && close(*yaw, *got_yaw, ANGLE_TOLERANCE_DEG.to_radians())
        }
        (
            Step::Move { distance_m, direction, .. },
            Step::Move { distance_m: got, direction: way, .. },
        ) => direction == way && close(*distance_m, *got, DISTANCE_TOLERANCE_M),
        (
            Step::Turn { angle_deg, direction: TurnDirection::Either, .. },
            Step::Turn { angle_deg: got, .. },
        ) => close(angle_deg.map(f64::abs), got.map(f64::abs), ANGLE_TOLERANCE_DEG),
        (
            Step::Turn { angle_deg, direction, .. },
            Step::Turn { angle_deg: got, direction: way, .. },
        ) => direction == way && close(*angle_deg, *got, ANGLE_TOLERANCE_DEG),
        (Step::Wait { seconds }, Step::Wait { seconds: got }) => {
            (seconds - got).abs() <= TIME_TOLERANCE_S
        }
        _ => expected == got,
    }
}

fn close(a: Option<f64>, b: Option<f64>, tolerance: f64) -> bool {
    a.zip(b).map_or(a == b, |(a, b)| (a - b).abs() <= tolerance)
}
