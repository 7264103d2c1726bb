//! `live.jsonl`: one span a line, rotated.

use contracts::Timestamp;
use serde::Serialize;
use serde_json::Value;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::{Instant, SystemTime};

const FORMAT: u32 = 1;
const ROTATE_AT_BYTES: u64 = 8 << 20;
const OLD_FILES: u32 = 3;

#[derive(Serialize)]
pub struct Span {
    format: u32,
    trace_id: String,
    span: &'static str,
    /// When it began.
    at: Timestamp,
    duration_us: u128,
    #[serde(flatten)]
    fields: Value,
}

impl Span {
    pub fn ending_now(trace_id: &str, span: &'static str, since: Instant, fields: Value) -> Self {
        let took = since.elapsed();
        let (at, duration_us) = ((SystemTime::now() - took).into(), took.as_micros());
        Self { format: FORMAT, trace_id: trace_id.into(), span, at, duration_us, fields }
    }
}

pub struct Trace {
    path: PathBuf,
    file: File,
}

impl Trace {
    pub fn open(path: PathBuf) -> io::Result<Self> {
        Ok(Self { file: super::private_file(&path)?, path })
    }

    pub fn write(&mut self, span: &Span) -> io::Result<()> {
        if self.file.metadata()?.len() >= ROTATE_AT_BYTES {
            self.rotate()?;
        }
        let mut line = serde_json::to_vec(span)?;
        line.push(b'\n');
        self.file.write_all(&line)
    }

    fn rotate(&mut self) -> io::Result<()> {
        let aged = |age| match age {
            0 => self.path.clone(),
            _ => self.path.with_extension(format!("{age}.jsonl")),
        };
        for age in (0..OLD_FILES).rev().filter(|age| aged(*age).exists()) {
            fs::rename(aged(age), aged(age + 1))?;
        }
        self.file = super::private_file(&self.path)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_newest_spans_in_a_bounded_number_of_files() {
        let folder = tempfile::tempdir().unwrap();
        let mut trace = Trace::open(folder.path().join("live.jsonl")).unwrap();
        for id in ["a", "b", "c", "d", "e", "f"] {
            trace.file.set_len(ROTATE_AT_BYTES).unwrap();
            let span = Span::ending_now(id, "message", Instant::now(), serde_json::json!({}));
            trace.write(&span).unwrap();
        }
        let holds = |file: &str, id: &str| {
            let start = format!(r#"{{"format":1,"trace_id":"{id}""#);
            fs::read(folder.path().join(file)).unwrap().starts_with(start.as_bytes())
        };
        assert!(holds("live.jsonl", "f") && holds("live.1.jsonl", "e"));
        assert!(holds("live.3.jsonl", "c"));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 4);
    }
}
