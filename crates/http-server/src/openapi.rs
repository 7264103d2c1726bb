//! OpenAPI 3.1 documents, whose schemas come from the types that the handlers use.

use contracts::Problem;
use schemars::{JsonSchema, SchemaGenerator, generate::SchemaSettings};
use serde_json::{Value, json};

pub const JSON: &str = "application/json";
/// One JSON value a line.
pub const LINES: &str = "application/x-ndjson";

pub struct Document {
    root: Value,
    schemas: SchemaGenerator,
}

pub struct Operation<'a> {
    fields: &'a mut Value,
    schemas: &'a mut SchemaGenerator,
}

impl Document {
    pub fn new(title: &str, description: &str) -> Self {
        let info = json!({"title": title, "description": description, "version": env!("CARGO_PKG_VERSION")});
        let settings = SchemaSettings::draft2020_12().with(|settings| {
            settings.definitions_path = "/components/schemas".into();
            settings.meta_schema = None;
        });
        Self { root: json!({"openapi": "3.1.0", "info": info}), schemas: settings.into_generator() }
    }

    /// Every operation then needs the token, unless it is [`Operation::open`].
    pub fn require_bearer_token(&mut self) {
        self.root["components"]["securitySchemes"]["token"] =
            json!({"type": "http", "scheme": "bearer"});
        self.root["security"] = json!([{"token": []}]);
    }

    /// `route` is a method and a path, such as `GET /v1/actions/{action_id}`.
    pub fn add(&mut self, route: &str, summary: &str) -> Operation<'_> {
        let (method, path) = route.split_once(' ').expect("a method and a path");
        let names = path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
        let in_path = |name| json!({"name": name, "in": "path", "required": true, "schema": {"type": "string"}});
        let fields = &mut self.root["paths"][path][method.to_lowercase()];
        *fields = json!({"summary": summary, "parameters": Vec::from_iter(names.map(in_path))});
        Operation { fields, schemas: &mut self.schemas }.gives::<Problem>(
            "default",
            JSON,
            "Why the request was refused",
        )
    }

    pub fn finish(mut self) -> Value {
        self.root["components"]["schemas"] = self.schemas.take_definitions(true).into();
        self.root
    }
}

impl Operation<'_> {
    pub fn open(self) -> Self {
        self.fields["security"] = json!([]);
        self
    }

    /// Each field of `T` is an optional query parameter.
    pub fn query<T: JsonSchema>(self) -> Self {
        let fields = T::json_schema(self.schemas).to_value();
        let parameters = self.fields["parameters"].as_array_mut().expect("made as a list");
        for (name, schema) in fields["properties"].as_object().into_iter().flatten() {
            parameters.push(json!({"name": name, "in": "query", "schema": schema}));
        }
        self
    }

    pub fn takes<T: JsonSchema>(self) -> Self {
        let content = json!({JSON: {"schema": self.schemas.subschema_for::<T>()}});
        self.fields["requestBody"] = json!({"required": true, "content": content});
        self
    }

    pub fn gives<T: JsonSchema>(self, status: &str, media_type: &str, meaning: &str) -> Self {
        let content = json!({media_type: {"schema": self.schemas.subschema_for::<T>()}});
        self.fields["responses"][status] = json!({"description": meaning, "content": content});
        self
    }

    pub fn gives_nothing(self, status: &str, meaning: &str) -> Self {
        self.fields["responses"][status] = json!({"description": meaning});
        self
    }
}
