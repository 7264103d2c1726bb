//! Each body's connections and driver, on a thread that touches no disk and takes no lock.

use crate::{clock::Clock, settings::Settings, worker};
use anyhow::Result;
use contracts::{Home, Pose, Problem, ScanMatch, printable};
use driver::{Driver, Lane, Output};
use gate::Gate;
use rosbridge::{Endpoint, Event};
use std::collections::BTreeMap;
use std::sync::Arc;
use tokio::sync::{mpsc, oneshot};

pub enum Instruction {
    FromGate(gate::Instruction),
    Stop(Problem, StopReply),
    /// The daemon is failing: stop our own action, and leave anyone else's alone.
    Abandon,
    /// rosclawd is ending. The sender is dropped once a worker has ended too.
    End(oneshot::Sender<()>),
    SetPose(Pose),
    /// The answer to the driver's question for the matcher.
    Matched(ScanMatch),
    Say(String),
}

/// Says whether a connection carried a stop.
pub struct StopReply(oneshot::Sender<bool>);

impl StopReply {
    /// Lets the connections write first, so that the answer means "on the wire".
    pub async fn once_written(self, carried: bool) {
        tokio::task::yield_now().await;
        let _ = self.0.send(carried);
    }
}

pub struct Handle(mpsc::UnboundedSender<Instruction>);

impl Handle {
    pub fn channel() -> (Self, mpsc::UnboundedReceiver<Instruction>) {
        let (instructions, queue) = mpsc::unbounded_channel();
        (Self(instructions), queue)
    }

    pub async fn end(&self) {
        let (reply, ended) = oneshot::channel();
        self.send(Instruction::End(reply));
        let _ = ended.await;
    }

    pub fn send(&self, instruction: Instruction) {
        // If the link is gone, the gate gives up on its report, and says so in the receipt.
        let _ = self.0.send(instruction);
    }

    pub fn stop(&self, cause: Problem) -> oneshot::Receiver<bool> {
        let (reply, carried) = oneshot::channel();
        self.send(Instruction::Stop(cause, StopReply(reply)));
        carried
    }

    pub fn abandon(&self) {
        self.send(Instruction::Abandon);
    }
}

pub type Reporter = mpsc::UnboundedSender<(Arc<str>, Output)>;
pub type Reports = mpsc::UnboundedReceiver<(Arc<str>, Output)>;

pub fn spawn_all(
    home: &Home,
    settings: &Settings,
    run_id: &str,
    gate: &Gate,
    clock: Clock,
) -> Result<(BTreeMap<String, Handle>, Reports)> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (reports, report_queue) = mpsc::unbounded_channel();
    let mut handles = BTreeMap::new();
    for (id, body) in &settings.bodies {
        let known = gate.body(id)?;
        if known.worker().is_some() {
            let speed = settings.options.worker_speed.unwrap_or(1.0);
            handles.insert(id.clone(), worker::spawn(home, known, speed, reports.clone(), clock)?);
            continue;
        }
        let Some(endpoint) = body.endpoint()? else { continue };
        let id_prefix = format!("rosclaw-{run_id}-{id}");
        let mut driver =
            Driver::new(&body.ros, body.radius_m, body.map.is_none(), id_prefix).for_body(known);
        if gate.posture().unsettled.contains(id) {
            driver.stop_orphan();
        }
        let (handle, instruction_queue) = Handle::channel();
        handles.insert(id.clone(), handle);
        let (body_id, senders, reports) = (id.as_str().into(), Default::default(), reports.clone());
        let link = Link {
            body_id,
            endpoint,
            driver,
            senders,
            reports,
            clock,
            complaint: None,
            dropped: 0,
        };
        runtime.spawn(link.run(instruction_queue));
    }
    let forever = move || runtime.block_on(std::future::pending::<()>());
    std::thread::Builder::new().name("links".into()).spawn(forever)?;
    Ok((handles, report_queue))
}

struct Link {
    body_id: Arc<str>,
    endpoint: Endpoint,
    driver: Driver,
    senders: [Option<rosbridge::Sender>; Lane::ALL.len()],
    reports: Reporter,
    clock: Clock,
    /// The last cause logged, so that a dead link logs once.
    complaint: Option<String>,
    /// How many frames could not be used.
    dropped: u64,
}

impl Link {
    async fn run(mut self, mut instructions: mpsc::UnboundedReceiver<Instruction>) {
        let (events, mut event_queue) = mpsc::channel(32);
        for lane in Lane::ALL.into_iter().filter(|lane| self.driver.uses(*lane)) {
            tokio::spawn(rosbridge::keep_connected(self.endpoint.clone(), lane, events.clone()));
        }
        let mut tick = Box::pin(tokio::time::sleep(self.driver.tick_period()));
        loop {
            tokio::select! {
                biased;
                Some(instruction) = instructions.recv() => self.obey(instruction).await,
                Some((lane, event)) = event_queue.recv() => self.hear(lane, event),
                () = &mut tick => {
                    // After a stall of our own, what the robot sent meanwhile is read before
                    // its silence is judged.
                    tokio::task::yield_now().await;
                    if event_queue.is_empty() {
                        self.driver.tick(self.clock.moment());
                    }
                }
            }
            self.pass_on().await;
            tick.as_mut().reset(tokio::time::Instant::now() + self.driver.tick_period());
        }
    }

    async fn obey(&mut self, instruction: Instruction) {
        let now = self.clock.moment();
        match instruction {
            Instruction::FromGate(instruction) => self.driver.carry_out(instruction, now),
            Instruction::Stop(cause, reply) => {
                let carried = self.driver.stop(cause, now);
                self.pass_on().await;
                reply.once_written(carried).await;
            }
            Instruction::Abandon if self.driver.is_idle() => {}
            Instruction::Abandon => {
                self.driver.stop(Problem::stopped("rosclawd", false), now);
            }
            Instruction::End(_) => {}
            Instruction::SetPose(pose) => self.driver.set_pose(pose),
            Instruction::Matched(found) => self.driver.matched(found, now),
            Instruction::Say(text) => self.driver.say(&text),
        }
    }

    fn hear(&mut self, lane: Lane, event: Event) {
        let now = self.clock.moment();
        match event {
            Event::Text(text) => self.driver.received(lane, &text, now),
            Event::Dropped(what) => self.log_dropped(what),
            Event::Opened(sender) => {
                if lane == Lane::Watch && self.complaint.take().is_some() {
                    tracing::info!(body = &*self.body_id, "connected to {}", self.endpoint);
                }
                self.senders[lane as usize] = Some(sender);
                self.driver.opened(lane, now);
            }
            Event::Closed(cause) => {
                if lane == Lane::Watch && self.complaint.as_ref() != Some(&cause) {
                    tracing::warn!(body = &*self.body_id, "no link to {}: {cause}", self.endpoint);
                    self.complaint = Some(cause);
                }
                self.senders[lane as usize] = None;
                self.driver.closed(lane, now);
            }
        }
    }

    /// The first is logged, and then the second, the fourth and so on, so that a flood fills no disk.
    fn log_dropped(&mut self, what: &str) {
        self.dropped += 1;
        if self.dropped.is_power_of_two() {
            let (body, so_far) = (&*self.body_id, self.dropped);
            tracing::warn!(body, so_far, "dropped from the bridge: {}", printable(what));
        }
    }

    /// Frames leave before reports, which wake threads that could take this one's core.
    async fn pass_on(&mut self) {
        let (mut reports, mut has_frames) = (Vec::new(), false);
        while let Some(output) = self.driver.poll_output() {
            match output {
                Output::Send(lane, text) => {
                    // If the connection has just ended, its `Closed` is next in the queue.
                    let _ = self.senders[lane as usize].as_ref().map(|sender| sender.send(text));
                    has_frames = true;
                }
                Output::Replace(lane) => self.senders[lane as usize] = None,
                Output::Dropped(what) => self.log_dropped(&what),
                report => reports.push(report),
            }
        }
        if has_frames && !reports.is_empty() {
            tokio::task::yield_now().await;
        }
        for report in reports {
            let _ = self.reports.send((self.body_id.clone(), report));
        }
    }
}
