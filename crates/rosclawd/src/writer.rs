//! The ledger's one writer. Whatever gathers during a commit goes into the next.

use crate::core::{Core, Outcome};
use contracts::{Home, Problem, code};
use gate::{Admission, Request};
use ledger::Ledger;
use std::collections::BTreeSet;
use std::sync::{Arc, mpsc};
use std::{fs, io, path::PathBuf, thread, time::Duration};
use tokio::sync::oneshot;

const RETRY_EVERY: Duration = Duration::from_secs(1);

pub enum Job {
    /// Admitted here, so that no commit can fall between the look-up of its id and the gate.
    Submit(Box<Request>, oneshot::Sender<Outcome>),
    Flush(oneshot::Sender<Result<(), Problem>>),
    Wake,
    Close,
}

pub fn spawn(
    core: Arc<Core>,
    ledger: Ledger,
    home: Home,
    jobs: mpsc::Receiver<Job>,
) -> io::Result<thread::JoinHandle<()>> {
    let writer = Writer { core, ledger, home, failure: None, has_markers: true };
    thread::Builder::new().name("ledger".into()).spawn(move || writer.run(&jobs))
}

struct Writer {
    core: Arc<Core>,
    ledger: Ledger,
    home: Home,
    failure: Option<Problem>,
    has_markers: bool,
}

impl Writer {
    fn run(mut self, jobs: &mpsc::Receiver<Job>) {
        let (mut more, mut closing) = (true, false);
        while !closing {
            let first = match (more, &self.failure) {
                (_, Some(_)) => jobs.recv_timeout(RETRY_EVERY).ok(),
                (true, None) => None,
                (false, None) => jobs.recv().ok(),
            };
            self.core.with_state(|state, _| state.writer_awake = true);
            let mut flushes = Vec::new();
            for job in first.into_iter().chain(jobs.try_iter().take(256)) {
                match job {
                    Job::Submit(request, reply) => self.submit(*request, reply),
                    Job::Flush(reply) => flushes.push(reply),
                    Job::Wake => {}
                    Job::Close => closing = true,
                }
            }
            more = self.commit();
            for reply in flushes {
                let _ = reply.send(self.failure.clone().map_or(Ok(()), Err));
            }
        }
    }

    fn submit(&self, mut request: Request, reply: oneshot::Sender<Outcome>) {
        let action_id = request.envelope.action_id.clone();
        match self.ledger.receipt(&action_id) {
            Ok(earlier) => request.earlier = earlier,
            Err(error) => return drop(reply.send(Err(unreadable(error)))),
        }
        self.core.with_state(|state, now| match state.gate.submit(request, now) {
            Ok(Admission::Open) if reply.is_closed() => state.gate.hung_up(&action_id, now),
            Ok(Admission::Open) => state.wait_for(&action_id, reply),
            Ok(Admission::Finished(receipt)) => drop(reply.send(Ok(receipt.into()))),
            Err(problem) => drop(reply.send(Err(problem))),
        });
    }

    /// True if there is more to write already.
    fn commit(&mut self) -> bool {
        let batch = self.core.with_gate(|gate, _| gate.take_batch());
        let written = batch.map(|batch| (self.ledger.append(batch.entries()), batch));
        let was_failing = self.failure.is_some();
        let (more, latched) = self.core.with_state(|state, now| {
            match written {
                Some((Ok(()), batch)) => {
                    self.failure = None;
                    state.gate.committed(batch, now);
                }
                Some((Err(error), batch)) => {
                    state.gate.commit_failed(batch, &error.to_string(), now);
                    self.failure = state.gate.refusing().cloned();
                    self.failure.iter().for_each(|problem| state.fail_waiters(problem));
                }
                None => {}
            }
            state.writer_awake = state.gate.has_unwritten();
            (
                state.writer_awake,
                self.failure.as_ref().map(|_| state.gate.posture().latched.clone()),
            )
        });
        match &self.failure {
            Some(problem) if !was_failing => tracing::error!("{}", problem.message),
            None if was_failing => tracing::info!("the ledger can be written again"),
            _ => {}
        }
        self.mark_latches(latched);
        more
    }

    /// While the ledger cannot be written, a latch is kept as an empty file, which a full disk
    /// still has room for.
    fn mark_latches(&mut self, unrecorded: Option<BTreeSet<String>>) {
        let folder = markers(&self.home);
        let marked = match &unrecorded {
            Some(latched) => {
                latched.iter().try_for_each(|id| service::open_private(&folder.join(id)).map(drop))
            }
            None if self.has_markers => unrecorded_latches(&self.home).and_then(|marked| {
                marked.iter().try_for_each(|id| fs::remove_file(folder.join(id)))
            }),
            None => return,
        };
        self.has_markers = unrecorded.is_some();
        if let Err(error) = marked {
            tracing::error!("{}: {error}", folder.display());
        }
    }
}

fn markers(home: &Home) -> PathBuf {
    home.daemon().join("latched")
}

/// Bodies whose e-stop was latched while the ledger could not say so.
pub fn unrecorded_latches(home: &Home) -> io::Result<BTreeSet<String>> {
    service::private_dir(&markers(home))?;
    fs::read_dir(markers(home))?.map(|it| Ok(it?.file_name().to_string_lossy().into())).collect()
}

pub fn unreadable(error: impl std::fmt::Display) -> Problem {
    code::LEDGER_UNAVAILABLE.because(format!("The ledger cannot be read: {error}."))
}
