//! Binds a place that names no map to the first map that it is seen with.
//!
//! That is noted in `agent/`, so that a file written by hand is not rewritten unasked. The note is
//! by pose: a renamed place keeps its map, and a moved one is seen anew.

use crate::{Place, Places};
use contracts::{Home, Pose};
use serde::{Deserialize, Serialize};
use site::SiteError;
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io::ErrorKind::{NotFound, PermissionDenied};

const FORMAT: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
struct Seen {
    format: u32,
    poses_by_map: BTreeMap<String, Vec<Pose>>,
}

/// For programs other than agentd. A home without the file has no places.
pub fn look(home: &Home) -> Result<Vec<Place>, SiteError> {
    match load(home, None) {
        Err(SiteError::Read { cause, .. }) if cause.kind() == NotFound => Ok(Vec::new()),
        loaded => loaded,
    }
}

/// The home's places, each with its map if that is known. With `present_map`, the rest take it.
pub fn load(home: &Home, present_map: Option<&str>) -> Result<Vec<Place>, SiteError> {
    let mut places: Vec<Place> = Places::load(&home.places())?.iter().cloned().collect();
    let path = home.agent().join("places-seen.json");
    let unusable = |problem: String| SiteError::File { path: path.clone(), problem };
    let before: Seen = match fs::read(&path) {
        Err(error) if error.kind() == NotFound => Seen::default(),
        // `agent/` is closed to other users, who get only what the places file itself says.
        Err(error) if error.kind() == PermissionDenied && present_map.is_none() => Seen::default(),
        Err(error) => return Err(unusable(error.to_string())),
        Ok(bytes) => serde_json::from_slice(&bytes)
            .ok()
            .filter(|seen: &Seen| seen.format == FORMAT)
            .ok_or_else(|| unusable("is not readable; delete it to bind the places anew".into()))?,
    };
    let key = |pose: &Pose| [pose.x, pose.y].map(f64::to_bits);
    let maps: HashMap<_, &str> = (before.poses_by_map.iter())
        .flat_map(|(map, poses)| poses.iter().map(move |pose| (key(pose), map.as_str())))
        .collect();

    let (mut now, mut any_new) = (Seen { format: FORMAT, ..Seen::default() }, false);
    for place in places.iter_mut().filter(|place| place.map.is_none()) {
        let known = maps.get(&key(&place.pose)).copied();
        any_new |= known.is_none();
        if let Some(map) = known.or(present_map) {
            now.poses_by_map.entry(map.into()).or_default().push(place.pose);
            place.map = Some(map.into());
        }
    }
    // An editor's half-saved file lacks places, and must not make them forget their map.
    if any_new && present_map.is_some() {
        let text = serde_json::to_vec(&now).expect("poses are plain data");
        crate::file::replace_if(&path, &text, || true)
            .map_err(|error| unusable(error.to_string()))?;
    }
    Ok(places)
}
