//! `rosclaw say`: one chat message, and its outcome.

use crate::context::{Context, block_on};
use agentd::Remote;
use agentd::api::{ChatAnswer, Event};
use anyhow::{Result, bail};
use client::Client;
use contracts::Command;
use contracts::api::{ActionView, Phase};
use indicatif::{ProgressBar, ProgressStyle};
use language::{Grammar, Lang, Reading};
use std::pin::pin;
use std::time::Duration;

/// The bar counts in thousandths of the way.
const WHOLE: u64 = 1000;
const AGENTD_ANSWERS_WITHIN: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Args {
    /// What to say, such as 去充电桩 or "go to the charger"
    #[arg(required = true, value_name = "TEXT", allow_negative_numbers = true)]
    words: Vec<String>,
}

pub fn run(args: Args, context: &Context) -> Result<bool> {
    let text = args.words.join(" ");
    let answer = block_on(async {
        match converse(&text, context).await {
            Err(error) => stop_without_agentd(&text, context).await.unwrap_or(Err(error)),
            answer => answer,
        }
    })?;
    context.print(&answer, || {
        let receipts = answer.receipts.iter().map(|receipt| {
            let (state, level) = (receipt.final_state, receipt.evidence_level);
            format!("  {state}  {level}  {}  {}", receipt.evidence_domain, receipt.action_id)
        });
        [answer.reply.clone()].into_iter().chain(receipts).collect::<Vec<_>>().join("\n")
    })?;
    Ok(answer.state.is_success())
}

async fn converse(text: &str, context: &Context) -> Result<ChatAnswer> {
    let agentd = Remote::find(&context.home)?;
    let interrupted = service::shutdown_signal()?;
    let mut answer = pin!(agentd.chat(text, true));
    let mut progress = Progress::new();
    tokio::select! {
        biased;
        answer = &mut answer => return answer,
        () = interrupted => {}
        () = stop_is_stuck(text, &agentd) => bail!("agentd is not answering"),
        never = progress.follow(&agentd, text) => match never {},
    }
    drop(progress);

    // rosclawd hears it even if agentd hangs, and agentd drops what it has not yet submitted.
    let rosclawd = Client::new(&context.home, "cli")?;
    let word = if Lang::of(text) == Lang::Zh { "停" } else { "stop" };
    let stopped = async {
        let (.., answer) =
            tokio::join!(rosclawd.stop(None, false), agentd.chat(word, true), answer);
        answer
    };
    let again = service::shutdown_signal()?;
    tokio::select! {
        answer = stopped => answer,
        () = again => bail!("did not wait for the stop; `rosclaw status` shows whether it took"),
    }
}

/// For a stop, whether it is an emergency.
fn as_stop(text: &str) -> Option<bool> {
    match Grammar::new([]).understand(text, &language::Context::default()) {
        Reading::Stop { emergency } => Some(emergency),
        _ => None,
    }
}

/// Ends only if the text is a stop and agentd hangs.
async fn stop_is_stuck(text: &str, agentd: &Remote) {
    let hangs = tokio::time::timeout(AGENTD_ANSWERS_WITHIN, agentd.events()).await.is_err();
    if !hangs || as_stop(text).is_none() {
        std::future::pending().await
    }
}

/// A stop must not depend on agentd. `None` if the text is no stop.
async fn stop_without_agentd(text: &str, context: &Context) -> Option<Result<ChatAnswer>> {
    let emergency = as_stop(text)?;
    let stop = async {
        let answer = Client::new(&context.home, "cli")?.stop(None, emergency).await?;
        let (state, reply) = agentd::direct_stop_reply(Lang::of(text), &answer);
        Ok(ChatAnswer { reply, receipts: Vec::new(), id: String::new(), state })
    };
    Some(stop.await)
}

/// Draws only where standard error is a terminal.
struct Progress {
    bar: ProgressBar,
    console_url: String,
    /// The action on show, its phase, and the most that it had left.
    shown: Option<(String, Phase, f64)>,
}

impl Progress {
    fn new() -> Self {
        let style = ProgressStyle::with_template("{bar:30} {msg}").expect("a valid template");
        let bar = ProgressBar::new(WHOLE).with_style(style);
        Self { bar, console_url: String::new(), shown: None }
    }

    async fn follow(&mut self, agentd: &Remote, text: &str) -> std::convert::Infallible {
        if let Ok(mut events) = agentd.events().await {
            while let Ok(Some(event)) = events.next().await {
                match event {
                    Event::Link { console_url, .. } => self.console_url = console_url,
                    Event::Body(status) => status.action.iter().for_each(|view| self.show(view)),
                    // A retry is announced as it begins, and again in the outcome.
                    Event::Card(card)
                        if card.text == text
                            && card.state.is_open()
                            && card.steps.iter().any(|step| !step.earlier.is_empty()) =>
                    {
                        self.bar.println(contracts::printable(
                            card.reply.lines().last().unwrap_or_default(),
                        ));
                    }
                    _ => {}
                }
            }
        }
        std::future::pending().await
    }

    fn show(&mut self, action: &ActionView) {
        let before = self.shown.take().filter(|(id, ..)| *id == action.action_id);
        let waits = |phase| phase == Phase::AwaitingApproval;
        if waits(action.phase) && !before.as_ref().is_some_and(|(_, phase, _)| waits(*phase)) {
            let url = contracts::printable(&self.console_url);
            self.bar.suspend(|| eprintln!("waiting for the operator's approval at {url}"));
        }
        let left = action.remaining.map(f64::abs);
        let most = before.map_or(0.0, |(.., most)| most).max(left.unwrap_or(0.0));
        if let Some(left) = left.filter(|_| most > 0.0) {
            self.bar.set_message(match action.command {
                Some(Command::Turn { .. }) => format!("{:.0}° left", left.to_degrees()),
                _ => format!("{left:.2} m left"),
            });
            self.bar.set_position(((1.0 - left / most) * WHOLE as f64) as u64);
        }
        self.shown = Some((action.action_id.clone(), action.phase, most));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
