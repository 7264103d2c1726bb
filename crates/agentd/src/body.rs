//! What agentd knows of one body, and the conversation with it.

use crate::agent::lock;
use contracts::Pose;
use contracts::api::{BodyStatus, CapabilityInfo};
use language::{Context, Lang, Plan};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use tokio::sync::watch;

/// How late the news of a stop from elsewhere may be.
const STOP_NEWS_LAG: Duration = Duration::from_millis(250);

pub struct Body {
    pub id: String,
    pub status: watch::Sender<Arc<BodyStatus>>,
    /// Ends whatever is on its way to becoming a mission: a model call, a wait for standstill.
    pub voided: watch::Sender<Halt>,
    state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    pub capabilities: Vec<CapabilityInfo>,
    pub context: Context,
    /// The last few utterances, oldest first, for a model.
    pub history: VecDeque<String>,
    pub mission: Option<Arc<Mission>>,
    pub offer: Option<Offer>,
    /// Our last action with a receipt, which the pushed status may show for a moment longer.
    pub last_action: Option<String>,
    /// Where the last mission began.
    pub origin: Option<Pose>,
    /// The last plan, if agentd itself refused it. Such a refusal has no receipt.
    pub refused: Option<Plan>,
    /// rosclawd's count of stops, with those of ours that are still on their way.
    pub stops_known: u64,
}

/// A plan that moves nothing until the next message is a yes.
pub struct Offer {
    pub card_id: String,
    pub plan: Plan,
    /// A change to the places that comes first. The plan may then be empty.
    pub edit: Option<(places::Edit, places::Standpoint)>,
    pub expires: Instant,
}

/// Why work ends early.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Halt {
    Stop,
    Replaced,
    LinkLost,
    Shutdown,
}

/// The running mission, as other tasks see it.
#[derive(Default)]
pub struct Mission {
    pub halt: watch::Sender<Option<Halt>>,
    /// The action that is submitted and has no receipt yet.
    pub in_flight: Mutex<Option<String>>,
    /// When that action was submitted, if it is the very first step.
    pub opened: Mutex<Option<Instant>>,
    pub ended: watch::Sender<bool>,
}

impl Body {
    pub fn new(status: BodyStatus) -> Self {
        Self {
            id: status.body_id.clone(),
            status: watch::Sender::new(Arc::new(status)),
            voided: watch::Sender::new(Halt::Stop),
            state: Mutex::default(),
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub fn live(&self) -> Arc<BodyStatus> {
        self.status.borrow().clone()
    }

    pub fn name(&self, lang: Lang) -> String {
        crate::wording::name_in(lang, &self.live().names, &self.id).into()
    }

    pub fn can(&self, capability_id: &str) -> bool {
        self.state().capabilities.iter().any(|known| known.capability_id == capability_id)
    }

    pub fn is_busy(&self) -> bool {
        let (state, live) = (self.state(), self.live());
        let action_id = live.action.as_ref().map(|action| &action.action_id);
        state.mission.is_some()
            || action_id.is_some_and(|id| state.last_action.as_ref() != Some(id))
    }

    /// Voids every offer, pending call and unsubmitted step. Returns the mission that it ends.
    pub fn halt(&self, why: Halt) -> Option<Arc<Mission>> {
        self.voided.send_replace(why);
        let mut state = self.state();
        state.offer = None;
        let mission = state.mission.clone()?;
        mission.halt.send_modify(|halt| *halt = halt.or(Some(why)));
        Some(mission)
    }

    /// Halts if rosclawd has seen a stop that agentd did not send.
    pub fn notice_stops(&self, stops: u64) -> Option<Arc<Mission>> {
        let mut state = self.state();
        if stops <= state.stops_known {
            return None;
        }
        state.stops_known = stops;
        // The stop may have come before this mission. If not, the gate ends the mission itself.
        let opened = state.mission.as_ref().and_then(|mission| *lock(&mission.opened));
        if opened.is_some_and(|opened| opened.elapsed() < STOP_NEWS_LAG) {
            self.voided.send_replace(Halt::Stop);
            return None;
        }
        state.context.note(&language::Reading::Stop { emergency: false });
        drop(state);
        self.halt(Halt::Stop)
    }
}
