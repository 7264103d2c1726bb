//! `pack.toml`: what a pack is, the ceilings it sets, and what it knows of its body.

use crate::document::{self, Faults};
use crate::{Error, FORMAT, Files, Source};
use contracts::Mode;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    format: u32,
    pub name: String,
    pub version: String,
    pub description: String,
    pub modes: Vec<Mode>,
    /// The simulation policy: whether simulated motion may go ahead with no operator.
    pub simulation_needs_approval: bool,
    direct_driver_access: String,
    agent_southbound: String,
    /// The operator may lower these for a body, never raise them.
    #[serde(default)]
    pub limits: BTreeMap<String, f64>,
    #[serde(default)]
    pub readings: BTreeMap<String, Source>,
    pub worker: Option<Worker>,
    pub arm: Option<Arm>,
}

/// The process that runs the body, in place of a rosbridge.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Worker {
    /// A file of the pack, and so covered by its signature.
    Program(String),
    Builtin(Builtin),
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Builtin {
    Arm,
}

/// The e-URDF: what an arm can do, which its model file does not say. Its reach, payload and
/// working speed are among the limits, so that the operator can lower them.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Arm {
    /// The MJCF or URDF file that this extends.
    pub model: String,
    /// The point from which `reach_m` counts.
    pub shoulder: [f64; 3],
    /// The tool goes no lower.
    pub floor_m: f64,
    /// The upright cylinder around the origin that the arm's own base takes up.
    pub footprint_radius_m: f64,
    pub footprint_height_m: f64,
    /// The tightest tolerance that the arm can be held to.
    pub precision_m: f64,
    /// From the base to the tool.
    pub joints: Vec<Joint>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Joint {
    pub name: String,
    pub min_rad: f64,
    pub max_rad: f64,
    pub max_radps: f64,
    /// Where the joint starts.
    pub home_rad: f64,
}

impl Manifest {
    pub fn read(files: &Files) -> Result<Self, Error> {
        Error::gather(|errors| Self::read_into(files, errors))
    }

    pub(crate) fn read_into(files: &Files, errors: &mut Vec<Error>) -> Option<Self> {
        document::read(files, "pack.toml", errors, |it: &Self, faults| it.check(files, faults))
    }

    /// Whether a pack, and so a folder, may have this name.
    pub fn is_name(name: &str) -> bool {
        let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c);
        (1..=64).contains(&name.len()) && name.chars().all(plain)
    }

    fn check(&self, files: &Files, faults: &mut Faults) {
        let unknown = format!("format {} is not known; expected {FORMAT}", self.format);
        faults.unless(self.format == FORMAT, "format", unknown);
        let name_rule = "name must be 1 to 64 lower-case letters, digits, - or _";
        faults.unless(Self::is_name(&self.name), "name", name_rule);
        for (key, value, only) in [
            ("direct_driver_access", &self.direct_driver_access, "forbidden"),
            ("agent_southbound", &self.agent_southbound, "daemon_only"),
        ] {
            faults.unless(value == only, key, format!("{key} must be {only:?}"));
        }
        for (name, limit) in &self.limits {
            let cause = format!("the limit {name} is {limit}; it must be above 0");
            faults.unless(limit.is_finite() && *limit > 0.0, format!("limits/{name}"), cause);
        }
        for (name, source) in &self.readings {
            for (key, cause) in source.faults(self.worker.is_some()) {
                faults.unless(false, format!("readings/{name}/{key}"), cause);
            }
        }
        if let Some(Worker::Program(file)) = &self.worker {
            faults.unless(files.0.contains_key(file), "worker/program", absent(file));
        }
        if let Some(arm) = &self.arm {
            arm.check(files, faults);
        }
    }
}

pub(crate) fn absent(file: &str) -> String {
    format!("the pack has no file {file}")
}

impl Arm {
    fn check(&self, files: &Files, faults: &mut Faults) {
        faults.unless(files.0.contains_key(&self.model), "arm/model", absent(&self.model));
        let is_finite = self.shoulder.iter().chain([&self.floor_m]).all(|it| it.is_finite());
        faults.unless(is_finite, "arm/shoulder", "shoulder and floor_m must be finite");
        for (key, size) in [
            ("footprint_radius_m", self.footprint_radius_m),
            ("footprint_height_m", self.footprint_height_m),
            ("precision_m", self.precision_m),
        ] {
            let is_size = size.is_finite() && size > 0.0;
            faults.unless(is_size, format!("arm/{key}"), format!("{key} must be above 0"));
        }
        faults.unless(!self.joints.is_empty(), "arm/joints", "an arm needs a joint");
        for (index, joint) in self.joints.iter().enumerate() {
            let is_sound = (joint.min_rad..=joint.max_rad).contains(&joint.home_rad)
                && joint.max_radps > 0.0
                && (joint.max_rad - joint.min_rad + joint.max_radps).is_finite();
            let cause = "a joint needs min_rad <= home_rad <= max_rad, and max_radps above 0";
            faults.unless(is_sound, format!("arm/joints/{index}"), cause);
        }
    }
}
