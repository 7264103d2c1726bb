//! The named places and the grammar built on them, kept in step with their file.

pub mod edits;
pub mod keeper;

use crate::agent::Agent;
use crate::api::{Event, Place};
use contracts::api::BodyStatus;
use contracts::{Home, Pose};
use keeper::{Keeper, Request};
use language::{Grammar, Lang, PlaceNames};
use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{Mutex, watch};

/// For open pages. A message looks at the file itself, so it never meets old places.
const LOOK_EVERY: Duration = Duration::from_secs(2);

pub struct Site {
    pub places: Arc<[Place]>,
    pub grammar: Grammar,
    by_id: HashMap<String, usize>,
}

impl Site {
    pub fn new(places: Vec<Place>) -> Self {
        let by_id = places.iter().zip(0..).map(|(place, at)| (place.id.clone(), at)).collect();
        let grammar = Grammar::new(names_of(&places));
        Self { places: places.into(), grammar, by_id }
    }

    pub fn get(&self, id: &str) -> Option<&Place> {
        self.by_id.get(id).map(|index| &self.places[*index])
    }

    /// The place's name in this language, or else its first.
    pub fn name<'a>(&'a self, id: &'a str, lang: Lang) -> &'a str {
        let names = self.get(id).map_or(&[][..], |place| &place.names);
        crate::wording::name_in(lang, names, id)
    }

    pub fn nearest(&self, pose: Pose) -> Option<(&Place, f64)> {
        let distances = self.places.iter().map(|place| (place, place.pose.distance_to(pose)));
        distances.min_by(|a, b| a.1.total_cmp(&b.1))
    }
}

pub fn names_of(places: &[Place]) -> impl Iterator<Item = PlaceNames> {
    places.iter().map(|place| PlaceNames { id: place.id.clone(), names: place.names.clone() })
}

/// Changes whenever the file is written, replaced or removed.
type Stamp = Option<(u64, u64, i64, i64)>;

#[derive(Clone)]
pub struct Loaded {
    pub site: Arc<Site>,
    /// Why `site` is not what the file says.
    pub problem: Option<String>,
    stamp: Stamp,
    /// Read before any body had a map.
    mapless: bool,
}

impl Loaded {
    pub fn event(&self) -> Event {
        Event::Places { places: self.site.places.clone(), problem: self.problem.clone() }
    }
}

pub struct Source {
    path: PathBuf,
    keeper: Mutex<Keeper>,
    loaded: watch::Sender<Loaded>,
    /// The first body to have a map, and that map's digest now.
    map: watch::Sender<Option<(String, String)>>,
}

impl Source {
    /// A home without the file has no places yet; a broken file is an error.
    pub async fn open(home: &Home) -> anyhow::Result<Self> {
        let site = Arc::new(Site::new(Vec::new()));
        let empty = Loaded { site, problem: None, stamp: None, mapless: false };
        let keeper = Mutex::new(Keeper::start()?);
        let (loaded, map) = (watch::Sender::new(empty), watch::Sender::new(None));
        let source = Self { path: home.places(), keeper, loaded, map };
        // No thread may start before agentd is confined.
        source.reload(async |places| Site::new(places)).await;
        source.current().problem.map_or(Ok(source), |problem| Err(anyhow::anyhow!(problem)))
    }

    pub fn current(&self) -> Loaded {
        self.loaded.borrow().clone()
    }

    fn stamp(&self) -> Stamp {
        let file = self.path.metadata().ok()?;
        Some((file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
    }

    pub fn is_stale(&self) -> bool {
        let loaded = self.loaded.borrow();
        self.stamp() != loaded.stamp || loaded.mapless && self.map.borrow().is_some()
    }

    /// A place that names no map is bound to the first that it is seen with.
    pub fn note_map(&self, body: &BodyStatus) {
        let Some(map) = &body.map else { return };
        self.map.send_if_modified(|known| {
            let news =
                known.as_ref().is_none_or(|(id, old)| *id == body.body_id && *old != map.digest);
            if news {
                *known = Some((body.body_id.clone(), map.digest.clone()));
            }
            news
        });
    }

    /// Whether the places may have changed.
    async fn reload<F: Future<Output = Site>>(&self, index: impl FnOnce(Vec<Place>) -> F) -> bool {
        let mut keeper = self.keeper.lock().await;
        if !self.is_stale() {
            return false;
        }
        let map = self.map.borrow().as_ref().map(|(_, digest)| digest.clone());
        let (stamp, mapless) = (self.stamp(), map.is_none());
        let (site, problem) = match keeper.ask(&Request::Read { map }).await {
            Ok(places) => (Arc::new(index(places).await), None),
            Err(problem) => (self.current().site, Some(problem.message)),
        };
        self.loaded.send_replace(Loaded { site, problem, stamp, mapless });
        true
    }
}

/// Takes up an edit. It goes on if the caller gives up, which the keeper's pipe needs.
pub async fn refresh(agent: &Arc<Agent>) {
    let agent = agent.clone();
    let reload = tokio::spawn(async move {
        // A stop must not wait while thousands of names are indexed.
        let aside = |places| async {
            let indexing = tokio::task::spawn_blocking(|| Site::new(places));
            indexing.await.expect("indexing names does not panic")
        };
        if agent.places.reload(aside).await {
            let loaded = agent.places.current();
            if let Some(problem) = &loaded.problem {
                tracing::warn!(problem, "keeping the old places");
            }
            agent.publish(|| loaded.event());
        }
    });
    let _ = reload.await;
}

pub async fn watch(agent: Arc<Agent>) {
    let mut map = agent.places.map.subscribe();
    map.mark_changed();
    loop {
        let _ = tokio::time::timeout(LOOK_EVERY, map.changed()).await;
        refresh(&agent).await;
    }
}
