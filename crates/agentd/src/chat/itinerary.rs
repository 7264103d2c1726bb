//! From a plan to its legs: each step goes to a body that can do it, and a docked base undocks before it drives.

use super::sight;
use super::steps::{DOCK, MOVE, NAVIGATE, OBSERVE, Planner, REACH, TURN, UNDOCK, Work};
use crate::wording::{self, phrase};
use contracts::MAX_MISSION_STEPS;
use language::{Choice, Plan, Speed, Step, Thing};

#[derive(Debug, Default)]
pub struct Prepared {
    pub legs: Vec<Leg>,
    /// What was changed from the request.
    pub notes: Vec<String>,
}

/// One action or wait.
#[derive(Debug)]
pub struct Leg {
    pub label: String,
    /// The id of the place that it goes to.
    pub place: Option<String>,
    pub work: Work,
    pub role: Role,
    /// Which of the crew does it, and which step of the plan it serves.
    pub member: usize,
    pub step: usize,
    /// It runs only if this thing was seen, or was not.
    pub only_if: Option<(Thing, bool)>,
    /// The leg before it had to be tried again.
    pub begins_stretch: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Role {
    Plain,
    /// What is seen is told.
    Look(Option<Thing>),
    /// What is seen gives the goal of the next `Beside`.
    Find(Thing, Option<Choice>),
    Beside,
}

pub fn capability_for(step: &Step) -> Option<&'static str> {
    Some(match step {
        Step::Goto { .. } | Step::GotoPose { .. } | Step::Return => NAVIGATE,
        Step::Move { .. } => MOVE,
        Step::Turn { .. } => TURN,
        Step::Dock { .. } => DOCK,
        Step::Undock => UNDOCK,
        Step::Look { .. } | Step::Approach { .. } => OBSERVE,
        Step::Reach { .. } => REACH,
        Step::Wait { .. } | Step::If { .. } | Step::By { .. } => return None,
    })
}

/// Checks every step before any moves. `crew[0]` is the body spoken to. The error is the reply.
pub fn prepare(crew: &mut [Planner], plan: &Plan) -> Result<Prepared, String> {
    let lang = crew[0].lang;
    let too_many = || {
        let why = phrase!(lang, "plan.too_many", limit = MAX_MISSION_STEPS);
        phrase!(lang, "plan.refused", why = why)
    };
    let starts: Vec<_> = crew.iter().map(|member| member.pose).collect();
    let (mut prepared, mut named, mut member) = (Prepared::default(), None, 0);
    let (mut only_if, mut at_fork) = (None, None);
    let several = plan.steps.iter().filter(|step| !matches!(step, Step::By { .. })).count() > 1;
    let mut number = 0;
    for (index, step) in plan.steps.iter().enumerate() {
        match step {
            Step::By { body } => named = body.as_deref(),
            Step::If { thing, seen } => {
                only_if = Some((thing.clone(), *seen));
                // Each branch sets out from the fork.
                let now = || crew.iter().map(|it| (it.pose, it.docked)).collect::<Vec<_>>();
                let fork = at_fork.get_or_insert_with(now).clone();
                crew.iter_mut().zip(fork).for_each(|(it, then)| (it.pose, it.docked) = then);
            }
            _ => {
                number += 1;
                let refuse = |why| {
                    let key = if several { "plan.refused_step" } else { "plan.refused" };
                    phrase!(lang, key, number = number, why = why)
                };
                member = assign(crew, step, named, member).map_err(refuse)?;
                let drives_next = plan.steps.get(index + 1).is_some_and(drives);
                if *step == Step::Undock && drives_next {
                    continue;
                }
                let legs = legs(&mut crew[member], step, plan.speed, &mut prepared.notes);
                let has_twin = |id| crew.iter().filter(|it| it.has(id)).count() > 1;
                for (mut label, work, role) in legs.map_err(refuse)? {
                    if capability_for(step).is_some_and(has_twin) {
                        label = phrase!(lang, "step.by", step = label, body = crew[member].name);
                    }
                    if let Some((thing, seen)) = &only_if {
                        let key = if *seen { "step.if_seen" } else { "step.if_unseen" };
                        label = phrase!(lang, key, step = label, thing = sight::name(lang, thing));
                    }
                    let only_if = only_if.clone();
                    let is_trip =
                        matches!(&work, Work::Act { step, .. } if step.capability_id == NAVIGATE);
                    let place = match step {
                        Step::Goto { place } if is_trip => Some(place.clone()),
                        _ => None,
                    };
                    prepared.legs.push(Leg {
                        label,
                        place,
                        work,
                        role,
                        member,
                        step: index,
                        only_if,
                        begins_stretch: false,
                    });
                }
                if drives(step) || matches!(step, Step::Dock { .. }) {
                    crew[member].origin = starts[member];
                }
            }
        }
        if prepared.legs.len() > MAX_MISSION_STEPS {
            return Err(too_many());
        }
    }
    Ok(prepared)
}

fn drives(step: &Step) -> bool {
    matches!(step, Step::Approach { .. })
        || matches!(capability_for(step), Some(NAVIGATE | MOVE | TURN))
}

fn assign(
    crew: &[Planner],
    step: &Step,
    named: Option<&str>,
    last: usize,
) -> Result<usize, String> {
    let lang = crew[0].lang;
    if let Some(id) = named {
        let found = crew.iter().position(|member| member.id == id);
        return found.ok_or_else(|| phrase!(lang, "plan.no_body", body = id));
    }
    let Some(capability) = capability_for(step) else { return Ok(last) };
    let able: Vec<usize> = (0..crew.len()).filter(|at| crew[*at].has(capability)).collect();
    match able[..] {
        [] | [0, ..] => Ok(0),
        [only] => Ok(only),
        _ => {
            let names = wording::list(lang, able.iter().map(|at| &crew[*at].name));
            Err(phrase!(lang, "plan.name_body", bodies = names))
        }
    }
}

fn legs(
    planner: &mut Planner,
    step: &Step,
    speed: Option<Speed>,
    notes: &mut Vec<String>,
) -> Result<Vec<(String, Work, Role)>, String> {
    let mut steps = Vec::new();
    if let Step::Approach { thing, choice } = step {
        steps.push((Step::Look { thing: Some(thing.clone()) }, Role::Find(thing.clone(), *choice)));
    }
    if drives(step) && planner.docked && planner.has(UNDOCK) {
        steps.push((Step::Undock, Role::Plain));
    }
    let role = match step {
        Step::Look { thing } => Role::Look(thing.clone()),
        Step::Approach { .. } => Role::Beside,
        _ => Role::Plain,
    };
    let leg =
        |(step, role)| planner.step(&step, speed, notes).map(|(label, work)| (label, work, role));
    steps.into_iter().chain([(step.clone(), role)]).map(leg).collect()
}
