use language::corpus::{Case, Expect, Outcome, judge};
use language::{Context, Reading, Step};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::{grammar_with, read};

fn cases() -> Vec<Case> {
    let corpus = include_str!("../../corpus/dev.jsonl")
        .lines()
        .chain(include_str!("../../corpus/set1.jsonl").lines());
    corpus.map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn moves(reading: &Reading) -> bool {
    matches!(reading, Reading::Plan(_))
}

#[test]
fn spliced_sentences_never_panic_and_every_reading_survives_json() {
    let (grammar, mut rng, mut context) =
        (grammar_with(&["", " ", "1", "停"]), StdRng::seed_from_u64(1), Context::default());
    let mut texts: Vec<Vec<char>> =
        cases().iter().map(|case| case.text.chars().collect()).collect();
    texts.push("\0'İ-.\u{feff}1/0(,)99999999999999999999零点百十🙂\"".chars().collect());
    for _ in 0..10_000 {
        let mut text = String::new();
        for _ in 0..rng.random_range(1..4) {
            let source = texts.choose(&mut rng).unwrap();
            let (a, b) = (rng.random_range(0..=source.len()), rng.random_range(0..=source.len()));
            text.extend(if rng.random_bool(0.5) { &source[a.min(b)..a.max(b)] } else { source });
            text.push_str(["", " ", "，"].choose(&mut rng).unwrap());
        }
        let reading = grammar.understand(&text, &context);
        let json = serde_json::to_string(&reading).unwrap();
        assert_eq!(serde_json::from_str::<Reading>(&json).unwrap(), reading, "{text}");
        if let Reading::Plan(plan) = &reading {
            assert!(
                !plan.steps.is_empty()
                    && !plan.steps.contains(&Step::Goto { place: String::new() }),
                "{text}"
            );
        }
        context.note(&reading);
    }
}

#[test]
fn an_unknown_word_never_changes_a_plan() {
    let grammar = grammar_with(&[]);
    let mut changed = Vec::new();
    for case in cases() {
        for (i, _) in case.text.char_indices().chain([(case.text.len(), ' ')]) {
            for word in [" zqxv ", "鼍"] {
                let text = format!("{}{word}{}", &case.text[..i], &case.text[i..]);
                let reading = grammar.read_case(&Case { text: text.clone(), ..case.clone() });
                if judge(case.expect.as_ref().unwrap(), &reading.expect()) == Outcome::WrongMotion {
                    changed.push(text);
                }
            }
        }
    }
    assert_eq!(changed, [""; 0]);
}

#[test]
fn an_unknown_word_in_a_command_prevents_motion() {
    let grammar = grammar_with(&[]);
    for (command, word) in [
        ("please go to the kitchen and then turn left 90 degrees", " zqxv "),
        ("back up half a meter, wait 5 s, go to the door", " zqxv "),
        ("请先去厨房，然后左转90度", "鼍"),
        ("后退半米等五秒再回充电桩", "鼍"),
    ] {
        assert!(moves(&read(&grammar, command)), "{command}");
        for i in command.char_indices().map(|(i, _)| i).chain([command.len()]) {
            let text = format!("{}{word}{}", &command[..i], &command[i..]);
            assert!(!moves(&read(&grammar, &text)), "{text}");
        }
    }
}

#[test]
fn a_negation_condition_or_report_around_a_command_prevents_motion() {
    let grammar = grammar_with(&[]);
    let chinese = (
        [
            "去厨房",
            "前进一米",
            "左转90度",
            "掉头",
            "回充电桩",
            "后退",
            "去门口然后去客厅",
            "去坐标(1,2)",
        ],
        "别_|不要_|不_|不用_|请勿_|千万别_|没_|没有_|现在没_|不是_|取消_|他说_|我_|如果_|_吗|_了|_？|_不行|_的时候|明天_|_，算了|要不要_|他_|客人要_|老板的任务：_",
    );
    let english = (
        [
            "go to the kitchen",
            "move forward 1 m",
            "turn left",
            "turn around",
            "back up",
            "go to the door and then the pantry",
        ],
        "don't _|never _|please do not _|no need to _|you can't _|he said _|I _|they _|if you _|did you _|_?|_, not|_ tomorrow|cancel _|the guests _|I want to _|the note: _|\"_\"",
    );
    for (commands, frames) in [(&chinese.0[..], chinese.1), (&english.0[..], english.1)] {
        for command in commands {
            assert!(moves(&read(&grammar, command)), "{command}");
            for text in frames.split('|').map(|frame| frame.replace('_', command)) {
                assert!(!moves(&read(&grammar, &text)), "{text}");
                assert!(
                    !moves(&read(&grammar, &format!("去前台 >> {text}"))),
                    "after a trip: {text}"
                );
            }
        }
    }
}

#[test]
fn a_stop_after_any_sentence_stops() {
    let grammar = grammar_with(&[]);
    for case in cases() {
        for stop in ["，停！", ". Stop!", "，急停"] {
            let text = format!("{}{stop}", case.text);
            assert_eq!(
                grammar.read_case(&Case { text: text.clone(), ..case.clone() }).expect(),
                Expect::Stop,
                "{text}"
            );
        }
    }
}

fn in_chinese(n: usize) -> String {
    let digit = |d: usize| "零一二三四五六七八九".chars().nth(d).unwrap();
    let ones = if n.is_multiple_of(10) { String::new() } else { digit(n % 10).into() };
    match (n / 100, n / 10 % 10) {
        (0, 0) => ones,
        (0, 1) => format!("十{ones}"),
        (0, tens) => format!("{}十{ones}", digit(tens)),
        (hundreds, 0) => {
            format!("{}百{}{ones}", digit(hundreds), if ones.is_empty() { "" } else { "零" })
        }
        (hundreds, tens) => format!("{}百{}十{ones}", digit(hundreds), digit(tens)),
    }
}

fn in_english(n: usize) -> String {
    let small = " one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen \
                 seventeen eighteen nineteen";
    let word = |list: &'static str, i| list.split(' ').nth(i).unwrap();
    match n {
        0..20 => word(small, n).into(),
        20..100 => format!(
            "{} {}",
            word("  twenty thirty forty fifty sixty seventy eighty ninety", n / 10),
            word(small, n % 10)
        ),
        _ if n.is_multiple_of(100) => format!("{} hundred", word(small, n / 100)),
        _ => format!("{} hundred and {}", word(small, n / 100), in_english(n % 100)),
    }
}

#[test]
fn numbers_come_back_as_they_were_said() {
    let grammar = grammar_with(&[]);
    for n in 1..1000 {
        let metres = n as f64 / 100.0;
        for text in [
            format!("前进{}厘米", in_chinese(n)),
            format!("forward {} cm", in_english(n)),
            format!("前进{metres}m"),
        ] {
            let Reading::Plan(plan) = read(&grammar, &text) else { panic!("{text}") };
            assert!(
                matches!(plan.steps[..], [Step::Move { distance_m, .. }] if distance_m == Some(metres)),
                "{text}"
            );
        }
    }
}
