//! Which action an envelope may follow up. A retry is released like any other action; this only
//! refuses one that would undo a person's decision.

use crate::BodyState;
use contracts::{FinalState, Moment, Problem, Receipt, code};

pub(crate) struct Retryable {
    action_id: String,
    requested: Moment,
}

impl Retryable {
    /// What may be followed up once the body's action has ended.
    pub fn after(before: Option<Self>, ended: &Receipt, requested: Moment) -> Option<Self> {
        let decided = [Some(code::NAV2_PREEMPTED), Some(code::NAV2_PAUSED)];
        match ended.final_state {
            FinalState::Failed if !decided.contains(&ended.error_code) => {
                Some(Self { action_id: ended.action_id.clone(), requested })
            }
            // A way round is several actions, which follow up the same failure.
            FinalState::Completed if ended.retry_of.is_some() => before,
            _ => None,
        }
    }
}

impl BodyState {
    pub(crate) fn check_retry(&self, failed: &str) -> Result<(), Problem> {
        match self.retryable.as_ref().filter(|it| it.action_id == failed) {
            None => Err(code::RETRY_NOT_ALLOWED.because(format!(
                "{failed:?} is not the body's last action, or did not end in a way that may be \
                 tried again."
            ))),
            Some(it) if self.last_stop.is_some_and(|stop| stop >= it.requested) => {
                Err(code::STOPPED.because("A stop came after the action that this would retry."))
            }
            Some(_) => Ok(()),
        }
    }
}
