//! An HTTP client that costs next to nothing.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

/// One kept-alive connection.
pub struct Wire<S> {
    stream: BufReader<S>,
    /// The header lines that go with every request.
    headers: String,
}

impl Wire<TcpStream> {
    pub fn to_link(link: &str) -> Self {
        let (address, token) = link.trim_start_matches("http://").split_once("/#token=").unwrap();
        let stream = TcpStream::connect(address).unwrap();
        stream.set_nodelay(true).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        let headers = format!(
            "authorization: Bearer {token}\r\naccept: application/json, text/event-stream\r\n"
        );
        Self { headers, ..Self::over(stream) }
    }

    pub fn chat(&mut self, text: &str) -> String {
        self.call("POST /v1/chat", &format!(r#"{{"text":"{text}","wait":true}}"#))
    }

    /// The page's live stream, read as far as the end of the present state.
    pub fn viewer(link: &str) -> Self {
        let mut viewer = Self::to_link(link);
        viewer.begin("GET /v1/stream", "");
        viewer.read_until(r#""kind":"history""#);
        viewer
    }
}

impl<S: Read + Write> Wire<S> {
    pub fn over(stream: S) -> Self {
        Self { stream: BufReader::new(stream), headers: String::new() }
    }

    /// `request` is a method and a path. Returns the answer's body.
    pub fn call(&mut self, request: &str, body: &str) -> String {
        let answer = match self.begin(request, body) {
            Some(length) => self.read(length),
            None => std::iter::from_fn(|| self.chunk()).flatten().collect(),
        };
        String::from_utf8(answer).unwrap_or_default()
    }

    pub fn read_until(&mut self, wanted: &str) {
        while !String::from_utf8_lossy(&self.chunk().expect("the stream goes on")).contains(wanted)
        {
        }
    }

    /// Returns the length of the answer's body, unless that comes in chunks.
    fn begin(&mut self, request: &str, body: &str) -> Option<usize> {
        let (headers, length) = (&self.headers, body.len());
        let text = format!(
            "{request} HTTP/1.1\r\nhost: localhost\r\n{headers}\
             content-type: application/json\r\ncontent-length: {length}\r\n\r\n{body}"
        );
        self.stream.get_mut().write_all(text.as_bytes()).unwrap();
        let mut head = self.stream.by_ref().lines().map(Result::unwrap);
        let (status, mut length) = (head.next().unwrap(), Some(0));
        assert!(status.starts_with("HTTP/1.1 2"), "{request}: {status}");
        for line in head.take_while(|line| !line.is_empty()) {
            match line.split_once(": ").unwrap() {
                ("content-length" | "transfer-encoding", value) => length = value.parse().ok(),
                ("mcp-session-id", _) => self.headers += &format!("{line}\r\n"),
                _ => {}
            }
        }
        length
    }

    fn chunk(&mut self) -> Option<Vec<u8>> {
        let size = self.stream.by_ref().lines().next().unwrap().unwrap();
        let chunk = self.read(usize::from_str_radix(&size, 16).unwrap());
        self.read("\r\n".len());
        (!chunk.is_empty()).then_some(chunk)
    }

    fn read(&mut self, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        self.stream.read_exact(&mut bytes).unwrap();
        bytes
    }
}
