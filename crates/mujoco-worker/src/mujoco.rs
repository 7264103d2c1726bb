//! MuJoCo's C API, loaded at run time. Only functions are used, and no field of `mjModel` or
//! `mjData`, whose layout changes with every release.

#![allow(unsafe_code)]

use anyhow::{Context, Result, bail, ensure};
use glam::DVec3;
use libloading::Library;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::{path::Path, ptr, rc::Rc};

type Handle = *mut c_void;

const OBJ_BODY: c_int = 1;
const OBJ_GEOM: c_int = 5;
const STATE_BITS: u32 = 10;

macro_rules! functions {
    ($($field:ident = $symbol:literal ($($argument:ty),*) $(-> $result:ty)?;)*) => {
        struct Api {
            $($field: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
            _library: Library,
        }

        impl Api {
            fn load(path: &Path) -> Result<Self> {
                // SAFETY: the operator chose this file as MuJoCo, whose `mujoco.h` has these
                // signatures. The pointers live no longer than the library beside them.
                unsafe {
                    let library = Library::new(path)?;
                    Ok(Self { $($field: *library.get($symbol.as_bytes())?,)* _library: library })
                }
            }
        }
    };
}

functions! {
    load_xml = "mj_loadXML"(*const c_char, *const c_void, *mut c_char, c_int) -> Handle;
    name_to_id = "mj_name2id"(Handle, c_int, *const c_char) -> c_int;
    make_data = "mj_makeData"(Handle) -> Handle;
    state_size = "mj_stateSize"(Handle, c_int) -> c_int;
    get_state = "mj_getState"(Handle, Handle, *mut f64, c_int);
    set_state = "mj_setState"(Handle, Handle, *const f64, c_int);
    step = "mj_step"(Handle, Handle);
    kinematics = "mj_kinematics"(Handle, Handle);
    to_global = "mj_local2Global"(Handle, *mut f64, *mut f64, *const f64, *const f64, c_int, u8);
    geom_distance = "mj_geomDistance"(Handle, Handle, c_int, c_int, f64, *mut f64) -> f64;
}

/// A part of the state that can be read and set.
#[derive(Clone, Copy)]
pub enum Part {
    Time,
    Positions,
    Velocities,
    Controls,
    /// Six numbers for each body: force, then torque.
    Forces,
}

/// Ids come only from the process's one model, so they are always in range.
#[derive(Clone, Copy)]
pub struct BodyId(c_int);
#[derive(Clone, Copy)]
pub struct GeomId(c_int);

impl BodyId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Like its states, it lasts as long as the process, and is never freed.
pub struct Model {
    api: Api,
    handle: Handle,
    controls_bit: u32,
}

impl Model {
    pub fn load(library: &Path, file: &str, joints: usize) -> Result<Rc<Self>> {
        let api = Api::load(library)
            .with_context(|| format!("{} is not MuJoCo 3.2 or later", library.display()))?;
        let (name, mut error) = (CString::new(file)?, [0_u8; 1000]);
        // SAFETY: the name ends in a NUL, and the buffer is longer than the size given.
        let handle =
            unsafe { (api.load_xml)(name.as_ptr(), ptr::null(), error.as_mut_ptr().cast(), 999) };
        if handle.is_null() {
            bail!("{file}: {}", CStr::from_bytes_until_nul(&error)?.to_string_lossy());
        }
        let mut model = Self { api, handle, controls_bit: 0 };
        // The bit moved between releases. It is the fourth with a number for each joint, after
        // positions, velocities and the solver's warm start, and the applied forces are the fifth.
        let per_joint: Vec<_> =
            (1..STATE_BITS).filter(|bit| model.size(1 << bit) == joints).collect();
        ensure!(per_joint.len() >= 5, "{file} must have {joints} hinges, each with one actuator");
        model.controls_bit = per_joint[3];
        Ok(Rc::new(model))
    }

    fn size(&self, bits: c_int) -> usize {
        // SAFETY: the handle is a model, and every release knows these bits.
        unsafe { (self.api.state_size)(self.handle, bits) as usize }
    }

    fn bits(&self, part: Part) -> c_int {
        1 << match part {
            Part::Time => 0,
            Part::Positions => 1,
            Part::Velocities => 2,
            Part::Controls => self.controls_bit,
            Part::Forces => self.controls_bit + 2,
        }
    }

    fn id(&self, kind: c_int, name: &str) -> Result<c_int> {
        let text = CString::new(name)?;
        // SAFETY: the handle is a model, and the name ends in a NUL.
        let id = unsafe { (self.api.name_to_id)(self.handle, kind, text.as_ptr()) };
        ensure!(id >= 0, "the model lacks a body or a geom named {name}");
        Ok(id)
    }

    pub fn body(&self, name: &str) -> Result<BodyId> {
        self.id(OBJ_BODY, name).map(BodyId)
    }

    pub fn geom(&self, name: &str) -> Result<GeomId> {
        self.id(OBJ_GEOM, name).map(GeomId)
    }
}

/// One `mjData`. In every call below, both handles are live and belong together.
pub struct State {
    model: Rc<Model>,
    handle: Handle,
}

impl State {
    pub fn new(model: &Rc<Model>) -> Result<Self> {
        // SAFETY: the handle is a model.
        let handle = unsafe { (model.api.make_data)(model.handle) };
        ensure!(!handle.is_null(), "MuJoCo could not make a state");
        Ok(Self { model: model.clone(), handle })
    }

    pub fn get(&self, part: Part) -> Vec<f64> {
        let (Model { api, handle, .. }, bits) = (&*self.model, self.model.bits(part));
        let mut values = vec![0.0; self.model.size(bits)];
        // SAFETY: the buffer has the size that MuJoCo gave for these bits.
        unsafe { (api.get_state)(*handle, self.handle, values.as_mut_ptr(), bits) };
        values
    }

    pub fn set(&mut self, part: Part, values: &[f64]) {
        let (Model { api, handle, .. }, bits) = (&*self.model, self.model.bits(part));
        assert_eq!(values.len(), self.model.size(bits));
        // SAFETY: the size was just checked.
        unsafe { (api.set_state)(*handle, self.handle, values.as_ptr(), bits) };
    }

    pub fn step(&mut self) {
        // SAFETY: see the type.
        unsafe { (self.model.api.step)(self.model.handle, self.handle) };
    }

    /// Brings what `place` and `distance` read up to date with the joints.
    pub fn locate(&mut self) {
        // SAFETY: see the type.
        unsafe { (self.model.api.kinematics)(self.model.handle, self.handle) };
    }

    pub fn place(&self, body: BodyId) -> DVec3 {
        let (mut found, mut turn, origin, upright) =
            ([0.0; 3], [0.0; 9], [0.0; 3], [1.0, 0.0, 0.0, 0.0]);
        let (found_at, turn_at) = (found.as_mut_ptr(), turn.as_mut_ptr());
        // SAFETY: the arrays have the sizes in the header, and the id is the model's own.
        unsafe {
            (self.model.api.to_global)(
                self.handle,
                found_at,
                turn_at,
                origin.as_ptr(),
                upright.as_ptr(),
                body.0,
                0,
            );
        }
        found.into()
    }

    /// Negative where they overlap, and `up_to_m` at most.
    pub fn distance(&mut self, a: GeomId, b: GeomId, up_to_m: f64) -> f64 {
        let Model { api, handle, .. } = &*self.model;
        // SAFETY: the ids are the model's own, and the last argument may be null.
        unsafe { (api.geom_distance)(*handle, self.handle, a.0, b.0, up_to_m, ptr::null_mut()) }
    }
}
