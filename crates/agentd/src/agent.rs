//! What every task of agentd shares. They all run on one thread, so whatever a task does between
//! two awaits is atomic.

use crate::api::{Confinement, Event, Status};
use crate::body::Body;
use crate::chat::address::Floor;
use crate::lessons::Lessons;
use crate::settings::{Recovery, Settings};
use crate::targets::Targets;
use crate::{model::Models, places, record::Record};
use client::Client;
use contracts::{Home, Problem, Timestamp, code};
use jiff::tz::TimeZone;
use memory::Recall;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;
use tokio::sync::{Notify, broadcast, watch};

/// A viewer that falls this far behind is cut off, and starts again from the history.
const EVENT_BACKLOG: usize = 256;
const MESSAGES_PER_SECOND: f64 = 200.0;
const MESSAGE_BURST: f64 = 2000.0;

pub struct Agent {
    pub home: Home,
    pub client: Client,
    pub places: places::Source,
    pub models: Models,
    pub voice: Option<crate::voice::Voice>,
    pub record: Record,
    pub confinement: Confinement,
    pub metrics: crate::http::monitor::Metrics,
    pub targets: Targets,
    pub recovery: Recovery,
    /// `None` with learning switched off.
    pub recall: Option<Recall>,
    pub lessons: Lessons,
    time_zone: TimeZone,
    pub floor: Mutex<Floor>,
    pub bodies: Mutex<Vec<Arc<Body>>>,
    pub console_url: Mutex<String>,
    pub console_network_url: Mutex<Option<String>>,
    /// Whether rosclawd's updates are arriving.
    pub linked: watch::Sender<bool>,
    /// Cuts short the pause before the next try at reaching rosclawd.
    pub relink: Notify,
    pub closing: watch::Sender<bool>,
    pub events: broadcast::Sender<Arc<Event>>,
    /// How many messages may still come, as of when.
    allowance: Mutex<(f64, Instant)>,
}

/// What has to be opened before agentd is confined.
pub struct Surroundings {
    pub client: Client,
    pub places: places::Source,
    pub models: Models,
    pub voice: Option<crate::voice::Voice>,
    pub confinement: Confinement,
    pub time_zone: TimeZone,
}

/// A panic elsewhere must not keep a stop from getting through.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Agent {
    pub fn new(
        home: &Home,
        settings: Settings,
        surroundings: Surroundings,
    ) -> anyhow::Result<Arc<Self>> {
        let Surroundings { client, places, models, voice, confinement, time_zone } = surroundings;
        Ok(Arc::new(Self {
            recall: settings.learns().then(|| Recall::new(home, &client)),
            lessons: Lessons::open(home)?,
            home: home.clone(),
            record: Record::open(&home.agent())?,
            client,
            places,
            models,
            voice,
            confinement,
            time_zone,
            metrics: Default::default(),
            targets: settings.targets,
            recovery: settings.recovery,
            floor: Mutex::default(),
            bodies: Mutex::default(),
            console_url: Mutex::default(),
            console_network_url: Mutex::default(),
            linked: watch::Sender::new(false),
            relink: Notify::new(),
            closing: watch::Sender::new(false),
            events: broadcast::Sender::new(EVENT_BACKLOG),
            allowance: Mutex::new((MESSAGE_BURST, Instant::now())),
        }))
    }

    /// When today began, in the machine's time zone.
    pub fn midnight(&self) -> Timestamp {
        let now = jiff::Timestamp::now().to_zoned_datetime(self.time_zone.clone());
        Timestamp(now.start_of_day().unwrap_or(now).timestamp().as_millisecond())
    }

    pub fn bodies(&self) -> Vec<Arc<Body>> {
        lock(&self.bodies).clone()
    }

    /// The body with this id, or the first.
    pub fn body(&self, id: Option<&str>) -> Result<Arc<Body>, Problem> {
        let bodies = lock(&self.bodies);
        bodies.iter().find(|body| id.is_none_or(|id| body.id == id)).cloned().ok_or_else(|| {
            let known: Vec<&str> = bodies.iter().map(|body| body.id.as_str()).collect();
            code::UNKNOWN_BODY.because(format!("no such body; rosclawd has {known:?}"))
        })
    }

    pub fn site(&self) -> Arc<places::Site> {
        self.places.current().site
    }

    /// The event is made only if someone is watching.
    pub fn publish(&self, event: impl FnOnce() -> Event) {
        if self.events.receiver_count() > 0 {
            let _ = self.events.send(Arc::new(event()));
        }
    }

    pub fn link_event(&self) -> Event {
        Event::Link {
            up: *self.linked.borrow(),
            console_url: lock(&self.console_url).clone(),
            console_network_url: lock(&self.console_network_url).clone(),
        }
    }

    /// Counts one message against the rate limit.
    pub fn admit(&self) -> Result<(), Problem> {
        if *self.closing.borrow() {
            return Err(code::SHUTTING_DOWN.because("agentd is shutting down"));
        }
        let (left, since) = &mut *lock(&self.allowance);
        *left = MESSAGE_BURST.min(*left + since.elapsed().as_secs_f64() * MESSAGES_PER_SECOND);
        *since = Instant::now();
        if *left < 1.0 {
            let message = format!("agentd takes {MESSAGES_PER_SECOND} messages a second at most");
            return Err(code::OVERLOADED.because(message));
        }
        *left -= 1.0;
        Ok(())
    }

    pub fn status(&self) -> Status {
        let loaded = self.places.current();
        Status {
            version: env!("CARGO_PKG_VERSION").into(),
            linked: *self.linked.borrow(),
            confinement: self.confinement.clone(),
            places: loaded.site.places.len(),
            places_problem: loaded.problem,
            record_problem: self.record.problem(),
            models: self.models.names(),
            voice: self.voice.as_ref().map(|voice| voice.model.clone()),
        }
    }
}
