//! The readings that packs and settings name, as the robot's topics give them.

use crate::tf::Tree;
use crate::{Wiring, detections, millis};
use contracts::{Moment, Reading};
use gate::Task;
use pack::{Reduction, Source};
use rosbridge::{Payload, msg, op};
use serde::Deserialize;
use serde_json::Value;
use std::{cmp::Reverse, collections::BTreeMap, sync::Arc};

/// A reading goes into statuses and receipts, which are no place for raw sensor data.
const MAX_VALUE_BYTES: usize = 4096;

/// `None` if the ledger could not hold the value as it is, or it is no value at all.
pub(crate) fn recordable(value: &Value) -> Option<Value> {
    let text = Some(value.to_string()).filter(|it| it.len() <= MAX_VALUE_BYTES)?;
    contracts::parse_strict_json(text.as_bytes()).ok().filter(|it| !it.is_null())
}

/// Whether there is nothing more to wait for. The verifier judges the same readings again.
pub(crate) fn meet(task: &Task, readings: &BTreeMap<String, Reading>) -> bool {
    task.expects.iter().all(|check| {
        check.judge(readings.get(&check.reading).map(|it| &it.value), &task.arguments).is_ok()
    })
}

struct Heard {
    value: Value,
    topic: String,
    received: Moment,
    /// The robot's own, if the message has one.
    stamp_s: Option<f64>,
}

#[derive(Default)]
pub(crate) struct Readings {
    pub sources: Arc<BTreeMap<String, Source>>,
    latest: BTreeMap<String, Heard>,
}

impl Readings {
    pub fn forget(&mut self) {
        self.latest.clear();
    }

    /// A later subscription to a topic replaces an earlier one, so the fastest comes last.
    pub fn subscriptions(&self, names: &Wiring) -> Vec<Value> {
        let mut sources: Vec<_> = self.sources.values().collect();
        sources.sort_by_key(|it| Reverse(it.throttle_ms));
        let subscribe = |it: &Source| {
            let topic = names.absolute(it.topic.as_ref()?);
            Some(op::subscribe_throttled(&topic, &it.message_type, it.throttle_ms))
        };
        sources.into_iter().filter_map(subscribe).collect()
    }

    pub fn hear(
        &mut self,
        names: &Wiring,
        tree: &Tree,
        (topic, message): (&str, Payload),
        now: Moment,
    ) {
        let is_heard = |own: &String| topic.ends_with(own.as_str()) && names.absolute(own) == topic;
        let mut whole: Option<Value> = None;
        for (name, source) in self.sources.iter().filter(|(_, it)| it.topic.iter().any(is_heard)) {
            let whole = whole.get_or_insert_with(|| message.read().unwrap_or_default());
            let value = whole.pointer(&source.field).and_then(|part| match source.reduce {
                None => recordable(part),
                Some(Reduction::Detections) => {
                    recordable(&detections::reduce(part, source.min_score, tree, &names.map_frame)?)
                }
            });
            let stamp = msg::Time::deserialize(&whole["header"]["stamp"]).ok();
            let stamp_s = stamp.map(msg::Time::seconds).filter(|seconds| *seconds > 0.0);
            // An unreadable message does not leave the one before it standing.
            self.latest.remove(name);
            let heard = |value| Heard { value, topic: topic.into(), received: now, stamp_s };
            self.latest.extend(value.map(|value| (name.clone(), heard(value))));
        }
    }

    fn fresh(&self, name: &str, now: Moment) -> Option<&Heard> {
        let max_age = millis(self.sources.get(name)?.max_age_ms);
        self.latest.get(name).filter(|heard| now <= heard.received + max_age)
    }

    pub fn shown(&self, now: Moment) -> BTreeMap<String, Value> {
        let shown = self.sources.iter().filter(|(_, source)| source.show);
        shown
            .filter_map(|(name, _)| Some((name.clone(), self.fresh(name, now)?.value.clone())))
            .collect()
    }

    /// Those that the task expects, if they arrived after `since` and are stamped no earlier than
    /// `stamp_s`: under lag, old messages keep arriving.
    pub fn taken_after(
        &self,
        task: &Task,
        (since, stamp_s): (Moment, f64),
        now: Moment,
    ) -> BTreeMap<String, Reading> {
        let taken = task.expects.iter().filter_map(|check| {
            let heard = self.fresh(&check.reading, now)?;
            let is_new = heard.received > since && heard.stamp_s.is_none_or(|it| it >= stamp_s);
            let age_ms = now.saturating_sub(heard.received).as_millis() as u64;
            let reading =
                Reading { value: heard.value.clone(), source: heard.topic.clone(), age_ms };
            is_new.then(|| (check.reading.clone(), reading))
        });
        taken.collect()
    }
}
