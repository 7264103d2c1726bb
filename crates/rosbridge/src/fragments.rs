//! Joins messages that the bridge cut up for being over its `max_message_size`.

use serde::Deserialize;
use serde_json::Value;

/// A threaded bridge interleaves the fragments of messages, though never of many.
const MOST_OPEN: usize = 16;

#[derive(Deserialize)]
struct Fragment {
    #[serde(default)]
    id: Value,
    data: String,
    num: usize,
    /// Some bridges leave a fraction on this: 3.9 means 3.
    total: f64,
}

/// A message of which the first fragments have come.
struct Open {
    id: Value,
    joined: String,
    next: usize,
}

/// The open messages, the longest untouched first.
#[derive(Default)]
pub struct Fragments(Vec<Open>);

impl Fragments {
    /// The whole message, once there is one. An error says why a message was dropped.
    pub fn whole(
        &mut self,
        text: String,
        max_bytes: usize,
    ) -> Result<Option<String>, &'static str> {
        let head = &text[..text.floor_char_boundary(24)];
        if !head.contains("\"fragment\"") {
            return Ok(Some(text));
        }
        let Fragment { id, data, num, total } =
            serde_json::from_str(&text).map_err(|_| "a fragment that cannot be read")?;
        let begun = self.0.iter().position(|open| open.id == id).map(|at| self.0.remove(at));
        let mut open =
            begun.filter(|_| num > 0).unwrap_or(Open { id, joined: String::new(), next: 0 });
        if num != open.next {
            return Err("a message that lacks a fragment");
        }
        let held_bytes: usize = self.0.iter().chain([&open]).map(|it| it.joined.len()).sum();
        if held_bytes + data.len() > max_bytes {
            return Err("a message that is too large");
        }
        (open.joined, open.next) = (open.joined + &data, num + 1);
        if open.next >= total as usize {
            return Ok(Some(open.joined));
        }
        self.0.push(open);
        if self.0.len() > MOST_OPEN {
            self.0.remove(0);
            return Err("a message whose fragments stopped coming");
        }
        Ok(None)
    }
}
