//! The arm's description, joined to the parts of its model.

use crate::mujoco::{BodyId, GeomId, Model, Part, State};
use anyhow::Result;
use glam::DVec3;
use serde::Deserialize;
use std::{iter, path::Path, rc::Rc};

/// Parts further apart than this are not measured.
const FAR_M: f64 = 1.0;

#[derive(Deserialize)]
pub struct Description {
    model: String,
    joints: Vec<Joint>,
}

#[derive(Deserialize)]
pub struct Joint {
    pub name: String,
    pub min_rad: f64,
    pub max_rad: f64,
    pub max_radps: f64,
    pub home_rad: f64,
}

/// The model has a body and a geom named `base` and after each joint, a body `tool`, and a geom
/// `table`.
pub struct Rig {
    pub model: Rc<Model>,
    pub joints: Vec<Joint>,
    /// From the base to the tool.
    links: Vec<BodyId>,
    /// Those that must not touch.
    pairs: Vec<[(String, GeomId); 2]>,
}

impl Rig {
    pub fn load(library: &Path, description: Description, speed_limit_radps: f64) -> Result<Self> {
        let Description { model, mut joints } = description;
        joints.iter_mut().for_each(|it| it.max_radps = it.max_radps.min(speed_limit_radps));
        let model = Model::load(library, &model, joints.len())?;
        let names: Vec<_> = iter::once("base").chain(joints.iter().map(|it| &*it.name)).collect();
        let links =
            names.iter().chain(&["tool"]).map(|it| model.body(it)).collect::<Result<_>>()?;
        let geom = |name: &str| model.geom(name).map(|id| (name.to_owned(), id));
        let mut pairs = Vec::new();
        for (index, name) in names.iter().enumerate().skip(1) {
            // A link always touches the one before it.
            for other in names[..index - 1].iter().chain(&["table"]) {
                pairs.push([geom(name)?, geom(other)?]);
            }
        }
        Ok(Self { model, joints, links, pairs })
    }

    pub fn home(&self) -> Vec<f64> {
        self.joints.iter().map(|joint| joint.home_rad).collect()
    }

    pub fn tool(&self) -> BodyId {
        self.links[self.links.len() - 1]
    }

    /// The origin of the last joint.
    pub fn wrist(&self) -> BodyId {
        self.links[self.links.len() - 2]
    }

    pub fn points(&self, state: &State) -> Vec<DVec3> {
        self.links.iter().map(|&body| state.place(body)).collect()
    }

    /// The least distance between two parts that must not touch, and their names.
    pub fn clearance(&self, state: &mut State) -> (f64, [&str; 2]) {
        let gaps =
            self.pairs.iter().map(|[a, b]| (state.distance(a.1, b.1, FAR_M), [&*a.0, &*b.0]));
        gaps.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((FAR_M, [""; 2]))
    }
}

pub fn pose(state: &mut State, joints: &[f64]) {
    state.set(Part::Positions, joints);
    state.locate();
}
