//! The memory as a client of rosclawd uses it, off the thread that passes stops on.

use crate::fact::{Fact, Finding, OVERHEAD_M};
use crate::{Memory, Scope};
use anyhow::Result;
use client::Client;
use contracts::api::{BodyStatus, RouteQuery};
use contracts::{Home, Pose};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::runtime::Handle;

/// A question reads this far ahead of the learner at most.
const PAGES_BEFORE_ANSWER: usize = 10;

#[derive(Clone)]
pub struct Recall {
    home: Home,
    client: Client,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Estimate {
    pub seconds: f64,
    /// The trip's own time, or else the body's pace.
    pub fact: Fact,
}

impl Recall {
    pub fn new(home: &Home, client: &Client) -> Self {
        Self { home: home.clone(), client: client.clone() }
    }

    /// Answers as of the last receipt, even if the learner has not got there.
    pub async fn ask<T: Send + 'static>(
        &self,
        question: impl FnOnce(&Memory) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (client, runtime) = (self.client.clone(), Handle::current());
        self.peek(move |memory| {
            let next = |after: Option<&str>| Ok(runtime.block_on(client.outcomes(after, false))?);
            // With rosclawd away or the file locked, what is known already is still an answer.
            (0..PAGES_BEFORE_ANSWER).all(|_| memory.learn(next).unwrap_or(false));
            question(memory)
        })
        .await
    }

    /// Answers from what has been learned so far, and waits for nobody.
    async fn peek<T: Send + 'static>(
        &self,
        question: impl FnOnce(&Memory) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let home = self.home.clone();
        tokio::task::spawn_blocking(move || question(&Memory::open(&home)?)).await?
    }

    /// As of the last receipt.
    pub async fn fresh_estimate(
        &self,
        body: &BodyStatus,
        to: Pose,
        speed_mps: f64,
    ) -> Result<Option<Estimate>> {
        self.ask(|_| Ok(())).await?;
        self.estimate(body, to, speed_mps).await
    }

    /// How long the body would take from where it is. `None` without a fact or a way.
    pub async fn estimate(
        &self,
        body: &BodyStatus,
        to: Pose,
        speed_mps: f64,
    ) -> Result<Option<Estimate>> {
        let Some((scope, from)) = Scope::of(body).zip(body.condition.pose) else { return Ok(None) };
        let known = move |memory: &Memory| match memory.trip_time(&scope, from, to, speed_mps)? {
            None => memory.pace(&scope, speed_mps),
            own => Ok(own),
        };
        let Some(fact) = self.peek(known).await? else { return Ok(None) };
        let seconds = match fact.finding {
            Finding::TripTime { seconds, .. } => Some(seconds),
            Finding::Pace { seconds_per_m, .. } => {
                let query = RouteQuery { from, to, blocked_ahead: false };
                let route = self.client.route(&body.body_id, query).await?;
                route.map(|route| seconds_per_m * (route.length_m + OVERHEAD_M))
            }
            _ => None,
        };
        Ok(seconds.map(|seconds| Estimate { seconds, fact }))
    }
}
