//! Named poses, and which of them belong to the robot's map.

use contracts::api::BodyStatus;
use contracts::{Problem, code};
use futures_util::future::BoxFuture;
use places::{Place, spoken};
use std::sync::Arc;

/// As many as are worth a model's context, in a list or on the map.
pub const MAX_SHOWN: usize = 200;
const MAX_SUGGESTED: usize = 20;

/// Gives the places as they are now, or why their file cannot be used.
pub type PlaceSource =
    Arc<dyn Fn() -> BoxFuture<'static, Result<Arc<[Place]>, String>> + Send + Sync>;

pub fn is_from_another_map(place: &Place, body: &BodyStatus) -> bool {
    body.map.as_ref().is_some_and(|map| !place.holds_on(&map.digest))
}

/// Its names and its id, as they are compared.
pub fn spoken_names(place: &Place) -> impl Iterator<Item = String> {
    place.names.iter().chain([&place.id]).map(|name| spoken(name))
}

/// A near miss is never taken for a place: it would be motion that no one asked for.
pub fn find<'a>(places: &'a [Place], name: &str) -> Result<&'a Place, Problem> {
    let wanted = spoken(name);
    let called = |place: &&Place| spoken_names(place).any(|name| name == wanted);
    let ids = |some: Vec<&Place>| some.iter().map(|it| it.id.clone()).collect::<Vec<_>>();
    let found: Vec<&Place> = places.iter().filter(called).collect();
    match found[..] {
        [place] => Ok(place),
        [] => {
            let some = ids(places.iter().take(MAX_SUGGESTED).collect());
            Err(code::NOT_FOUND
                .because(format!("No place is called {name:?}. Places include {some:?}.")))
        }
        _ => Err(code::BAD_REQUEST.because(format!(
            "{name:?} could be any of {:?}. Use another of its names.",
            ids(found)
        ))),
    }
}
