//! A ROS command that a pack declares, and how arguments go into it.

use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CallKind {
    Action,
    Service,
    Topic,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(try_from = "Written")]
pub struct Call {
    pub kind: CallKind,
    /// Within the body's namespace, unless it starts with `/`.
    pub name: String,
    pub message_type: String,
    pub message: Value,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    action: Option<String>,
    service: Option<String>,
    topic: Option<String>,
    r#type: String,
    #[serde(default)]
    message: Map<String, Value>,
}

impl TryFrom<Written> for Call {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let (kind, name, folder) = match (written.action, written.service, written.topic) {
            (Some(name), None, None) => (CallKind::Action, name, "action"),
            (None, Some(name), None) => (CallKind::Service, name, "srv"),
            (None, None, Some(name)) => (CallKind::Topic, name, "msg"),
            _ => return Err("give exactly one of action, service and topic".into()),
        };
        check_ros_names(&name, &written.r#type, folder)?;
        let message = Value::Object(written.message);
        contracts::parse_strict_json(message.to_string().as_bytes())
            .map_err(|error| format!("the ledger could not hold this message: {error}"))?;
        Ok(Self { kind, name, message_type: written.r#type, message })
    }
}

pub(crate) fn check_ros_names(name: &str, message_type: &str, folder: &str) -> Result<(), String> {
    let is_word = |word: &str| {
        !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    if !name.strip_prefix('/').unwrap_or(name).split('/').all(is_word) {
        return Err(format!("{name:?} is not a ROS name"));
    }
    match message_type.split('/').collect::<Vec<_>>()[..] {
        [package, middle, name] if middle == folder && is_word(package) && is_word(name) => Ok(()),
        _ => Err(format!("the type {message_type:?} must have the form package/{folder}/Name")),
    }
}

/// `template`, with each `"$/POINTER"` replaced by that argument, whole, and a leading `$$` by `$`.
/// An argument is never read as a template itself. The error is a pointer that leads nowhere.
pub fn fill(
    template: &Value,
    argument: &mut dyn FnMut(&str) -> Option<Value>,
) -> Result<Value, String> {
    Ok(match template {
        Value::String(text) if text.starts_with("$/") => {
            argument(&text[1..]).ok_or_else(|| text[1..].to_owned())?
        }
        Value::String(text) if text.starts_with("$$") => text[1..].into(),
        Value::Array(items) => {
            items.iter().map(|it| fill(it, argument)).collect::<Result<_, _>>()?
        }
        Value::Object(fields) => {
            let filled = fields.iter().map(|(key, it)| Ok((key.clone(), fill(it, argument)?)));
            Value::Object(filled.collect::<Result<_, String>>()?)
        }
        other => other.clone(),
    })
}

/// The pointers to the arguments that `template` uses.
pub(crate) fn arguments_in(template: &Value) -> Vec<String> {
    let mut pointers = Vec::new();
    let _ = fill(template, &mut |pointer| {
        pointers.push(pointer.to_owned());
        Some(Value::Null)
    });
    pointers
}
