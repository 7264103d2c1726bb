//! Where things are in a home folder.

use std::path::{Path, PathBuf};

#[derive(Debug, Clone)]
pub struct Home(PathBuf);

macro_rules! paths {
    ($($name:ident = $path:literal,)*) => {
        impl Home {
            $(#[doc = concat!("`", $path, "`")]
            pub fn $name(&self) -> PathBuf {
                self.0.join($path)
            })*
        }
    };
}

paths! {
    settings = "rosclaw.toml",
    places = "semantic-places.toml",
    zones = "zones.toml",
    trust = "trust.toml",
    packs = "packs",
    run = "run",
    socket = "run/rosclawd.sock",
    daemon = "daemon",
    admin_socket = "daemon/admin.sock",
    operator_token = "daemon/operator.token",
    operators = "daemon/operators.toml",
    maps = "daemon/maps",
    workers = "daemon/workers",
    agent = "agent",
    memory = "agent/memory.db",
    lessons = "agent/lessons.json",
    sessions = "practice/sessions",
}

impl Home {
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self(root.into())
    }

    pub fn root(&self) -> &Path {
        &self.0
    }
}
