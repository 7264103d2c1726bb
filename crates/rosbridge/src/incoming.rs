//! The frames that we receive. An odd one reads as `None`, and harms nothing.

use serde::Deserialize;
use serde_json::{Value, value::RawValue};
use std::borrow::Cow;

#[derive(Debug)]
pub enum Incoming<'a> {
    Publish {
        topic: Cow<'a, str>,
        message: Payload<'a>,
    },
    /// The error is the bridge's own text.
    ServiceResponse {
        id: Cow<'a, str>,
        answer: Result<Payload<'a>, String>,
    },
    Feedback {
        id: Cow<'a, str>,
        values: Payload<'a>,
    },
    Result {
        id: Cow<'a, str>,
        result: ActionResult,
    },
}

/// JSON that is parsed only by whoever wants it.
#[derive(Debug, Clone, Copy)]
pub struct Payload<'a>(pub &'a str);

#[derive(Debug, Clone, PartialEq)]
pub enum ActionResult {
    /// `status` is an `action_msgs/GoalStatus`; some bridges leave it out.
    Ended { status: Option<i64>, values: Value },
    /// The bridge got no result, and this is its reason.
    BridgeError(String),
}

#[derive(Deserialize)]
struct Frame<'a> {
    #[serde(borrow)]
    op: Cow<'a, str>,
    #[serde(borrow, default)]
    id: Cow<'a, str>,
    #[serde(borrow, default)]
    topic: Cow<'a, str>,
    #[serde(borrow, alias = "values")]
    msg: Option<&'a RawValue>,
    result: Option<bool>,
    #[serde(default)]
    status: Value,
}

impl<'a> Incoming<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let Frame { op, id, topic, msg, result, status } = serde_json::from_str(text).ok()?;
        let payload = Payload(msg.map_or("null", RawValue::get));
        let error = (result == Some(false)).then(|| payload.read().unwrap_or_default());
        Some(match (&*op, error) {
            ("publish", _) => Self::Publish { topic, message: payload },
            ("service_response", error) => {
                Self::ServiceResponse { id, answer: error.map_or(Ok(payload), Err) }
            }
            ("action_feedback", _) => Self::Feedback { id, values: payload },
            ("action_result", Some(error)) => {
                Self::Result { id, result: ActionResult::BridgeError(error) }
            }
            ("action_result", None) => {
                let mut values: Value = payload.read()?;
                // Older bridges send `values: {status, result}`.
                let inner_status = values["status"].as_i64();
                if inner_status.is_some() && values["result"].is_object() {
                    values = values["result"].take();
                }
                let status = status.as_i64().or(inner_status);
                Self::Result { id, result: ActionResult::Ended { status, values } }
            }
            _ => return None,
        })
    }
}

impl<'a> Payload<'a> {
    pub fn read<T: Deserialize<'a>>(self) -> Option<T> {
        serde_json::from_str(self.0).ok()
    }
}
