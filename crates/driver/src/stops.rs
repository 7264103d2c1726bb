//! The stops that packs declare. They have a connection of their own, because a call to a server
//! that this robot lacks would hold up the cancels behind it.

use crate::wire::{Lane, Wire};
use crate::{Wiring, millis};
use contracts::Moment;
use gate::Body;
use pack::{Call, CallKind};
use rosbridge::op;
use std::time::Duration;

/// A bridge takes 1 s to say that a server is absent.
const BLOCKED_AFTER: Duration = millis(1500);
/// A threaded bridge chokes on calls that come too fast, or that pile up unanswered.
const PAUSE_AFTER_ANSWER: Duration = millis(200);
const MAX_DOUBLINGS: u32 = 3;

#[derive(Default)]
pub(crate) struct DeclaredStops {
    /// By capability. An action among them is one to cancel.
    calls: Vec<(String, Call)>,
    /// The topics that commands and stops go to, with their types.
    topics: Vec<(String, String)>,
    /// The running capability, whose stops then go out alone.
    running: Option<String>,
    unanswered: usize,
    waiting_since: Moment,
    /// One was answered since the running command was sent.
    answered: bool,
    next_call: Moment,
    doublings: u32,
    serial: u64,
}

impl DeclaredStops {
    pub fn of(body: &Body, names: &Wiring) -> Self {
        let mut stops = Self::default();
        for capability in body.capabilities() {
            let cancel = capability.command.iter().filter(|it| it.kind == CallKind::Action);
            for call in cancel.chain(&capability.stop) {
                let call = Call { name: names.absolute(&call.name), ..call.clone() };
                stops.calls.push((capability.id.clone(), call));
            }
            let all = capability.command.iter().chain(&capability.stop);
            let topics = all.filter(|it| it.kind == CallKind::Topic);
            stops
                .topics
                .extend(topics.map(|it| (names.absolute(&it.name), it.message_type.clone())));
        }
        stops
    }

    pub fn advertise(&self, wire: &mut Wire) {
        self.topics.iter().for_each(|(topic, kind)| wire.advertise(Lane::Watch, topic, kind));
    }

    /// The capabilities whose stop is a call that gets an answer.
    fn callers(&self) -> impl Iterator<Item = &String> {
        self.calls.iter().filter(|(_, call)| call.kind != CallKind::Topic).map(|(id, _)| id)
    }

    pub fn needs_lane(&self) -> bool {
        self.callers().next().is_some()
    }

    /// Whether this capability could be stopped if sent now, and no earlier stop could hit it.
    pub fn is_clear_for(&self, capability_id: &str, wire: &Wire) -> bool {
        let is_ready = wire.is_open(Lane::StopDeclared) && self.unanswered == 0;
        is_ready || self.callers().all(|id| id != capability_id)
    }

    /// False while the running capability's stop may not have got through.
    pub fn got_through(&self) -> bool {
        self.answered || self.callers().all(|id| Some(id) != self.running.as_ref())
    }

    pub fn set_running(&mut self, capability_id: Option<String>) {
        (self.running, self.answered, self.next_call) = (capability_id, false, Moment::ZERO);
    }

    pub fn lane_changed(&mut self) {
        self.unanswered = 0;
    }

    pub fn hear(&mut self, now: Moment) {
        self.unanswered = self.unanswered.saturating_sub(1);
        (self.waiting_since, self.answered) = (now, true);
        (self.next_call, self.doublings) = (now + PAUSE_AFTER_ANSWER, 0);
    }

    pub fn replace_if_blocked(&mut self, wire: &mut Wire, now: Moment) {
        if self.unanswered > 0 && now >= self.waiting_since + BLOCKED_AFTER * (1 << self.doublings)
        {
            (self.unanswered, self.doublings) = (0, MAX_DOUBLINGS.min(self.doublings + 1));
            wire.replace(Lane::StopDeclared);
        }
    }

    /// One round. Calls wait for the answers to the round before. False if nothing went out.
    pub fn send(&mut self, wire: &mut Wire, now: Moment) -> bool {
        let (may_call, mut sent) = (self.unanswered == 0 && now >= self.next_call, false);
        let is_meant = |id: &String| self.running.as_ref().is_none_or(|running| running == id);
        for (_, Call { kind, name, message, .. }) in
            self.calls.iter().filter(|(id, _)| is_meant(id))
        {
            self.serial += 1;
            let id = format!("stop-declared-{}", self.serial);
            let call = match kind {
                CallKind::Topic => {
                    sent |= wire.send(Lane::Watch, &op::publish(name, message.clone()));
                    continue;
                }
                CallKind::Action => op::cancel_all_goals(&id, name),
                CallKind::Service => op::call_service(&id, name, message.clone()),
            };
            if may_call && wire.send(Lane::StopDeclared, &call) {
                (self.unanswered, self.waiting_since, sent) = (self.unanswered + 1, now, true);
            }
        }
        sent
    }
}
