//! What every command shares: the home, and how to print.

use anyhow::{Context as _, Result};
use contracts::{Home, printable};
use serde::Serialize;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use unicode_width::UnicodeWidthStr;

/// One long cell must not pad every row to its length.
const WIDEST_COLUMN: usize = 130;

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

    /// Prints a line of JSON for each item, or one text for them all.
    pub fn print_each<T: Serialize>(
        &self,
        items: &[T],
        text: impl FnOnce(&[T]) -> String,
    ) -> Result<()> {
        match self.json {
            true => items.iter().try_for_each(|item| self.print(item, String::new)),
            false => self.print(&(), || text(items)),
        }
    }
}

/// A table whose columns line up, also with Chinese in them.
pub fn columns<const N: usize>(
    headings: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let rows = [headings.map(String::from)].into_iter().chain(rows);
    let rows: Vec<_> = rows.map(|row| row.map(|cell| printable(&cell))).collect();
    let widest = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(|column| widest(column).min(WIDEST_COLUMN));
    let pad = |(cell, width): (&String, usize)| {
        cell.clone() + &" ".repeat(width.saturating_sub(cell.width()) + 2)
    };
    let line = |row: &[String; N]| row.iter().zip(widths).map(pad).collect::<String>();
    rows.iter().map(|row| line(row).trim_end().to_owned() + "\n").collect()
}

/// A file, or standard input for `-`. One byte past `limit` is read, so that too much is noticed.
pub fn read_input(file: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let source: Box<dyn Read> =
        if file == "-" { Box::new(io::stdin()) } else { Box::new(File::open(file)?) };
    let mut bytes = Vec::new();
    source.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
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
