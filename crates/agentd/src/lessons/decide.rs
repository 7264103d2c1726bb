//! Carries out a reviewer's decision, and records it as the book's next version.

use super::doubts::only_place;
use super::{Change, Deed, Item, Lesson, Origin, meaning, review};
use crate::agent::Agent;
use crate::places::edits;
use contracts::{Pose, Problem, code};
use language::{Context, Lang, Objection, Plan, Reading, Step, normal_form};
use places::Edit;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

const MAX_CHANGES: usize = 20_000;
/// A place's pose is saved to less than this.
const UNMOVED_M: f64 = 0.005;

/// `POST /v1/review`. An `item` is an id, or the sentence itself.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "do", rename_all = "snake_case", deny_unknown_fields)]
pub enum Decision {
    Accept {
        item: String,
        /// A command that the grammar understands, or for a name its place.
        #[serde(default)]
        means: Option<String>,
        /// Make it an example for the model, whose readings still need a yes.
        #[serde(default)]
        example: bool,
    },
    Dismiss {
        item: String,
    },
    Undo {
        version: usize,
    },
}

/// It goes on if the caller gives up, so that no edit is left without its version.
pub async fn decide(agent: Arc<Agent>, decision: Decision, lang: Lang) -> Result<Change, Problem> {
    tokio::spawn(async move {
        let _turn = agent.lessons.turn.lock().await;
        let book = agent.lessons.book();
        if book.changes().len() >= MAX_CHANGES && !matches!(decision, Decision::Undo { .. }) {
            return Err(code::TOO_LARGE
                .because(format!("{MAX_CHANGES} changes are the most that are kept")));
        }
        let (summary, deed) = match decision {
            Decision::Accept { item, means, example } => {
                let item = find(&agent, &item, lang).await?;
                let lang =
                    if item.origin == Origin::Suggested { lang } else { Lang::of(&item.text) };
                let lesson = lesson_of(&agent, &item, means.as_deref(), example)?;
                let meaning = meaning(&agent, lang, &lesson).map_err(refused)?;
                take_on(&agent, &lesson).await?;
                (format!("{} → {meaning}", item.text), Deed::Accept { item: item.id, lesson })
            }
            Decision::Dismiss { item } => {
                let Item { id, text, .. } = find(&agent, &item, lang).await?;
                (text, Deed::Dismiss { item: id })
            }
            Decision::Undo { version } => {
                let missing = code::NOT_FOUND
                    .because(format!("there is no version {version} that can be undone"));
                let change = book.standing().find(|it| it.version == version).ok_or(missing)?;
                if let Deed::Accept { lesson, .. } = &change.deed {
                    take_back(&agent, lesson).await?;
                }
                (change.summary.clone(), Deed::Undo { of: version })
            }
        };
        let home = agent.home.clone();
        let saved = tokio::task::spawn_blocking(move || book.extended(&home, summary, deed));
        let book = Arc::new(saved.await.map_err(unsaved)?.map_err(unsaved)?);
        agent.lessons.book.send_replace(book.clone());
        Ok(book.changes().last().expect("one was just added").clone())
    })
    .await
    .map_err(unsaved)?
}

fn unsaved(error: impl std::fmt::Display) -> Problem {
    code::OVERLOADED.because(format!("the decision was not saved: {error}"))
}

fn refused(why: impl Into<String>) -> Problem {
    code::LESSON_REFUSED.because(why)
}

async fn find(agent: &Agent, wanted: &str, lang: Lang) -> Result<Item, Problem> {
    let (items, form) = (review(agent, lang).await?.items, normal_form(wanted));
    let found = items.into_iter().find(|it| {
        it.id == wanted
            || [&it.text, &it.said].iter().any(|text| !form.is_empty() && normal_form(text) == form)
    });
    found.ok_or_else(|| code::NOT_FOUND.because(format!("{wanted:.80?} is not on the review list")))
}

fn lesson_of(
    agent: &Agent,
    item: &Item,
    means: Option<&str>,
    example: bool,
) -> Result<Lesson, Problem> {
    let (site, text) = (agent.site(), item.text.clone());
    let lesson = match means {
        None => item
            .lesson
            .clone()
            .ok_or_else(|| refused("nothing shows what it means; say so as well"))?,
        Some(_) if item.origin == Origin::Suggested => {
            return Err(refused("a suggestion is accepted as it is"));
        }
        Some(means) => {
            let reading = site.grammar.understand(means, &Context::default());
            if item.is_name {
                let place = site.grammar.called(means).pop().or(only_place(&reading).cloned());
                let place =
                    place.ok_or_else(|| refused(format!("no place is called {means:?}")))?;
                Lesson::Alias { place, name: text }
            } else if matches!(
                reading,
                Reading::Plan(_) | Reading::Stop { .. } | Reading::Question(_)
            ) {
                Lesson::Phrase { text, reading }
            } else {
                return Err(refused(format!(
                    "{means:?} is no command or question that the grammar understands"
                )));
            }
        }
    };
    match lesson {
        Lesson::Phrase { text, reading: Reading::Plan(plan) } => {
            // "Instead" and the body belonged to the moment at which it was said.
            let mut plan = Plan { replaces: false, ..plan };
            let bodies = plan.steps.iter().filter(|it| matches!(it, Step::By { .. })).count();
            plan.steps.retain(|step| bodies > 1 || !matches!(step, Step::By { .. }));
            match example {
                false => Ok(Lesson::Phrase { text, reading: Reading::Plan(plan) }),
                true if crate::model::can_answer(&plan) => Ok(Lesson::Example { text, plan }),
                true => {
                    Err(refused("a model gives only short plans of places, moves, turns and waits"))
                }
            }
        }
        _ if example => Err(refused("only a command can be an example for the model")),
        lesson => Ok(lesson),
    }
}

/// Holds the lesson to the evaluation set, and makes its edit to the places if it has one.
async fn take_on(agent: &Arc<Agent>, lesson: &Lesson) -> Result<(), Problem> {
    let (site, vetted) = (agent.site(), lesson.clone());
    let vet = move || match vetted {
        Lesson::Phrase { text, reading } => site.grammar.vet_phrase(&text, &reading),
        Lesson::Example { text, plan } => site.grammar.vet_phrase(&text, &Reading::Plan(plan)),
        Lesson::Alias { place, name } => language::vet_alias(&place, &name),
        Lesson::Move { .. } => Ok(()),
    };
    tokio::task::spawn_blocking(vet).await.map_err(unsaved)?.map_err(|objection| {
        refused(match objection {
            Objection::AlreadyUnderstood => "the grammar has its own reading of that".into(),
            Objection::HoldsAStop => {
                "it has a word for stopping, so it must never move the robot".into()
            }
            Objection::HoldsANegation => {
                "it has a negation, so it must never move the robot".into()
            }
            Objection::UnusableName => {
                "that name is a stop, means something else, or is too long".into()
            }
            Objection::Misreads(text) => {
                format!("the evaluation set would fail: {text:?} would be misread")
            }
        })
    })?;
    match lesson.clone() {
        Lesson::Alias { place, name } => edit(agent, Edit::Alias { place, name }).await,
        Lesson::Move { place, from, to } => shift(agent, place, from, to).await,
        Lesson::Phrase { .. } | Lesson::Example { .. } => Ok(()),
    }
}

async fn take_back(agent: &Arc<Agent>, lesson: &Lesson) -> Result<(), Problem> {
    crate::places::refresh(agent).await;
    match lesson.clone() {
        Lesson::Alias { place, name } if agent.site().grammar.called(&name) == [&*place] => {
            edit(agent, Edit::Unalias { name }).await
        }
        Lesson::Move { place, from, to } => shift(agent, place, to, from).await,
        _ => Ok(()),
    }
}

async fn shift(agent: &Arc<Agent>, place: String, from: Pose, to: Pose) -> Result<(), Problem> {
    let site = agent.site();
    let unmoved = site.get(&place).filter(|known| known.pose.distance_to(from) <= UNMOVED_M);
    let is_own = |name: &&String| site.grammar.called(name) == [&*place];
    let name = unmoved.and_then(|known| known.names.iter().find(is_own)).cloned();
    let name = name.ok_or_else(|| refused(format!("{place} has been moved or deleted since")))?;
    edit(agent, Edit::Teach { name, pose: Some(to), replace: true }).await
}

async fn edit(agent: &Arc<Agent>, edit: Edit) -> Result<(), Problem> {
    let robot = edits::standpoint(agent, &*agent.body(None)?).await;
    edits::edit(agent, edit, robot).await.map(drop)
}
