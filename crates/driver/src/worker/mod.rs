//! A body that a worker process runs, as a state machine with no process and no clock.

mod job;
mod life;
mod protocol;

use crate::{Output, declared, millis, readings};
use contracts::{
    ArmRehearsal, Claim, ClaimedOutcome, Condition, Moment, Navigator, Observation, Problem, code,
};
use gate::{Body, Instruction, Permit};
use job::Job;
use life::Life;
use pack::Source;
use protocol::{Said, State};
use serde_json::{Value, json};
use std::collections::{BTreeMap, VecDeque};
use std::{sync::Arc, time::Duration};

/// What the shell must do, in order.
#[derive(Debug)]
pub enum WorkerOutput {
    Start,
    Kill,
    /// One line for the worker's standard input.
    Send(String),
    Tell(Output),
}

pub struct WorkerDriver {
    hello: Value,
    sources: Arc<BTreeMap<String, Source>>,
    life: Life,
    state: Option<State>,
    /// A permit that waits for the rehearsal of this id.
    held: Option<(Box<Permit>, String)>,
    job: Option<Job>,
    last_stop: Option<Moment>,
    /// A stop went out after this look, and no later one has shown the body at rest.
    stopping_after: Option<u64>,
    commands: u64,
    reported: Condition,
    outputs: VecDeque<WorkerOutput>,
}

impl WorkerDriver {
    /// `speed` is how many simulated seconds a simulating worker should pass in each real one.
    pub fn new(body: &Body, speed: f64) -> Self {
        let arm = body.worker().and_then(|pack| pack.manifest().arm.as_ref());
        let hello = json!({
            "op": "hello", "protocol": protocol::VERSION, "body_id": body.id(),
            "limits": body.limits(), "arm": arm, "speed": speed,
        });
        let (life, state, held, job, last_stop, stopping_after, commands, reported, outputs) =
            Default::default();
        let sources = body.readings().clone();
        Self {
            hello,
            sources,
            life,
            state,
            held,
            job,
            last_stop,
            stopping_after,
            commands,
            reported,
            outputs,
        }
    }

    pub fn poll_output(&mut self) -> Option<WorkerOutput> {
        self.outputs.pop_front()
    }

    /// How soon [`WorkerDriver::tick`] is due, if no input comes first.
    pub fn tick_period(&self) -> Duration {
        let is_still = self.state.as_ref().is_some_and(State::is_settled);
        millis(if self.is_idle() && (is_still || !self.life.is_up) { 500 } else { 25 })
    }

    pub fn is_idle(&self) -> bool {
        self.job.is_none() && self.held.is_none() && self.stopping_after.is_none()
    }

    pub fn carry_out(&mut self, instruction: Instruction, now: Moment) {
        match instruction {
            Instruction::Dispatch(permit) => self.hold(permit, now),
            Instruction::Halt { action_id, cause } => {
                if self.held.as_ref().is_some_and(|(permit, _)| permit.action_id() == action_id) {
                    self.drop_held(cause);
                } else if self.job.as_ref().is_some_and(|job| job.action_id == action_id) {
                    self.brake(Some(cause), now);
                }
            }
            Instruction::Limit { .. } => {}
        }
        self.tick(now);
    }

    /// False if there is no process to tell.
    pub fn stop(&mut self, cause: Problem, now: Moment) -> bool {
        self.last_stop = Some(now);
        self.drop_held(cause.clone());
        self.brake(Some(cause), now);
        self.tick(now);
        self.life.is_up
    }

    /// The process ended, or could not be started. `how` completes "The worker …".
    pub fn ended(&mut self, how: &str, now: Moment) {
        if !self.life.is_up {
            return;
        }
        self.life.died(how, now);
        (self.state, self.stopping_after) = (None, None);
        self.outputs.push_back(WorkerOutput::Kill);
        let lost = code::WORKER_LOST.because(format!("The worker {how}."));
        self.drop_held(lost.clone());
        if let Some(mut job) = self.job.take() {
            job.seen.interruption.get_or_insert(lost);
            self.report(job.action_id, job.seen);
        }
        self.report_condition();
    }

    pub fn received(&mut self, line: &[u8], now: Moment) {
        let held_id = self.held.as_ref().map(|(_, id)| id.clone());
        match Said::parse(line) {
            Some(Said::State(state)) => self.hear_state(state, now),
            Some(Said::Rehearsed { id, rehearsal }) => {
                if let Some((permit, id)) = self.held.take_if(|(_, held)| *held == id) {
                    self.spend(*permit, id, Some(rehearsal), now);
                }
            }
            Some(Said::Ended { id, message, .. }) if Some(&id) == held_id.as_ref() => {
                let message = format!("The worker could not rehearse. {message:.300}");
                self.drop_held(code::REHEARSAL_FAILED.because(message));
            }
            Some(Said::Ended { id, outcome, message }) => {
                self.hear_end(&id, outcome, &message, now)
            }
            None => {}
        }
        self.tick(now);
    }

    pub fn tick(&mut self, now: Moment) {
        if self.life.is_silent(now) {
            self.ended("stopped answering", now);
        } else if self.job.as_ref().is_some_and(|job| job.is_overdue(now)) {
            self.ended("did not bring the body to rest", now);
        }
        if self.life.start_if_due(now) {
            self.outputs.push_back(WorkerOutput::Start);
            self.send(self.hello.clone());
            // The process before it may have left the body moving.
            self.brake(None, now);
        }
        if self.held.as_ref().is_some_and(|(permit, _)| now >= permit.expires()) {
            self.drop_held(code::REHEARSAL_FAILED.because("The worker did not rehearse in time."));
        }
        match &self.job {
            Some(job) if now >= job.deadline && job.seen.interruption.is_none() => {
                self.brake(Some(code::DEADLINE_EXCEEDED.because("The deadline passed.")), now)
            }
            Some(job) if job.is_coasting(now) => self.brake(None, now),
            _ => {}
        }
        if let Some(state) = &mut self.state {
            let is_fresh = |it: &Source| now <= state.asked + millis(it.max_age_ms);
            state.readings.retain(|name, _| self.sources.get(name).is_some_and(is_fresh));
        }
        if let Some(look) = self.life.look(self.tick_period(), now) {
            self.send(json!({"op": "look", "look": look}));
        }
        self.report_condition();
    }

    fn send(&mut self, message: Value) {
        self.outputs.push_back(WorkerOutput::Send(message.to_string()));
    }

    fn brake(&mut self, cause: Option<Problem>, now: Moment) {
        if self.life.is_up {
            self.send(json!({"op": "stop"}));
            self.stopping_after = Some(self.life.serial);
        }
        if let Some(job) = &mut self.job {
            job.stopped(cause, self.life.serial, now);
        }
    }

    fn hear_state(&mut self, mut state: State, now: Moment) {
        let Some(asked) = self.life.hear(state.look, now) else { return };
        state.asked = asked;
        let is_named = |name: &String| self.sources.contains_key(name);
        state
            .readings
            .retain(|name, value| is_named(name) && readings::recordable(value).is_some());
        let is_done = self.job.as_mut().is_some_and(|job| job.hear(&state, now));
        if let Some((job, remaining)) = self.job.as_ref().zip(state.remaining) {
            let progress = Output::Progress { action_id: job.action_id.clone(), remaining };
            self.outputs.push_back(WorkerOutput::Tell(progress));
        }
        if self.stopping_after.take_if(|last_look| state.look > *last_look).is_some()
            && !state.is_settled()
        {
            self.brake(None, now);
        }
        self.state = Some(state);
        if let Some(job) = self.job.take_if(|_| is_done) {
            if job.missed_its_aim() {
                self.brake(None, now);
            }
            self.report(job.action_id, job.seen);
        }
    }

    fn hear_end(&mut self, id: &str, outcome: ClaimedOutcome, words: &str, now: Moment) {
        let Some(job) = self.job.as_mut().filter(|it| it.id == id && it.seen.claim.is_none())
        else {
            return;
        };
        let claim = job.seen.claim.insert(Claim { outcome, error_code: None });
        job.seen.acknowledged = true;
        match declared::failure(claim, words) {
            Some(cause) => self.brake(Some(cause), now),
            None => job.settle(self.life.serial, now),
        }
    }

    fn hold(&mut self, permit: Box<Permit>, now: Moment) {
        if self.job.is_some() || self.held.is_some() {
            let busy = code::BODY_BUSY.because("The body's last action has not ended.");
            return self.report_unsent(permit.action_id().into(), busy, None);
        }
        self.commands += 1;
        let id = format!("c{}", self.commands);
        match permit.reach().filter(|_| self.state.is_some()) {
            Some((target, payload_kg)) => {
                self.send(
                    json!({"op": "rehearse", "id": id, "target": target, "payload_kg": payload_kg}),
                );
                self.held = Some((permit, id));
            }
            None => self.spend(*permit, id, None, now),
        }
    }

    /// The only path to a `run` line.
    fn spend(&mut self, permit: Permit, id: String, rehearsal: Option<ArmRehearsal>, now: Moment) {
        let (action_id, deadline) = (permit.action_id().to_owned(), permit.deadline());
        let rehearsed = (&[][..], rehearsal.as_ref());
        let clearance =
            match permit.spend_rehearsed(now, self.last_stop, &self.condition(), rehearsed) {
                Ok(clearance) => clearance,
                Err(refusal) => return self.report_unsent(action_id, refusal, rehearsal),
            };
        let task = clearance.task;
        let run = json!({"op": "run", "id": id, "capability": task.capability_id, "arguments": task.arguments});
        let seen = Observation { sent: Some(run.clone()), rehearsal, ..Observation::default() };
        if clearance.may_send {
            self.stopping_after = None;
            self.send(run);
            self.job = Some(Job::new((action_id, deadline), id, task, seen, now));
        } else {
            self.report(action_id, seen);
        }
    }

    fn drop_held(&mut self, cause: Problem) {
        if let Some((permit, _)) = self.held.take() {
            self.report_unsent(permit.action_id().into(), cause, None);
        }
    }

    fn report_unsent(
        &mut self,
        action_id: String,
        cause: Problem,
        rehearsal: Option<ArmRehearsal>,
    ) {
        let unsent = Observation { interruption: Some(cause), rehearsal, ..Observation::default() };
        self.report(action_id, unsent);
    }

    fn report(&mut self, action_id: String, observation: Observation) {
        // First, so that whoever sees the receipt also sees the body as it is now.
        self.report_condition();
        let report = Output::Report { action_id, observation: observation.into() };
        self.outputs.push_back(WorkerOutput::Tell(report));
    }

    fn condition(&self) -> Condition {
        let down = Condition {
            navigator: Navigator::Absent,
            trouble: self.life.trouble.clone(),
            ..Condition::default()
        };
        let Some(state) = &self.state else {
            let starting = code::LINK_DOWN.because("The worker is starting.");
            return Condition { trouble: down.trouble.clone().or(Some(starting)), ..down };
        };
        let mut readings = state.readings.clone();
        readings.retain(|name, _| self.sources.get(name).is_some_and(|source| source.show));
        Condition {
            link_up: true,
            at_rest: state.is_settled(),
            // A stop of a body that was at rest is not waited for: the worker reads lines in order.
            stopping: self.stopping_after.is_some() && !state.is_settled(),
            sim_clock: state.simulated,
            deadman: state.deadman,
            readings,
            ..down
        }
    }

    fn report_condition(&mut self) {
        let condition = self.condition();
        if condition != self.reported {
            self.reported = condition.clone();
            self.outputs.push_back(WorkerOutput::Tell(Output::Condition(condition.into())));
        }
    }
}
