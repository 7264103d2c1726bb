//! A body as the gate knows it: its packs, within the operator's settings, on its map.

use contracts::{BodySummary, Measure, Mode, Problem, canonical_hash, code};
use pack::{Acceptance, Capability, Source, VerifiedPack};
use serde::Serialize;
use site::{Map, Zones};
use std::{collections::BTreeMap, sync::Arc};

/// The operator's settings for a body. All of it goes into the snapshot hash.
#[derive(Debug, Clone, Default, Serialize)]
pub struct BodySpec {
    pub id: String,
    pub names: Vec<String>,
    pub mode: Mode,
    pub radius_m: f64,
    /// Asks the robot's planner before each trip in SIMULATION too.
    pub rehearse: bool,
    /// Lower values for the packs' limits.
    pub limits: BTreeMap<String, f64>,
    /// By capability.
    pub tolerances: BTreeMap<String, BTreeMap<Measure, f64>>,
    /// Beside the packs' readings, or in their place.
    pub readings: BTreeMap<String, Source>,
    /// Covers the settings that only the executors read: the link, topic and frame names.
    pub wiring_hash: String,
}

/// One capability of one body.
pub(crate) struct Offer {
    pub capability: Arc<Capability>,
    pub pack: Arc<VerifiedPack>,
    pub limits: BTreeMap<String, f64>,
    pub acceptance: Vec<Acceptance>,
}

#[derive(Clone)]
pub struct Body {
    pub(crate) spec: BodySpec,
    pub(crate) offers: BTreeMap<String, Arc<Offer>>,
    readings: Arc<BTreeMap<String, Source>>,
    worker: Option<Arc<VerifiedPack>>,
    map: Option<Arc<Map>>,
    zones: Arc<Zones>,
    snapshot_hash: String,
}

impl Body {
    /// Refuses settings that name what no pack has, or that pass a pack's ceiling.
    pub fn new(spec: BodySpec, packs: &[Arc<VerifiedPack>]) -> Result<Self, String> {
        if !(spec.radius_m > 0.0 && spec.radius_m <= 5.0) {
            return Err(format!("radius_m is {}; it must be above 0 and at most 5", spec.radius_m));
        }
        let mut offers = BTreeMap::new();
        for pack in packs {
            for capability in pack.capabilities() {
                let offer = Arc::new(Offer::new(&spec, pack, capability)?);
                if offers.insert(capability.id.clone(), offer).is_some() {
                    return Err(format!("two packs offer {}", capability.id));
                }
            }
        }
        let has_limit = |name| packs.iter().any(|pack| pack.manifest().limits.contains_key(name));
        if let Some(name) = spec.limits.keys().find(|name| !has_limit(*name)) {
            return Err(format!("no pack of this body has a limit named {name}"));
        }
        if let Some(id) = spec.tolerances.keys().find(|id| !offers.contains_key(*id)) {
            return Err(format!("no pack of this body has a capability named {id}"));
        }
        let (map, zones, snapshot_hash) = Default::default();
        let worker = packs.iter().find(|pack| pack.manifest().worker.is_some()).cloned();
        if worker.is_some() && packs.len() > 1 {
            return Err("a pack with a worker must be its body's only pack".into());
        }
        let readings = readings(&spec, packs, worker.is_some())?.into();
        Ok(Self { spec, offers, readings, worker, map, zones, snapshot_hash }.hashed())
    }

    pub fn readings(&self) -> &Arc<BTreeMap<String, Source>> {
        &self.readings
    }

    /// The pack whose worker runs this body, if one does.
    pub fn worker(&self) -> Option<&Arc<VerifiedPack>> {
        self.worker.as_ref()
    }

    pub fn capabilities(&self) -> impl Iterator<Item = &Capability> {
        self.offers.values().map(|offer| &*offer.capability)
    }

    /// The packs' limits, as the operator lowered them.
    pub fn limits(&self) -> BTreeMap<String, f64> {
        self.offers.values().flat_map(|offer| offer.limits.clone()).collect()
    }

    pub fn with_map(&self, map: Arc<Map>) -> Self {
        Self { map: Some(map), ..self.clone() }.hashed()
    }

    pub fn with_zones(self, zones: Arc<Zones>) -> Self {
        Self { zones, ..self }.hashed()
    }

    pub fn zones(&self) -> &Arc<Zones> {
        &self.zones
    }

    fn hashed(mut self) -> Self {
        let packs: Vec<_> = self.offers.values().map(|offer| offer.pack.digest()).collect();
        let map = self.map.as_ref().map(|map| map.id());
        self.snapshot_hash =
            canonical_hash(&(&self.spec, &self.readings, packs, map, self.zones.digest()));
        self
    }

    pub fn id(&self) -> &str {
        &self.spec.id
    }

    pub fn mode(&self) -> Mode {
        self.spec.mode
    }

    pub fn radius_m(&self) -> f64 {
        self.spec.radius_m
    }

    pub fn map(&self) -> Option<&Arc<Map>> {
        self.map.as_ref()
    }

    pub fn snapshot_hash(&self) -> &str {
        &self.snapshot_hash
    }

    pub(crate) fn summary(&self) -> BodySummary {
        BodySummary {
            body_id: self.spec.id.clone(),
            mode: self.spec.mode,
            snapshot_hash: self.snapshot_hash.clone(),
        }
    }

    pub(crate) fn offer(&self, capability_id: &str) -> Result<&Arc<Offer>, Problem> {
        self.offers.get(capability_id).ok_or_else(|| {
            let known = self.offers.keys().cloned().collect::<Vec<_>>().join(", ");
            let message = format!("{} has no {capability_id:?}; it has: {known}.", self.id());
            code::UNKNOWN_CAPABILITY.because(message)
        })
    }

    pub(crate) fn require_map(&self) -> Result<&Map, Problem> {
        self.map.as_deref().ok_or_else(|| {
            code::NO_MAP.because("The robot has sent no map. Wait for it, or give a map file.")
        })
    }
}

fn readings(
    spec: &BodySpec,
    packs: &[Arc<VerifiedPack>],
    of_worker: bool,
) -> Result<BTreeMap<String, Source>, String> {
    let mut all = spec.readings.clone();
    for (name, source) in &all {
        if let Some((_, cause)) = source.faults(of_worker).first() {
            return Err(format!("the reading {name}: {cause}"));
        }
    }
    for (name, source) in packs.iter().flat_map(|pack| &pack.manifest().readings) {
        let chosen = all.entry(name.clone()).or_insert_with(|| source.clone());
        if chosen != source && !spec.readings.contains_key(name) {
            return Err(format!("two packs differ on the reading {name}"));
        }
    }
    // What is checked before dispatch must be in the body's condition.
    for capability in packs.iter().flat_map(|pack| pack.capabilities()) {
        let expected = capability.expects.iter().filter(|_| capability.skip_if_done);
        for check in capability.requires.iter().chain(expected) {
            all.entry(check.reading.clone()).and_modify(|source| source.show = true);
        }
    }
    Ok(all)
}

impl Offer {
    fn new(
        spec: &BodySpec,
        pack: &Arc<VerifiedPack>,
        capability: &Arc<Capability>,
    ) -> Result<Self, String> {
        let within = |name: &dyn std::fmt::Display, value: f64, ceiling: f64| {
            let pack = &pack.manifest().name;
            (value > 0.0 && value <= ceiling).then_some(value).ok_or_else(|| {
                format!("{name} is {value}; the pack {pack} allows above 0, up to {ceiling}")
            })
        };
        let mut limits = pack.manifest().limits.clone();
        for (name, limit) in &mut limits {
            *limit = within(name, *spec.limits.get(name).unwrap_or(limit), *limit)?;
        }
        let mut acceptance = capability.acceptance.clone();
        for (measure, &wanted) in spec.tolerances.get(&capability.id).into_iter().flatten() {
            let rule = acceptance.iter_mut().find(|rule| rule.measure == *measure);
            let rule = rule.ok_or_else(|| format!("{} has no {measure}", capability.id))?;
            rule.tolerance = within(measure, wanted, rule.ceiling)?;
        }
        Ok(Self { capability: capability.clone(), pack: pack.clone(), limits, acceptance })
    }

    /// A limit that no pack set allows nothing.
    pub fn limit(&self, name: &str) -> f64 {
        self.limits.get(name).copied().unwrap_or(0.0)
    }
}

pub(crate) fn tolerances(acceptance: &[Acceptance]) -> BTreeMap<Measure, f64> {
    acceptance.iter().map(|rule| (rule.measure, rule.tolerance)).collect()
}
