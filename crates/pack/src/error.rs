//! A pack's faults, each with its place.

use serde::Serialize;
use std::fmt;

/// A fault, where it is, and any that were found with it.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Error {
    pub file: String,
    /// Counted from 1. `None` for a fault of the whole file.
    pub line: Option<usize>,
    pub column: Option<usize>,
    pub cause: String,
    #[serde(skip)]
    others: Vec<Self>,
}

impl Error {
    pub(crate) fn new(file: impl fmt::Display, cause: impl fmt::Display) -> Self {
        let (file, cause) = (file.to_string(), cause.to_string().trim_end().into());
        Self { file, line: None, column: None, cause, others: Vec::new() }
    }

    pub(crate) fn at(file: &str, text: &str, offset: usize, cause: impl fmt::Display) -> Self {
        let before = &text[..text.floor_char_boundary(offset)];
        let line = Some(before.matches('\n').count() + 1);
        let column = Some(before.chars().rev().take_while(|c| *c != '\n').count() + 1);
        Self { line, column, ..Self::new(file, cause) }
    }

    /// The value, unless `read` found any fault.
    pub(crate) fn gather<T>(read: impl FnOnce(&mut Vec<Self>) -> Option<T>) -> Result<T, Self> {
        let mut found = Vec::new();
        let value = read(&mut found);
        let nested: Vec<_> =
            found.iter_mut().flat_map(|it| std::mem::take(&mut it.others)).collect();
        found.extend(nested);
        found.sort();
        found.dedup();
        let mut found = found.into_iter();
        match found.next() {
            Some(first) => Err(Self { others: found.collect(), ..first }),
            None => Ok(value.expect("what gives no value gives a fault")),
        }
    }

    /// This fault and the others, in the order of their places.
    pub fn all(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.others)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, line, column, cause, others } = self;
        match line.zip(*column) {
            Some((line, column)) => write!(f, "{file}:{line}:{column}: {cause}")?,
            None => write!(f, "{file}: {cause}")?,
        }
        others.iter().try_for_each(|other| write!(f, "\n{other}"))
    }
}

impl std::error::Error for Error {}
