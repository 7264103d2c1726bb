//! From a `vision_msgs/Detection3DArray` to a short list of labelled points on the map.

use crate::tf::Tree;
use glam::DVec3;
use rosbridge::msg;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeSet;

const MAX_CANDIDATES: usize = 16;
const MAX_LABEL_CHARS: usize = 32;

#[derive(Deserialize)]
struct Detections<'a> {
    #[serde(borrow)]
    header: msg::Header<'a>,
    detections: Vec<Detection<'a>>,
}

#[derive(Deserialize)]
struct Detection<'a> {
    #[serde(borrow, default)]
    header: msg::Header<'a>,
    results: Vec<Guess>,
    bbox: BoundingBox,
}

#[derive(Deserialize)]
struct Guess {
    hypothesis: Hypothesis,
}

#[derive(Deserialize)]
struct Hypothesis {
    class_id: String,
    score: f64,
}

#[derive(Deserialize)]
struct BoundingBox {
    center: msg::Pose,
}

/// `None` if any detection cannot be read or placed: a list without it would say it is not there.
pub(crate) fn reduce(
    message: &Value,
    min_score: f64,
    tree: &Tree,
    map_frame: &str,
) -> Option<Value> {
    let Detections { header, detections } = Detections::deserialize(message).ok()?;
    let mut found = Vec::new();
    for detection in &detections {
        let guesses = detection.results.iter().map(|it| &it.hypothesis);
        let best = guesses.max_by(|a, b| a.score.total_cmp(&b.score));
        let Some(best) = best.filter(|it| it.score >= min_score) else { continue };
        let own_frame = Some(&detection.header.frame_id).filter(|it| !it.is_empty());
        let sensor = tree.lookup(map_frame, own_frame.unwrap_or(&header.frame_id))?;
        let msg::Vector3 { x, y, z } = detection.bbox.center.position;
        found.push((best, sensor.transform.transform_point3(DVec3::new(x, y, z))));
    }
    let best_first = |a: &(&Hypothesis, _), b: &(&Hypothesis, _)| b.0.score.total_cmp(&a.0.score);
    found.sort_by(best_first);
    // The best of each label first, so that twenty chairs do not crowd out one person.
    let mut labels = BTreeSet::new();
    let (mut kept, repeats): (Vec<_>, Vec<_>) =
        found.into_iter().partition(|&(guess, _)| labels.insert(&guess.class_id));
    kept.extend(repeats);
    kept.truncate(MAX_CANDIDATES);
    kept.sort_by(best_first);
    let short = |number: f64| (number * 1000.0).round() / 1000.0;
    let candidates = kept.into_iter().map(|(guess, at)| {
        let label: String = guess.class_id.chars().take(MAX_LABEL_CHARS).collect();
        let [x, y, z] = at.to_array().map(short);
        let candidate =
            json!({"label": label, "score": short(guess.score), "x": x, "y": y, "z": z});
        (x + y + z + short(guess.score)).is_finite().then_some(candidate)
    });
    candidates.collect()
}
