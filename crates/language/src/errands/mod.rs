//! Sentences that go beyond one base's trips: they look, branch, reach, dock, or name a body.
//!
//! As with trips, every word must be accounted for. Otherwise the sentence is read as if this module were not there.

mod cast;
mod docking;
mod parts;
mod recall;
mod rules;
mod things;

pub use cast::Cast;
pub(crate) use rules::load;
pub use things::{Choice, Thing};

use crate::text::tokens::{tokenise, words_in};
use crate::text::word::words;
use crate::{Clarification, Context, Grammar, MAX_CHARACTERS, MAX_STEPS};
use crate::{Plan, Question, Reading, Reason, Step};
use parts::Part;
use rules::{Match, Sentence};

#[derive(Debug, Clone, PartialEq)]
pub struct Heard {
    pub reading: Reading,
    /// The id of the body that the sentence opens by addressing. For a stop, the only one to stop.
    pub body: Option<String>,
}

impl Grammar {
    pub fn understand(&self, text: &str, context: &Context) -> Reading {
        self.hear(text, context, &Cast::default()).reading
    }

    /// Reads a sentence that may name bodies. `context` is that of the first.
    pub fn hear(&self, text: &str, context: &Context, cast: &Cast) -> Heard {
        let plain = self.trips_and_docks(text, context);
        if text.chars().nth(MAX_CHARACTERS).is_some() {
            return Heard { reading: plain, body: None };
        }
        let sentence = Sentence::new(text, Some(&self.places), Some(cast));
        let heard = (!cast.bodies.is_empty()).then(|| about_a_body(&sentence)).flatten();
        let heard = heard.or_else(|| self.with_errands(&sentence, &plain, context));
        heard.unwrap_or_else(|| {
            let misread = matches!(plain, Reading::Plan(_)) && holds_a_reach(&sentence);
            let reading = if misread { Reading::NoMotion(Reason::NotUnderstood) } else { plain };
            let recalled = recall::question(&sentence, &reading);
            Heard { reading: recalled.map_or(reading, Reading::Question), body: None }
        })
    }

    fn trips_and_docks(&self, text: &str, context: &Context) -> Reading {
        let mut reading = self.trips(text, context);
        match &mut reading {
            Reading::Plan(plan) => self.mark_docks(text, context, &mut plan.steps),
            Reading::Ask(asked) => self.mark_docks(text, context, &mut asked.draft().plan.steps),
            _ => {}
        }
        reading
    }

    fn with_errands(
        &self,
        sentence: &Sentence,
        plain: &Reading,
        context: &Context,
    ) -> Option<Heard> {
        let stops = matches!(plain, Reading::Stop { .. });
        if let Some(found) = sentence.whole("glance").filter(|_| !stops) {
            let steps = vec![Step::Look { thing: Thing::of(&found) }];
            return Some(Heard {
                reading: Reading::Plan(Plan { steps, ..Plan::default() }),
                body: None,
            });
        }
        let mut parts = parts::split(sentence, matches!(plain, Reading::Plan(_)))?;
        if let [Part::Trip(_), Part::Errand("address", found)] = &parts[..]
            && !found.has("told")
        {
            parts.swap(0, 1);
        }
        let body = match parts.first() {
            Some(Part::Errand("address", found)) => found.get("body").map(String::from),
            _ => None,
        };
        let reading = match &parts[..] {
            [] => return None,
            [Part::Errand("address", found), Part::Trip(text)] if body.is_some() => {
                self.understand(&as_command(found, text), context)
            }
            [Part::Errand("address", found), Part::Trip(_)] if !found.has("told") => return None,
            _ if stops => return None,
            parts => Builder::new(self, context).build(parts)?,
        };
        // A stop that is not plainly for one body is for all.
        let body = body.filter(|_| !matches!(reading, Reading::Stop { .. }));
        Some(Heard { reading, body })
    }
}

/// To the grammar of trips, "reach to x y z" is a pose with a heading. It must never drive a base.
fn holds_a_reach(sentence: &Sentence) -> bool {
    let mut all = (0..sentence.len()).flat_map(|at| sentence.matches("reach", at));
    all.any(|found| !found.has("needs") && !found.has("target"))
}

fn about_a_body(sentence: &Sentence) -> Option<Heard> {
    let meanings = [
        ("named_stop", Reading::Stop { emergency: false }),
        ("whereabouts", Reading::Question(Question::WhereAreYou)),
        ("charge_left", Reading::Question(Question::Battery)),
    ];
    meanings.into_iter().find_map(|(rule, reading)| {
        Some(Heard { body: sentence.whole(rule)?.get("body").map(Into::into), reading })
    })
}

/// "Send it to the door" leaves "to the door", which needs a verb.
fn as_command(address: &Match, rest: &str) -> String {
    let lacks_verb = address.has("sent") && rest.is_ascii();
    if lacks_verb { format!("go {rest}") } else { rest.into() }
}

/// Joins the parts of a sentence into one plan.
struct Builder<'a> {
    grammar: &'a Grammar,
    plan: Plan,
    /// The context of the body that is now spoken to, and where its steps begin.
    context: Context,
    own_from: usize,
    body: Option<String>,
    for_arm: bool,
    /// The one thing that a trip left open, and that trip's first step.
    asked: Option<(Clarification, usize)>,
}

impl<'a> Builder<'a> {
    fn new(grammar: &'a Grammar, context: &Context) -> Self {
        let (plan, context) = (Plan::default(), context.clone());
        Self { grammar, plan, context, own_from: 0, body: None, for_arm: false, asked: None }
    }

    fn build(mut self, parts: &[Part]) -> Option<Reading> {
        let mut opener: Option<(&str, &Match)> = None;
        for part in parts {
            match (part, opener.take()) {
                (Part::Trip(text), Some((_, found))) => self.trip(&as_command(found, text))?,
                (Part::Trip(text), None) => self.trip(text)?,
                (Part::Errand("address", _), Some(("address", _)))
                | (
                    Part::Errand("condition" | "otherwise", _),
                    Some(("condition" | "otherwise", _)),
                ) => {
                    return None;
                }
                (Part::Errand(rule @ "address", found), _) => {
                    self.address(found);
                    opener = Some((rule, found));
                }
                (Part::Errand(rule @ ("condition" | "otherwise"), found), _) => {
                    self.branch(found, *rule == "otherwise")?;
                    opener = Some((rule, found));
                }
                (Part::Errand("dock", _), _) => self.dock()?,
                (Part::Errand(rule, found), _) => {
                    (!self.for_arm || *rule == "reach").then_some(())?;
                    self.plan.steps.extend(parts::steps(rule, found)?);
                }
            }
        }
        (opener.is_none() && self.plan.steps.len() <= MAX_STEPS).then_some(())?;
        let Some((mut asked, offset)) = self.asked else { return Some(Reading::Plan(self.plan)) };
        let draft = asked.draft();
        draft.gaps.iter_mut().for_each(|gap| *gap += offset);
        draft.plan = self.plan;
        Some(Reading::Ask(asked))
    }

    fn address(&mut self, found: &Match) {
        let body = found.get("body").map(String::from);
        self.for_arm = found.get("role") == Some("arm");
        if body.is_some() && body != self.body && !self.plan.steps.is_empty() {
            (self.context, self.own_from) = (Context::default(), self.plan.steps.len());
        }
        if body != self.body {
            self.plan.steps.push(Step::By { body: body.clone() });
        }
        self.body = body;
    }

    fn dock(&mut self) -> Option<()> {
        self.trip("go and charge")?;
        let steps = &mut self.plan.steps;
        // "Go to the charger and dock" is one step.
        if matches!(&steps[..], [.., Step::Goto { place }, Step::Dock { place: dock }] if place == dock)
        {
            steps.remove(steps.len() - 2);
        }
        Some(())
    }

    fn trip(&mut self, text: &str) -> Option<()> {
        // These words reach across to the sentence's other parts, which the grammar of trips cannot see.
        let reaching = words![Before, Beforehand, Not, Skip, No, Retract, Reorder, If, Last, Again];
        let said = words_in(&tokenise(text, Some(&self.grammar.places)));
        (!self.for_arm && !said.any(reaching)).then_some(())?;
        let mut context = self.context.clone();
        let certain = self.plan.steps[self.own_from..].iter();
        let certain = certain.take_while(|step| !matches!(step, Step::If { .. }));
        let steps: Vec<Step> =
            certain.filter(|it| !matches!(it, Step::By { .. })).cloned().collect();
        let opens = steps.is_empty();
        if !opens {
            context.note_plan(&Plan { steps, ..Plan::default() });
        }
        let trip = match self.grammar.trips_and_docks(text, &context) {
            Reading::Plan(trip) => trip,
            Reading::Ask(mut asked) if self.asked.is_none() => {
                let trip = asked.draft().plan.clone();
                self.asked = Some((asked, self.plan.steps.len()));
                trip
            }
            _ => return None,
        };
        let clashes = self.plan.speed.zip(trip.speed).is_some_and(|(one, other)| one != other);
        (!clashes && (!trip.replaces || opens && self.own_from == 0)).then_some(())?;
        self.plan.speed = self.plan.speed.or(trip.speed);
        self.plan.replaces |= trip.replaces;
        self.plan.steps.extend(trip.steps);
        Some(())
    }

    /// A sentence has one condition, and perhaps its opposite.
    fn branch(&mut self, found: &Match, otherwise: bool) -> Option<()> {
        let steps = &self.plan.steps;
        let earlier: Vec<_> = steps.iter().filter(|it| matches!(it, Step::If { .. })).collect();
        let looked_for = match steps.last() {
            Some(Step::Look { thing }) => Some(thing.clone()),
            _ => None,
        };
        let (said, seen) = (Thing::of(found), !found.has("seen"));
        let step = match earlier[..] {
            [] if otherwise || found.has("follows") && looked_for.is_none() => return None,
            [] => {
                let thing = said.or(looked_for.clone().flatten())?;
                if looked_for.is_none() {
                    self.plan.steps.push(Step::Look { thing: Some(thing.clone()) });
                }
                Step::If { thing, seen }
            }
            [Step::If { thing, seen: first }] => {
                let opposite = seen != *first && said.is_none_or(|said| said == *thing);
                let mut branch = steps.iter().skip_while(|it| !matches!(it, Step::If { .. }));
                // After another look, "otherwise" could be about either.
                let looks = branch.any(|it| matches!(it, Step::Look { .. } | Step::By { .. }));
                ((otherwise || opposite) && !looks).then_some(())?;
                Step::If { thing: thing.clone(), seen: !first }
            }
            _ => return None,
        };
        self.plan.steps.push(step);
        Some(())
    }
}
