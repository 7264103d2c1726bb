//! Runs each worker process for its driver, on a thread that the robots' links do not share.

use crate::clock::Clock;
use crate::link::{Handle, Instruction, Reporter};
use anyhow::{Context, Result};
use contracts::{Home, Problem};
use driver::{WorkerDriver, WorkerOutput};
use gate::Body;
use pack::{Builtin, VerifiedPack, Worker};
use rustix::process::{Pid, Signal, kill_process_group};
use std::os::unix::fs::PermissionsExt;
use std::{env, fs, io, path::Path, process::Stdio, sync::Arc, time::Duration};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::sync::mpsc;

/// The first argument with which this program is the arm's worker.
pub const ARM_WORKER: &str = "arm-worker";
const MAX_LINE_BYTES: u64 = 256 * 1024;
/// How long a worker has to end by itself once its input is closed.
const END_WITHIN: Duration = Duration::from_millis(500);

pub fn spawn(
    home: &Home,
    body: &Body,
    speed: f64,
    reports: Reporter,
    clock: Clock,
) -> Result<Handle> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (handle, instructions) = Handle::channel();
    let supervisor = Supervisor {
        home: home.clone(),
        body_id: body.id().into(),
        pack: body.worker().context("the body has no worker")?.clone(),
        driver: WorkerDriver::new(body, speed),
        process: None,
        reports,
        clock,
    };
    let run = move || runtime.block_on(supervisor.run(instructions));
    std::thread::Builder::new().name("worker".into()).spawn(run)?;
    Ok(handle)
}

struct Supervisor {
    home: Home,
    body_id: Arc<str>,
    pack: Arc<VerifiedPack>,
    driver: WorkerDriver,
    process: Option<Process>,
    reports: Reporter,
    clock: Clock,
}

impl Supervisor {
    async fn run(mut self, mut instructions: mpsc::UnboundedReceiver<Instruction>) {
        self.driver.tick(self.clock.moment());
        loop {
            self.pass_on();
            let said = async { Some(self.process.as_mut()?.lines.recv().await) };
            tokio::select! {
                biased;
                Some(instruction) = instructions.recv() => {
                    if !self.obey(instruction).await {
                        return;
                    }
                }
                Some(line) = said => match line {
                    Some(line) => self.driver.received(&line, self.clock.moment()),
                    None => self.bury().await,
                },
                () = tokio::time::sleep(self.driver.tick_period()) => {
                    // After a stall of our own, what the worker said is read before its silence is judged.
                    tokio::task::yield_now().await;
                    if self.process.as_ref().is_none_or(|it| it.lines.is_empty()) {
                        self.driver.tick(self.clock.moment());
                    }
                }
            }
        }
    }

    /// False once the worker has ended for good.
    async fn obey(&mut self, instruction: Instruction) -> bool {
        let now = self.clock.moment();
        match instruction {
            Instruction::FromGate(instruction) => self.driver.carry_out(instruction, now),
            Instruction::Stop(cause, reply) => {
                let carried = self.driver.stop(cause, now);
                self.pass_on();
                reply.once_written(carried).await;
            }
            Instruction::Abandon => _ = self.driver.stop(Problem::stopped("rosclawd", false), now),
            Instruction::End(_reply) => {
                if let Some(mut process) = self.process.take() {
                    process.input = None;
                    let _ = tokio::time::timeout(END_WITHIN, process.child.wait()).await;
                }
                return false;
            }
            Instruction::SetPose(_) | Instruction::Matched(_) | Instruction::Say(_) => {}
        }
        true
    }

    /// Its output has closed, or held a line that was too long.
    async fn bury(&mut self) {
        let Some(mut process) = self.process.take() else { return };
        let how = match tokio::time::timeout(END_WITHIN / 5, process.child.wait()).await {
            Ok(Ok(status)) => format!("ended ({status})"),
            _ => format!("closed its output, or wrote a line of over {MAX_LINE_BYTES} bytes"),
        };
        tracing::warn!(body = &*self.body_id, "the worker {how}");
        self.driver.ended(&how, self.clock.moment());
    }

    fn pass_on(&mut self) {
        while let Some(output) = self.driver.poll_output() {
            match output {
                WorkerOutput::Start => match self.start() {
                    Ok(process) => self.process = Some(process),
                    Err(error) => {
                        let how = format!("could not be started ({error})");
                        tracing::warn!(body = &*self.body_id, "the worker {how}");
                        self.driver.ended(&how, self.clock.moment());
                    }
                },
                WorkerOutput::Kill => {
                    if self.process.take().is_some() {
                        tracing::warn!(body = &*self.body_id, "the worker hung, and was killed");
                    }
                }
                WorkerOutput::Send(line) => {
                    let input = self.process.as_ref().and_then(|it| it.input.as_ref());
                    let _ = input.map(|input| input.send(line + "\n"));
                }
                WorkerOutput::Tell(output) => {
                    drop(self.reports.send((self.body_id.clone(), output)))
                }
            }
        }
    }

    /// From a new copy of the bytes that were verified, whatever is in the pack's folder by now.
    fn start(&self) -> io::Result<Process> {
        let folder = std::path::absolute(self.home.workers().join(&*self.body_id))?;
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        self.pack.worker_files().write(&folder)?;
        let mut command = self.command(&folder)?;
        let mut child = (command.current_dir(folder).process_group(0))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let group = child.id().and_then(|id| Pid::from_raw(id as i32));
        let ((input, to_write), (heard, lines)) = (mpsc::unbounded_channel(), mpsc::channel(16));
        child.stdin.take().map(|stdin| tokio::spawn(write_lines(stdin, to_write)));
        child.stdout.take().map(|stdout| tokio::spawn(read_lines(stdout, heard)));
        Ok(Process { child, group, input: Some(input), lines })
    }

    fn command(&self, folder: &Path) -> io::Result<Command> {
        let mut command = match &self.pack.manifest().worker {
            Some(Worker::Program(file)) => {
                fs::set_permissions(folder.join(file), fs::Permissions::from_mode(0o700))?;
                Command::new(folder.join(file))
            }
            Some(Worker::Builtin(Builtin::Arm)) | None => {
                let library = mujoco_worker::find_library(self.home.root());
                let library = library
                    .ok_or_else(|| io::Error::other(mujoco_worker::how_to_add(self.home.root())))?;
                let mut command = Command::new(env::current_exe()?);
                command.arg(ARM_WORKER).arg(library);
                command
            }
        };
        // Ours may hold a bridge's URL or a key.
        for (name, _) in
            env::vars_os().filter(|(it, _)| it.as_encoded_bytes().starts_with(b"ROSCLAW_"))
        {
            command.env_remove(name);
        }
        Ok(command)
    }
}

struct Process {
    child: Child,
    group: Option<Pid>,
    /// Dropping it closes the worker's standard input.
    input: Option<mpsc::UnboundedSender<String>>,
    lines: mpsc::Receiver<Vec<u8>>,
}

/// With whatever it started.
impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.group.map(|group| kill_process_group(group, Signal::KILL));
    }
}

async fn write_lines(mut stdin: ChildStdin, mut lines: mpsc::UnboundedReceiver<String>) {
    while let Some(line) = lines.recv().await
        && stdin.write_all(line.as_bytes()).await.is_ok()
    {}
}

async fn read_lines(stdout: ChildStdout, lines: mpsc::Sender<Vec<u8>>) {
    let mut stdout = BufReader::new(stdout);
    loop {
        let mut line = Vec::new();
        let read = (&mut stdout).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).await;
        if read.is_err() || !line.ends_with(b"\n") || lines.send(line).await.is_err() {
            return;
        }
    }
}
