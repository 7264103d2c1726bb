//! The checks on a body's map, and on each place in it.

use super::body::Patient;
use super::findings::{Findings, Verdict};
use places::{Place, Places};
use site::{Fit, Grid, Map};

const MAX_PLACES_SHOWN: usize = 20;
const LOWER_THRESHOLD: &str = "Set `free_thresh: 0.196` in the map's YAML file, on the robot too.";

pub fn examine(found: &mut Findings, patient: &Patient, robot_map: Option<&Map>) {
    let Some(map) = patient.map_file.as_deref().or(robot_map) else { return };
    let Grid { width, height, resolution_m, .. } = map.grid();
    let size = format!("{width} by {height} cells of {resolution_m:.3} m");
    let asked_robot = patient.settings.rosbridge.is_some();
    if map.unknown_read_as_free() {
        let detail = "Its unknown cells (grey 205) load as free, so goals in unmapped space pass.";
        found.note("map", detail, LOWER_THRESHOLD);
    } else if asked_robot && robot_map.is_some_and(|theirs| theirs.digest() != map.digest()) {
        let fix = "Copy the robot's map here, or leave `map` out to use the robot's own.";
        found.note("map", "The file is not the map that the robot publishes.", fix);
    } else if patient.map_file.is_none() && is_open_to_its_edge(map.grid()) {
        let detail = format!(
            "{size}, none unknown, and free at the edge: unmapped space may have loaded as free."
        );
        found.note("map", detail, LOWER_THRESHOLD);
    } else {
        found.ok("map", size + ".");
    }
    if let Some(places) = patient.places {
        clearances(found, map, places, patient);
    }
}

/// All that a published grid still shows of a `free_thresh` that was too high.
fn is_open_to_its_edge(grid: &Grid) -> bool {
    let (first_row, last_row) = (grid.cells.iter(), grid.cells.iter().rev());
    let width = grid.width as usize;
    let mut edge = first_row.take(width).chain(last_row.take(width));
    edge.any(|cell| *cell == 0) && grid.cells.iter().all(|cell| *cell >= 0)
}

fn clearances(found: &mut Findings, map: &Map, places: &Places, patient: &Patient) {
    let radius_m = patient.settings.radius_m;
    let zone_at = |x, y| patient.zones.keep_out(x, y, radius_m);
    let fit = |place: &Place| map.fit(place.pose.x, place.pose.y, radius_m);
    let (good, bad): (Vec<_>, Vec<_>) = places.iter().partition(|place| {
        fit(place) == Fit::Fits && zone_at(place.pose.x, place.pose.y).is_none()
    });
    let edit = "Put your site's places in semantic-places.toml.";
    if good.is_empty() {
        let detail = "There is no place that the robot fits at.";
        found.problem(Verdict::fail_if(!bad.is_empty()), "places", detail, edit);
    }
    for Place { id, pose, .. } in good.iter().take(MAX_PLACES_SHOWN) {
        found.ok("places", format!("{id} is {:.2} m clear.", map.clearance_m(pose.x, pose.y)));
    }
    if good.len() > MAX_PLACES_SHOWN {
        found.ok("places", format!("{} more fit.", good.len() - MAX_PLACES_SHOWN));
    }
    for place in bad.iter().take(MAX_PLACES_SHOWN) {
        let fault = match fit(place) {
            Fit::TooClose { clearance_m } => {
                format!("is {clearance_m:.2} m from an obstacle, and the body needs {radius_m} m")
            }
            Fit::Fits => "touches a keep-out zone".into(),
            Fit::InObstacle => "is inside an obstacle".into(),
            _ => "is not in mapped free space".into(),
        };
        let nearest = map.nearest_where(place.pose, radius_m, |x, y| zone_at(x, y).is_none());
        let fix =
            nearest.map_or(edit.into(), |pose| format!("The nearest pose that fits is {pose}."));
        found.note("places", format!("{} {fault}, and will be refused.", place.id), fix);
    }
    if bad.len() > MAX_PLACES_SHOWN {
        found.note("places", format!("{} more do not fit.", bad.len() - MAX_PLACES_SHOWN), edit);
    }
}
