//! Joins a message that the bridge cut up for being over its `max_message_size`.

use serde::Deserialize;

#[derive(Deserialize)]
struct Fragment {
    data: String,
    num: usize,
    /// Some bridges leave a fraction on this: 3.9 means 3.
    total: f64,
}

#[derive(Default)]
pub struct Fragments {
    joined: String,
    next: usize,
}

impl Fragments {
    /// The whole message, once there is one. A gap or an oversize drops it.
    pub fn whole(&mut self, text: String, max_bytes: usize) -> Option<String> {
        let head = &text[..text.floor_char_boundary(24)];
        if !head.contains("\"fragment\"") {
            return Some(text);
        }
        let fragment: Fragment = serde_json::from_str(&text).ok()?;
        if fragment.num == 0 {
            *self = Self::default();
        }
        if fragment.num != self.next || self.joined.len() + fragment.data.len() > max_bytes {
            *self = Self::default();
            return None;
        }
        self.joined += &fragment.data;
        self.next += 1;
        (self.next >= fragment.total as usize).then(|| std::mem::take(self).joined)
    }
}
