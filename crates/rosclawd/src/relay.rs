//! Takes what the links report to the gate, the recorder and the update stream.

use crate::{core::Core, link::Reports, recorder::Note};
use anyhow::Result;
use contracts::api::Update;
use driver::Output;
use rosbridge::msg::OccupancyGrid;
use site::{Grid, Map};
use std::sync::Arc;
use tokio::sync::mpsc;

pub async fn run(core: Arc<Core>, mut reports: Reports) {
    let maps = spawn_map_reader(core.clone());
    while let Some((body, output)) = reports.recv().await {
        let publish = |update: Update| drop(core.updates.send(update));
        match output {
            Output::Condition(condition) => {
                core.with_gate(|gate, now| gate.observe(&body, condition, now))
            }
            Output::Progress { action_id, remaining } => {
                core.with_gate(|gate, _| gate.progress(&action_id, remaining));
            }
            Output::Report { action_id, observation } => core.with_gate(|gate, now| {
                // Past its receipt, an action's episode is closed and must stay as it is.
                if gate.report(&action_id, &observation, now) {
                    core.note(Note::Observation(action_id, now.wall, observation));
                }
            }),
            Output::Sample { action_id, sample } => {
                core.read(|gate, now| {
                    if gate.is_running(&action_id) {
                        core.note(Note::Sample(action_id, now.wall, sample));
                    }
                });
            }
            Output::Emergency(topic) => {
                core.with_gate(|gate, now| gate.emergency_signal(&body, &topic, now))
            }
            Output::Map(text) => drop(maps.send((body, text))),
            Output::Path(points) => publish(Update::Path { body_id: body.to_string(), points }),
            Output::Scan(points) => publish(Update::Scan { body_id: body.to_string(), points }),
            Output::Heard(text) => publish(Update::Heard { body_id: body.to_string(), text }),
            Output::Send(..) | Output::Replace(_) => {}
        }
    }
}

/// One at a time, so that a robot's maps take effect in the order it sent them.
fn spawn_map_reader(core: Arc<Core>) -> mpsc::UnboundedSender<(Arc<str>, String)> {
    let (maps, mut queue) = mpsc::unbounded_channel::<(Arc<str>, String)>();
    tokio::spawn(async move {
        while let Some((body, text)) = queue.recv().await {
            match tokio::task::spawn_blocking(move || read_map(&text)).await {
                Ok(Ok(map)) => core.with_gate(|gate, now| {
                    // Robots on one site share one copy.
                    let mut known = gate.bodies().filter_map(|body| body.map());
                    let same = known.find(|known| known.digest() == map.digest()).cloned();
                    drop(known);
                    gate.set_map(&body, same.unwrap_or_else(|| map.into()), now);
                }),
                Ok(Err(error)) => {
                    tracing::warn!(body = &*body, "the robot's map is unusable: {error}")
                }
                Err(_) => return,
            }
        }
    });
    maps
}

/// From a `nav_msgs/OccupancyGrid`.
pub fn read_map(text: &str) -> Result<Map> {
    let OccupancyGrid { info, data } = serde_json::from_str(text)?;
    Ok(Map::from_grid(Grid {
        width: info.width,
        height: info.height,
        resolution_m: info.resolution,
        origin: driver::planar(info.origin),
        cells: data,
    })?)
}
