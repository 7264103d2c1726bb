//! The conversation and the trace, written by a thread of their own so that no message waits for
//! a disk.

mod conversation;
mod trace;

pub use conversation::Page;
pub use trace::Span;

use crate::agent::lock;
use crate::api::{Card, CardStep, History};
use anyhow::{Context, Result};
use conversation::Conversation;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};
use tokio::sync::oneshot;
use trace::Trace;

const QUEUE: usize = 8192;
/// Writes gather this long, which keeps them from competing with the dispatch that caused them.
const GATHER: Duration = Duration::from_millis(25);
const FLUSH_WITHIN: Duration = Duration::from_secs(2);

/// Small, since the queue's room is taken at the start.
enum Job {
    Card(Arc<Card>),
    Step(Box<(String, usize, CardStep)>),
    Span(Box<Span>),
    /// Runs after every write that was queued before it.
    Read(Box<dyn FnOnce(&Conversation) + Send>),
}

type LastProblem = Arc<Mutex<Option<String>>>;

pub struct Record {
    jobs: SyncSender<Job>,
    writer: Thread,
    problem: LastProblem,
}

impl Record {
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join("missions.db");
        let conversation = Conversation::open(&path).with_context(|| {
            format!("cannot use {}; to start a new conversation, move it away", path.display())
        })?;
        let trace = Trace::open(folder.join("live.jsonl")).context("cannot open live.jsonl")?;
        let (jobs, queue) = mpsc::sync_channel(QUEUE);
        let problem = LastProblem::default();
        let writer = Writer { conversation, trace, problem: problem.clone() };
        let writer =
            thread::Builder::new().name("record".into()).spawn(move || writer.run(&queue))?;
        Ok(Self { jobs, writer: writer.thread().clone(), problem })
    }

    pub fn card(&self, card: Arc<Card>) {
        self.queue(Job::Card(card));
    }

    pub fn step(&self, card_id: String, index: usize, step: CardStep) {
        self.queue(Job::Step((card_id, index, step).into()));
    }

    pub fn span(&self, span: Span) {
        self.queue(Job::Span(span.into()));
    }

    /// The page as of this call, not of the await.
    pub fn history(&self, page: Page) -> impl Future<Output = Result<History>> + use<> {
        self.read(move |conversation| conversation.page(&page))
    }

    pub async fn find(&self, id: String) -> Result<Option<Card>> {
        self.read(move |conversation| conversation.find(&id)).await
    }

    /// What `digest` makes of the missed sentences and what followed each, off the caller's thread.
    pub async fn exchanges<T: Send + 'static>(&self, digest: fn(&[Vec<Card>]) -> T) -> Result<T> {
        self.read(move |conversation| Ok(digest(&conversation.exchanges()?))).await
    }

    /// Cards that are still open, or that lack a receipt.
    pub async fn unsettled(&self) -> Result<Vec<Card>> {
        self.read(Conversation::unsettled).await
    }

    /// Waits, but not for a stuck disk, until everything so far is written.
    pub async fn flush(&self) {
        let _ = tokio::time::timeout(FLUSH_WITHIN, self.read(|_| Ok(()))).await;
    }

    pub fn problem(&self) -> Option<String> {
        lock(&self.problem).clone()
    }

    fn read<T: Send + 'static, F: FnOnce(&Conversation) -> Result<T> + Send + 'static>(
        &self,
        query: F,
    ) -> impl Future<Output = Result<T>> + use<T, F> {
        let (answer, answered) = oneshot::channel();
        self.queue(Job::Read(Box::new(|conversation| drop(answer.send(query(conversation))))));
        self.writer.unpark();
        async { answered.await.context("the conversation record is not keeping up")? }
    }

    fn queue(&self, job: Job) {
        if self.jobs.try_send(job).is_err() {
            report(&self.problem, Some("the disk is not keeping up".into()));
        }
    }
}

fn report(last: &LastProblem, problem: Option<String>) {
    let before = std::mem::replace(&mut *lock(last), problem.clone());
    if let (None, Some(problem)) = (before, problem) {
        tracing::error!(problem, "the conversation is not being saved; the ledger is unaffected");
    }
}

struct Writer {
    conversation: Conversation,
    trace: Trace,
    problem: LastProblem,
}

impl Writer {
    fn run(mut self, queue: &Receiver<Job>) {
        while let Ok(first) = queue.recv() {
            let until = Instant::now() + GATHER;
            let mut batch = vec![first];
            // Asleep apart from the queue, so that a write wakes no thread. A read does.
            while !matches!(batch.last(), Some(Job::Read(_))) && batch.len() < QUEUE {
                match (queue.try_recv(), until.checked_duration_since(Instant::now())) {
                    (Ok(job), _) => batch.push(job),
                    (Err(_), Some(left)) => thread::park_timeout(left),
                    (Err(_), None) => break,
                }
            }
            if !matches!(batch[..], [Job::Read(_)]) {
                let (traced, saved) = (self.trace(&batch), self.save(&batch));
                report(&self.problem, saved.and(traced).err().map(|error| format!("{error:#}")));
            }
            if let Some(Job::Read(query)) = batch.pop() {
                query(&self.conversation);
            }
        }
    }

    fn trace(&mut self, batch: &[Job]) -> Result<()> {
        batch.iter().try_for_each(|job| match job {
            Job::Span(span) => self.trace.write(span).context("live.jsonl"),
            _ => Ok(()),
        })
    }

    fn save(&self, batch: &[Job]) -> Result<()> {
        let saved = self.conversation.together(|conversation| {
            batch.iter().try_for_each(|job| match job {
                Job::Card(card) => conversation.put_card(card),
                Job::Step(change) => {
                    let (card_id, index, step) = &**change;
                    conversation.put_step(card_id, *index, step)
                }
                Job::Span(_) | Job::Read(_) => Ok(()),
            })
        });
        saved.context("missions.db")
    }
}

/// Opens a file to append to, making it readable by its owner alone.
fn private_file(path: &Path) -> std::io::Result<std::fs::File> {
    use std::os::unix::fs::OpenOptionsExt;
    std::fs::OpenOptions::new().append(true).create(true).mode(0o600).open(path)
}
