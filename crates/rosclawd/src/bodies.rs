//! Turns settings, packs and map files into the gate's bodies.

use crate::settings::{BodySettings, Settings};
use anyhow::{Context, Result, bail, ensure};
use contracts::{Home, canonical_hash};
use gate::{Body, BodySpec};
use pack::{Files, Manifest, Trust, VerifiedPack};
use site::{Map, Zones};
use std::collections::{BTreeMap, btree_map::Entry};
use std::{path::PathBuf, sync::Arc};

/// The folder that a pack of this name is installed in, whether or not it exists.
pub fn installed_pack(home: &Home, name: &str) -> Result<PathBuf> {
    ensure!(Manifest::is_name(name), "{name:?} is not a pack's name");
    Ok(home.packs().join(name))
}

/// An installed pack takes the place of a bundled one. If it fails, nothing takes its place.
pub fn load_pack(home: &Home, name: &str, trust: &Trust) -> Result<VerifiedPack> {
    let folder = installed_pack(home, name)?;
    let files = match folder.symlink_metadata() {
        Ok(_) => Files::read(&folder),
        Err(_) => Ok(Files::bundled(name).with_context(|| format!("no pack {name} is installed"))?),
    };
    let pack = files.and_then(|files| VerifiedPack::verify(&files, trust));
    let pack = pack.with_context(|| format!("the pack {name} failed verification"))?;
    ensure!(pack.manifest().name == name, "{} holds another pack", folder.display());
    Ok(pack)
}

pub fn load(home: &Home, settings: &Settings) -> Result<Vec<Body>> {
    let (packs, maps) = Default::default();
    let mut loader = Loader { home, trust: Trust::load(&home.trust())?, packs, maps };
    let bodies = settings.bodies.iter();
    let bodies =
        bodies.map(|(id, body)| loader.body(id, body).with_context(|| format!("body {id}")));
    let bodies = bodies.collect::<Result<Vec<_>>>()?;
    // A misspelt id would leave the body that was meant unbound.
    for id in bodies.iter().flat_map(|body| body.zones().bodies_named()) {
        ensure!(
            settings.bodies.contains_key(id),
            "{}: there is no body {id:?}",
            home.zones().display()
        );
    }
    Ok(bodies)
}

/// Loads each pack and map once, however many bodies share it.
struct Loader<'a> {
    home: &'a Home,
    trust: Trust,
    packs: BTreeMap<String, Arc<VerifiedPack>>,
    maps: BTreeMap<PathBuf, Arc<Map>>,
}

impl Loader<'_> {
    fn body(&mut self, id: &str, settings: &BodySettings) -> Result<Body> {
        let packs = settings.packs().into_iter().map(|name| {
            cached(&mut self.packs, name, |name| load_pack(self.home, name, &self.trust))
        });
        let spec = BodySpec {
            id: id.into(),
            names: settings.names.clone(),
            mode: settings.mode(),
            radius_m: settings.radius_m,
            rehearse: settings.rehearse,
            limits: settings.limits.clone(),
            tolerances: settings.tolerances.clone(),
            readings: settings.readings.clone(),
            wiring_hash: canonical_hash(&(&settings.rosbridge, &settings.ros)),
        };
        let body =
            Body::new(spec, &packs.collect::<Result<Vec<_>>>()?).map_err(anyhow::Error::msg)?;
        // A pack's program runs only where the operator has said so.
        let worker = body.worker().map(|pack| &pack.manifest().name);
        match (worker, &settings.worker) {
            (Some(name), None) => {
                bail!("the pack {name} runs a program; allow that with `worker = {name:?}`")
            }
            (None, Some(name)) => bail!("the pack {name} has no worker"),
            (Some(_), Some(_)) => return Ok(body),
            (None, None) => {}
        }
        let body = body.with_zones(Zones::load(&self.home.zones(), id)?.into());
        let Some(file) = settings.map.clone() else { return Ok(body) };
        Ok(body.with_map(cached(&mut self.maps, file, |file| Ok(Map::load(file)?))?))
    }
}

fn cached<K: Ord, V>(
    cache: &mut BTreeMap<K, Arc<V>>,
    key: K,
    load: impl FnOnce(&K) -> Result<V>,
) -> Result<Arc<V>> {
    Ok(match cache.entry(key) {
        Entry::Occupied(entry) => entry.get().clone(),
        Entry::Vacant(entry) => {
            let value = Arc::new(load(entry.key())?);
            entry.insert(value).clone()
        }
    })
}
