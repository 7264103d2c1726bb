//! JSON Lines, read one line at a time.

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use std::io::{self, BufRead, Read};

/// Room for a sentence that brings 100,000 places of its own, or a scan of half a million beams.
const MAX_LINE_BYTES: u64 = 16 << 20;

/// Each line that is not blank, with its number. A line that cannot be read whole is the last.
/// An error about a line's form gives `example`.
pub fn read<T: DeserializeOwned>(
    mut input: impl BufRead,
    example: &'static str,
) -> impl Iterator<Item = (usize, Result<T>)> {
    let mut ended = false;
    let lines = std::iter::from_fn(move || {
        let mut line = Vec::new();
        if ended {
            return None;
        }
        let read = input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line);
        ended = !line.ends_with(b"\n") || read.is_err();
        Some(read.map(|_| line))
    });
    (1..).zip(lines).filter_map(|(number, line)| Some((number, parse(line, example).transpose()?)))
}

fn parse<T: DeserializeOwned>(line: io::Result<Vec<u8>>, example: &str) -> Result<Option<T>> {
    let line = line?;
    ensure!((line.len() as u64) < MAX_LINE_BYTES, "a line may have {MAX_LINE_BYTES} bytes at most");
    let line = str::from_utf8(&line).context("it is not UTF-8 text")?;
    let line = line.trim_start_matches('\u{feff}').trim();
    let value = (!line.is_empty()).then(|| serde_json::from_str(line)).transpose();
    value.with_context(|| format!("expected an object such as {example}"))
}
