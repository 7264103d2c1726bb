//! A battery that driving drains and the dock fills. At rest off the dock it loses nothing.

use crate::msgs;
use serde_json::{Value, json};
use std::time::Duration;

pub const TOPIC: &str = "/battery_state";
const FIRST_LEVEL: f64 = 0.8;
const DRAIN_PER_M: f64 = 0.0005;
const CHARGE_PER_S: f64 = 0.001;
const CAPACITY_AH: f64 = 1.8;

/// `power_supply_status` in `sensor_msgs/BatteryState`.
const CHARGING: u8 = 1;
const DISCHARGING: u8 = 2;
const FULL: u8 = 4;

pub struct Battery {
    /// From 0 to 1.
    pub level: f64,
}

impl Default for Battery {
    fn default() -> Self {
        Self { level: FIRST_LEVEL }
    }
}

impl Battery {
    pub fn drain(&mut self, driven_m: f64) {
        self.level = (self.level - driven_m * DRAIN_PER_M).max(0.0);
    }

    pub fn charge(&mut self, time: Duration) {
        self.level = (self.level + time.as_secs_f64() * CHARGE_PER_S).min(1.0);
    }

    pub fn message(&self, charging: bool, stamp: Duration) -> Value {
        let (status, current_a) = match charging {
            true if self.level >= 1.0 => (FULL, 0.0),
            true => (CHARGING, 1.5),
            false => (DISCHARGING, -0.5),
        };
        // A gauge counts whole percents. What it does not measure is NaN, which rosbridge sends as null.
        let level = (self.level * 100.0).floor() / 100.0;
        json!({
            "header": msgs::header(stamp, "base_link"),
            "voltage": msgs::float32(11.0 + 1.6 * level),
            "temperature": null,
            "current": current_a,
            "charge": msgs::float32(level * CAPACITY_AH),
            "capacity": msgs::float32(CAPACITY_AH),
            "design_capacity": msgs::float32(CAPACITY_AH),
            "percentage": msgs::float32(level),
            "power_supply_status": status,
            "power_supply_health": 1,
            "power_supply_technology": 3,
            "present": true,
            "cell_voltage": [],
            "cell_temperature": [],
            "location": "",
            "serial_number": "",
        })
    }
}
