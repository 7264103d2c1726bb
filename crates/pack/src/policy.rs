//! Rules over an argument or a reading. What a rule cannot read, it refuses.

use contracts::{Code, Problem};
use serde::Deserialize;
use serde_json::Value;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Policy {
    #[serde(skip)]
    pub name: String,
    code: Code,
    /// A JSON Pointer into the arguments.
    pub argument: String,
    pub require: Rule,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Rule {
    /// There is a value.
    Any,
    OneOf(Vec<Value>),
    NoneOf(Vec<Value>),
    Between(f64, f64),
    /// Equal to an argument; a number may be off by `within`.
    Matches {
        argument: String,
        #[serde(default)]
        within: f64,
    },
    /// The value's `x` and `y` lie within the body's map.
    OnMap,
}

/// So that 1 and 1.0 are one number.
fn is_near(a: &Value, b: &Value, within: f64) -> bool {
    a.as_f64().zip(b.as_f64()).map_or(a == b, |(a, b)| (a - b).abs() <= within)
}

impl Rule {
    /// The error says what the value must be.
    pub fn check(
        &self,
        value: &Value,
        arguments: &Value,
        on_map: &dyn Fn(f64, f64) -> bool,
    ) -> Result<(), String> {
        let is_among = |list: &[Value]| list.iter().any(|it| is_near(it, value, 0.0));
        let spell =
            |list: &[Value]| list.iter().map(Value::to_string).collect::<Vec<_>>().join(" or ");
        Err(match self {
            Self::Any if value.is_null() => "given".into(),
            Self::OneOf(allowed) if !is_among(allowed) => spell(allowed),
            Self::NoneOf(barred) if value.is_null() || is_among(barred) => {
                format!("other than {}", spell(barred))
            }
            Self::Between(low, high)
                if !value.as_f64().is_some_and(|v| *low <= v && v <= *high) =>
            {
                format!("between {low} and {high}")
            }
            Self::Matches { argument, within } => match arguments.pointer(argument) {
                Some(wanted) if is_near(wanted, value, *within) => return Ok(()),
                Some(wanted) if *within > 0.0 => format!("within {within} of {wanted}"),
                Some(wanted) => wanted.to_string(),
                None => format!("the argument {argument}, which is missing"),
            },
            Self::OnMap => match value["x"].as_f64().zip(value["y"].as_f64()) {
                Some((x, y)) if on_map(x, y) => return Ok(()),
                _ => "on the map".into(),
            },
            _ => return Ok(()),
        })
    }

    /// Whether some value could pass, and some could fail.
    pub fn is_sound(&self) -> bool {
        match self {
            Self::OneOf(list) | Self::NoneOf(list) => !list.is_empty(),
            Self::Between(low, high) => low <= high,
            Self::Matches { within, .. } => within.is_finite() && *within >= 0.0,
            Self::Any | Self::OnMap => true,
        }
    }
}

pub(crate) const UNSOUND: &str =
    "a list needs an entry, a range low <= high, and `within` 0 or more";

impl Policy {
    pub fn check(
        &self,
        arguments: &Value,
        on_map: &dyn Fn(f64, f64) -> bool,
    ) -> Result<(), Problem> {
        let Self { name, argument, require, code } = self;
        let value = arguments.pointer(argument).unwrap_or(&Value::Null);
        let Err(expected) = require.check(value, arguments, on_map) else { return Ok(()) };
        let message = format!("Policy {name}: {argument} is {value}, and must be {expected}.");
        let problem = code.clone().because(message);
        Err(match (require, value.as_f64()) {
            (&Rule::Between(low, high), Some(value)) => {
                problem.breaching(argument, value, if value < low { low } else { high })
            }
            _ => problem,
        })
    }
}
