//! `pack.toml`: what a pack is, and the ceilings it sets.

use crate::{Error, Files, check_format};
use contracts::Mode;
use serde::Deserialize;
use std::collections::BTreeMap;

const MANIFEST: &str = "pack.toml";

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
    pub limits: BTreeMap<String, f64>,
}

impl Manifest {
    pub fn read(files: &Files) -> Result<Self, Error> {
        let manifest: Self = files.toml(MANIFEST)?;
        check_format(MANIFEST, manifest.format)?;
        manifest.check().map_err(|cause| Error::new(MANIFEST, cause))?;
        Ok(manifest)
    }

    /// Whether a pack, and so a folder, may have this name.
    pub fn is_name(name: &str) -> bool {
        let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c);
        (1..=64).contains(&name.len()) && name.chars().all(plain)
    }

    fn check(&self) -> Result<(), String> {
        if !Self::is_name(&self.name) {
            return Err("name must be 1 to 64 lower-case letters, digits, - or _".into());
        }
        if self.direct_driver_access != "forbidden" {
            return Err("direct_driver_access must be \"forbidden\"".into());
        }
        if self.agent_southbound != "daemon_only" {
            return Err("agent_southbound must be \"daemon_only\"".into());
        }
        match self.limits.iter().find(|(_, limit)| !(limit.is_finite() && **limit > 0.0)) {
            Some((name, limit)) => Err(format!("the limit {name} is {limit}; it must be above 0")),
            None => Ok(()),
        }
    }
}
