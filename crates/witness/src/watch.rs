//! The running witness. A checkpoint may be old or repeated, so it only prompts a challenge; the
//! signed answer to that is fresh, and is what gets judged.

use crate::Files;
use anyhow::Result;
use contracts::{Timestamp, api::Challenge};
use ledger::{Attestation, Checkpoint, Error};
use mqtt::ledger_topics::{ALARM, ATTESTATION, CHALLENGE, CHECKPOINT, site_and_kind, topic};
use mqtt::{Broker, Event, Link, topic_level};
use serde_json::json;
use service::Token;
use std::collections::HashMap;
use std::time::{Duration, Instant, SystemTime};
use tokio::time::{MissedTickBehavior, interval};

const ASK_EVERY: Duration = Duration::from_secs(10);
const SILENT_AFTER: Duration = Duration::from_secs(60);
/// Anyone on the broker can make up a site.
const MAX_SITES: usize = 1000;

/// Shows how a site stands.
type Tell<'a> = &'a dyn Fn(&str) -> Result<()>;

struct Witness<'a> {
    link: Link,
    files: &'a Files,
    tell: Tell<'a>,
    /// Each is repeated until it is answered. The time is when to warn that it has not been.
    open: HashMap<String, (Challenge, Instant)>,
}

/// Runs until a signal, and calls `tell` with each site whose standing has changed.
pub async fn watch(broker: &Broker, files: &Files, tell: Tell<'_>) -> Result<()> {
    let mut shutdown = std::pin::pin!(service::shutdown_signal()?);
    let id = format!("rosclaw-witness-{}", &Token::random().expose()[..8]);
    let link = broker.connect(&id, &[CHECKPOINT, ATTESTATION].map(|kind| topic("+", kind)), None);
    let mut witness = Witness { link, files, tell, open: HashMap::new() };
    let (mut round, mut is_ready) = (interval(ASK_EVERY), false);
    round.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            () = &mut shutdown => return Ok(()),
            _ = round.tick() => for site in files.sites()? {
                witness.ask(&site)?;
                // Lets the connection send it, so that its queue never fills.
                tokio::task::yield_now().await;
            },
            event = witness.link.next() => match event? {
                Event::Up => {
                    if !std::mem::replace(&mut is_ready, true) {
                        println!("ready: {}", broker.url());
                    }
                    files.sites()?.iter().try_for_each(|site| witness.announce(site))?;
                    round.reset_immediately();
                }
                Event::Down => {}
                Event::Message { topic, payload, .. } => witness.hear(&topic, &payload)?,
            },
        }
    }
}

impl Witness<'_> {
    fn hear(&mut self, topic: &str, payload: &[u8]) -> Result<()> {
        let Some((site, kind)) = site_and_kind(topic) else { return Ok(()) };
        if topic_level(site).is_err() || payload.is_empty() {
            return Ok(());
        }
        if kind == CHECKPOINT
            && let Ok(checkpoint) = serde_json::from_slice::<Checkpoint>(payload)
            && checkpoint.verify().is_ok()
        {
            self.take_checkpoint(site, &checkpoint)
        } else if let Ok(answer) = serde_json::from_slice::<Attestation>(payload)
            && answer.verify().is_ok()
        {
            self.judge(site, &answer)
        } else {
            tracing::warn!("a message on {topic} is not well signed, and is ignored");
            Ok(())
        }
    }

    fn take_checkpoint(&mut self, site: &str, checkpoint: &Checkpoint) -> Result<()> {
        if self.files.held(site)?.is_none() {
            if self.files.sites()?.len() >= MAX_SITES {
                tracing::warn!("{site} is not watched: a witness keeps {MAX_SITES} sites at most");
                return Ok(());
            }
            self.files.hold(site, checkpoint)?;
            self.open.remove(site);
            self.link.retain(topic(site, ALARM), String::new());
            self.announce(site)?;
        }
        self.ask(site)
    }

    fn ask(&mut self, site: &str) -> Result<()> {
        let (Some(held), None) = (self.files.held(site)?, self.files.alarm(site)?) else {
            return Ok(());
        };
        let (challenge, warn_at) = self.open.entry(site.into()).or_insert_with(|| {
            let nonce = Token::random().expose().into();
            (Challenge { nonce, length: held.length }, Instant::now() + SILENT_AFTER)
        });
        if Instant::now() >= *warn_at {
            tracing::warn!("{site} does not answer, so nothing after row {} is seen", held.length);
            *warn_at = Instant::now() + SILENT_AFTER;
        }
        self.link.send(topic(site, CHALLENGE), serde_json::to_string(challenge)?);
        Ok(())
    }

    fn judge(&mut self, site: &str, answer: &Attestation) -> Result<()> {
        if self.open.get(site).is_none_or(|(asked, _)| *asked != answer.challenge) {
            return Ok(());
        }
        self.open.remove(site);
        let Some(held) = self.files.held(site)? else { return Ok(()) };
        match answer.continues(&held) {
            Ok(()) if answer.checkpoint.length == held.length => Ok(()),
            Ok(()) => {
                self.files.hold(site, &answer.checkpoint)?;
                (self.tell)(site)
            }
            Err(Error::Damaged(damage)) => {
                let alarm = json!({
                    "format": 1, "site": site, "at": Timestamp::from(SystemTime::now()),
                    "kind": damage.kind, "message": damage.to_string(),
                    "held": held, "answer": answer,
                });
                self.files.raise(site, &alarm)?;
                self.announce(site)
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Prints how the site stands, and puts its alarm, if it has one, on the broker.
    fn announce(&self, site: &str) -> Result<()> {
        if let Some(alarm) = self.files.alarm(site)? {
            tracing::error!("{site}: {}", alarm["message"]);
            self.link.retain(topic(site, ALARM), alarm.to_string());
        }
        (self.tell)(site)
    }
}
