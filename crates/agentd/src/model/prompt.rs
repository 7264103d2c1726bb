//! What a model is asked, and how its answer is checked.

use language::{
    Lang, Manner, MoveDirection, PlaceNames, Plan, Reading, Reason, Step, TurnDirection,
};
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};
use std::collections::HashSet;

const MAX_STEPS: usize = 5;
/// A larger site is narrowed to the places whose names look most like the sentence.
const MAX_PLACES: usize = 60;
/// Of the examples that a reviewer accepted, those most like the sentence are shown.
const MAX_TAUGHT: usize = 8;
/// How many opening braces of a wordy answer are tried as the start of its JSON.
const MAX_STARTS: usize = 32;
const ACTIONS: [&str; 8] =
    ["unknown", "goto", "forward", "backward", "left", "right", "wait", "stop"];

const INSTRUCTIONS: &str = r#"You read what a person says to a wheeled robot, in Chinese or English. Answer with JSON only:
{"steps":[{"action":ACTION,"place":PLACE,"amount":NUMBER}]}
ACTION is goto (needs a place), forward or backward (amount in metres), left or right (amount in degrees), wait (amount in seconds), stop, or unknown.
PLACE is an id from the list below, or "" for any action but goto. The amount is positive, or 0 when none was given.
Answer unknown unless the person is clearly telling this robot to do these things now: for questions, negations, conditions, stories, other devices, and places that are not listed.
Places:"#;

const EXAMPLES: [(&str, &str, f64); 4] = [
    ("play some jazz", "unknown", 0.0),
    ("scoot ahead a couple of metres", "forward", 2.0),
    ("明天会下雨吗", "unknown", 0.0),
    ("往右手边偏个三十度", "right", 30.0),
];

/// Examples that are filled in with the site's own places.
const TRIPS: [&str; 2] = ["麻烦你溜达到{}那头", "time you trundled over to the {}"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Answer {
    steps: Vec<AnswerStep>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AnswerStep {
    action: String,
    place: Option<String>,
    amount: Option<f64>,
}

pub struct Prompt<'a> {
    pub messages: Vec<Value>,
    pub schema: Box<RawValue>,
    places: Vec<&'a PlaceNames>,
}

impl<'a> Prompt<'a> {
    pub fn new(
        text: &str,
        history: &[String],
        places: &'a [PlaceNames],
        taught: &[(&str, &Plan)],
    ) -> Self {
        let places = likeliest(text, places);
        let listed =
            places.iter().map(|place| format!("\n{}: {}", place.id, place.names.join(", ")));
        let system = INSTRUCTIONS.to_owned() + &listed.collect::<String>();
        let mut messages = vec![json!({"role": "system", "content": system})];
        let fixed =
            EXAMPLES.map(|(said, action, amount)| (said.into(), vec![(action, "", amount)]));
        let trips =
            TRIPS.iter().zip([places.first(), places.last()]).filter_map(|(words, place)| {
                let PlaceNames { id, names } = place?;
                let name = names.iter().find(|name| Lang::of(name) == Lang::of(words));
                Some((words.replace("{}", name.or(names.first())?), vec![("goto", &**id, 0.0)]))
            });
        let is_listed =
            |(_, id, _): &Example| id.is_empty() || places.iter().any(|it| it.id == *id);
        let taught = most_alike(text, taught, MAX_TAUGHT, |(said, _)| vec![*said]).into_iter();
        let taught = taught.filter_map(|(said, plan)| Some((said.to_string(), as_answer(plan)?)));
        let taught = taught.filter(|(_, steps)| steps.iter().all(is_listed));
        for (said, steps) in fixed.into_iter().chain(trips).chain(taught) {
            let step = |(action, place, amount): &Example| {
                format!(r#"{{"action":"{action}","place":{},"amount":{amount}}}"#, json!(place))
            };
            let steps = steps.iter().map(step).collect::<Vec<_>>().join(",");
            messages.push(json!({"role": "user", "content": said}));
            messages
                .push(json!({"role": "assistant", "content": format!(r#"{{"steps":[{steps}]}}"#)}));
        }
        let content = match history {
            [] => text.to_owned(),
            _ => format!("Said earlier, and already dealt with: {}\nNow: {text}", json!(history)),
        };
        messages.push(json!({"role": "user", "content": content}));
        Self { messages, schema: schema(&places), places }
    }

    /// The error is a sentence for the model's next try.
    pub fn read(&self, content: &str) -> Result<Reading, String> {
        let Answer { steps } = serde_json::from_value(first_object(content)?)
            .map_err(|error| error.to_string().chars().take(200).collect::<String>())?;
        if steps.len() > MAX_STEPS {
            return Err(format!("there may be {MAX_STEPS} steps at most"));
        }
        let has = |action| steps.iter().any(|step| step.action == action);
        if steps.first().is_some_and(|step| step.action == "stop") {
            return Ok(Reading::Stop { emergency: false });
        }
        // Part of a command is another command.
        if steps.is_empty() || has("unknown") {
            return Ok(Reading::NoMotion(Reason::NotUnderstood));
        }
        // Every step ends at rest anyway.
        let steps = steps.iter().take_while(|step| step.action != "stop");
        let steps = steps.map(|step| self.step(step)).collect::<Result<_, _>>()?;
        Ok(Reading::Plan(Plan { steps, ..Plan::default() }))
    }

    fn step(&self, step: &AnswerStep) -> Result<Step, String> {
        let amount = step.amount.filter(|amount| *amount != 0.0);
        if amount.is_some_and(|amount| amount < 0.0) {
            return Err("an amount is never negative; the action gives the direction".into());
        }
        let manner = Manner::default();
        let signed = |sign: f64| amount.map(|amount| sign * amount);
        let drive = |direction, sign| Step::Move { distance_m: signed(sign), direction, manner };
        let turn = |direction, sign| Step::Turn { angle_deg: signed(sign), direction, manner };
        Ok(match step.action.as_str() {
            "goto" => match self.places.iter().find(|place| Some(&place.id) == step.place.as_ref())
            {
                Some(place) => Step::Goto { place: place.id.clone() },
                None => return Err("goto needs a place id from the list; else say unknown".into()),
            },
            "forward" => drive(MoveDirection::Forward, 1.0),
            "backward" => drive(MoveDirection::Backward, -1.0),
            "left" => turn(TurnDirection::Left, 1.0),
            "right" => turn(TurnDirection::Right, -1.0),
            "wait" => Step::Wait { seconds: amount.ok_or("wait needs an amount in seconds")? },
            _ => return Err(format!("the action must be one of {}", ACTIONS.join(", "))),
        })
    }
}

/// As text, because servers that constrain output keep the schema's order of fields, and the
/// action has to be chosen first.
fn schema(places: &[&PlaceNames]) -> Box<RawValue> {
    let ids: Vec<&str> = [""].into_iter().chain(places.iter().map(|place| &*place.id)).collect();
    let (actions, ids) = (json!(ACTIONS), json!(ids));
    let step = format!(
        r#"{{"type":"object","properties":{{"action":{{"type":"string","enum":{actions}}},
        "place":{{"type":"string","enum":{ids}}},"amount":{{"type":"number"}}}},
        "required":["action","place","amount"],"additionalProperties":false}}"#
    );
    let schema = format!(
        r#"{{"type":"object","properties":{{"steps":{{"type":"array","minItems":1,
        "maxItems":{MAX_STEPS},"items":{step}}}}},"required":["steps"],"additionalProperties":false}}"#
    );
    RawValue::from_string(schema).expect("the schema is JSON")
}

/// An action, its place and its amount.
type Example<'a> = (&'static str, &'a str, f64);

/// Whether a model's answer could say this.
pub fn can_answer(plan: &Plan) -> bool {
    as_answer(plan).is_some()
}

fn as_answer(plan: &Plan) -> Option<Vec<Example<'_>>> {
    fn example(step: &Step) -> Option<Example<'_>> {
        let (action, amount) = match *step {
            Step::Goto { ref place } => return Some(("goto", place, 0.0)),
            Step::Move { manner, .. } | Step::Turn { manner, .. }
                if manner != Manner::default() =>
            {
                return None;
            }
            Step::Move { distance_m, direction: MoveDirection::Forward, .. } => {
                ("forward", distance_m)
            }
            Step::Move { distance_m, .. } => ("backward", distance_m),
            Step::Turn { angle_deg, direction: TurnDirection::Right, .. } => ("right", angle_deg),
            Step::Turn { angle_deg, .. } => ("left", angle_deg),
            Step::Wait { seconds } => ("wait", Some(seconds)),
            _ => return None,
        };
        Some((action, "", amount.map_or(0.0, f64::abs)))
    }
    let fits = plan.steps.len() <= MAX_STEPS && plan.speed.is_none();
    plan.steps.iter().map(example).collect::<Option<_>>().filter(|_| fits)
}

fn likeliest<'a>(text: &str, places: &'a [PlaceNames]) -> Vec<&'a PlaceNames> {
    most_alike(text, places, MAX_PLACES, |place| place.names.iter().map(String::as_str).collect())
}

/// All of them, or else the `most` whose wording shares the most pairs of letters with `text`.
fn most_alike<'a, T>(
    text: &str,
    all: &'a [T],
    most: usize,
    wordings: fn(&'a T) -> Vec<&'a str>,
) -> Vec<&'a T> {
    fn pairs(text: &str) -> impl Iterator<Item = (char, char)> {
        let letters = || text.chars().flat_map(char::to_lowercase);
        letters().zip(letters().skip(1))
    }
    let mut all: Vec<_> = all.iter().collect();
    if all.len() > most {
        let said: HashSet<_> = pairs(text).collect();
        let shared = |wording: &str| pairs(wording).filter(|pair| said.contains(pair)).count();
        all.sort_by_cached_key(|it| std::cmp::Reverse(wordings(it).into_iter().map(shared).max()));
        all.truncate(most);
    }
    all
}

/// Finds the JSON among reasoning, a preamble and code fences.
fn first_object(content: &str) -> Result<Value, String> {
    let answer = content.rsplit("</think>").next().unwrap_or(content);
    let object_at = |(start, _)| {
        serde_json::Deserializer::from_str(&answer[start..]).into_iter::<Value>().next()?.ok()
    };
    let mut objects = answer.match_indices('{').take(MAX_STARTS).filter_map(object_at);
    let found = objects.find(|object| object.get("steps").is_some());
    found.ok_or_else(|| r#"it holds no complete JSON object with "steps""#.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(content: &str) -> Result<Value, String> {
        let places = [PlaceNames { id: "door".into(), names: vec!["门口".into()] }];
        Prompt::new("", &[], &places, &[]).read(content).map(|reading| json!(reading.expect()))
    }

    fn steps(steps: &str) -> Result<Value, String> {
        read(&format!(r#"{{"steps":[{steps}]}}"#))
    }

    #[test]
    fn finds_the_answer_in_fences_preambles_and_reasoning() {
        let answer = r#"{"steps":[{"action":"goto","place":"door","amount":0}]}"#;
        let musing = r#"<think>{"steps":[{"action":"left"}]}</think>"#;
        for (before, after) in [("```json\n", "\n```"), ("Sure {ok}! ", " {}"), (musing, "")] {
            let plan = json!({"kind": "plan", "steps": [{"do": "goto", "place": "door"}]});
            assert_eq!(read(&format!("{before}{answer}{after}")), Ok(plan));
        }
    }

    #[test]
    fn the_action_gives_the_sign() {
        let plan = steps(r#"{"action":"backward","amount":2},{"action":"right","amount":30}"#);
        let plan = plan.unwrap();
        assert_eq!(plan["steps"][0]["distance_m"], -2.0);
        assert_eq!(plan["steps"][1]["angle_deg"], -30.0);
    }

    #[test]
    fn one_unknown_step_makes_the_whole_unknown() {
        let answer = steps(r#"{"action":"goto","place":"door"},{"action":"unknown"}"#);
        assert_eq!(answer, Ok(json!({"kind": "no_motion"})));
    }

    #[test]
    fn says_what_is_wrong_with_an_answer() {
        for (answer, fault) in [
            (r#"{"action":"goto","place":"moon"}"#, "place id"),
            (r#"{"action":"fly"}"#, "one of"),
            (r#"{"action":"forward","amount":-1}"#, "negative"),
            (r#"{"action":"forward","metres":1}"#, "metres"),
            (r#"{"action":"wait"}"#, "seconds"),
            (r#"{"action":"left""#, "no complete JSON"),
            (&[r#"{"action":"left"}"#; 6].join(","), "at most"),
        ] {
            assert!(steps(answer).unwrap_err().contains(fault), "{answer}");
        }
    }

    #[test]
    fn a_large_site_is_narrowed_to_the_places_that_may_be_meant() {
        let place = |n| PlaceNames { id: format!("p{n}"), names: vec![format!("Shelf {n}")] };
        let places: Vec<_> = (0..5000).map(place).collect();
        let kept = likeliest("over by shelf 4321 please", &places);
        assert_eq!((kept.len(), kept[0].id.as_str()), (MAX_PLACES, "p4321"));
    }
}
