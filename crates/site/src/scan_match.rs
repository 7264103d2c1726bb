//! Puts a robot's recorded scans to the matcher. The daemon, REPLAY and the CLI all come this way.

use crate::Map;
use crate::laser::{self, Finding, Sweep};
use contracts::{LaserFix, LaserVerdict, ScanMatch, Scans};
use std::sync::Arc;

/// A pure function. With no map, the laser cannot tell.
pub fn match_scans(map: Option<&Map>, scans: Arc<Scans>) -> ScanMatch {
    let (fix, is_rough) = map.map(|map| fix(map, &scans)).unwrap_or_default();
    ScanMatch { scans, map: map.map(|map| map.digest().into()), fix, is_rough }
}

/// The fix, and whether it is a confirmation that needed the earlier sweeps.
fn fix(map: &Map, scans: &Scans) -> (LaserFix, bool) {
    let metres = |point_mm: [i32; 2]| point_mm.map(|mm| mm as f32 / 1000.0);
    let sweeps = Vec::from_iter(scans.sweeps.iter().map(|sweep| Sweep {
        origin: metres(sweep.origin_mm),
        echoes: sweep.echoes_mm.iter().copied().map(metres).collect(),
    }));
    let still_there = || match laser::locate(map, &sweeps, scans.last_found?) {
        Finding::Confirmed(pose) => Some(pose),
        _ => None,
    };
    let anywhere = || scans.search.then(|| laser::search(map, &sweeps)).flatten();
    let newest = laser::locate(map, &sweeps[..sweeps.len().min(1)], scans.believed);
    let needs_more = newest == Finding::CannotTell && sweeps.len() > 1;
    let finding = if needs_more { laser::locate(map, &sweeps, scans.believed) } else { newest };
    let (verdict, pose) = match finding {
        Finding::Confirmed(pose) => (LaserVerdict::Confirmed, Some(pose)),
        Finding::Contradicted(nearby) => {
            (LaserVerdict::Contradicted, nearby.or_else(still_there).or_else(anywhere))
        }
        Finding::CannotTell => (LaserVerdict::CannotTell, None),
    };
    (LaserFix { verdict, pose }, needs_more && verdict == LaserVerdict::Confirmed)
}
