//! What a follow-up needs to know about the conversation so far.

use serde::{Deserialize, Serialize};

use crate::{Clarification, Plan, Question, Reading, Reason, Step};

/// How many visited places are remembered.
const TRAIL_LENGTH: usize = 64;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Context {
    last: Option<Plan>,
    /// The last plan did not run to its end.
    unfinished: bool,
    /// The talk has moved on, so "again" may mean something else.
    digressed: bool,
    /// The robot stood at a named place when the last plan began, and when it ended.
    began_at_place: bool,
    ended_at_place: bool,
    trail: Vec<String>,
    /// What "there" means.
    focus: Option<String>,
    pending: Option<Clarification>,
    /// The last plan docked.
    docked: bool,
    /// The last plan was more than `last` holds of it, so "again" would do something else.
    abridged: bool,
}

impl Context {
    /// Takes in a reading. A plan counts as finished until [`Context::note_unfinished`] says otherwise.
    pub fn note(&mut self, reading: &Reading) {
        self.pending = None;
        match reading {
            Reading::Plan(plan) => self.note_plan(plan),
            Reading::Stop { .. } => self.note_unfinished(),
            Reading::Ask(clarification) => {
                (self.pending, self.focus) = (Some(clarification.clone()), None)
            }
            Reading::Question(
                Question::WhereIs { place }
                | Question::DistanceTo { place }
                | Question::TimeTo { place }
                | Question::Reliability { place },
            )
            | Reading::NoMotion(Reason::Mentions { place }) => self.focus = Some(place.clone()),
            Reading::NoMotion(Reason::Thanks | Reason::Greeting | Reason::SpeedOnly(_)) => {}
            Reading::NoMotion(_) | Reading::Edit(_) => (self.digressed, self.focus) = (true, None),
            Reading::Question(_) | Reading::Confirm(_) => {}
        }
    }

    /// Takes in a plan that came from elsewhere, such as a model's suggestion that the user confirmed.
    pub fn note_plan(&mut self, plan: &Plan) {
        let as_trip = |step: &Step| match step.as_trip()? {
            // Like a return, these end somewhere without a name.
            Step::Approach { .. } | Step::Undock => Some(Step::Return),
            Step::If { .. } | Step::Reach { .. } => None,
            trip => Some(trip),
        };
        let has = |test: fn(&Step) -> bool| plan.steps.iter().any(test);
        let steps: Vec<Step> = plan.steps.iter().filter_map(as_trip).collect();
        if steps.is_empty() {
            self.pending = None;
            self.digressed |= has(|step| matches!(step, Step::Reach { .. }));
        } else {
            self.note_trips(&Plan { steps, ..*plan });
        }
        self.docked = has(|step| matches!(step, Step::Dock { .. }));
        self.abridged = plan
            .steps
            .iter()
            .any(|step| matches!(step, Step::Look { .. }) || as_trip(step) != step.as_trip());
        if has(|step| matches!(step, Step::If { .. })) {
            self.note_unfinished();
        }
    }

    pub(crate) fn docked(&self) -> bool {
        self.docked
    }

    fn note_trips(&mut self, plan: &Plan) {
        self.trail.extend(plan.steps.iter().filter_map(Context::destination));
        self.trail.dedup();
        self.trail.drain(..self.trail.len().saturating_sub(TRAIL_LENGTH));
        if let Some(place) = plan.steps.iter().rev().find_map(Context::destination) {
            self.focus = Some(place).filter(|place| !place.is_empty());
        }
        self.began_at_place = self.ended_at_place && !plan.replaces;
        let last_travel =
            plan.steps.iter().rfind(|step| !matches!(step, Step::Turn { .. } | Step::Wait { .. }));
        self.ended_at_place =
            last_travel.map_or(self.ended_at_place, |step| matches!(step, Step::Goto { .. }));
        (self.last, self.pending, self.unfinished, self.digressed) =
            (Some(plan.clone()), None, false, false);
    }

    /// The last plan was refused, failed or was stopped, so nothing may undo or extend it.
    pub fn note_unfinished(&mut self) {
        (self.unfinished, self.ended_at_place) = (true, false);
        self.trail.clear();
    }

    /// Where a step leads: a place's id, or an empty name for somewhere without one.
    pub(crate) fn destination(step: &Step) -> Option<String> {
        match step {
            Step::Goto { place } => Some(place.clone()),
            Step::GotoPose { .. } | Step::Return => Some(String::new()),
            _ => None,
        }
    }

    pub(crate) fn plan(&self) -> Option<&Plan> {
        self.last.as_ref()
    }

    /// The last plan, if "again" can only mean it. Half a relative move, done again, would overshoot.
    pub(crate) fn repeatable(&self) -> Option<&Plan> {
        let absolute = |step: &Step| {
            matches!(step, Step::Goto { .. } | Step::GotoPose { .. } | Step::Wait { .. })
        };
        self.plan()
            .filter(|_| !self.abridged)
            .filter(|plan| !self.digressed && (!self.unfinished || plan.steps.iter().all(absolute)))
    }

    pub(crate) fn finished(&self) -> Option<&Plan> {
        self.plan().filter(|_| !self.unfinished && !self.digressed)
    }

    pub(crate) fn last_step(&self) -> Option<&Step> {
        self.finished()?.steps.last()
    }

    /// Whether the last mission, or else one that starts now, began at a named place.
    pub(crate) fn began_at_a_place(&self, starts_now: bool) -> bool {
        if starts_now { self.ended_at_place } else { self.began_at_place }
    }

    pub(crate) fn trail(&self) -> &[String] {
        &self.trail
    }

    pub(crate) fn focus(&self) -> Option<&String> {
        self.focus.as_ref()
    }

    pub(crate) fn pending(&self) -> Option<&Clarification> {
        self.pending.as_ref()
    }
}
