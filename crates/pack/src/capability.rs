//! One thing a body can be asked to do: its contract, policies and acceptance rules.

use crate::policy::{Policy, UNSOUND};
use crate::{Call, Check, Error, Files, Manifest, document};
use contracts::{Code, Measure, Problem, Travel, code};
use serde::Deserialize;
use serde_json::{Map, Value};
use std::{collections::BTreeMap, sync::Arc};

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
    #[serde(default)]
    pub(crate) policies: Vec<String>,
    pub deadline_ms: Span,
    pub lease_ms: Span,
    #[serde(default)]
    pub acceptance: Vec<Acceptance>,
    /// In FIXTURE, how far from where it was sent the body is said to rest.
    #[serde(default)]
    pub fixture_offset: Travel,
    /// In FIXTURE, what each reading is said to be.
    #[serde(default)]
    pub fixture: Map<String, Value>,
    /// For arguments that the caller leaves out.
    #[serde(default)]
    pub(crate) defaults: Map<String, Value>,
    /// With none, the capability only observes.
    pub command: Option<Call>,
    /// What ends the command early. An action is also cancelled.
    #[serde(default)]
    pub stop: Vec<Call>,
    #[serde(default)]
    pub moves_base: bool,
    /// If all that it expects holds already, nothing is sent, and it is only measured again.
    #[serde(default)]
    pub skip_if_done: bool,
    #[serde(default)]
    pub requires: Vec<Check>,
    #[serde(default)]
    pub expects: Vec<Check>,
    /// How long after the end what it expects may take to hold.
    #[serde(default = "usual_observation_ms")]
    pub observe_within_ms: u64,
}

fn usual_observation_ms() -> u64 {
    3000
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Executor {
    Navigate,
    Move,
    Turn,
    /// An arm's worker brings its tool to a point.
    Reach,
    /// The capability's own `command` goes to ROS.
    Ros,
    /// The arguments go to the pack's worker.
    Worker,
}

impl Executor {
    /// Whether only the pack knows what the command means.
    pub(crate) fn is_declared(self) -> bool {
        matches!(self, Self::Ros | Self::Worker)
    }

    /// The limits that this executor runs under, which its pack must set.
    pub(crate) fn limits(self) -> &'static [&'static str] {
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
            Self::Reach => &["reach_m", "payload_kg", "joint_speed_radps"],
            Self::Ros | Self::Worker => &[],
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
    schema: Arc<Schema>,
    policies: Vec<Policy>,
}

struct Schema {
    json: Value,
    validator: jsonschema::Validator,
}

impl std::ops::Deref for Capability {
    type Target = Definition;

    fn deref(&self) -> &Definition {
        &self.definition
    }
}

impl Capability {
    /// Those that could be read. Without a manifest, what they need of it goes unchecked.
    pub(crate) fn read_all(
        files: &Files,
        manifest: Option<&Manifest>,
        errors: &mut Vec<Error>,
    ) -> Vec<Arc<Self>> {
        let mut schemas = BTreeMap::new();
        // On their own too, in case the capability that names them cannot be read.
        for file in files.0.keys() {
            if file.starts_with("policies/") && file.ends_with(".toml") {
                read_policy(files, file, errors);
            } else if file.starts_with("schemas/") && file.ends_with(".json") {
                match read_schema(files, file) {
                    Ok(schema) => drop(schemas.insert(file, Arc::new(schema))),
                    Err(error) => errors.push(error),
                }
            }
        }
        let names = files.0.keys().filter(|name| name.starts_with("capabilities/"));
        let read = names.filter_map(|name| Self::read(files, name, manifest, &schemas, errors));
        read.map(Arc::new).collect()
    }

    fn read(
        files: &Files,
        file: &str,
        manifest: Option<&Manifest>,
        schemas: &BTreeMap<&String, Arc<Schema>>,
        errors: &mut Vec<Error>,
    ) -> Option<Self> {
        let definition = document::read(files, file, errors, |it: &Definition, faults| {
            it.check(file, files, faults);
            manifest.iter().for_each(|manifest| it.check_against(manifest, faults));
        })?;
        // Whatever fails from here on has been reported.
        let schema = schemas.get(&definition.schema_file())?.clone();
        let policies = definition.policies.iter().map(|name| {
            let mut policy = read_policy(files, &format!("policies/{name}.toml"), &mut Vec::new())?;
            policy.name.clone_from(name);
            Some(policy)
        });
        Some(Self { policies: policies.collect::<Option<_>>()?, definition, schema })
    }

    pub fn with_defaults(&self, arguments: &Value) -> Value {
        let mut arguments = arguments.clone();
        if let Some(given) = arguments.as_object_mut() {
            for (name, value) in &self.defaults {
                given.entry(name).or_insert_with(|| value.clone());
            }
        }
        arguments
    }

    pub fn schema(&self) -> &Value {
        &self.schema.json
    }

    /// The contract first, then each policy in the pack's order.
    pub fn check(
        &self,
        arguments: &Value,
        on_map: &dyn Fn(f64, f64) -> bool,
    ) -> Result<(), Problem> {
        if !self.schema.validator.is_valid(arguments) {
            // A misspelt name is both unexpected and missing; the first few faults show both.
            let faults = self.schema.validator.iter_errors(arguments).take(3);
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
    pub(crate) fn schema_file(&self) -> String {
        format!("schemas/{}.json", self.contract)
    }
}

fn read_policy(files: &Files, file: &str, errors: &mut Vec<Error>) -> Option<Policy> {
    document::read(files, file, errors, |policy: &Policy, faults| {
        let cause = "argument is a JSON Pointer, such as \"/speed\"";
        faults.unless(
            policy.argument.starts_with('/') || policy.argument.is_empty(),
            "argument",
            cause,
        );
        faults.unless(policy.require.is_sound(), "require", UNSOUND);
    })
}

fn read_schema(files: &Files, file: &str) -> Result<Schema, Error> {
    let text = files.text(file)?;
    let json: Value = serde_json::from_str(text).map_err(|error| {
        let above: usize = text.split_inclusive('\n').take(error.line() - 1).map(str::len).sum();
        let words = error.to_string();
        let cause = words.split(" at line ").next().unwrap_or_default();
        Error::at(file, text, above + error.column().saturating_sub(1), cause)
    })?;
    let validator = jsonschema::draft202012::new(&json).map_err(|error| {
        let offset = document::offset_in_json(text, &error.instance_path().to_string());
        Error::at(file, text, offset, error)
    })?;
    Ok(Schema { json, validator })
}
