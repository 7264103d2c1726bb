//! One action on a worker: going, then settling, then watching the readings.

use super::protocol::State;
use crate::readings;
use crate::run::{COAST, FRESH, SETTLE_WITHIN};
use contracts::{Moment, Observation, Problem, Reading, Rest, StopReport, Travel};
use gate::Task;
use std::collections::BTreeMap;

const SOURCE: &str = "worker";

pub(super) struct Job {
    pub action_id: String,
    /// The command's id in the protocol.
    pub id: String,
    pub seen: Observation,
    pub deadline: Moment,
    task: Task,
    started: Moment,
    /// When the command ended or was told to, and the last look that went out before that.
    settling: Option<(Moment, u64)>,
    first_rest: Option<Moment>,
}

impl Job {
    pub fn new(
        (action_id, deadline): (String, Moment),
        id: String,
        task: Task,
        seen: Observation,
        started: Moment,
    ) -> Self {
        Self { action_id, id, seen, deadline, task, started, settling: None, first_rest: None }
    }

    pub fn settle(&mut self, last_look: u64, now: Moment) {
        self.settling.get_or_insert((now, last_look));
    }

    /// A stop was just sent.
    pub fn stopped(&mut self, cause: Option<Problem>, last_look: u64, now: Moment) {
        self.seen.interruption = self.seen.interruption.take().or(cause);
        if self.seen.stop.is_none() {
            let sent_after_ms = Some(self.since_start_ms(now));
            self.seen.stop = Some(StopReport { sent_after_ms, at_rest_after_ms: None });
            self.settling = Some((self.settling.map_or(now, |(since, _)| since), last_look));
        }
    }

    fn since_start_ms(&self, now: Moment) -> u64 {
        now.saturating_sub(self.started).as_millis() as u64
    }

    /// The command has ended, and the body moves on.
    pub fn is_coasting(&self, now: Moment) -> bool {
        self.seen.stop.is_none() && self.settling.is_some_and(|(since, _)| now >= since + COAST)
    }

    /// What it set going may go on, though it never had the effect that was expected.
    pub fn missed_its_aim(&self) -> bool {
        self.seen.stop.is_none() && !readings::meet(&self.task, &self.seen.readings)
    }

    pub fn is_overdue(&self, now: Moment) -> bool {
        self.settling.is_some_and(|(since, _)| now >= since + SETTLE_WITHIN)
    }

    /// True once the observation is complete.
    pub fn hear(&mut self, state: &State, now: Moment) -> bool {
        self.seen.acknowledged |= state.running.as_ref() == Some(&self.id);
        let (Some((_, last_look)), age) = (self.settling, now.saturating_sub(state.asked)) else {
            return false;
        };
        if state.look <= last_look || !state.is_settled() || age >= FRESH {
            return false;
        }
        let age_ms = age.as_millis() as u64;
        let reading = |value| Reading { value, source: SOURCE.into(), age_ms };
        let taken = state.readings.iter().map(|(name, it)| (name.clone(), reading(it.clone())));
        let taken: BTreeMap<_, _> = taken.collect();
        let until = *self.first_rest.get_or_insert(now) + self.task.observe_within;
        if self.seen.interruption.is_none() && now < until && !readings::meet(&self.task, &taken) {
            self.settling = Some((now, last_look));
            return false;
        }
        let (pose, travel, source) = (None, Travel::default(), SOURCE.into());
        self.seen.rest = Some(Rest { pose, travel, source, age_ms, uncertainty: None });
        self.seen.readings = taken;
        let at_rest_after_ms = Some(self.since_start_ms(now));
        self.seen.stop = self.seen.stop.map(|stop| StopReport { at_rest_after_ms, ..stop });
        true
    }
}
