//! The one source of time for the gate and the drivers.

use contracts::{Moment, Now};
use std::time::{Instant, SystemTime};

#[derive(Clone, Copy)]
pub struct Clock(Instant);

impl Clock {
    pub fn start() -> Self {
        Self(Instant::now())
    }

    pub fn moment(self) -> Moment {
        self.0.elapsed()
    }

    pub fn now(self) -> Now {
        Now { moment: self.moment(), wall: SystemTime::now().into() }
    }

    pub fn instant(self, moment: Moment) -> tokio::time::Instant {
        (self.0 + moment).into()
    }
}
