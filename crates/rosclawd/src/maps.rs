//! The maps that robots send: reads each, and knows it again however SLAM has drawn on it.

use crate::core::Core;
use anyhow::{Result, ensure};
use contracts::Home;
use rosbridge::msg::OccupancyGrid;
use serde::{Deserialize, Serialize};
use site::{Grid, Lineage, Map};
use std::{fs, io, path::Path, sync::Arc};
use tokio::sync::mpsc;

const FORMAT: u32 = 1;

/// `daemon/maps/BODY.json`, which lets a map keep its id across restarts.
#[derive(Serialize, Deserialize)]
struct Kept {
    format: u32,
    lineage: Lineage,
}

/// One at a time, so that a robot's maps take effect in the order it sent them.
pub fn spawn_reader(core: Arc<Core>, home: Home) -> mpsc::UnboundedSender<(Arc<str>, String)> {
    let (maps, mut queue) = mpsc::unbounded_channel::<(Arc<str>, String)>();
    tokio::spawn(async move {
        while let Some((body, text)) = queue.recv().await {
            let file = home.maps().join(format!("{body}.json"));
            let read = move || read_map(&text).map(|map| recognise(map, &file));
            match tokio::task::spawn_blocking(read).await {
                Ok(Ok(map)) => core.with_gate(|gate, now| {
                    // Robots on one site share one copy.
                    let mut known = gate.bodies().filter_map(|body| body.map());
                    let is_same =
                        |it: &&Arc<Map>| (it.id(), it.digest()) == (map.id(), map.digest());
                    let same = known.find(is_same).cloned();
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

/// Gives the map the id of the body's last one if it continues that, and notes it for the next.
/// Without the file it counts as a new map, which only voids what was bound to the old one.
fn recognise(map: Map, file: &Path) -> Map {
    let warn = |error: &anyhow::Error| tracing::warn!("{}: {error}", file.display());
    let last = recall(file).inspect_err(warn).ok().flatten();
    let map = last.iter().fold(map, |map, last| last.pass_on(map));
    let lineage = Lineage::of(&map);
    if last.as_ref() != Some(&lineage) {
        let _ = keep(file, lineage).inspect_err(warn);
    }
    map
}

fn recall(file: &Path) -> Result<Option<Lineage>> {
    let kept: Kept = match fs::read(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        bytes => serde_json::from_slice(&bytes?)?,
    };
    ensure!(kept.format == FORMAT, "format {} is not known; expected {FORMAT}", kept.format);
    Ok(Some(kept.lineage))
}

fn keep(file: &Path, lineage: Lineage) -> Result<()> {
    file.parent().map(service::private_dir).transpose()?;
    Ok(service::write_private(file, &serde_json::to_vec(&Kept { format: FORMAT, lineage })?)?)
}
