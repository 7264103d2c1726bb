//! What the pack's readings say of the battery and the dock.

use crate::wording::{self, number, phrase};
use contracts::api::BodyStatus;
use language::Lang;

/// `power_supply_status` of `sensor_msgs/BatteryState`, with its two values that need a dock.
const STATUS_READING: &str = "charging";
const CHARGING: f64 = 1.0;
const FULL: f64 = 4.0;

fn reading(body: &BodyStatus, name: &str) -> Option<f64> {
    body.condition.readings.get(name)?.as_f64()
}

pub fn is_docked(body: &BodyStatus) -> bool {
    matches!(reading(body, STATUS_READING), Some(CHARGING | FULL))
}

pub fn answer(lang: Lang, body: &BodyStatus) -> String {
    let percent = body.condition.battery_percent();
    let level = percent.map(|it| phrase!(lang, "battery.level", percent = number(it, 0)));
    let key = match reading(body, STATUS_READING) {
        Some(CHARGING) => Some("battery.charging"),
        Some(FULL) => Some("battery.full"),
        Some(_) => Some("battery.not_charging"),
        None => level.is_none().then_some("answer.battery"),
    };
    wording::sentences(lang, level.into_iter().chain(key.map(|key| phrase!(lang, key))))
}
