//! The link's delay, measured by a message that goes to the robot and comes back. It takes the way
//! of a velocity command out and of odometry back, and so waits in the same queues.

use crate::wire::{Lane, Wire};
use crate::{millis, senses::STRING};
use contracts::Moment;
use serde_json::json;
use std::{collections::VecDeque, time::Duration};

const EVERY: Duration = millis(250);
const IDLE_EVERY: Duration = millis(1000);
/// A bridge that has sent nothing back by then never will.
const FIRST_WITHIN: Duration = millis(3000);
/// The delay is the longest of so many round trips.
const REMEMBERED: usize = 4;

#[derive(Default)]
pub(crate) struct Delay {
    last_sent: Option<Moment>,
    /// Since when a message has been out. Those before an answered one are lost, and do not count.
    out_since: Option<Moment>,
    last_answered: Moment,
    round_trips: VecDeque<Duration>,
}

impl Delay {
    /// `mark` tells our messages from those of other daemons, and of earlier runs.
    pub fn ask(&mut self, wire: &mut Wire, topic: &str, mark: &str, is_idle: bool, now: Moment) {
        let every = if is_idle { IDLE_EVERY } else { EVERY };
        let message = || json!({"data": format!("{} {mark}", now.as_micros())});
        if self.last_sent.is_none_or(|at| now >= at + every)
            && wire.publish(Lane::Watch, topic, STRING, message())
        {
            self.last_sent = Some(now);
            self.out_since.get_or_insert(now);
        }
    }

    pub fn hear(&mut self, text: &str, mark: &str, now: Moment) {
        let sent_us = text.strip_suffix(mark).and_then(|it| it.trim_end().parse().ok());
        let Some(sent) = sent_us.map(Duration::from_micros).filter(|at| *at > self.last_answered)
        else {
            return;
        };
        self.last_answered = sent;
        self.out_since = self.last_sent.filter(|last| *last >= sent + millis(1));
        self.round_trips.push_front(now.saturating_sub(sent));
        self.round_trips.truncate(REMEMBERED);
    }

    /// Whether the first message of a connection may yet come back.
    pub fn is_pending(&self, now: Moment) -> bool {
        self.round_trips.is_empty() && self.out_since.is_some_and(|sent| now < sent + FIRST_WITHIN)
    }

    /// A message that is overdue counts as it ages. Zero until one has ever come back.
    pub fn round_trip(&self, now: Moment) -> Duration {
        let overdue = self.out_since.map_or(Duration::ZERO, |sent| now.saturating_sub(sent));
        self.round_trips.iter().max().map_or(Duration::ZERO, |longest| overdue.max(*longest))
    }
}
