//! One thing a body can be asked to do: its contract, policies and acceptance rules.

use crate::{Error, Files, Manifest, policy::Policy};
use contracts::{Code, Measure, Problem, Travel, code};
use serde::Deserialize;
use serde_json::Value;
use std::sync::Arc;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Definition {
    pub id: String,
    /// Names the JSON Schema of the arguments, `schemas/CONTRACT.json`.
    pub contract: String,
    pub description: String,
    pub executor: Executor,
    /// Only `simulation_state` can be released without an operator.
    pub effect_domain: String,
    policies: Vec<String>,
    pub deadline_ms: Span,
    pub lease_ms: Span,
    pub acceptance: Vec<Acceptance>,
    /// In FIXTURE, how far from where it was sent the body is said to rest.
    pub fixture_offset: Travel,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Executor {
    Navigate,
    Move,
    Turn,
}

impl Executor {
    /// The limits that this executor runs under, which its pack must set.
    fn limits(self) -> &'static [&'static str] {
        match self {
            Self::Navigate => &["nav_speed_mps", "localisation_xy_m", "localisation_yaw_rad"],
            Self::Move | Self::Turn => &[
                "localisation_xy_m",
                "localisation_yaw_rad",
                "base_speed_mps",
                "base_turn_radps",
                "base_accel_mps2",
                "base_turn_accel_radps2",
                "wheel_speed_mps",
                "max_move_m",
                "max_turn_rad",
            ],
        }
    }
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Span {
    pub default: u64,
    pub max: u64,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Acceptance {
    pub measure: Measure,
    pub tolerance: f64,
    /// The loosest tolerance that an operator may set for a body.
    pub ceiling: f64,
    /// A JSON Pointer to the argument with which a caller may ask for less.
    pub tightened_by: Option<String>,
    /// The receipt's code when the measure is out of tolerance.
    pub code: Code,
}

pub struct Capability {
    definition: Definition,
    schema: Value,
    validator: jsonschema::Validator,
    policies: Vec<Policy>,
}

impl std::ops::Deref for Capability {
    type Target = Definition;

    fn deref(&self) -> &Definition {
        &self.definition
    }
}

impl Capability {
    pub(crate) fn read_all(files: &Files, manifest: &Manifest) -> Result<Vec<Arc<Self>>, Error> {
        let names = files.0.keys().filter(|name| name.starts_with("capabilities/"));
        names.map(|name| Self::read(files, name, manifest).map(Arc::new)).collect()
    }

    fn read(files: &Files, file: &str, manifest: &Manifest) -> Result<Self, Error> {
        let definition: Definition = files.toml(file)?;
        definition.check(file, manifest).map_err(|cause| Error::new(file, cause))?;

        let schema_file = format!("schemas/{}.json", definition.contract);
        let schema: Value = serde_json::from_str(files.text(&schema_file)?)
            .map_err(|error| Error::new(&schema_file, error))?;
        let validator =
            jsonschema::draft202012::new(&schema).map_err(|e| Error::new(&schema_file, e))?;

        let read_policy = |name: &String| {
            let mut policy: Policy = files.toml(&format!("policies/{name}.toml"))?;
            policy.name.clone_from(name);
            Ok(policy)
        };
        let policies = definition.policies.iter().map(read_policy).collect::<Result<_, Error>>()?;
        Ok(Self { definition, schema, validator, policies })
    }

    pub fn schema(&self) -> &Value {
        &self.schema
    }

    /// The contract first, then each policy in the pack's order.
    pub fn check(
        &self,
        arguments: &Value,
        on_map: &dyn Fn(f64, f64) -> bool,
    ) -> Result<(), Problem> {
        if !self.validator.is_valid(arguments) {
            // A misspelt name is both unexpected and missing; the first few faults show both.
            let faults = self.validator.iter_errors(arguments).take(3);
            let faults: Vec<_> = faults
                .map(|fault| {
                    format!("arguments{}: {:.200}", fault.instance_path(), fault.to_string())
                })
                .collect();
            let message = format!("Contract {}: {}.", self.contract, faults.join("; "));
            return Err(code::ARGUMENTS_INVALID.because(message));
        }
        self.policies.iter().try_for_each(|policy| policy.check(arguments, on_map))
    }
}

impl Definition {
    fn check(&self, file: &str, manifest: &Manifest) -> Result<(), String> {
        if file != format!("capabilities/{}.toml", self.id) {
            return Err(format!("the file must be named {}.toml, after its id", self.id));
        }
        let mut needed = self.executor.limits().iter();
        if let Some(limit) = needed.find(|limit| !manifest.limits.contains_key(**limit)) {
            return Err(format!("its executor needs the limit {limit} in pack.toml"));
        }
        for (name, span) in [("deadline_ms", self.deadline_ms), ("lease_ms", self.lease_ms)] {
            if !(1..=span.max).contains(&span.default) {
                return Err(format!("{name} needs a default between 1 and its max"));
            }
        }
        if self.acceptance.is_empty() {
            return Err("with no acceptance rule, nothing could be verified".into());
        }
        let sound = |it: &Acceptance| {
            0.0 < it.tolerance && it.tolerance <= it.ceiling && it.ceiling.is_finite()
        };
        match self.acceptance.iter().find(|rule| !sound(rule)) {
            Some(rule) => Err(format!("{} needs 0 < tolerance <= ceiling", rule.measure)),
            None => Ok(()),
        }
    }
}
