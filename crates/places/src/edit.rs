//! One change to one place.

use crate::document::Document;
use crate::names::{Names, same};
use crate::{ANY_MAP, Place, Places};
use contracts::api::{BodyStatus, MapInfo};
use contracts::{Pose, Problem, code, wrap_angle};
use language::Lang;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// `POST /v1/places`. A `place` is an id or a name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "edit", rename_all = "snake_case", deny_unknown_fields)]
pub enum Edit {
    Teach {
        name: String,
        /// By default, where the robot stands.
        #[serde(default)]
        pose: Option<Pose>,
        /// Move the place that has this name, if there is one.
        #[serde(default)]
        replace: bool,
    },
    /// Replaces the name given as `place`; for an id, the first name in the new one's language.
    Rename {
        place: String,
        name: String,
    },
    Alias {
        place: String,
        name: String,
    },
    Unalias {
        name: String,
    },
    Delete {
        place: String,
    },
    /// These places are right on the robot's present map.
    Bind {
        places: Vec<String>,
    },
}

/// The places that an edit touched, as they are now. A deleted one is as it was.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Edited {
    pub places: Vec<Place>,
}

/// What an edit needs to know of the robot. The default is a robot that is not running.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Standpoint {
    pub map: Option<MapInfo>,
    /// Only of a robot that is heard from and at rest.
    pub pose: Option<Pose>,
    pub moving: bool,
}

impl From<&BodyStatus> for Standpoint {
    fn from(body: &BodyStatus) -> Self {
        let condition = &body.condition;
        let moving = condition.link_up && !condition.at_rest;
        let pose = condition.best_pose().filter(|_| condition.link_up && !moving);
        Self { map: body.map.clone(), pose, moving }
    }
}

impl Standpoint {
    /// To the millimetre.
    pub fn here(&self) -> Result<Pose, Problem> {
        let pose = self.pose.ok_or_else(|| match self.moving {
            true => {
                code::BODY_BUSY.because("the robot is moving; teach a place once it is at rest")
            }
            false => code::NOT_LOCALISED.because("the robot does not know where it is on the map"),
        })?;
        let [x, y] = [pose.x, pose.y].map(|metres| (metres * 1000.0).round() / 1000.0 + 0.0);
        // Towards zero, so that half a turn stays within ±π.
        Ok(Pose::new(x, y, (pose.yaw * 1000.0).trunc() / 1000.0 + 0.0))
    }

    pub(crate) fn is_off_map(&self, pose: Pose) -> bool {
        self.map.as_ref().is_some_and(|map| {
            let at = map.origin.relative(pose);
            let within =
                |metres, cells| (0.0..f64::from(cells) * map.resolution_m).contains(&metres);
            !(within(at.x, map.width) && within(at.y, map.height))
        })
    }

    /// What a place's `map` becomes. One that holds for any map stays so.
    pub(crate) fn binding(&self, before: Option<&str>) -> Option<String> {
        let digest = self.map.as_ref().map(|map| map.digest.as_str());
        before.filter(|map| *map == ANY_MAP).or(digest).map(String::from)
    }
}

pub fn edit(path: &Path, edit: &Edit, robot: &Standpoint) -> Result<Edited, Problem> {
    crate::file::update(path, |places, document| {
        let mut editor = Editor { places, names: Names::of(places), document, robot };
        let place = match edit {
            Edit::Teach { name, pose, replace } => editor.teach(name.trim(), *pose, *replace),
            Edit::Rename { place, name } => editor.rename(place, name.trim()),
            Edit::Alias { place, name } => editor.alias(place, name.trim()),
            Edit::Unalias { name } => editor.unalias(name),
            Edit::Delete { place } => {
                editor.names.find(place).inspect(|place| editor.document.remove(&place.id)).cloned()
            }
            Edit::Bind { places } => {
                let bound: Result<_, _> = places.iter().map(|place| editor.bind(place)).collect();
                return Ok(Edited { places: bound? });
            }
        };
        Ok(Edited { places: vec![place?] })
    })
}

struct Editor<'a> {
    places: &'a Places,
    names: Names<'a>,
    document: &'a mut Document,
    robot: &'a Standpoint,
}

impl Editor<'_> {
    fn teach(&mut self, name: &str, pose: Option<Pose>, replace: bool) -> Result<Place, Problem> {
        let mut pose = pose.map_or_else(|| self.robot.here(), Ok)?;
        if !(pose.x + pose.y + pose.yaw).is_finite() || self.robot.is_off_map(pose) {
            return Err(code::BAD_REQUEST.because(format!("{pose} is not on the map")));
        }
        pose.yaw = wrap_angle(pose.yaw);
        if replace && let Some(old) = self.names.owner(name).and_then(|id| self.places.get(&id)) {
            let place = Place { pose, map: self.robot.binding(old.map.as_deref()), ..old.clone() };
            self.document.set_pose(&place.id, pose);
            self.document.set_map(&place.id, place.map.as_deref());
            return Ok(place);
        }
        self.names.check(name, None)?;
        let (names, map) = (vec![name.to_owned()], self.robot.binding(self.places.default_map()));
        let place =
            Place { id: self.names.claim(&names), names, pose, map, precision: Default::default() };
        self.document.add(&place);
        Ok(place)
    }

    fn rename(&mut self, said: &str, name: &str) -> Result<Place, Problem> {
        let mut place = self.names.find(said)?.clone();
        self.names.check(name, Some(&place.id))?;
        let index = (place.names.iter().position(|old| same(old, said)))
            .or_else(|| place.names.iter().position(|old| Lang::of(old) == Lang::of(name)))
            .unwrap_or(0);
        let old = std::mem::replace(&mut place.names[index], name.into());
        if place.names.iter().filter(|other| same(other, name)).count() > 1 {
            place.names.remove(index);
            self.document.remove_name(&place.id, index);
        } else {
            self.document.replace_name(&place.id, index, name);
        }
        Ok(self.disown(place, &old, name))
    }

    fn alias(&mut self, said: &str, name: &str) -> Result<Place, Problem> {
        let mut place = self.names.find(said)?.clone();
        self.names.check(name, Some(&place.id))?;
        if !place.names.iter().any(|old| same(old, name)) {
            self.document.add_name(&place.id, name);
            place.names.push(name.into());
        }
        Ok(place)
    }

    fn unalias(&mut self, name: &str) -> Result<Place, Problem> {
        let mut place = self.names.find(name)?.clone();
        let index = place.names.iter().position(|old| same(old, name));
        let Some(index) = index.filter(|_| place.names.len() > 1) else {
            let Place { id, names, .. } = place;
            let message = format!("the place {id:?} has the names {names:?}, and must keep one");
            return Err(code::BAD_REQUEST.because(message));
        };
        let old = place.names.remove(index);
        self.document.remove_name(&place.id, index);
        let heir = place.names.iter().find(|it| Lang::of(it) == Lang::of(&old));
        let heir = heir.unwrap_or(&place.names[0]).clone();
        Ok(self.disown(place, &old, &heir))
    }

    /// An id is a name too, so one that spells a name just given up would keep that name alive.
    fn disown(&mut self, mut place: Place, old: &str, heir: &str) -> Place {
        if same(&place.id, old) && !same(old, heir) {
            let id = self.names.claim(&[heir.into()]);
            self.document.change_id(&place.id, &id);
            place.id = id;
        }
        place
    }

    fn bind(&mut self, said: &str) -> Result<Place, Problem> {
        let mut place = self.names.find(said)?.clone();
        if self.robot.map.is_none() {
            return Err(code::NO_MAP.because("there is no running robot with a map to bind to"));
        }
        place.map = self.robot.binding(place.map.as_deref());
        self.document.set_map(&place.id, place.map.as_deref());
        Ok(place)
    }
}
