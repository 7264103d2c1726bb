//! The robot-side node that stops the robot when the daemon's heartbeat ends during an action.

use serde::Deserialize;
use serde_json::json;
use std::collections::VecDeque;
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_millis(600);
const HEARD_WITHIN: Duration = Duration::from_secs(3);
const STOP_LASTS: Duration = Duration::from_secs(1);
const STOP_PERIOD: Duration = Duration::from_millis(50);
const REMEMBERED_TRIPS: usize = 1024;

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
    Watching(String),
    Tripped {
        until: Duration,
        braked: Duration,
    },
}

/// All its times are real time.
#[derive(Default)]
pub struct Deadman {
    watch: Watch,
    last_heard: Option<Duration>,
    restore_mps: f64,
    tripped_actions: VecDeque<String>,
    reported: Option<&'static str>,
    pub trips: u64,
}

impl Deadman {
    pub fn hear(&mut self, data: &str, now: Duration) {
        let Ok(Heartbeat { version: 1, action, speed_limit_mps }) = serde_json::from_str(data)
        else {
            return;
        };
        self.last_heard = Some(now);
        match action {
            None if self.is_stopping() => {}
            None => self.watch = Watch::Idle,
            Some(action) => {
                self.restore_mps = speed_limit_mps;
                if self.is_stopping() || self.tripped_actions.contains(&action) {
                    self.trip(action, now);
                } else {
                    self.watch = Watch::Watching(action);
                }
            }
        }
    }

    fn trip(&mut self, action: String, now: Duration) {
        if !self.tripped_actions.contains(&action) {
            self.tripped_actions.push_front(action);
            self.tripped_actions.truncate(REMEMBERED_TRIPS);
            self.trips += 1;
        }
        self.watch = Watch::Tripped { until: now + STOP_LASTS, braked: now };
    }

    pub fn is_stopping(&self) -> bool {
        matches!(self.watch, Watch::Tripped { .. })
    }

    pub fn deadline(&self) -> Option<Duration> {
        match self.watch {
            Watch::Idle => None,
            Watch::Watching(_) => Some(self.last_heard? + TIMEOUT),
            Watch::Tripped { braked, .. } => Some(braked + STOP_PERIOD),
        }
    }

    /// Trips or lets go if it is time to. On letting go, gives the speed limit to put back.
    pub fn advance(&mut self, now: Duration) -> Option<f64> {
        self.deadline().filter(|deadline| now >= *deadline)?;
        match std::mem::take(&mut self.watch) {
            Watch::Watching(action) => self.trip(action, now),
            Watch::Tripped { until, .. } if now < until => {
                self.watch = Watch::Tripped { until, braked: now };
            }
            _ => return Some(self.restore_mps),
        }
        None
    }

    /// As if the node had been restarted.
    pub fn forget(&mut self) {
        *self = Self { trips: self.trips, ..Self::default() };
    }

    fn state(&self) -> &'static str {
        match self.watch {
            Watch::Idle => "idle",
            Watch::Watching(_) => "watching",
            Watch::Tripped { .. } => "tripped",
        }
    }

    /// Whether the state has changed since the last call.
    pub fn take_change(&mut self) -> bool {
        let state = self.state();
        self.reported.replace(state).is_some_and(|reported| reported != state)
    }

    pub fn report(&self, now: Duration) -> String {
        let hears = self.last_heard.is_some_and(|heard| now <= heard + HEARD_WITHIN);
        json!({"version": 1, "state": self.state(), "hears_heartbeat": hears}).to_string()
    }
}
