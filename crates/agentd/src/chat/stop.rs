//! Stopping: first the request to rosclawd, then everything else.

use super::{mission, narrate, unless_voided};
use crate::agent::{Agent, lock};
use crate::api::{CardState, CardStep, StepPhase};
use crate::body::{Body, Halt, Mission};
use crate::card::OpenCard;
use crate::wording::{self, phrase};
use contracts::api::{BodyStatus, Phase, StopAnswer};
use language::{Lang, Plan};
use serde_json::json;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::time::{sleep, timeout};

/// Longer than rosclawd takes to give up on a silent link.
const SETTLE_WITHIN: Duration = Duration::from_secs(12);
const SHUTDOWN_WITHIN: Duration = Duration::from_secs(3);
const CHASE_EVERY: Duration = Duration::from_millis(2);
const LOOK_EVERY: Duration = Duration::from_millis(20);

impl Halt {
    pub fn outcome(self, lang: Lang) -> (CardState, String) {
        let (state, key) = match self {
            Self::Stop => (CardState::Stopped, "mission.stopped"),
            Self::Replaced => (CardState::Stopped, "mission.replaced"),
            Self::LinkLost => (CardState::Interrupted, "mission.link_lost"),
            Self::Shutdown => (CardState::Interrupted, "mission.shutdown"),
        };
        (state, phrase!(lang, key))
    }
}

/// Halts these bodies' work at once, and sends the stop from a task that nothing cancels.
/// The task ends when the halted missions have.
fn send(
    agent: &Arc<Agent>,
    bodies: &[Arc<Body>],
    only: Option<String>,
    why: Halt,
    emergency: bool,
) -> impl Future<Output = Result<StopAnswer, String>> + use<> {
    let missions: Vec<_> = bodies.iter().filter_map(|body| body.halt(why)).collect();
    bodies.iter().for_each(|body| body.state().stops_known += 1);
    let agent = agent.clone();
    let task = tokio::spawn(async move {
        let answer = agent.client.stop(only.as_deref(), emergency).await;
        let endings = missions.iter().map(|mission| see_out(&agent, mission));
        futures_util::future::join_all(endings).await;
        answer.map_err(|error| error.to_string())
    });
    async { task.await.map_err(|error| error.to_string())? }
}

/// Waits for a halted mission to end. An envelope that was on its way when the stop went out can
/// reach rosclawd second, so its action is cancelled as soon as rosclawd knows it.
pub async fn see_out(agent: &Agent, mission: &Mission) {
    let in_flight = || lock(&mission.in_flight).clone();
    let ended = async {
        while let Some(action_id) = in_flight()
            && agent.client.cancel(&action_id).await.is_err()
        {
            sleep(CHASE_EVERY).await;
        }
        let _ = mission.ended.subscribe().wait_for(|ended| *ended).await;
    };
    let _ = timeout(SETTLE_WITHIN, ended).await;
}

/// Whether the bodies came to rest, by rosclawd's word after the stop.
async fn settle(agent: &Agent, bodies: &[Arc<Body>]) -> bool {
    let ours = |status: &&BodyStatus| bodies.iter().any(|body| body.id == status.body_id);
    let settled = async {
        while let Ok(status) = agent.client.status().await {
            let verdicts: Option<Vec<bool>> = status.bodies.iter().filter(ours).map(rest).collect();
            match verdicts {
                Some(verdicts) => return verdicts.iter().all(|at_rest| *at_rest),
                None => sleep(LOOK_EVERY).await,
            }
        }
        false
    };
    timeout(SETTLE_WITHIN, settled).await.unwrap_or(false)
}

/// Whether a stopped body is at rest; `None` while that is worth waiting for.
fn rest(body: &BodyStatus) -> Option<bool> {
    let at_rest = body.condition.at_rest;
    match body.action.as_ref().map(|action| action.phase) {
        _ if !body.condition.link_up => Some(false),
        _ if body.condition.stopping => None,
        Some(Phase::Stopping | Phase::Recording) => None,
        None if body.mode.moves_body() && !at_rest => None,
        // The next action may have begun already, or the body is not ours to stop.
        _ => Some(at_rest),
    }
}

/// Stops one body, or with `None` all.
pub fn begin(mut card: OpenCard, only: Option<Arc<Body>>, emergency: bool) {
    let (agent, lang, began) = (card.agent.clone(), card.card.lang, Instant::now());
    let only_id = only.as_ref().map(|body| body.id.clone());
    let bodies = only.map_or_else(|| agent.bodies(), |body| vec![body]);
    let sent = send(&agent, &bodies, only_id, Halt::Stop, emergency);
    for body in &bodies {
        body.state().context.note(&language::Reading::Stop { emergency });
    }
    card.show(CardState::Pending, phrase!(lang, "stop.sending"));
    tokio::spawn(async move {
        let answer = sent.await;
        card.span("stop", began, json!({"emergency": emergency, "answer": answer.as_ref().ok()}));
        let answer = match answer {
            Ok(answer) => answer,
            Err(error) => {
                return card.finish(CardState::Failed, phrase!(lang, "stop.failed", error = error));
            }
        };
        let (state, first) = if !answer.unreachable.is_empty() {
            direct_stop_reply(lang, &answer)
        } else if settle(&agent, &bodies).await {
            attach_receipts(&mut card, &answer.stopping).await;
            (CardState::Done, phrase!(lang, "stop.at_rest"))
        } else {
            (CardState::Failed, phrase!(lang, "stop.not_at_rest"))
        };
        let latched = emergency.then(|| phrase!(lang, "stop.latched"));
        let reply = wording::sentences(lang, [first].into_iter().chain(latched));
        let reply = match &bodies[..] {
            [body] => narrate::in_mode(lang, body.live().mode, &reply),
            _ => reply,
        };
        card.finish(state, reply);
    });
}

/// What rosclawd's answer alone says of a stop: that it is on its way, or cannot be.
pub fn direct_stop_reply(lang: Lang, answer: &StopAnswer) -> (CardState, String) {
    match &answer.unreachable[..] {
        [] => (CardState::Done, phrase!(lang, "stop.sent")),
        bodies => {
            let bodies = wording::list(lang, bodies);
            (CardState::Failed, phrase!(lang, "stop.unreachable", bodies = bodies))
        }
    }
}

async fn attach_receipts(card: &mut OpenCard, action_ids: &[String]) {
    for action_id in action_ids {
        if let Ok(Ok(Some(receipt))) =
            timeout(SETTLE_WITHIN, card.agent.client.receipt(action_id)).await
        {
            let label = narrate::label(&card.agent.site(), card.card.lang, &receipt);
            card.card.steps.push(CardStep {
                phase: StepPhase::Ended,
                receipt: Some(Arc::new(receipt)),
                ..CardStep::planned(label, Some(action_id.clone()))
            });
        }
    }
}

/// "Instead": stops the body, and starts the plan once it is at rest.
pub fn replace(mut card: OpenCard, body: Arc<Body>, plan: Plan) {
    let (agent, bodies) = (card.agent.clone(), [body.clone()]);
    let sent = send(&agent, &bodies, Some(body.id.clone()), Halt::Replaced, false);
    card.show(CardState::Pending, phrase!(card.card.lang, "plan.replacing"));
    let at_rest = async move {
        // Should the body not be free, the gate says why.
        if sent.await.is_ok() {
            settle(&agent, &bodies).await;
        }
    };
    unless_voided(card, body, at_rest, |card, body, ()| mission::start(card, body, plan));
}

/// Ends agentd's own actions, and nobody else's.
pub async fn for_shutdown(agent: &Agent) {
    agent.closing.send_replace(true);
    let bodies = agent.bodies();
    let missions: Vec<_> = bodies.iter().filter_map(|body| body.halt(Halt::Shutdown)).collect();
    let endings = missions.iter().map(|mission| see_out(agent, mission));
    let _ = timeout(SHUTDOWN_WITHIN, futures_util::future::join_all(endings)).await;
}
