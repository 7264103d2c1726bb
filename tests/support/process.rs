//! The `rosclaw` binary, run to its end or left running.

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

/// `ROSCLAW_BIN` points the tests at another build, such as the release one.
pub fn rosclaw() -> Command {
    let built = env!("CARGO_BIN_EXE_rosclaw");
    Command::new(std::env::var("ROSCLAW_BIN").unwrap_or_else(|_| built.into()))
}

#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(mut command: Command, input: &[u8]) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        // A command may refuse before it has read everything.
        let _ = child.stdin.take().unwrap().write_all(input);
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self
    }

    /// Asserts exit status 1, with `words` somewhere in the output.
    #[track_caller]
    pub fn fails_with(self, words: &str) -> Self {
        let said = self.stdout.contains(words) || self.stderr.contains(words);
        assert!(self.code == Some(1) && said, "expected a failure with {words:?}: {self:#?}");
        self
    }

    #[track_caller]
    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}

/// Ended by SIGTERM when dropped.
pub struct Process {
    child: Child,
    /// What followed `ready: `.
    pub url: String,
}

impl Process {
    pub fn start(mut command: Command) -> Self {
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let url = line.trim().strip_prefix("ready: ").map(String::from);
        let process = Self { child, url: url.unwrap_or_default() };
        assert!(!process.url.is_empty(), "{command:?} printed {line:?}");
        process
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Returns the exit status, if it had one.
    pub fn end_with(&mut self, signal: Signal) -> Option<i32> {
        if self.child.try_wait().unwrap().is_none() {
            self.signal(signal);
            self.signal(Signal::CONT);
        }
        self.child.wait().unwrap().code()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end_with(Signal::TERM);
    }
}
