//! The child process that reads and edits the places file for agentd.
//!
//! A Landlock rule holds on to one file, but a safe save replaces it, and a rule on the folder would
//! open the settings and `daemon/` as well. So agentd gets no rule, and asks this process, whose
//! requests name no file and carry only names and poses.

use anyhow::{Context, Result};
use contracts::{Home, Problem, code};
use places::import::{self, Found, Options};
use places::{Edit, Standpoint};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::to_string;
use std::io::{self, BufRead, Write};
use std::process::Stdio;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout, Command};

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Places that have no map yet take this one.
    Read {
        map: Option<String>,
    },
    Edit(Edit, Standpoint),
    Import(Found, Options, Standpoint),
}

/// Answers each line of standard input with one line, and ends when agentd does.
pub fn serve(home: &Home) -> Result<()> {
    crate::confine::keeper(home)?;
    let file = home.places();
    for request in io::stdin().lock().lines() {
        let answer = match serde_json::from_str(&request?)? {
            Request::Read { map } => to_string(
                &places::first_seen::load(home, map.as_deref())
                    .map_err(|error| code::PLACES_FILE_UNUSABLE.because(error.to_string())),
            ),
            Request::Edit(edit, robot) => to_string(&places::edit(&file, &edit, &robot)),
            Request::Import(found, options, robot) => {
                to_string(&import::merge(&file, &found, &options, &robot))
            }
        };
        writeln!(io::stdout(), "{}", answer?)?;
    }
    Ok(())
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
            .context("cannot start the process that keeps the places")?;
        let (requests, answers) = child.stdin.zip(child.stdout).expect("both are piped");
        Ok(Self { requests, answers: BufReader::new(answers) })
    }

    /// Must run to its end, or the next answer would be this one's.
    pub async fn ask<T: DeserializeOwned>(&mut self, request: &Request) -> Result<T, Problem> {
        let exchange = async {
            self.requests.write_all((to_string(request)? + "\n").as_bytes()).await?;
            let mut line = String::new();
            self.answers.read_line(&mut line).await?;
            anyhow::Ok(serde_json::from_str(&line)?)
        };
        exchange.await.unwrap_or_else(|error| {
            let why =
                format!("the process that keeps the places has ended ({error}); restart agentd");
            Err(code::PLACES_FILE_UNUSABLE.because(why))
        })
    }
}
