//! The robot-side node that stops the robot when the daemon's heartbeat ends during an action.

use serde::Deserialize;
use serde_json::json;
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_millis(600);
const HEARD_WITHIN: Duration = Duration::from_secs(3);

#[derive(Deserialize)]
struct Heartbeat {
    version: u32,
    action: Option<String>,
    #[serde(default)]
    speed_limit_mps: f64,
}

#[derive(Default)]
enum Watch {
    #[default]
    Idle,
    Watching {
        restore_mps: f64,
    },
    Tripped,
}

/// All its times are real time.
#[derive(Default)]
pub struct Deadman {
    watch: Watch,
    last_heard: Option<Duration>,
    pub trips: u64,
}

impl Deadman {
    pub fn hear(&mut self, data: &str, now: Duration) {
        let Ok(Heartbeat { version: 1, action, speed_limit_mps }) = serde_json::from_str(data)
        else {
            return;
        };
        self.last_heard = Some(now);
        self.watch =
            action.map_or(Watch::Idle, |_| Watch::Watching { restore_mps: speed_limit_mps });
    }

    pub fn deadline(&self) -> Option<Duration> {
        self.last_heard
            .filter(|_| matches!(self.watch, Watch::Watching { .. }))
            .map(|heard| heard + TIMEOUT)
    }

    /// Trips if it is time to, and then gives the speed limit to put back.
    pub fn trip(&mut self, now: Duration) -> Option<f64> {
        let Watch::Watching { restore_mps } = self.watch else { return None };
        (now >= self.deadline()?).then(|| {
            self.watch = Watch::Tripped;
            self.trips += 1;
            restore_mps
        })
    }

    /// As if the node had been restarted.
    pub fn forget(&mut self) {
        *self = Self { trips: self.trips, ..Self::default() };
    }

    pub fn report(&self, now: Duration) -> String {
        let state = match self.watch {
            Watch::Idle => "idle",
            Watch::Watching { .. } => "watching",
            Watch::Tripped => "tripped",
        };
        let hears = self.last_heard.is_some_and(|heard| now <= heard + HEARD_WITHIN);
        json!({"version": 1, "state": state, "hears_heartbeat": hears}).to_string()
    }
}
