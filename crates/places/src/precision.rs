//! How exactly a place must be reached, and how a trip asks for that.

use contracts::{Measure, api::CapabilityInfo};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// How exactly a place must be reached. Without these, the body's own tolerances hold.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Precision {
    /// A trip that ends further off fails.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tolerance_m: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tolerance_rad: Option<f64>,
    /// A trip gets this close where the laser allows, and does not fail where it does not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approach_m: Option<f64>,
}

impl Precision {
    /// Adds itself to the arguments of a trip. It can only tighten the body's tolerances, and asks
    /// for no approach of a pack that knows none.
    pub fn add_to(self, arguments: &mut Value, trips: &CapabilityInfo) {
        for (key, wanted, measure) in [
            ("xy_m", self.tolerance_m, Measure::PositionErrorM),
            ("yaw_rad", self.tolerance_rad, Measure::YawErrorRad),
        ] {
            let allowed = trips.tolerance.get(&measure).copied().unwrap_or(f64::INFINITY);
            if let Some(wanted) = wanted.filter(|wanted| *wanted < allowed) {
                arguments["goal_tolerance"][key] = wanted.into();
            }
        }
        if let (Some(metres), true) =
            (self.approach_m, trips.schema["properties"]["approach_m"].is_object())
        {
            arguments["approach_m"] = metres.into();
        }
    }

    /// Takes out of a trip's arguments whatever [`Precision::add_to`] put there.
    pub fn remove_from(arguments: &mut Value) {
        if let Some(fields) = arguments.as_object_mut() {
            fields.retain(|key, _| !["goal_tolerance", "approach_m"].contains(&key.as_str()));
        }
    }
}
