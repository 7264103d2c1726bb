//! A home on the build folder's disk, the processes in it, and a client that costs next to nothing.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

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

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rosclaw"));
        command.env("ROSCLAW_HOME", self.home.path()).env("ROSCLAW_LOG", "error").args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) {
        let run = self.command(arguments).output().unwrap();
        assert!(run.status.success(), "{arguments:?}: {run:?}");
    }

    /// Returns the process's id and the URL in its `ready:` line.
    pub fn start(&mut self, arguments: &[&str]) -> (u32, String) {
        let child =
            self.children.push_mut(self.command(arguments).stdout(Stdio::piped()).spawn().unwrap());
        let mut line = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        (child.id(), line.trim().strip_prefix("ready: ").expect("it starts").into())
    }

    pub fn end_all(&mut self) {
        for mut child in self.children.drain(..).rev() {
            let pid = rustix::process::Pid::from_child(&child);
            rustix::process::kill_process(pid, rustix::process::Signal::TERM).unwrap();
            child.wait().unwrap();
        }
    }

    pub fn socket(&self) -> Wire<UnixStream> {
        Wire(
            BufReader::new(UnixStream::connect(self.path("run/rosclawd.sock")).unwrap()),
            String::new(),
        )
    }

    pub fn wait_until_ready(&self) {
        let is_ready = |body: &serde_json::Value| {
            body["not_ready"].is_null()
                && body["action"].is_null()
                && body["condition"]["at_rest"] == true
        };
        for _ in 0..3000 {
            let status: serde_json::Value =
                serde_json::from_str(&self.socket().call("GET /v1/status", "")).unwrap();
            if status["bodies"].as_array().unwrap().iter().all(is_ready) {
                return;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        panic!("the bodies never became ready");
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        self.end_all();
    }
}

/// One kept-alive HTTP connection, and its token.
pub struct Wire<S>(BufReader<S>, String);

impl Wire<TcpStream> {
    pub fn to_link(link: &str) -> Self {
        let (address, token) = link.trim_start_matches("http://").split_once("/#token=").unwrap();
        let stream = TcpStream::connect(address).unwrap();
        stream.set_nodelay(true).unwrap();
        Self(BufReader::new(stream), token.into())
    }
}

impl<S: Read + Write> Wire<S> {
    /// `request` is a method and a path. Returns the answer's body.
    pub fn call(&mut self, request: &str, body: &str) -> String {
        let (token, length) = (&self.1, body.len());
        let request = format!(
            "{request} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {token}\r\n\
             content-type: application/json\r\ncontent-length: {length}\r\n\r\n{body}"
        );
        self.0.get_mut().write_all(request.as_bytes()).unwrap();
        let head = self.0.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let length =
            head.filter_map(|line| line.strip_prefix("content-length: ")?.parse().ok()).last();
        let mut answer = vec![0; length.unwrap_or(0)];
        self.0.read_exact(&mut answer).unwrap();
        String::from_utf8(answer).unwrap()
    }
}

/// The envelope of `docs/api.md`, to a goal that differs from one action to the next.
pub fn envelope(id: &str, body: &str, mode: &str, serial: usize) -> String {
    let x = -2.0 + (serial % 7) as f64 / 10.0;
    format!(
        r#"{{"action_id":"{id}-{serial}","body_id":"{body}","capability_id":"nav2.navigate_to_pose","execution_mode":"{mode}",
        "lease_ttl_ms":600000,"arguments":{{"target_pose":{{"frame_id":"map","x":{x},"y":-0.5,"yaw":0.0}},
        "goal_tolerance":{{"xy_m":0.3,"yaw_rad":0.5}},"expected_effect":{{"kind":"navigate_to_pose"}}}}}}"#
    )
}
