//! The switches that make the robot, Nav2 or the link misbehave.

use crate::lidar::Disc;
use contracts::Pose;
use serde::Deserialize;
use serde_json::Value;
use std::collections::HashSet;
use std::str::FromStr;
use std::time::Duration;

/// Nav2's "patience exceeded".
const DEFAULT_ABORT_CODE: u16 = 104;
const MAX_LAG_MS: u64 = 60_000;
const MAX_COUNT: u32 = 1000;

/// A fault that is either on or off.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Switch {
    Inactive,
    NavigatorKilled,
    NoResult,
    NoFeedback,
    Deaf,
    RefuseConnections,
    TfStale,
    StatusInValues,
    NoStatus,
    OddFrames,
    IgnoreSpeedLimit,
    Stuck,
    PoorLocalisation,
    SwellingCovariance,
    NoCovariance,
    NoLaser,
    NoTfStatic,
    NoDeadman,
    NoCharge,
    FalseDock,
    BatterySilent,
    DetectorSilent,
}

const SWITCHES: [(&str, Switch); 22] = [
    ("inactive", Switch::Inactive),
    ("navigator_killed", Switch::NavigatorKilled),
    ("no_result", Switch::NoResult),
    ("no_feedback", Switch::NoFeedback),
    ("deaf", Switch::Deaf),
    ("refuse_connections", Switch::RefuseConnections),
    ("tf_stale", Switch::TfStale),
    ("status_in_values", Switch::StatusInValues),
    ("no_status", Switch::NoStatus),
    ("odd_frames", Switch::OddFrames),
    ("ignore_speed_limit", Switch::IgnoreSpeedLimit),
    ("stuck", Switch::Stuck),
    ("poor_localisation", Switch::PoorLocalisation),
    ("swelling_covariance", Switch::SwellingCovariance),
    ("no_covariance", Switch::NoCovariance),
    ("no_laser", Switch::NoLaser),
    ("no_tf_static", Switch::NoTfStatic),
    ("no_deadman", Switch::NoDeadman),
    ("no_charge", Switch::NoCharge),
    ("false_dock", Switch::FalseDock),
    ("battery_silent", Switch::BatterySilent),
    ("detector_silent", Switch::DetectorSilent),
];
const OTHER_NAMES: &str = "false_success, abort, abort_controller_drives_on, drop_connections, forget_speed_limit, lag, preempt, carry, kidnap, jump, drift, slip, people, slam, obstacle";

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Abort {
    pub code: u16,
    pub once: bool,
    #[serde(skip)]
    pub controller_drives_on: bool,
}

impl Default for Abort {
    fn default() -> Self {
        Self { code: DEFAULT_ABORT_CODE, once: false, controller_drives_on: false }
    }
}

/// The faults in force.
#[derive(Debug, Default)]
pub(crate) struct Faults {
    pub switches: HashSet<Switch>,
    /// Nav2 claims success once the goal is this near.
    pub false_success_m: Option<f64>,
    pub abort: Option<Abort>,
    pub lag: Duration,
    pub obstacle: Option<Disc>,
    /// The share of each motion that the wheels count and the ground does not give.
    pub slip: f64,
    pub people: u32,
    /// The columns by which `/map` has grown on its left.
    pub slam: u32,
}

impl Faults {
    pub fn has(&self, switch: Switch) -> bool {
        self.switches.contains(&switch)
    }
}

/// One fault to set or to clear. `docs/simulator.md` lists the names and their values.
#[derive(Debug, Clone)]
pub struct Fault(pub(crate) Change);

#[derive(Debug, Clone)]
pub(crate) enum Change {
    Switch(Switch, bool),
    FalseSuccess(Option<f64>),
    Abort(Option<Abort>),
    Lag(Duration),
    Obstacle(Option<Disc>),
    DropConnections(bool),
    ForgetSpeedLimit(bool),
    Preempt(Option<Pose>),
    Carry(Option<Pose>),
    Kidnap(Option<Pose>),
    Jump(Option<Pose>),
    Drift(f64),
    Slip(f64),
    People(u32),
    Slam(u32),
}

impl Fault {
    /// `false` clears the fault.
    pub fn new(name: &str, value: &Value) -> Result<Self, String> {
        let wants = |what: &str| format!("the fault {name} takes {what}, or false; not {value}");
        let flag = || value.as_bool().ok_or_else(|| wants("true"));
        let on = (*value != false).then_some(value);
        let pose =
            || read(on, |value| Pose::deserialize(value).ok()).ok_or_else(|| wants("x, y and yaw"));
        let up_to_one = |what| {
            let number = read(on, |value| value.as_f64().filter(|it| (0.0..=1.0).contains(it)));
            number.map(Option::unwrap_or_default).ok_or_else(|| wants(what))
        };
        let count = || {
            let count =
                read(on, |value| u32::deserialize(value).ok().filter(|it| *it <= MAX_COUNT));
            count.map(Option::unwrap_or_default).ok_or_else(|| wants(&format!("up to {MAX_COUNT}")))
        };
        let change = match name {
            "false_success" => Change::FalseSuccess(
                read(on, |value| match value {
                    Value::Bool(_) => Some(f64::INFINITY),
                    _ => value.as_f64().filter(|metres| *metres >= 0.0),
                })
                .ok_or_else(|| wants("true or the metres to stop short"))?,
            ),
            "abort" | "abort_controller_drives_on" => Change::Abort(
                read(on, |value| {
                    Some(Abort { controller_drives_on: name != "abort", ..abort(value)? })
                })
                .ok_or_else(|| wants(r#"true, an error code or {"code": N, "once": true}"#))?,
            ),
            "lag" => Change::Lag(Duration::from_millis(
                read(on, |value| value.as_u64().filter(|ms| *ms <= MAX_LAG_MS))
                    .ok_or_else(|| wants(&format!("up to {MAX_LAG_MS} milliseconds")))?
                    .unwrap_or(0),
            )),
            "obstacle" => Change::Obstacle(
                read(on, |value| Disc::deserialize(value).ok().filter(|disc| disc.radius > 0.0))
                    .ok_or_else(|| wants("x, y and radius"))?,
            ),
            "preempt" => Change::Preempt(pose()?),
            "carry" => Change::Carry(pose()?),
            "kidnap" => Change::Kidnap(pose()?),
            "jump" => Change::Jump(pose()?),
            "drift" => Change::Drift(up_to_one("up to 1 metre")?),
            "slip" => Change::Slip(up_to_one("a share from 0 to 1")?),
            "people" => Change::People(count()?),
            "slam" => Change::Slam(count()?),
            "forget_speed_limit" => Change::ForgetSpeedLimit(flag()?),
            "drop_connections" => Change::DropConnections(flag()?),
            _ => match SWITCHES.iter().find(|(known, _)| *known == name) {
                Some((_, switch)) => Change::Switch(*switch, flag()?),
                None => {
                    let switches = SWITCHES.map(|(known, _)| known).join(", ");
                    return Err(format!(
                        "there is no fault {name:?}; there are {OTHER_NAMES}, {switches}"
                    ));
                }
            },
        };
        Ok(Self(change))
    }
}

/// `Some(None)` for a fault being cleared, `None` for a value that cannot be read.
fn read<T>(on: Option<&Value>, parse: impl FnOnce(&Value) -> Option<T>) -> Option<Option<T>> {
    on.map_or(Some(None), |value| parse(value).map(Some))
}

fn abort(value: &Value) -> Option<Abort> {
    match value {
        Value::Bool(_) => Some(Abort::default()),
        Value::Number(_) => Some(Abort { code: u16::deserialize(value).ok()?, ..Abort::default() }),
        _ => Abort::deserialize(value).ok(),
    }
}

/// `NAME` or `NAME=VALUE`, the value being JSON or a list without its brackets.
impl FromStr for Fault {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) = text.split_once('=').unwrap_or((text, "true"));
        let value = serde_json::from_str(value)
            .or_else(|_| serde_json::from_str(&format!("[{value}]")))
            .unwrap_or_else(|_| Value::from(value));
        Self::new(name, &value)
    }
}
