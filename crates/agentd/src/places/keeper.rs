//! The child process that reads the places file for agentd.
//!
//! A Landlock rule holds on to one file, but editors save by replacing it, and a rule on the
//! folder would open `daemon/` as well. So agentd gets no rule, and asks this process, which takes
//! no input but the request and can write nothing.

use crate::api::Place;
use anyhow::{Context, Result};
use contracts::Home;
use std::io::{self, BufRead, Write};
use std::process::Stdio;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout, Command};

/// The places, or why the file cannot be used.
type Answer = Result<Vec<Place>, String>;

/// Answers each line of standard input with one line, and ends when agentd does.
pub fn serve(home: &Home) -> Result<()> {
    crate::confine::keeper(home)?;
    for request in io::stdin().lock().lines() {
        request?;
        let answer: Answer = read(home).map_err(|error| error.to_string());
        writeln!(io::stdout(), "{}", serde_json::to_string(&answer)?)?;
    }
    Ok(())
}

fn read(home: &Home) -> Result<Vec<Place>, site::SiteError> {
    let places = site::Places::load(&home.places())?;
    let places = places.iter().cloned();
    Ok(places.map(|site::Place { id, names, pose }| Place { id, names, pose }).collect())
}

pub struct Keeper {
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Keeper {
    /// Runs this program again as it was run, in the keeper's role.
    pub fn start() -> Result<Self> {
        let child = Command::new(std::env::current_exe()?)
            .args(std::env::args_os().skip(1))
            .arg("--keep-places")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot start the process that reads the places")?;
        let (requests, answers) = child.stdin.zip(child.stdout).expect("both are piped");
        Ok(Self { requests, answers: BufReader::new(answers) })
    }

    /// Must run to its end, or the next answer would be this one's.
    pub async fn read(&mut self) -> Answer {
        let exchange = async {
            self.requests.write_all(b"\n").await?;
            let mut line = String::new();
            self.answers.read_line(&mut line).await?;
            anyhow::Ok(serde_json::from_str(&line)?)
        };
        exchange.await.unwrap_or_else(|error| {
            Err(format!("the process that reads the places has ended ({error}); restart agentd"))
        })
    }
}
