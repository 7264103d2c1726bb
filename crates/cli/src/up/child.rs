//! One process of `rosclaw up`: started, started again if it dies, and ended.

use anyhow::{Context, Result, bail, ensure};
use contracts::Home;
use rustix::process::{Pid, Signal, kill_process};
use std::ffi::OsString;
use std::process::Stdio;
use std::time::{Duration, Instant};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{ChildStdin, Command};
use tokio::signal::unix::{SignalKind, signal};

const ROSBRIDGE: &str = "ROSCLAW_ROSBRIDGE";
const END_WITHIN: Duration = Duration::from_secs(6);
const MAX_RESTARTS: usize = 5;
const RESTART_WINDOW: Duration = Duration::from_secs(60);

pub struct Child {
    pub name: &'static str,
    arguments: Vec<OsString>,
    /// The option that says where to listen, and its value.
    address: Option<(&'static str, String)>,
    /// Passed in the environment, since a URL may hold a secret and every user can read arguments.
    pub rosbridge: Option<String>,
    /// The pipe is held only so that it closes when we die.
    process: Option<(tokio::process::Child, Option<ChildStdin>)>,
    restarts: Vec<Instant>,
}

impl Child {
    pub fn new(
        name: &'static str,
        home: &Home,
        options: Vec<OsString>,
        address: Option<(&'static str, String)>,
    ) -> Self {
        let arguments = [vec![name.into(), "--home".into(), home.root().into()], options].concat();
        Self { name, arguments, address, rosbridge: None, process: None, restarts: Vec::new() }
    }

    /// Joins `children` first, so that it is ended even if its start is interrupted.
    pub async fn start_in(self, children: &mut Vec<Self>) -> Result<String> {
        children.push_mut(self).start().await
    }

    /// Returns the URL in its `ready:` line.
    async fn start(&mut self) -> Result<String> {
        let mut process = Command::new(std::env::current_exe()?)
            .args(&self.arguments)
            .args(self.address.iter().flat_map(|(option, address)| [option, address.as_str()]))
            .env(service::SUPERVISED, "1")
            .env_remove(ROSBRIDGE)
            .envs(self.rosbridge.iter().map(|url| (ROSBRIDGE, url)))
            // A terminal's Ctrl-C then reaches only us, and we choose the order.
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot start {}", self.name))?;
        let (stdin, stdout) = (process.stdin.take(), process.stdout.take().context("no pipe")?);
        self.process = Some((process, stdin));
        let line = BufReader::new(stdout).lines().next_line().await?.unwrap_or_default();
        let Some(url) = line.strip_prefix("ready: ") else {
            bail!("{} did not start; its reason is above", self.name);
        };
        // A restart takes the same port, so that links to it keep working.
        let port = url.split('/').nth(2).and_then(|authority| authority.rsplit(':').next());
        if let Some((_, address)) = &mut self.address
            && let Some((host, port)) = address.strip_suffix(":0").zip(port)
        {
            *address = format!("{host}:{port}");
        }
        Ok(url.into())
    }

    async fn restart_if_dead(&mut self) -> Result<()> {
        let Some((process, _)) = &mut self.process else { return Ok(()) };
        let Some(status) = process.try_wait()? else { return Ok(()) };
        self.restarts.retain(|at| at.elapsed() < RESTART_WINDOW);
        ensure!(self.restarts.len() < MAX_RESTARTS, "{} keeps ending ({status})", self.name);
        self.restarts.push(Instant::now());
        tracing::warn!("{} ended ({status}); starting it again", self.name);
        self.start().await.map(drop)
    }

    pub async fn end(&mut self) {
        let Some((process, _)) = &mut self.process else { return };
        if let Some(pid) = process.id().and_then(|id| Pid::from_raw(id as i32)) {
            let _ = kill_process(pid, Signal::TERM);
        }
        if tokio::time::timeout(END_WITHIN, process.wait()).await.is_err() {
            let _ = process.kill().await;
        }
    }
}

/// Returns only when a child cannot be kept running.
pub async fn supervise(children: &mut [Child]) -> Result<bool> {
    let mut deaths = signal(SignalKind::child())?;
    loop {
        for child in &mut *children {
            child.restart_if_dead().await?;
        }
        deaths.recv().await;
    }
}

/// Keeps a child running that the others can do without. Whatever it does, they are not held up.
pub async fn supervise_apart(child: Child, children: &mut Vec<Child>) {
    let name = child.name;
    let kept = async {
        child.start_in(children).await?;
        supervise(children).await
    };
    if let Err(error) = kept.await {
        tracing::warn!("going on without the {name}: {error:#}");
    }
}
