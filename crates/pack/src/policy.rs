//! Named rules over an envelope's arguments. What a rule cannot read, it refuses.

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
    argument: String,
    require: Rule,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Rule {
    OneOf(Vec<Value>),
    Between(f64, f64),
    /// The argument's `x` and `y` lie within the body's map.
    OnMap,
}

impl Policy {
    pub fn check(
        &self,
        arguments: &Value,
        on_map: &dyn Fn(f64, f64) -> bool,
    ) -> Result<(), Problem> {
        let value = arguments.pointer(&self.argument).unwrap_or(&Value::Null);
        let expected = match &self.require {
            Rule::OneOf(allowed) if !allowed.contains(value) => {
                allowed.iter().map(Value::to_string).collect::<Vec<_>>().join(" or ")
            }
            Rule::Between(low, high)
                if !value.as_f64().is_some_and(|v| *low <= v && v <= *high) =>
            {
                format!("between {low} and {high}")
            }
            Rule::OnMap => match value["x"].as_f64().zip(value["y"].as_f64()) {
                Some((x, y)) if on_map(x, y) => return Ok(()),
                _ => "on the map".into(),
            },
            _ => return Ok(()),
        };
        let Self { name, argument, .. } = self;
        let message = format!("Policy {name}: {argument} is {value}, and must be {expected}.");
        Err(self.code.clone().because(message))
    }
}
