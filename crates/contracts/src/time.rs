//! Our two clocks, as plain values. The robot's own stamps are a third, and never meet these.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use std::fmt;
use std::time::Duration;

/// Monotonic time since this run of the daemon began. Leases, deadlines and silence go by it.
pub type Moment = Duration;

/// One reading of both clocks.
#[derive(Debug, Clone, Copy)]
pub struct Now {
    pub moment: Moment,
    pub wall: Timestamp,
}

impl Now {
    /// The time of day at which `moment` comes or came.
    pub fn wall_at(self, moment: Moment) -> Timestamp {
        Timestamp(self.wall.0 + moment.as_millis() as i64 - self.moment.as_millis() as i64)
    }
}

/// Milliseconds since the Unix epoch. Written as RFC 3339; read from that or from the number.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, schemars::JsonSchema)]
#[schemars(inline, extend("type" = ["string", "integer"], "format" = "date-time"))]
pub struct Timestamp(pub i64);

impl From<std::time::SystemTime> for Timestamp {
    fn from(time: std::time::SystemTime) -> Self {
        Self(jiff::Timestamp::try_from(time).unwrap_or_default().as_millisecond())
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = jiff::Timestamp::from_millisecond(self.0).unwrap_or(jiff::Timestamp::MAX);
        write!(f, "{time:.3}")
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let time = match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::String(text) => text.parse::<jiff::Timestamp>().ok(),
            other => other.as_i64().and_then(|ms| jiff::Timestamp::from_millisecond(ms).ok()),
        };
        time.map(|time| Self(time.as_millisecond())).ok_or_else(|| {
            de::Error::custom(
                "expected a time with its zone, such as \"2027-01-02T09:30:00Z\", \
                 or whole milliseconds since 1970",
            )
        })
    }
}
