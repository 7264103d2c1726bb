//! A typed tool for each capability, from the capability's own schema.

use contracts::api::CapabilityInfo;
use contracts::canonical_hash;
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// Model APIs take 64 characters and Cursor 60, and hosts put the server's name in front.
const MAX_NAME_CHARS: usize = 46;
const SUFFIX_CHARS: usize = 8;
/// The fixed tools' prefix, which no pack may take.
const RESERVED: &str = "rosclaw_";
const OWN_FIELDS: [&str; 2] = ["body_id", "execution_mode"];
/// With any other keyword at its top, a schema cannot take our fields, or model APIs refuse it.
const PLAIN_KEYWORDS: [&str; 8] = [
    "$schema",
    "$defs",
    "title",
    "description",
    "type",
    "properties",
    "required",
    "additionalProperties",
];

/// One capability, on every body that has it with the same schema.
pub struct Entry<'a> {
    pub name: String,
    pub offers: Vec<&'a CapabilityInfo>,
}

pub fn entries(capabilities: &[CapabilityInfo]) -> Vec<Entry<'_>> {
    let mut by_name: BTreeMap<String, Vec<Vec<&CapabilityInfo>>> = BTreeMap::new();
    for offer in capabilities {
        let groups = by_name.entry(portable(&offer.capability_id)).or_default();
        let same = |it: &CapabilityInfo| {
            it.capability_id == offer.capability_id && it.schema == offer.schema
        };
        match groups.iter_mut().find(|group| same(group[0])) {
            Some(group) => group.push(offer),
            None => groups.push(vec![offer]),
        }
    }
    let mut entries = Vec::new();
    for (plain, groups) in by_name {
        let usable = groups.len() == 1 && plain.len() <= MAX_NAME_CHARS;
        for offers in groups {
            let mut name = plain.clone();
            if !usable {
                let hash = canonical_hash(&json!([offers[0].capability_id, offers[0].schema]));
                name.truncate(MAX_NAME_CHARS - SUFFIX_CHARS - 1);
                name = format!("{name}_{}", &hash[hash.len() - SUFFIX_CHARS..]);
            }
            entries.push(Entry { name, offers });
        }
    }
    entries
}

/// MCP allows dots in a name, but the model APIs behind the hosts do not.
fn portable(capability_id: &str) -> String {
    let name = capability_id.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    match name.starts_with(|c: char| c.is_ascii_alphabetic()) && !name.starts_with(RESERVED) {
        true => name,
        false => format!("pack_{name}"),
    }
}

/// The name of a pack's tools as a set: `nav2-sim` gives `rosclaw.sim.nav2_mcp`.
pub fn kit(pack: &str) -> String {
    match pack.rsplit_once('-') {
        Some((robot, world @ ("sim" | "real"))) => format!("rosclaw.{world}.{robot}_mcp"),
        _ => format!("rosclaw.{pack}_mcp"),
    }
    .replace('-', "_")
}

pub fn mode_field() -> Value {
    json!({
        "type": "string", "enum": ["DRY_RUN", "FIXTURE", "SIMULATION", "SHADOW", "REAL"],
        "description": "Leave out for the mode that the operator set. DRY_RUN only checks.",
    })
}

pub fn object(value: Value) -> JsonObject {
    match value {
        Value::Object(fields) => fields,
        _ => JsonObject::new(),
    }
}

pub fn moving() -> ToolAnnotations {
    ToolAnnotations::new().read_only(false).destructive(true).idempotent(false).open_world(true)
}

impl Entry<'_> {
    /// Whether the capability's arguments stand beside our fields, and not under `arguments`.
    pub fn is_flat(&self) -> bool {
        let schema = &self.offers[0].schema;
        let plain = |all: &JsonObject| all.keys().all(|key| PLAIN_KEYWORDS.contains(&&**key));
        schema["type"] == "object"
            && schema.as_object().is_some_and(plain)
            && OWN_FIELDS.iter().all(|field| schema["properties"].get(field).is_none())
    }

    pub fn tool(&self) -> Tool {
        let first = self.offers[0];
        let mut description = format!(
            "{} Waits for the end, and returns the receipt. Cancelling the call stops the robot.",
            first.description
        );
        for offer in &self.offers {
            let CapabilityInfo { body_id, tolerance, .. } = offer;
            description +=
                &format!("\n{body_id}: kit {}, tolerance {}.", kit(&offer.pack), json!(tolerance));
        }
        Tool::new(self.name.clone(), description, object(self.schema()))
            .with_title(&first.capability_id)
            .with_annotations(moving())
    }

    fn schema(&self) -> Value {
        let mut schema = self.offers[0].schema.clone();
        if self.is_flat() {
            adapt(&mut schema, "#");
        } else {
            adapt(&mut schema, "#/properties/arguments");
            schema = json!({
                "type": "object", "additionalProperties": false, "required": ["arguments"],
                "properties": {"arguments": schema},
            });
        }
        let bodies: Vec<&str> = self.offers.iter().map(|offer| &*offer.body_id).collect();
        schema["properties"]["body_id"] = json!({"type": "string", "enum": bodies});
        schema["properties"]["execution_mode"] = mode_field();
        if bodies.len() > 1 {
            let mut required = schema["required"].as_array().cloned().unwrap_or_default();
            required.push("body_id".into());
            schema["required"] = required.into();
        }
        schema
    }
}

/// Points references at the schema's new `root`, and respells `const`, which Gemini lacks.
fn adapt(schema: &mut Value, root: &str) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(|item| adapt(item, root)),
        Value::Object(fields) => {
            if let Some(Value::String(target)) = fields.get_mut("$ref")
                && (target == "#" || target.starts_with("#/"))
            {
                target.replace_range(..1, root);
            }
            if fields.get("const").is_some_and(Value::is_string) {
                let only = fields.remove("const");
                fields.extend(object(json!({"type": "string", "enum": [only]})));
            }
            fields.values_mut().for_each(|field| adapt(field, root));
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    fn offer(body_id: &str, capability_id: &str, schema: Value) -> CapabilityInfo {
        let offer = json!({
            "body_id": body_id, "capability_id": capability_id, "schema": schema, "contract": "c",
            "pack": "p", "description": "", "limits": {}, "tolerance": {},
            "default_deadline_ms": 1, "default_lease_ms": 1,
        });
        serde_json::from_value(offer).unwrap()
    }

    #[test]
    fn every_capability_gets_a_name_of_its_own_that_model_apis_accept() {
        let long = "x".repeat(200);
        let ids = ["a.b", "a_b", "3d.scan", "抓", "放", "rosclaw.stop", &long, &format!("{long}y")];
        let mut offers = ids.map(|id| offer("one", id, json!({"type": "object"}))).to_vec();
        offers.push(offer("two", "3d.scan", json!({"type": "array"})));
        let names: BTreeSet<String> = entries(&offers).into_iter().map(|it| it.name).collect();
        assert_eq!(names.len(), offers.len());
        for name in names {
            assert!(name.len() <= MAX_NAME_CHARS && !name.starts_with(RESERVED), "{name}");
            assert!(name.starts_with(|c: char| c.is_ascii_alphabetic()), "{name}");
            assert!(name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'), "{name}");
        }
    }

    #[test]
    fn bodies_share_a_tool_and_must_then_be_named() {
        let offers = ["one", "two"].map(|body| offer(body, "wave", json!({"type": "object"})));
        let schema = entries(&offers)[0].schema();
        assert_eq!(schema["properties"]["body_id"]["enum"], json!(["one", "two"]));
        assert_eq!(schema["required"], json!(["body_id"]));
    }

    #[test]
    fn a_schema_that_cannot_take_our_fields_is_nested_with_its_references() {
        let choice = json!({"oneOf": [{"$ref": "#/$defs/a"}], "$defs": {"a": {"type": "object"}}});
        let schema = entries(&[offer("one", "wave", choice)])[0].schema();
        let target = schema["properties"]["arguments"]["oneOf"][0]["$ref"].as_str().unwrap();
        assert_eq!(schema.pointer(&target[1..]), Some(&json!({"type": "object"})));

        let clash = json!({"type": "object", "properties": {"body_id": {"type": "integer"}}});
        assert!(!entries(&[offer("one", "follow", clash)])[0].is_flat());
    }
}
