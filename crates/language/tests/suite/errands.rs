use language::{Aim, Cast, Choice, Context, Heard, PlaceNames, Reading, Step, Thing};

use crate::grammar_with;

fn cast() -> Cast {
    let named = |(id, names): (&str, [&str; 2])| PlaceNames {
        id: id.into(),
        names: names.map(Into::into).into(),
    };
    let bodies = [("r1", ["一号车", "robot 1"]), ("r2", ["二号车", "robot 2"])];
    Cast::new(bodies.map(named), Vec::new(), [named(("bin", ["料箱", "bin"]))])
}

fn hear(conversation: &str) -> Heard {
    let (grammar, cast, mut context) = (grammar_with(&[]), cast(), Context::default());
    let hear = |text| {
        let heard = grammar.hear(text, &context, &cast);
        context.note(&heard.reading);
        heard
    };
    conversation.split(" >> ").map(hear).collect::<Vec<_>>().pop().unwrap()
}

fn name(thing: &Thing) -> String {
    thing.colour.iter().chain([&thing.kind]).map(|word| format!(" {word}")).collect()
}

fn brief(step: &Step) -> String {
    match step {
        Step::Goto { place } => place.clone(),
        Step::Look { thing } => format!("look{}", thing.as_ref().map(name).unwrap_or_default()),
        Step::If { thing, seen } => {
            format!("{}{}", if *seen { "if" } else { "unless" }, name(thing))
        }
        Step::Approach { thing, choice: Some(choice) } => {
            format!("approach{} {choice:?}", name(thing))
        }
        Step::Approach { thing, .. } => format!("approach{}", name(thing)),
        Step::Reach { target: Aim::Named(id), .. } => format!("reach {id}"),
        Step::Reach { target: Aim::Point(at), payload_kg } => {
            format!("reach {at:?}{}", payload_kg.map(|kg| format!(" {kg}")).unwrap_or_default())
        }
        Step::By { body } => format!("by {}", body.as_deref().unwrap_or("any")),
        other => serde_json::json!(other)["do"].as_str().unwrap().into(),
    }
}

fn rows() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("../data/errands.txt").lines().filter_map(|row| row.split_once(" => "))
}

#[test]
fn errands_read_as_the_table_says() {
    let read = |said| {
        let Heard { reading, body } = hear(said);
        let reading = match reading {
            Reading::Plan(plan) => plan.steps.iter().map(brief).collect::<Vec<_>>().join("; "),
            Reading::Stop { .. } => "stop".into(),
            Reading::Question(question) if body.is_some() => format!("{question:?}"),
            _ => "none".into(),
        };
        body.map(|id| id + ": ").unwrap_or_default() + &reading
    };
    let all = rows().map(|(said, expected)| (said, expected, read(said)));
    assert_eq!(all.filter(|(_, expected, got)| expected != got).collect::<Vec<_>>(), []);
}

#[test]
fn a_negation_or_a_report_before_an_errand_prevents_it() {
    let is_errand =
        |said: &&str| !said.contains(">>") && matches!(hear(said).reading, Reading::Plan(_));
    let simple = rows().filter(|(_, expected)| !expected.contains(';')).map(|(said, _)| said);
    for said in simple.filter(is_errand) {
        let openings = if said.is_ascii() { ["don't ", "he said "] } else { ["不要", "他说"] };
        for text in openings.map(|opening| format!("{opening}{said}")) {
            assert!(!matches!(hear(&text).reading, Reading::Plan(_)), "{text}");
        }
    }
}

#[test]
fn labels_and_answers_are_read() {
    let red_cup = Thing { kind: "cup".into(), colour: Some("red".into()) };
    for label in ["red cup", "Red_Cup", "cup:red", "red mug 2"] {
        assert_eq!(Thing::labelled(label).as_ref(), Some(&red_cup), "{label}");
    }
    assert_eq!(Thing::labelled("hot dog"), None);
    assert!(!red_cup.covers(&Thing::labelled("cup").unwrap()));
    for (text, choice) in [
        ("第二个", Some(Choice::Nth(2))),
        ("the first one", Some(Choice::Nth(1))),
        ("the second", Some(Choice::Nth(2))),
        ("左边那个", Some(Choice::Left)),
        ("the nearer one, please", Some(Choice::Nearest)),
        ("not the first", None),
        ("turn left", None),
    ] {
        assert_eq!(Choice::read(text), choice, "{text}");
    }
    assert_eq!(cast().named("二号车吧").as_deref(), Some("r2"));
    assert_eq!(cast().named("not robot 2"), None);
}
