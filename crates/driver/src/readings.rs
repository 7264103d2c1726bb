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

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    /// Reads the whole of `/t`, with a camera 1 m along the map's x axis and turned half round.
    fn after(messages: &[Value], reduce: Option<Reduction>) -> Readings {
        let source = Source { topic: Some("t".into()), reduce, show: true, ..Source::default() };
        let mut readings =
            Readings { sources: Arc::new([("r".into(), source)].into()), ..Default::default() };
        let link = json!({"header": {"frame_id": "map"}, "child_frame_id": "camera",
            "transform": msg::Pose::planar(1.0, 0.0, std::f64::consts::PI)});
        let mut tree = Tree::default();
        tree.insert(&Deserialize::deserialize(&link).unwrap(), None);
        for message in messages {
            let text = message.to_string();
            readings.hear(&Wiring::default(), &tree, ("/t", Payload(&text)), millis(1000));
        }
        readings
    }

    #[test]
    fn a_value_counts_only_if_it_is_new_by_both_clocks() {
        let check = json!({"reading": "r", "require": "any", "code": "UNUSED"});
        let (capability_id, arguments, call, observe_within) = Default::default();
        let expects = vec![serde_json::from_value(check).unwrap()];
        let task = Task { capability_id, arguments, call, expects, observe_within };
        for (stamp_s, since_ms, now_ms, counts) in [
            (50, 999, 4000, true),
            (0, 999, 4000, true),
            (49, 999, 4000, false),
            (50, 1000, 4000, false),
            (50, 999, 4001, false),
        ] {
            let readings =
                after(&[json!({"header": {"stamp": {"sec": stamp_s, "nanosec": 0}}})], None);
            let taken = readings.taken_after(&task, (millis(since_ms), 50.0), millis(now_ms));
            assert_eq!(meet(&task, &taken), counts, "{stamp_s} {since_ms} {now_ms}");
        }
    }

    #[test]
    fn what_the_ledger_could_not_hold_reads_as_absent() {
        for odd in [json!(null), json!(u64::MAX), json!("x".repeat(MAX_VALUE_BYTES))] {
            assert!(after(&[json!(1), odd], None).shown(millis(1000)).is_empty());
        }
    }

    #[test]
    fn detections_become_a_short_list_on_the_map() {
        let thing = |label: &str, score: f64| {
            json!({
                "results": [{"hypothesis": {"class_id": label, "score": score}}],
                "bbox": {"center": msg::Pose::planar(2.0, 0.5, 0.0)},
            })
        };
        let seen = |frame: &str, things: Vec<Value>| {
            let message = json!({"header": {"frame_id": frame}, "detections": things});
            after(&[message], Some(Reduction::Detections)).shown(millis(1000)).remove("r")
        };
        let crowd =
            [vec![thing("person", 0.6), thing("ghost", 0.4)], vec![thing("chair", 0.9); 40]];
        let list = seen("camera", crowd.concat()).unwrap();
        assert_eq!(list.as_array().unwrap().len(), 16);
        assert_eq!(
            list[15],
            json!({"label": "person", "score": 0.6, "x": -1.0, "y": -0.5, "z": 0.0})
        );
        assert_eq!(seen("camera", Vec::new()), Some(json!([])));
        assert_eq!(seen("unknown", vec![thing("person", 0.9)]), None);
    }
}
