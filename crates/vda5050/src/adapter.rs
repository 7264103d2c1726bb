//! The shell around one vehicle: its own connection to the broker, its journal and its timers.

use crate::factsheet;
use crate::flight::{self, Report};
use crate::store::Store;
use crate::vehicle::{Identity, Vehicle};
use anyhow::Result;
use client::Client;
use contracts::api::BodyStatus;
use contracts::{Envelope, Home, Now};
use mqtt::{Broker, Event, Link};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::time::{Duration, SystemTime};
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until, timeout};

pub const STATE_EVERY: Duration = Duration::from_secs(5);
/// At most, and only when the position has changed.
pub const VISUALIZE_EVERY: Duration = Duration::from_millis(200);
const REST_WITHIN: Duration = Duration::from_secs(5);
const VERSION: &str = "2.1.0";

pub struct Adapter {
    vehicle: Vehicle,
    store: Store,
    client: Client,
    link: Link,
    started: Instant,
    /// Dropping these stops whatever runs.
    tasks: JoinSet<()>,
    reports: (mpsc::Sender<Report>, mpsc::Receiver<Report>),
    recalled: watch::Sender<bool>,
    online: watch::Sender<bool>,
    header_ids: HashMap<&'static str, u32>,
    /// What was last sent, and when the next is due.
    news: (Value, Instant),
    position: (Option<Value>, Instant),
}

fn topic(identity: &Identity, name: &str) -> String {
    format!("uagv/v2/{}/{}/{name}", identity.manufacturer, identity.serial)
}

fn with_header(identity: &Identity, header_id: u32, mut message: Value) -> String {
    message["headerId"] = header_id.into();
    message["timestamp"] = json!(contracts::Timestamp::from(SystemTime::now()));
    message["version"] = VERSION.into();
    message["manufacturer"] = identity.manufacturer.as_str().into();
    message["serialNumber"] = identity.serial.as_str().into();
    message.to_string()
}

fn now(started: Instant) -> Now {
    Now { moment: started.elapsed(), wall: SystemTime::now().into() }
}

impl Adapter {
    pub fn new(
        home: &Home,
        client: &Client,
        broker: &Broker,
        body: BodyStatus,
        identity: Identity,
    ) -> Result<Self> {
        let (store, journal) = Store::open(home, &body.body_id)?;
        let will = with_header(&identity, 0, json!({"connectionState": "CONNECTIONBROKEN"}));
        let will = Some((topic(&identity, "connection"), will));
        let topics = ["order", "instantActions"].map(|name| topic(&identity, name));
        let link = broker.connect(&topic(&identity, "vehicle"), &topics, will);
        let started = Instant::now();
        Ok(Self {
            vehicle: Vehicle::new(identity, journal, body),
            store,
            client: client.clone(),
            link,
            started,
            tasks: JoinSet::new(),
            reports: mpsc::channel(64),
            recalled: watch::Sender::new(false),
            online: watch::Sender::new(false),
            header_ids: HashMap::new(),
            news: (Value::Null, started),
            position: (None, started),
        })
    }

    pub fn online(&self) -> watch::Receiver<bool> {
        self.online.subscribe()
    }

    pub async fn run(mut self, mut ending: watch::Receiver<bool>) -> Result<()> {
        let (body_id, reports) = (self.vehicle.body.body_id.clone(), self.reports.0.clone());
        self.tasks.spawn(flight::follow(self.client.clone(), body_id, reports));
        // An order can be judged only once rosclawd has been heard.
        self.take_report().await;
        if let Some(envelope) = self.vehicle.journal.envelope().cloned() {
            self.fly(envelope, false);
        }
        loop {
            self.act().await?;
            tokio::select! {
                _ = ending.changed() => return self.leave().await,
                () = sleep_until(self.wakes_at()) => {}
                event = self.link.next() => self.handle_event(event?),
                Some(report) = self.reports.1.recv() => self.handle_report(report),
            }
        }
    }

    fn wakes_at(&self) -> Instant {
        let retry = self.vehicle.wakes_at(self.started.elapsed()).map(|at| self.started + at);
        let moved = (self.position.0 != self.vehicle.position()).then_some(self.position.1);
        retry.into_iter().chain(moved).fold(self.news.1, Instant::min)
    }

    fn handle_event(&mut self, event: Event) {
        match event {
            Event::Up => {
                self.publish("connection", json!({"connectionState": "ONLINE"}));
                (self.vehicle.owes_state, self.vehicle.owes_factsheet) = (true, true);
                self.position.0 = None;
                self.online.send_replace(true);
            }
            Event::Down => {}
            Event::Message { topic, retained: true, .. } => {
                tracing::warn!("a retained message on {topic} may be of any age, so it is ignored");
            }
            // This is how a retained message is deleted.
            Event::Message { payload, .. } if payload.is_empty() => {}
            Event::Message { topic, payload, .. } => match topic.ends_with("/order") {
                true => self.vehicle.handle_order(&payload),
                false => self.vehicle.handle_instant_actions(&payload),
            },
        }
    }

    async fn take_report(&mut self) {
        if let Some(report) = self.reports.1.recv().await {
            self.handle_report(report);
        }
    }

    fn handle_report(&mut self, report: Report) {
        match report {
            Report::Connected(body, all) => self.vehicle.handle_connected(*body, all),
            Report::Body(body) => self.vehicle.handle_body((*body).clone()),
            Report::Disconnected => self.vehicle.handle_disconnected(),
            Report::Ended(outcome) => self.vehicle.handle_outcome(outcome, now(self.started)),
        }
    }

    async fn act(&mut self) -> Result<()> {
        let envelope = self.vehicle.poll(now(self.started));
        // A cancel does not wait for the disk. Everything else does.
        self.recalled.send_replace(self.vehicle.journal.is_recalled());
        self.store.save(&self.vehicle.journal).await?;
        if let Some(envelope) = envelope {
            self.fly(envelope, true);
        }
        self.report();
        Ok(())
    }

    fn fly(&mut self, envelope: Envelope, is_new: bool) {
        while self.tasks.try_join_next().is_some() {}
        let outcome = flight::fly(self.client.clone(), envelope, is_new, self.recalled.subscribe());
        let reports = self.reports.0.clone();
        self.tasks.spawn(async move { _ = reports.send(Report::Ended(outcome.await)).await });
    }

    fn report(&mut self) {
        let now = Instant::now();
        if self.vehicle.is_connected() && std::mem::take(&mut self.vehicle.owes_factsheet) {
            self.publish("factsheet", factsheet::of(&self.vehicle));
        }
        let news = self.vehicle.news();
        if std::mem::take(&mut self.vehicle.owes_state) || news != self.news.0 || now >= self.news.1
        {
            self.news = (news, now + STATE_EVERY);
            self.publish("state", self.vehicle.state());
        }
        let position = self.vehicle.position();
        if position != self.position.0 && now >= self.position.1 {
            self.position = (position.clone(), now + VISUALIZE_EVERY);
            if let Some(position) = position {
                self.publish("visualization", json!({"agvPosition": position}));
            }
        }
    }

    fn publish(&mut self, name: &'static str, message: Value) {
        let (identity, header_id) =
            (&self.vehicle.identity, self.header_ids.entry(name).or_default());
        let (topic, message) = (topic(identity, name), with_header(identity, *header_id, message));
        let sent = match name {
            "connection" | "factsheet" => self.link.retain(topic, message),
            _ => self.link.send(topic, message),
        };
        *header_id = header_id.wrapping_add(sent.into());
    }

    /// Stops the robot and goes offline. The order stays in the journal.
    async fn leave(mut self) -> Result<()> {
        self.vehicle.journal.recall();
        self.recalled.send_replace(true);
        let landed = async {
            while self.vehicle.journal.envelope().is_some() {
                self.take_report().await;
            }
        };
        let _ = timeout(REST_WITHIN, landed).await;
        self.store.save(&self.vehicle.journal).await?;
        self.report();
        self.publish("connection", json!({"connectionState": "OFFLINE"}));
        self.link.close().await;
        Ok(())
    }
}
