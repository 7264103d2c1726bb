//! The robot's map, on a connection of its own. A large one takes long, and on a shared connection
//! it would hold the poses up until the link was given up as dead, and the map with it.

use crate::millis;
use crate::wire::{Lane, Wire};
use contracts::Moment;
use rosbridge::op;
use std::time::Duration;

/// A bridge can miss a latched message. Asking again also ends a transfer that is only slow, so
/// each time it is given twice as long.
const FIRST_PATIENCE: Duration = millis(15_000);
const MOST_DOUBLINGS: u32 = 7;

#[derive(Default)]
pub(crate) struct MapFeed {
    /// When to ask again, while the map is awaited.
    awaited_until: Option<Moment>,
    tries: u32,
}

impl MapFeed {
    pub fn subscribe(&mut self, wire: &mut Wire, topic: &str, now: Moment) {
        wire.send(Lane::Map, &op::subscribe(topic, "nav_msgs/msg/OccupancyGrid"));
        self.awaited_until = Some(now + FIRST_PATIENCE * (1 << self.tries));
    }

    pub fn arrived(&mut self) {
        *self = Self::default();
    }

    pub fn advance(&mut self, wire: &mut Wire, now: Moment) {
        if self.awaited_until.take_if(|until| now >= *until).is_some() {
            self.tries = MOST_DOUBLINGS.min(self.tries + 1);
            wire.replace(Lane::Map);
        }
    }

    /// A frame that changes nothing. It ends a connection whose other side has restarted, and so
    /// brings the map again only if it may have changed unheard.
    pub fn test_connection(wire: &mut Wire, unsubscribed_topic: &str) {
        wire.send(Lane::Map, &op::unsubscribe(unsubscribed_topic));
    }
}
