//! Mends the slips of weak models, led by the capability's schema. It changes no number.

use serde_json::{Map, Value, json};

const QUOTED_CHARS: usize = 60;

/// Returns what it changed. `frame` stands in for a `frame_id` that the schema leaves open.
pub fn repair(arguments: &mut Value, schema: &Value, frame: Option<&str>) -> Vec<String> {
    let mut mender = Mender { root: schema, frame, repairs: Vec::new() };
    mender.mend(arguments, schema, "arguments");
    mender.repairs
}

/// The only value that a schema allows, if there is just one.
fn only_value(schema: &Value) -> Option<Value> {
    match (schema.get("const"), schema["enum"].as_array().map(Vec::as_slice)) {
        (Some(only), _) | (_, Some([only])) => Some(only.clone()),
        _ => {
            let field = |name: &Value| {
                let name = name.as_str()?;
                Some((name.to_owned(), only_value(&schema["properties"][name])?))
            };
            schema["required"]
                .as_array()?
                .iter()
                .map(field)
                .collect::<Option<_>>()
                .map(Value::Object)
        }
    }
}

struct Mender<'a> {
    root: &'a Value,
    frame: Option<&'a str>,
    repairs: Vec<String>,
}

impl<'a> Mender<'a> {
    fn note(&mut self, repair: String) {
        if !self.repairs.contains(&repair) {
            self.repairs.push(repair);
        }
    }

    fn resolve(&self, schema: &'a Value) -> &'a Value {
        let pointer = schema["$ref"].as_str().and_then(|target| target.strip_prefix('#'));
        pointer.and_then(|pointer| self.root.pointer(pointer)).unwrap_or(schema)
    }

    fn mend(&mut self, value: &mut Value, schema: &'a Value, path: &str) {
        let top = std::ptr::eq(schema, self.root);
        let schema = self.resolve(schema);
        if (top || schema["type"] == "object" || schema["type"] == "array")
            && let Some(Ok(parsed @ (Value::Object(_) | Value::Array(_)))) =
                value.as_str().map(|text| contracts::parse_strict_json(text.as_bytes()))
        {
            *value = parsed;
            self.note(format!("{path} was JSON in a string, and was parsed"));
        }
        match value {
            Value::Array(items) => {
                let path = format!("{path}[]");
                items.iter_mut().for_each(|item| self.mend(item, &schema["items"], &path));
            }
            Value::Object(fields) => {
                for (name, field) in fields.iter_mut() {
                    if let Some(schema) = schema["properties"].get(name) {
                        self.mend(field, schema, &format!("{path}.{name}"));
                    }
                }
                self.fill_frame(fields, schema, path);
                if top {
                    self.replace_prose(
                        fields,
                        self.resolve(&schema["properties"]["expected_effect"]),
                    );
                }
            }
            _ => {}
        }
    }

    fn fill_frame(&mut self, fields: &mut Map<String, Value>, schema: &Value, path: &str) {
        let required =
            schema["required"].as_array().is_some_and(|it| it.contains(&json!("frame_id")));
        let frame = only_value(&schema["properties"]["frame_id"]).or(self.frame.map(Value::from));
        if let Some(frame) = frame.filter(|_| required && !fields.contains_key("frame_id")) {
            self.note(format!("{path}.frame_id was missing, and was set to {frame}"));
            fields.insert("frame_id".into(), frame);
        }
    }

    fn replace_prose(&mut self, fields: &mut Map<String, Value>, schema: &Value) {
        let prose = fields.get("expected_effect").and_then(Value::as_str);
        let Some(prose) = prose.filter(|_| schema.is_null() || schema["type"] == "object") else {
            return;
        };
        let quoted = json!(prose.chars().take(QUOTED_CHARS).collect::<String>());
        let outcome = match only_value(schema) {
            Some(effect) => {
                fields.insert("expected_effect".into(), effect);
                "replaced by the capability's own"
            }
            None => {
                fields.remove("expected_effect");
                "left out"
            }
        };
        self.note(format!("expected_effect was prose ({quoted}), and was {outcome}"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn route() -> Value {
        json!({
            "type": "object",
            "properties": {
                "label": {"type": "string"},
                "poses": {"type": "array", "items": {"$ref": "#/$defs/pose"}},
            },
            "$defs": {"pose": {"type": "object", "required": ["frame_id"]}},
        })
    }

    #[test]
    fn follows_any_schema_and_lists_each_kind_of_repair_once() {
        let mut arguments = json!({"poses": "[{}, {}, {\"frame_id\": \"odom\"}]", "label": "{}"});
        assert_eq!(repair(&mut arguments, &route(), Some("map")).len(), 2);
        let poses = ["map", "map", "odom"].map(|frame| json!({"frame_id": frame}));
        assert_eq!(arguments, json!({"poses": poses, "label": "{}"}));
    }

    #[test]
    fn leaves_what_it_would_have_to_guess() {
        for slip in [json!("{\"x\": 1, \"x\": 2}"), json!("go left"), json!({"poses": [{}]})] {
            let mut arguments = slip.clone();
            assert_eq!(repair(&mut arguments, &route(), None), [""; 0]);
            assert_eq!(arguments, slip);
        }
    }
}
