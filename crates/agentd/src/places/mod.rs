//! The named places and the grammar built on them, kept in step with their file.

pub mod keeper;

use crate::agent::Agent;
use crate::api::{Event, Place};
use contracts::{Home, Pose};
use keeper::Keeper;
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
        names.iter().find(|name| Lang::of(name) == lang).or(names.first()).map_or(id, |name| name)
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
}

impl Source {
    /// A home without the file has no places yet; a broken file is an error.
    pub async fn open(home: &Home) -> anyhow::Result<Self> {
        let empty = Loaded { site: Arc::new(Site::new(Vec::new())), problem: None, stamp: None };
        let keeper = Mutex::new(Keeper::start()?);
        let source = Self { path: home.places(), keeper, loaded: watch::Sender::new(empty) };
        source.reload().await;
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
        self.stamp() != self.loaded.borrow().stamp
    }

    /// Whether the file had changed.
    async fn reload(&self) -> bool {
        let mut keeper = self.keeper.lock().await;
        let (stamp, old) = (self.stamp(), self.current());
        if stamp == old.stamp {
            return false;
        }
        self.loaded.send_replace(match keeper.read().await {
            Ok(places) => Loaded { site: Arc::new(Site::new(places)), problem: None, stamp },
            Err(problem) => Loaded { site: old.site, problem: Some(problem), stamp },
        });
        true
    }
}

/// Takes up an edit. It goes on if the caller gives up, which the keeper's pipe needs.
pub async fn refresh(agent: &Arc<Agent>) {
    let agent = agent.clone();
    let reload = tokio::spawn(async move {
        if agent.places.reload().await {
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
    loop {
        tokio::time::sleep(LOOK_EVERY).await;
        refresh(&agent).await;
    }
}
