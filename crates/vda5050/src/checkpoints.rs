//! The site's end of the talk with a witness. rosclawd signs; this only carries.

use anyhow::Result;
use client::Client;
use contracts::api::Challenge;
use mqtt::ledger_topics::{ATTESTATION, CHALLENGE, CHECKPOINT, topic};
use mqtt::{Broker, Event};
use std::time::Duration;
use tokio::time::{MissedTickBehavior, interval, sleep};

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// An answer costs rosclawd a read of the ledger's end, and anyone on the broker can ask.
const BETWEEN_ANSWERS: Duration = Duration::from_millis(100);

/// Announces each new checkpoint and answers challenges. Returns only with an error.
pub(crate) async fn relay(client: Client, broker: &Broker, site: &str) -> Result<()> {
    let mut link = broker.connect(&topic(site, "site"), &[topic(site, CHALLENGE)], None);
    let mut look = interval(LOOK_EVERY);
    look.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut announced = None;
    loop {
        tokio::select! {
            _ = look.tick() => {
                if let Ok(latest) = client.checkpoint().await
                    && announced.as_ref() != Some(&latest)
                    && link.retain(topic(site, CHECKPOINT), latest.to_string())
                {
                    announced = Some(latest);
                }
            }
            event = link.next() => match event? {
                Event::Message { payload, .. } => {
                    let Ok(asked) = serde_json::from_slice::<Challenge>(&payload) else { continue };
                    match client.attestation(&asked).await {
                        Ok(answer) => _ = link.send(topic(site, ATTESTATION), answer.to_string()),
                        Err(error) => tracing::warn!("cannot answer a witness: {error}"),
                    }
                    sleep(BETWEEN_ANSWERS).await;
                }
                Event::Up => {
                    announced = None;
                    look.reset_immediately();
                }
                Event::Down => {}
            },
        }
    }
}
