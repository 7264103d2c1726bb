//! The two things that a vehicle asks of rosclawd: to follow its body, and to run an envelope.

use crate::vehicle::Outcome;
use client::{Client, Error};
use contracts::Envelope;
use contracts::api::{BodyStatus, CapabilityInfo, Update};
use std::{sync::Arc, time::Duration};
use tokio::sync::{mpsc, watch};
use tokio::time::sleep;

const ASK_AGAIN_AFTER: Duration = Duration::from_millis(300);

pub enum Report {
    Connected(Box<BodyStatus>, Vec<CapabilityInfo>),
    Body(Arc<BodyStatus>),
    Disconnected,
    Ended(Outcome),
}

/// Never ends.
pub async fn follow(client: Client, body_id: String, reports: mpsc::Sender<Report>) {
    loop {
        let _ = pass_on(&client, &body_id, &reports).await;
        let _ = reports.send(Report::Disconnected).await;
        sleep(ASK_AGAIN_AFTER).await;
    }
}

async fn pass_on(client: &Client, id: &str, reports: &mpsc::Sender<Report>) -> Result<(), Error> {
    let mut capabilities = Some(client.capabilities().await?);
    let mut updates = client.updates(false).await?;
    while let Some(update) = updates.next().await? {
        let report = match update {
            Update::Body(body) if body.body_id == id => match capabilities.take() {
                Some(all) => Report::Connected(Arc::unwrap_or_clone(body).into(), all),
                None => Report::Body(body),
            },
            _ => continue,
        };
        let _ = reports.send(report).await;
    }
    Ok(())
}

/// Proposes the envelope if it `is_new`, and finds out how it ended. It is never proposed twice.
pub async fn fly(
    client: Client,
    envelope: Envelope,
    is_new: bool,
    recalled: watch::Receiver<bool>,
) -> Outcome {
    let id = &envelope.action_id;
    let outcome = async {
        let mut why = "The envelope did not reach rosclawd.".to_owned();
        if is_new {
            // Proposing it again would bring an old receipt, which says nothing of today.
            match client.receipt(id).await {
                Ok(Some(_)) => return Outcome::UsedBefore,
                Ok(None) if !*recalled.borrow() => {}
                _ => return Outcome::Unsent(why),
            }
            match client.run(&envelope).await {
                Ok(receipt) => return Outcome::Receipt(receipt.into()),
                Err(Error::Refused(problem)) => why = problem.message,
                Err(_) => {}
            }
        }
        loop {
            match client.receipt(id).await {
                Ok(Some(receipt)) => return Outcome::Receipt(receipt.into()),
                Ok(None) => return Outcome::Unsent(why),
                Err(_) => sleep(ASK_AGAIN_AFTER).await,
            }
        }
    };
    let recall = async {
        let _ = recalled.clone().wait_for(|recalled| *recalled).await;
        // A cancel can overtake the proposal, and then finds nothing.
        while client.cancel(id).await.is_err() {
            sleep(ASK_AGAIN_AFTER / 10).await;
        }
        std::future::pending().await
    };
    tokio::select! {
        outcome = outcome => outcome,
        never = recall => never,
    }
}
