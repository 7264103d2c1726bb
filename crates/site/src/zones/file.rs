//! Reads `zones.toml`.

use super::{Mask, Point, Polygon, Rule, Shape, Zone, Zones};
use crate::map::OCCUPIED;
use crate::{Map, SiteError, check_format, parse_toml, read_text};
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    format: Option<i64>,
    #[serde(default)]
    keep_out: BTreeMap<String, Entry>,
    #[serde(default)]
    speed: BTreeMap<String, Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a zone: a table with `polygon` or `mask`")]
struct Entry {
    polygon: Option<Vec<Vec<f64>>>,
    mask: Option<PathBuf>,
    bodies: Option<Vec<String>>,
    max_mps: Option<f64>,
    max_percent: Option<f64>,
    scale: Option<Scale>,
}

/// The parameters of Nav2's costmap filter info server.
#[derive(Deserialize, Clone, Copy)]
#[serde(deny_unknown_fields)]
struct Scale {
    unit: Unit,
    base: f64,
    multiplier: f64,
}

#[derive(Deserialize, Clone, Copy)]
#[serde(rename_all = "lowercase")]
enum Unit {
    Percent,
    Mps,
}

impl Zones {
    /// The zones that bind this body. A missing file is no zones. A fault in any zone is an error,
    /// whichever bodies it is for.
    pub fn load(path: &Path, body_id: &str) -> Result<Self, SiteError> {
        if path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
            return Ok(Self::default());
        }
        let text = read_text(path, MAX_FILE_BYTES)?;
        if text.trim_start_matches('\u{feff}').trim().is_empty() {
            let problem = "is empty, as after a failed save; if there are no zones, delete it";
            return Err(SiteError::in_file(path, problem));
        }
        let file: File = parse_toml(&text).map_err(|error| SiteError::in_file(path, error))?;
        check_format(file.format).map_err(|problem| SiteError::in_file(path, problem))?;

        let folder = path.with_file_name("");
        let (mut zones, mut bodies_named) = (Vec::new(), BTreeSet::new());
        for (keep_out, entries) in [(true, file.keep_out), (false, file.speed)] {
            for (name, entry) in entries {
                let parts = entry.parts(keep_out, &folder).map_err(|problem| {
                    SiteError::in_file(path, format!("zone {name:?}: {problem}"))
                })?;
                if entry.bodies.as_ref().is_none_or(|ids| ids.iter().any(|id| id == body_id)) {
                    let zone = |(rule, shape)| Zone { name: name.clone(), rule, shape };
                    zones.extend(parts.into_iter().map(zone));
                }
                bodies_named.extend(entry.bodies.into_iter().flatten());
            }
        }
        Ok(Self::new(zones, bodies_named))
    }
}

impl Entry {
    fn parts(&self, keep_out: bool, folder: &Path) -> Result<Vec<(Rule, Shape)>, String> {
        if self.bodies.as_ref().is_some_and(Vec::is_empty) {
            return Err("`bodies` is empty; leave it out for a zone that binds every body".into());
        }
        let rule = match (keep_out, self.max_mps, self.max_percent, self.scale) {
            (true, None, None, None) => Some(Rule::KeepOut),
            (true, ..) => return Err("a keep-out zone has no speed".into()),
            (false, Some(mps), None, None) => Some(Unit::Mps.limit(mps).ok_or(format!(
                "`max_mps` is {mps}, not above 0; to bar the way, make it a keep-out zone"
            ))?),
            (false, None, Some(percent), None) => Some(Unit::Percent.limit(percent).ok_or(
                format!("`max_percent` is {percent}; it must be above 0 and at most 100"),
            )?),
            (false, None, None, Some(_)) => None,
            (false, ..) => return Err("give one of `max_mps`, `max_percent` and `scale`".into()),
        };
        match (&self.polygon, &self.mask) {
            (Some(corners), None) => {
                let rule = rule.ok_or("`scale` is for a mask; give `max_mps` or `max_percent`")?;
                let corners = corners.iter().map(|corner| {
                    Point::try_from(corner.as_slice())
                        .map_err(|_| format!("the corner {corner:?} is not [x, y]"))
                });
                Ok(vec![(rule, Shape::Polygon(Polygon::new(corners.collect::<Result<_, _>>()?)?))])
            }
            (None, Some(mask)) => read_mask(&folder.join(mask), |value| match self.scale {
                Some(Scale { unit, base, multiplier }) => {
                    unit.limit(f64::from(value) * multiplier + base)
                }
                // To Nav2 a lighter cell of a keep-out mask is only a cost: a lane to prefer.
                None => rule.filter(|_| value == OCCUPIED),
            }),
            _ => Err("give either `polygon` or `mask`".into()),
        }
    }
}

impl Unit {
    /// `None` for what Nav2's speed filter takes as no limit.
    fn limit(self, speed: f64) -> Option<Rule> {
        match self {
            Self::Mps => (speed > 0.0 && speed.is_finite()).then_some(Rule::MaxMps(speed)),
            Self::Percent => (speed > 0.0 && speed <= 100.0).then_some(Rule::MaxPercent(speed)),
        }
    }
}

fn read_mask(
    yaml: &Path,
    rule_for: impl Fn(i8) -> Option<Rule>,
) -> Result<Vec<(Rule, Shape)>, String> {
    let map = Map::load(yaml).map_err(|error| error.to_string())?;
    let (name, yaw) = (yaml.display(), map.grid().origin.yaw);
    if yaw != 0.0 {
        return Err(format!(
            "{name} has its origin turned by {yaw} rad, which RViz draws and Nav2's filters \
             ignore; save the mask with a yaw of 0"
        ));
    }
    let parts: Vec<_> = Mask::by_value(map.grid())
        .into_iter()
        .filter_map(|(value, mask)| Some((rule_for(value)?, Shape::Mask(mask))))
        .collect();
    if parts.is_empty() {
        return Err(format!("no cell of {name} restricts anything; check `negate` and `mode`"));
    }
    Ok(parts)
}
