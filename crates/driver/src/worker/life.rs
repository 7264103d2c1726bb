//! A worker's heartbeat and its restart budget.

use crate::millis;
use contracts::{Moment, Problem, code};
use std::time::Duration;

const ANSWER_WITHIN: Duration = millis(4000);
const FIRST_ANSWER_WITHIN: Duration = millis(20_000);
const MAX_RESTARTS: usize = 5;
const RESTART_WINDOW: Duration = millis(120_000);
const FIRST_BACKOFF: Duration = millis(100);

#[derive(Default)]
pub(super) struct Life {
    pub is_up: bool,
    /// Of the latest look.
    pub serial: u64,
    asked: Option<Moment>,
    answered: Option<Moment>,
    /// When the process is next to be started, while it is down.
    start_at: Moment,
    deaths: Vec<Moment>,
    /// Why it is down.
    pub trouble: Option<Problem>,
}

impl Life {
    /// True if the process is to be started now.
    pub fn start_if_due(&mut self, now: Moment) -> bool {
        let is_due = !self.is_up && now >= self.start_at;
        self.is_up |= is_due;
        is_due
    }

    /// The number of a look to send, if one is due. Only one is ever unanswered.
    pub fn look(&mut self, gap: Duration, now: Moment) -> Option<u64> {
        let is_due = self.answered.is_none_or(|at| now >= at + gap);
        (self.is_up && self.asked.is_none() && is_due).then(|| {
            (self.serial, self.asked) = (self.serial + 1, Some(now));
            self.serial
        })
    }

    /// When that look was sent, if it is the one awaited.
    pub fn hear(&mut self, look: u64, now: Moment) -> Option<Moment> {
        let asked = self.asked.take_if(|_| look == self.serial)?;
        (self.answered, self.trouble) = (Some(now), None);
        Some(asked)
    }

    pub fn is_silent(&self, now: Moment) -> bool {
        let within = if self.answered.is_some() { ANSWER_WITHIN } else { FIRST_ANSWER_WITHIN };
        self.asked.is_some_and(|at| now >= at + within)
    }

    pub fn died(&mut self, how: &str, now: Moment) {
        (self.is_up, self.asked, self.answered) = (false, None, None);
        // A worker that never starts spends its budget too, however slowly it fails.
        let never_came_back = self.trouble.is_some();
        self.deaths.retain(|at| never_came_back || now < *at + RESTART_WINDOW);
        self.deaths.push(now);
        (self.start_at, self.trouble) = if self.deaths.len() > MAX_RESTARTS {
            let message = format!(
                "The worker {how}, after {MAX_RESTARTS} restarts. See rosclawd's log, then restart rosclawd."
            );
            (Moment::MAX, Some(code::WORKER_GAVE_UP.because(message)))
        } else {
            let restarting =
                code::LINK_DOWN.because(format!("The worker {how}, and is starting again."));
            (now + FIRST_BACKOFF * (1 << (self.deaths.len() - 1)), Some(restarting))
        };
    }
}
