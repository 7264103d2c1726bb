//! The gate behind its lock, and the carrying out of its effects. The lock is never held across
//! a wait, and the robots' links never take it.

use crate::clock::Clock;
use crate::link::{self, Instruction};
use crate::metrics::Metrics;
use crate::recorder::{Note, Notes};
use crate::writer::Job;
use contracts::api::{StopAnswer, Update};
use contracts::{Moment, Now, Problem, Receipt, code};
use gate::{Effect, Gate};
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, mpsc};
use tokio::sync::{Notify, broadcast, oneshot, watch};

pub type Outcome = Result<Arc<Receipt>, Problem>;

pub struct Core {
    state: Mutex<State>,
    pub clock: Clock,
    pub links: BTreeMap<String, link::Handle>,
    pub updates: broadcast::Sender<Update>,
    pub metrics: Metrics,
    jobs: mpsc::Sender<Job>,
    notes: Notes,
    changed: watch::Sender<()>,
    timer_moved: Notify,
}

pub struct State {
    pub gate: Gate,
    waiters: HashMap<String, Vec<oneshot::Sender<Outcome>>>,
    timer: Option<Moment>,
    /// The writer has been told of unwritten entries, or is about to look by itself.
    pub writer_awake: bool,
}

impl State {
    pub fn wait_for(&mut self, action_id: &str, waiter: oneshot::Sender<Outcome>) {
        let waiters = self.waiters.entry(action_id.into()).or_default();
        waiters.retain(|waiter| !waiter.is_closed());
        waiters.push(waiter);
    }

    pub fn fail_waiters(&mut self, problem: &Problem) {
        for waiter in self.waiters.drain().flat_map(|(_, waiters)| waiters) {
            let _ = waiter.send(Err(problem.clone()));
        }
    }
}

pub fn shutting_down<E>(_: E) -> Problem {
    code::SHUTTING_DOWN.because("rosclawd is shutting down.")
}

impl Core {
    pub fn new(
        gate: Gate,
        clock: Clock,
        links: BTreeMap<String, link::Handle>,
        jobs: mpsc::Sender<Job>,
        notes: Notes,
    ) -> Self {
        Self {
            state: Mutex::new(State {
                gate,
                waiters: HashMap::new(),
                timer: None,
                writer_awake: true,
            }),
            clock,
            links,
            updates: broadcast::Sender::new(256),
            metrics: Metrics::default(),
            jobs,
            notes,
            changed: watch::Sender::new(()),
            timer_moved: Notify::new(),
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("a panic ends the process")
    }

    pub fn read<T>(&self, look: impl FnOnce(&Gate, Now) -> T) -> T {
        let state = self.lock();
        look(&state.gate, self.clock.now())
    }

    pub fn with_gate<T>(&self, change: impl FnOnce(&mut Gate, Now) -> T) -> T {
        self.with_state(|state, now| change(&mut state.gate, now))
    }

    pub fn with_state<T>(&self, change: impl FnOnce(&mut State, Now) -> T) -> T {
        let mut state = self.lock();
        let value = change(&mut state, self.clock.now());
        // Under the lock, so that a link gets a dispatch and its halt in the gate's order.
        while let Some(effect) = state.gate.poll_effect() {
            self.carry_out(effect, &mut state);
        }
        if state.gate.has_unwritten() && !std::mem::replace(&mut state.writer_awake, true) {
            self.send_job(Job::Wake);
        }
        let timeout = state.gate.next_timeout();
        if timeout.is_some_and(|timeout| state.timer.is_none_or(|set| timeout < set)) {
            state.timer = timeout;
            self.timer_moved.notify_one();
        }
        drop(state);
        self.changed.send_replace(());
        value
    }

    fn carry_out(&self, effect: Effect, state: &mut State) {
        match effect {
            Effect::Instruct { body_id, instruction } => {
                self.instruct(&body_id, Instruction::FromGate(instruction))
            }
            Effect::Announce(receipt) => {
                self.metrics.count(&receipt);
                if receipt.execution_mode.touches_body() {
                    self.note(Note::Receipt(receipt.clone()));
                    let _ = self.updates.send(Update::Receipt { receipt: receipt.clone() });
                }
                for waiter in state.waiters.remove(&receipt.action_id).unwrap_or_default() {
                    let _ = waiter.send(Ok(receipt.clone()));
                }
            }
        }
    }

    pub fn instruct(&self, body_id: &str, instruction: Instruction) {
        if let Some(link) = self.links.get(body_id) {
            link.send(instruction);
        }
    }

    pub fn send_job(&self, job: Job) {
        // A job that the writer never takes drops its reply, which the caller reports.
        let _ = self.jobs.send(job);
    }

    pub fn note(&self, note: Note) {
        self.notes.send(note);
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    /// Returns once all that the gate has recorded so far is durable.
    pub async fn flush(&self) -> Result<(), Problem> {
        let (reply, flushed) = oneshot::channel();
        self.send_job(Job::Flush(reply));
        flushed.await.map_err(shutting_down)?
    }

    /// Returns once the episode of every action that has ended is closed.
    pub async fn drain_recorder(&self) {
        let (reply, drained) = oneshot::channel();
        self.note(Note::Drain(reply));
        let _ = drained.await;
    }

    /// The links hear of it before the gate's lock is taken. When this returns, each has sent its
    /// cancels and will refuse every permit that was asked for earlier.
    pub async fn stop(&self, body_id: Option<&str>, by: &str, emergency: bool) -> StopAnswer {
        let is_meant = |id: &str| body_id.is_none_or(|meant| meant == id);
        let links = self.links.iter().filter(|(id, _)| is_meant(id));
        let cause = Problem::stopped(by, emergency);
        let asked: Vec<_> = links.map(|(id, link)| (id, link.stop(cause.clone()))).collect();
        let (stopping, mut unreachable) = self.with_gate(|gate, now| {
            let ids = gate.bodies().map(|body| body.id()).filter(|id| is_meant(id));
            let unlinked = ids.filter(|id| !self.links.contains_key(*id)).map(String::from);
            let unlinked: Vec<_> = unlinked.collect();
            (gate.stop(body_id, by, emergency, now), unlinked)
        });
        for (body_id, carried) in asked {
            if carried.await != Ok(true) {
                unreachable.push(body_id.clone());
            }
        }
        StopAnswer { stopping, unreachable }
    }

    /// Fires the gate's leases and deadlines. Asleep while there are none.
    pub async fn keep_time(self: Arc<Self>) {
        loop {
            let due = self.with_state(|state, now| {
                state.gate.tick(now);
                state.timer = state.gate.next_timeout();
                state.timer
            });
            match due.map(|due| self.clock.instant(due)) {
                Some(due) => drop(tokio::time::timeout_at(due, self.timer_moved.notified()).await),
                None => self.timer_moved.notified().await,
            }
        }
    }
}
