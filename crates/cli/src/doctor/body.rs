//! The checks on one body: its robot or the simulator, its map, and the gate's own verdict.

use super::findings::Findings;
use super::{ground, robot};
use crate::up::site::remembered_map;
use contracts::api::{BodyStatus, CapabilityInfo};
use contracts::{Home, code};
use places::Places;
use rosclawd::settings::BodySettings;
use site::Map;
use std::sync::Arc;

pub struct Patient<'a> {
    pub home: &'a Home,
    pub id: &'a str,
    pub settings: &'a BodySettings,
    pub map_file: Option<Arc<Map>>,
    pub zones: Arc<site::Zones>,
    pub navigation: Option<&'a CapabilityInfo>,
    /// The running daemon's view of this robot.
    pub served: Option<&'a BodyStatus>,
    pub places: Option<&'a Places>,
}

pub async fn examine(patient: Patient<'_>) -> Findings {
    let mut found = Findings::of_body(patient.id);
    let mut robot_map = None;
    match patient.settings.endpoint().ok().flatten() {
        Some(endpoint) => robot_map = robot::visit(&mut found, &patient, &endpoint).await,
        None if patient.served.is_some() => {
            let fix = "Start it with `rosclaw up`, or give the body a rosbridge.";
            found.note("rosbridge", "None is known to this user, so the robot is not asked.", fix);
        }
        None => {
            found.ok("rosbridge", "None is set, so `rosclaw up` runs the built-in simulator.");
            let fix = "Choose another with `rosclaw up --site NAME` or `--map FILE`.";
            let simulated = patient.map_file.is_none().then(|| remembered_map(patient.home));
            robot_map =
                simulated.and_then(|map| map.inspect_err(|it| found.fail("map", it, fix)).ok());
        }
    }
    ground::examine(&mut found, &patient, robot_map.as_ref());
    gate_verdict(&mut found, &patient);
    found
}

/// The daemon knows what no look at the robot shows, such as a latch.
fn gate_verdict(found: &mut Findings, patient: &Patient) {
    let Some(body) = patient.served else { return };
    let operators = [code::ESTOP_LATCHED, code::NOT_ARMED];
    match &body.not_ready {
        Some(why) if operators.contains(&why.error_code) || !found.has_failure() => {
            found.fail("gate", why, "Mend that; `rosclaw status` then shows the body ready.");
        }
        Some(_) => {}
        None if body.mode.moves_body() => {
            found.ok("gate", format!("Takes actions in {}.", body.mode))
        }
        None => found.note(
            "gate",
            format!("Takes actions in {}, which moves nothing.", body.mode),
            "docs/real-robot.md leads on to REAL.",
        ),
    }
}
