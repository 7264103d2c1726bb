//! What every command shares: the home, and how to print.

use anyhow::{Context as _, Result};
use contracts::{Home, printable};
use serde::Serialize;
use std::io::{self, Write};
use std::path::PathBuf;

pub struct Context {
    pub home: Home,
    pub json: bool,
}

impl Context {
    pub fn new(home: Option<PathBuf>, json: bool) -> Result<Self> {
        let default = || directories::BaseDirs::new().map(|dirs| dirs.data_dir().join("rosclaw"));
        let home = home.or_else(default).context("no data folder is known; give --home DIR")?;
        Ok(Self { home: Home::new(std::path::absolute(home)?), json })
    }

    /// Prints one line of JSON, or the text for people with anything a terminal would obey escaped.
    pub fn print(&self, value: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        let mut out = io::stdout().lock();
        if self.json {
            writeln!(out, "{}", serde_json::to_string(value)?)?;
        } else {
            text().lines().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
        }
        Ok(())
    }
}

pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work)
}

/// A reader that has seen enough, such as `head`, is no error to report.
pub fn report(error: &anyhow::Error) {
    if error.downcast_ref::<io::Error>().is_none_or(|e| e.kind() != io::ErrorKind::BrokenPipe) {
        format!("error: {error:#}").lines().for_each(|line| eprintln!("{}", printable(line)));
    }
}
