//! What must be durable before what. Nothing is dispatched or announced until its batch is.

use crate::action::Stage;
use crate::{Effect, Gate, Instruction, Permit, verify};
use contracts::{Entry, Event, Now, Problem, Receipt, code};
use std::{mem, sync::Arc};

/// Entries for one commit, and what waits on them.
#[derive(Default)]
pub struct Batch {
    entries: Vec<Entry>,
    pub(crate) then: Vec<Then>,
}

pub(crate) enum Then {
    Dispatch(String),
    Announce(Arc<Receipt>),
}

impl Batch {
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }
}

impl Gate {
    pub(crate) fn record(&mut self, event: Event, now: Now) {
        self.unwritten.entries.push(Entry { at: now.wall, event });
    }

    pub fn record_episode(&mut self, action_id: String, sha256: String, now: Now) {
        self.record(Event::Episode { action_id, sha256 }, now);
    }

    pub fn has_unwritten(&self) -> bool {
        !self.unwritten.entries.is_empty()
    }

    /// The shell gives each batch back, committed or failed, before it takes the next.
    pub fn take_batch(&mut self) -> Option<Batch> {
        self.has_unwritten().then(|| mem::take(&mut self.unwritten))
    }

    pub fn committed(&mut self, batch: Batch, now: Now) {
        self.write_failure = None;
        for then in batch.then {
            match then {
                Then::Dispatch(action_id) => self.dispatch(&action_id, now),
                Then::Announce(receipt) => {
                    self.actions.remove(&receipt.action_id);
                    self.effects.push_back(Effect::Announce(receipt));
                }
            }
        }
    }

    /// Stops everything and refuses new work. The batch is kept, to be tried again.
    pub fn commit_failed(&mut self, mut batch: Batch, cause: &str, now: Now) {
        batch.entries.append(&mut self.unwritten.entries);
        batch.then.append(&mut self.unwritten.then);
        self.unwritten = batch;
        let message = format!("The ledger cannot be written: {cause}.");
        let problem = code::LEDGER_UNAVAILABLE.because(message);
        self.halt_all(&problem, now);
        self.write_failure = Some(problem);
    }

    /// Stops everything, and refuses new work for the rest of this run.
    pub fn close(&mut self, cause: Problem, now: Now) {
        self.halt_all(&cause, now);
        self.closed.get_or_insert(cause);
    }

    pub fn refusing(&self) -> Option<&Problem> {
        self.write_failure.as_ref().or(self.closed.as_ref())
    }

    fn dispatch(&mut self, action_id: &str, now: Now) {
        // A lease or a deadline may have run out during the commit.
        self.expire(action_id, now);
        let Some(action) = self.actions.get_mut(action_id) else { return };
        let Stage::Starting(released) = &action.stage else { return };
        let checked = released.checked.clone();
        action.stage = Stage::Running { released: released.clone(), halted: None };
        if checked.mode.touches_body() {
            let permit =
                Permit::issue(action.submission.clone(), checked, action.requested, now.moment);
            let body_id = permit.body_id().to_owned();
            self.instruct(&body_id, Instruction::Dispatch(Box::new(permit)));
            self.supervise(&body_id, now);
        } else {
            let observation = verify::without_a_body(&checked, action.recording.take());
            self.conclude(action_id, &observation, now);
        }
    }
}
