//! Reads a pack's TOML and JSON so that every fault is found in one pass, each with its place.

use crate::{Error, Files};
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_path_to_error::Segment;
use std::collections::BTreeMap;
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

const MAX_FAULTS_PER_FILE: usize = 100;

/// What is wrong with content that did parse: the keys that lead to it, joined by `/`, and why.
#[derive(Default)]
pub(crate) struct Faults(Vec<(String, String)>);

impl Faults {
    pub fn unless(&mut self, holds: bool, path: impl Into<String>, cause: impl Into<String>) {
        if !holds {
            self.0.push((path.into(), cause.into()));
        }
    }
}

/// Whatever does not fit `T` is reported and left out, so that the rest is still checked.
/// The value counts only if `errors` stays empty.
pub(crate) fn read<T: DeserializeOwned>(
    files: &Files,
    file: &str,
    errors: &mut Vec<Error>,
    check: impl FnOnce(&T, &mut Faults),
) -> Option<T> {
    let text = files.text(file).map_err(|error| errors.push(error)).ok()?;
    let placed = |error: &toml::de::Error| {
        Error::at(file, text, error.span().map_or(0, |span| span.start), error.message())
    };
    let (table, syntax) = DeTable::parse_recoverable(text);
    if !syntax.is_empty() {
        errors.extend(syntax.iter().take(MAX_FAULTS_PER_FILE).map(placed));
        return None;
    }
    let (span, mut root) = (table.span(), DeValue::Table(table.into_inner()));
    let mut removed: Vec<String> = Vec::new();
    let value = loop {
        let table = Spanned::new(span.clone(), root.as_table()?.clone());
        let error = match serde_path_to_error::deserialize(Deserializer::from(table)) {
            Ok(value) => break value,
            Err(error) => error,
        };
        let mut path: Vec<_> = error.path().iter().filter_map(key).collect();
        let is_our_doing = |gone: &String| {
            let (parent, name) = gone.rsplit_once('/').unwrap_or(("", gone));
            parent == path.join("/") && error.inner().message() == format!("missing field `{name}`")
        };
        if !removed.iter().any(is_our_doing) {
            errors.push(placed(error.inner()));
        }
        while !remove(&mut root, &path) {
            path.pop()?;
        }
        removed.push(path.join("/"));
        if removed.len() >= MAX_FAULTS_PER_FILE {
            return None;
        }
    };
    let mut faults = Faults::default();
    check(&value, &mut faults);
    for (path, cause) in faults.0 {
        if !removed.contains(&path) {
            errors.push(Error::at(file, text, offset_in_toml(&root, &path), cause));
        }
    }
    Some(value)
}

fn key(segment: &Segment) -> Option<String> {
    match segment {
        Segment::Seq { index } => Some(index.to_string()),
        Segment::Map { key } | Segment::Enum { variant: key } => Some(key.clone()),
        Segment::Unknown => None,
    }
}

/// False if there is nothing at `path`.
fn remove(value: &mut DeValue, path: &[String]) -> bool {
    let Some((first, rest)) = path.split_first() else { return false };
    match value {
        DeValue::Table(table) if rest.is_empty() => table.remove(first.as_str()).is_some(),
        DeValue::Table(table) => {
            table.get_mut(first.as_str()).is_some_and(|it| remove(it.get_mut(), rest))
        }
        DeValue::Array(array) => match first.parse::<usize>().ok().filter(|at| *at < array.len()) {
            Some(at) if rest.is_empty() => {
                let others = array.iter().enumerate().filter(|(index, _)| *index != at);
                *array = others.map(|(_, it)| it.clone()).collect();
                true
            }
            Some(at) => array.get_mut(at).is_some_and(|it| remove(it.get_mut(), rest)),
            None => false,
        },
        _ => false,
    }
}

/// Of the value at `path`, or of as much of the way there as the file has.
fn offset_in_toml(root: &DeValue, path: &str) -> usize {
    let (mut value, mut offset) = (root, 0);
    for key in path.split('/') {
        let inner = value.get(key).or_else(|| value.get(key.parse::<usize>().ok()?));
        let Some(inner) = inner else { break };
        (value, offset) = (inner.get_ref(), inner.span().start);
    }
    offset
}

/// The same for a JSON Pointer.
pub(crate) fn offset_in_json(text: &str, pointer: &str) -> usize {
    let mut part = text;
    for key in pointer.split('/').skip(1) {
        let field = || serde_json::from_str::<BTreeMap<String, &RawValue>>(part).ok()?.remove(key);
        let item = || {
            let items: Vec<&RawValue> = serde_json::from_str(part).ok()?;
            items.get(key.parse::<usize>().ok()?).copied()
        };
        let Some(inner) = field().or_else(item) else { break };
        part = inner.get();
    }
    part.as_ptr().addr() - text.as_ptr().addr()
}
