//! What a file's places would do to the home's, and doing it.

use super::{Candidate, Found, Options};
use crate::Standpoint;
use crate::document::Document;
use crate::names::{Names, same};
use crate::{Place, Places};
use contracts::{Problem, code};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::path::Path;

/// Within this, in metres and radians, a pose is the same.
const SAME_POSE: f64 = 1e-3;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub format: String,
    pub notes: Vec<String>,
    pub rows: Vec<Row>,
    /// False for a preview.
    pub applied: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Row {
    #[serde(flatten)]
    pub place: Candidate,
    pub outcome: Outcome,
    /// Why it is refused, or what to look out for.
    pub note: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    New,
    Moved,
    /// A known place at its known pose, which gains a name.
    Aliased,
    Unchanged,
    Refused,
}

/// Changes the file only with `options.apply`, and then wholly or not at all.
pub fn merge(
    path: &Path,
    found: &Found,
    options: &Options,
    robot: &Standpoint,
) -> Result<Report, Problem> {
    crate::file::update(path, |places, document| {
        let names = Names::of(places);
        let mut merger =
            Merger { places, names, document, options, robot, given_at: HashMap::new() };
        let rows: Vec<Row> = found.places.iter().map(|place| merger.row(place)).collect();
        let mut refused = rows.iter().filter(|row| row.outcome == Outcome::Refused);
        if !options.apply {
            document.discard();
        } else if !options.skip_refused
            && let Some(Row { place, note, .. }) = refused.next()
        {
            return Err(code::BAD_REQUEST.because(format!(
                "nothing was imported, as {} of {} places are refused ({}: {}); mend the file, or \
                 use --skip-refused",
                refused.count() + 1,
                rows.len(),
                place.at,
                note.as_deref().unwrap_or_default(),
            )));
        }
        let Found { format, notes, .. } = found;
        Ok(Report { format: format.clone(), notes: notes.clone(), rows, applied: options.apply })
    })
}

struct Merger<'a> {
    places: &'a Places,
    names: Names<'a>,
    document: &'a mut Document,
    options: &'a Options,
    robot: &'a Standpoint,
    /// By id, the row that gave each place so far.
    given_at: HashMap<String, Candidate>,
}

impl Merger<'_> {
    fn row(&mut self, place: &Candidate) -> Row {
        let warning = self.robot.is_off_map(place.pose).then(|| "off the robot's map".into());
        let (outcome, note) = match self.take(place) {
            Ok(outcome) => (outcome, warning),
            Err(why) => (Outcome::Refused, Some(why)),
        };
        Row { place: place.clone(), outcome, note }
    }

    fn take(&mut self, new: &Candidate) -> Result<Outcome, String> {
        let owned = new.names.iter().find_map(|name| Some((name, self.names.owner(name)?)));
        let owner = owned.as_ref().map(|(_, id)| id.as_str());
        if let Some(earlier) = owner.and_then(|id| self.given_at.get(id)) {
            return match (&earlier.names, earlier.pose) == (&new.names, new.pose) {
                true => Ok(Outcome::Unchanged),
                false => Err(format!("its name cannot be told from that of {}", earlier.at)),
            };
        }
        for name in &new.names {
            self.names.check(name, owner).map_err(|problem| problem.message)?;
        }
        let (id, outcome) = match owner.and_then(|id| self.places.get(id)) {
            Some(old) => (old.id.clone(), self.update(old, new)?),
            None => {
                let (id, map) =
                    (self.names.claim(&new.names), self.robot.binding(self.places.default_map()));
                self.document.add(&Place {
                    precision: Default::default(),
                    id: id.clone(),
                    names: new.names.clone(),
                    pose: new.pose,
                    map,
                });
                (id, Outcome::New)
            }
        };
        self.given_at.insert(id, new.clone());
        Ok(outcome)
    }

    fn update(&mut self, old: &Place, new: &Candidate) -> Result<Outcome, String> {
        let mut outcome = Outcome::Unchanged;
        if old.pose.distance_to(new.pose).max(old.pose.turn_to(new.pose).abs()) > SAME_POSE {
            if !self.options.replace {
                return Err(format!(
                    "that is the place {:?}, at {}; --replace moves it",
                    old.id, old.pose
                ));
            }
            self.document.set_pose(&old.id, new.pose);
            self.document.set_map(&old.id, self.robot.binding(old.map.as_deref()).as_deref());
            outcome = Outcome::Moved;
        }
        for name in new.names.iter().filter(|name| !old.names.iter().any(|it| same(it, name))) {
            self.document.add_name(&old.id, name);
            if outcome == Outcome::Unchanged {
                outcome = Outcome::Aliased;
            }
        }
        self.names.give(&old.id, &new.names);
        Ok(outcome)
    }
}
