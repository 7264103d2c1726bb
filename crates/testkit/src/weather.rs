//! What the network and the scheduler do to messages.

use crate::bridge::Connection;
use crate::millis;
use contracts::Moment;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use std::collections::{BTreeMap, VecDeque};

pub struct Weather {
    pub rng: StdRng,
    /// The chance of each kind of mishap, for each message.
    pub roughness: f64,
    /// Added to every frame's way.
    pub lag: Moment,
}

impl Weather {
    pub fn calm(seed: u64) -> Self {
        Self { rng: StdRng::seed_from_u64(seed), roughness: 0.0, lag: Moment::ZERO }
    }

    pub fn mishap(&mut self) -> bool {
        self.roughness > 0.0 && self.rng.random_bool(self.roughness)
    }

    /// How long a thread or the disk keeps something waiting.
    pub fn stall(&mut self) -> Moment {
        if self.roughness > 0.0 && self.rng.random_bool(0.3) {
            return millis(self.rng.random_range(0..150));
        }
        Moment::ZERO
    }
}

/// A queue whose items wait, and never overtake.
pub struct Delayed<T>(VecDeque<(Moment, T)>);

impl<T> Default for Delayed<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> Delayed<T> {
    pub fn push(&mut self, due: Moment, item: T) {
        self.0.push_back((due, item));
    }

    pub fn pop(&mut self, now: Moment) -> Option<T> {
        self.0.pop_front_if(|(due, _)| *due <= now).map(|(_, item)| item)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Frames on their way in one direction. `None` is the end of a connection.
#[derive(Default)]
pub struct Wires(BTreeMap<Connection, Delayed<Option<String>>>);

impl Wires {
    pub fn send(
        &mut self,
        on: Connection,
        frame: Option<String>,
        weather: &mut Weather,
        now: Moment,
    ) {
        let held_up = if weather.mishap() { weather.rng.random_range(0..400) } else { 0 };
        self.0.entry(on).or_default().push(now + weather.lag + millis(held_up), frame);
    }

    /// The connection is reset, and what was on its way is lost.
    pub fn cut(&mut self, connection: Connection) {
        self.0.remove(&connection);
    }

    pub fn pop(&mut self, now: Moment) -> Option<(Connection, Option<String>)> {
        let due = self.0.iter_mut().find_map(|(on, queue)| Some((*on, queue.pop(now)?)));
        if due.is_none() {
            self.0.retain(|_, queue| !queue.is_empty());
        }
        due
    }
}
