//! A home on the build folder's disk, and the processes in it.

use crate::robot::Robot;
use crate::wire::Wire;
use serde_json::Value;
use std::io::{self, BufRead, BufReader};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

/// Every file below `folder`, by its path from there.
pub fn files_in(folder: &Path) -> Vec<String> {
    let named = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().unwrap();
        match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            true => files_in(&entry.path()).iter().map(|file| format!("{name}/{file}")).collect(),
            false => vec![name],
        }
    };
    folder.read_dir().into_iter().flatten().flatten().flat_map(named).collect()
}

/// Not in `/tmp`, which is often memory and syncs for free.
pub fn scratch() -> tempfile::TempDir {
    tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}

pub struct Stage {
    children: Vec<Child>,
    home: tempfile::TempDir,
}

impl Stage {
    pub fn new() -> Self {
        Self { children: Vec::new(), home: scratch() }
    }

    pub fn path(&self, within: &str) -> PathBuf {
        self.home.path().join(within)
    }

    pub fn write(&self, within: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(within), content).unwrap();
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let program = std::env::var_os("ROSCLAW_BIN");
        let mut command = Command::new(program.unwrap_or(env!("CARGO_BIN_EXE_rosclaw").into()));
        command.env("ROSCLAW_HOME", self.home.path()).env("ROSCLAW_LOG", "error");
        command.current_dir(&self.home).args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> String {
        let run = self.command(arguments).output().unwrap();
        assert!(run.status.success(), "{arguments:?}: {run:?}");
        String::from_utf8(run.stdout).unwrap()
    }

    /// Starts a process that ends with the stage.
    pub fn adopt(&mut self, command: &mut Command) -> io::Result<&mut Child> {
        Ok(self.children.push_mut(command.spawn()?))
    }

    /// Returns the process's id and the URL in its `ready:` line.
    pub fn start(&mut self, arguments: &[&str]) -> (u32, String) {
        let child = self.adopt(self.command(arguments).stdout(Stdio::piped())).unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        (child.id(), line.trim().strip_prefix("ready: ").expect("it starts").into())
    }

    /// Starts rosclawd with the bodies `r0`, `r1` and so on, each with these further settings.
    pub fn start_bodies(&mut self, robots: &[Robot], settings: &str) -> u32 {
        let body = |(n, robot): (usize, &Robot)| {
            let url = &robot.served.url;
            format!("[bodies.r{n}]\nmode = \"SIMULATION\"\nrosbridge = \"{url}\"\n{settings}\n")
        };
        self.write("rosclaw.toml", String::from_iter(robots.iter().enumerate().map(body)));
        let (pid, _) = self.start(&["rosclawd"]);
        self.wait_until_ready();
        pid
    }

    pub fn end_all(&mut self) {
        for mut child in self.children.drain(..).rev() {
            let pid = rustix::process::Pid::from_child(&child);
            rustix::process::kill_process(pid, rustix::process::Signal::TERM).unwrap();
            child.wait().unwrap();
        }
    }

    pub fn socket(&self) -> Wire<UnixStream> {
        Wire::over(UnixStream::connect(self.path("run/rosclawd.sock")).unwrap())
    }

    pub fn status(&self) -> Value {
        serde_json::from_str(&self.socket().call("GET /v1/status", "")).unwrap()
    }

    pub fn wait_until_ready(&self) {
        let is_ready = |body: &Value| {
            body["not_ready"].is_null()
                && body["action"].is_null()
                && body["condition"]["at_rest"] == true
        };
        for _ in 0..3000 {
            if self.status()["bodies"].as_array().unwrap().iter().all(is_ready) {
                return;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        panic!("the bodies never became ready: {}", self.status());
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        self.end_all();
    }
}

/// The envelope of `docs/api.md`, to a goal that differs from one action to the next.
pub fn envelope(id: &str, body: &str, mode: &str, serial: usize) -> String {
    envelope_to([-2.0 + (serial % 7) as f64 / 10.0, -0.5], &format!("{id}-{serial}"), body, mode)
}

pub fn envelope_to([x, y]: [f64; 2], id: &str, body: &str, mode: &str) -> String {
    format!(
        r#"{{"action_id":"{id}","body_id":"{body}","capability_id":"nav2.navigate_to_pose","execution_mode":"{mode}",
        "lease_ttl_ms":600000,"arguments":{{"target_pose":{{"frame_id":"map","x":{x},"y":{y},"yaw":0.0}},
        "goal_tolerance":{{"xy_m":0.3,"yaw_rad":0.5}},"expected_effect":{{"kind":"navigate_to_pose"}}}}}}"#
    )
}
