//! Named poses, as kept in `semantic-places.toml`.

use crate::Precision;
use contracts::Pose;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use site::{SiteError, check_format, parse_toml, read_text};
use std::collections::HashMap;
use std::path::Path;

/// As a `map`: the place holds whatever the map, such as one that SLAM is still drawing.
pub const ANY_MAP: &str = "any";
/// About 100,000 places.
const MAX_FILE_BYTES: u64 = 16 << 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    pub id: String,
    pub names: Vec<String>,
    pub pose: Pose,
    /// The digest of the map that the pose was set on, or "any".
    pub map: Option<String>,
    #[serde(flatten)]
    pub precision: Precision,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Places {
    in_order: Vec<Place>,
    by_id: HashMap<String, usize>,
    default_map: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    format: Option<i64>,
    map: Option<String>,
    #[serde(default)]
    places: HashMap<toml::Spanned<String>, toml::Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with names, x, y and yaw")]
struct Entry {
    names: Vec<String>,
    x: f64,
    y: f64,
    #[serde(default)]
    yaw: f64,
    map: Option<String>,
    tolerance_m: Option<f64>,
    tolerance_rad: Option<f64>,
    approach_m: Option<f64>,
}

impl Places {
    pub fn load(path: &Path) -> Result<Self, SiteError> {
        Self::parse(&Self::read_text(path)?).map_err(|error| SiteError::in_file(path, error))
    }

    pub fn read_text(path: &Path) -> Result<String, SiteError> {
        read_text(path, MAX_FILE_BYTES)
    }

    pub fn parse(text: &str) -> Result<Self, SiteError> {
        if text.len() as u64 > MAX_FILE_BYTES {
            return Err(SiteError::Places(format!(
                "it is over the limit of {MAX_FILE_BYTES} bytes"
            )));
        }
        let file: File = parse_toml(text).map_err(SiteError::Places)?;
        check_format(file.format).map_err(SiteError::Places)?;
        let mut entries: Vec<_> = file.places.into_iter().collect();
        entries.sort_by_key(|(id, _)| id.span().start);

        let mut places = Self { default_map: file.map, ..Self::default() };
        let mut owners = HashMap::new();
        for (index, (id, entry)) in entries.into_iter().enumerate() {
            let mut place = Place::read(id.into_inner(), entry)?;
            place.map = place.map.or_else(|| places.default_map.clone());
            for name in &place.names {
                let owner = *owners.entry(spoken(name)).or_insert(index);
                if let Some(other) = places.in_order.get(owner) {
                    let problem =
                        format!("the name {name:?} already belongs to place {:?}", other.id);
                    return Err(SiteError::Place { id: place.id, problem });
                }
            }
            places.by_id.insert(place.id.clone(), index);
            places.in_order.push(place);
        }
        Ok(places)
    }

    /// The `map` of places that have none of their own.
    pub fn default_map(&self) -> Option<&str> {
        self.default_map.as_deref()
    }

    /// In the order of the file.
    pub fn iter(&self) -> impl Iterator<Item = &Place> {
        self.in_order.iter()
    }

    pub fn get(&self, id: &str) -> Option<&Place> {
        self.by_id.get(id).map(|index| &self.in_order[*index])
    }
}

impl Place {
    /// False for a place that was set on another map, where its pose may mean another spot.
    pub fn holds_on(&self, map_digest: &str) -> bool {
        self.map.as_deref().is_none_or(|own| own == ANY_MAP || own == map_digest)
    }

    fn read(id: String, entry: toml::Value) -> Result<Self, SiteError> {
        let refuse = |problem: String| SiteError::Place { id: id.clone(), problem };
        let Entry { names, x, y, yaw, map, tolerance_m, tolerance_rad, approach_m } =
            entry.try_into().map_err(|error: toml::de::Error| {
                refuse(error.to_string().trim().replace('\n', " "))
            })?;
        if let Some((key, value)) =
            [("x", x), ("y", y), ("yaw", yaw)].iter().find(|(_, v)| !v.is_finite())
        {
            return Err(refuse(format!("`{key}` is {value}, not a finite number")));
        }
        let sizes = [
            ("tolerance_m", tolerance_m),
            ("tolerance_rad", tolerance_rad),
            ("approach_m", approach_m),
        ];
        for (key, value) in sizes.into_iter().filter_map(|(key, value)| Some((key, value?))) {
            if !(value > 0.0 && value.is_finite()) {
                return Err(refuse(format!("`{key}` is {value}; it must be above 0")));
            }
        }
        if names.is_empty() || names.iter().any(|name| spoken(name).is_empty()) {
            return Err(refuse("`names` needs at least one name, and none may be blank".into()));
        }
        let names = names.iter().map(|name| name.trim().to_owned()).collect();
        let precision = Precision { tolerance_m, tolerance_rad, approach_m };
        Ok(Self { id, names, pose: Pose::new(x, y, yaw), map, precision })
    }
}

/// What is left of a name when it is said aloud: no case and no spacing.
pub fn spoken(name: &str) -> String {
    name.chars().filter(|c| !c.is_whitespace()).flat_map(char::to_lowercase).collect()
}
