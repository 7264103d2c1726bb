use language::corpus::{Case, Expect, Outcome, evaluation_set, judge};
use language::{Reading, Step};

use crate::{grammar_with, read};

fn misses(cases: Vec<Case>) -> Vec<(String, Outcome)> {
    let grammar = grammar_with(&[]);
    assert!(!cases.is_empty());
    let outcome =
        |case: &Case| judge(case.expect.as_ref().unwrap(), &grammar.read_case(case).expect());
    cases
        .iter()
        .map(|case| (case.text.clone(), outcome(case)))
        .filter(|(_, o)| *o != Outcome::Exact)
        .collect()
}

#[test]
fn the_corpora_are_exact_but_for_the_listed_harmless_misses() {
    let known = include_str!("../data/harmless-misses.txt").lines();
    let known: Vec<_> = known.map(|text| (text.to_string(), Outcome::HarmlessMiss)).collect();
    assert_eq!(misses(evaluation_set().collect()), known);
}

#[test]
#[ignore = "needs ../shared"]
fn sentences_for_other_assistants_move_nothing() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/language/public-zh.jsonl");
    let corpus = std::fs::read_to_string(path).unwrap();
    assert_eq!(
        misses(corpus.lines().map(|line| serde_json::from_str(line).unwrap()).collect()),
        []
    );
}

/// A plan in the notation of `sentences.txt`.
fn brief(reading: &Reading) -> String {
    let amount =
        |amount: &Option<f64>| amount.map_or(String::new(), |amount| format!(" {}", amount.abs()));
    let step = |step: &Step| match step {
        Step::Goto { place } => place.clone(),
        Step::GotoPose { x, y, yaw } => format!("pose {x} {y}{}", amount(yaw)),
        Step::Move { distance_m, direction, .. } => {
            format!("{direction:?}{}", amount(distance_m)).to_lowercase()
        }
        Step::Turn { angle_deg, direction, .. } => {
            format!("{direction:?}{}", amount(angle_deg)).to_lowercase()
        }
        Step::Wait { seconds } => format!("wait {seconds}"),
        Step::Return => "return".into(),
        other => format!("{other:?}"),
    };
    match reading.expect() {
        Expect::Plan { steps } => steps.iter().map(step).collect::<Vec<_>>().join("; "),
        Expect::Stop => "stop".into(),
        Expect::NoMotion => "none".into(),
    }
}

#[test]
fn sentences_read_as_the_table_says() {
    let grammar = grammar_with(&[]);
    let rows = include_str!("../data/sentences.txt").lines().filter(|line| !line.starts_with('#'));
    let wrong: Vec<_> = rows
        .map(|row| row.split_once(" => ").unwrap())
        .map(|(said, expected)| (said, expected, brief(&read(&grammar, said))))
        .filter(|(_, expected, got)| expected != got)
        .collect();
    assert_eq!(wrong, []);
}

#[test]
fn any_name_can_be_a_place_and_none_hides_a_stop() {
    let names = [
        "stop",
        "停",
        "停车",
        "bus stop",
        "please stop",
        "急停区",
        "left",
        "前进",
        "2",
        "lab",
        "lab 2",
        "lab 21",
        "别动",
        "wait",
    ];
    let grammar = grammar_with(&names);
    for name in names {
        assert_eq!(brief(&read(&grammar, &format!("go to {name}"))), name);
        assert_eq!(
            brief(&read(&grammar, &format!("去{name}，然后去厨房"))),
            format!("{name}; kitchen")
        );
    }
    for stop in [
        "stop",
        "停",
        "停车",
        "please stop",
        "别动",
        "wait",
        "I need you to stop",
        "time to stop",
        "come on stop",
        "go stop",
    ] {
        assert_eq!(brief(&read(&grammar, stop)), "stop", "{stop}");
    }
    assert_eq!(brief(&read(&grammar, "turn left 90, 前进2米")), "left 90; forward 2");
}

#[test]
fn judging_tells_harm_from_harmless_misses() {
    let turn = |angle: f64, direction: &str| {
        format!(
            r#"{{"kind":"plan","steps":[{{"do":"turn","angle_deg":{angle},"direction":"{direction}"}}]}}"#
        )
    };
    let (stop, none) = (r#"{"kind":"stop"}"#.to_string(), r#"{"kind":"no_motion"}"#.to_string());
    for (expected, got, outcome) in [
        (turn(90.0, "left"), turn(90.4, "left"), Outcome::Exact),
        (turn(90.0, "left"), turn(91.0, "left"), Outcome::WrongMotion),
        (turn(180.0, "either"), turn(-180.0, "right"), Outcome::Exact),
        (turn(180.0, "left"), turn(180.0, "either"), Outcome::WrongMotion),
        (turn(90.0, "left"), stop.clone(), Outcome::HarmlessMiss),
        (stop.clone(), turn(90.0, "left"), Outcome::WrongMotion),
        (stop, none, Outcome::MissedStop),
    ] {
        let parse = |json: &str| serde_json::from_str(json).unwrap();
        assert_eq!(judge(&parse(&expected), &parse(&got)), outcome, "{expected} {got}");
    }
}
