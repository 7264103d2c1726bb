//! Finds MuJoCo's shared library, without loading it.

use std::env;
use std::path::{Path, PathBuf};

pub fn how_to_add(home: &Path) -> String {
    let folder = home.join("mujoco");
    format!(
        "Add MuJoCo with `pip install --target {folder:?} mujoco-core`, or set ROSCLAW_MUJOCO to its library."
    )
}

/// Within a release archive, a conda or Python prefix, or a folder that pip installed into.
const FOLDERS: [&str; 4] = [".", "lib", "mujoco*", "lib/python3*/*-packages/mujoco*"];
const NAMES: [&str; 4] =
    ["libmujoco.so*", "libmujoco*.dylib", "lib/libmujoco.so*", "lib/libmujoco*.dylib"];

/// If `ROSCLAW_MUJOCO` names a file or a folder, nothing else is tried.
pub fn find_library(home: &Path) -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    let found = match variable("ROSCLAW_MUJOCO") {
        Some(file) if file.is_file() => Some(file),
        Some(folder) => find_under(&folder),
        None => {
            let active = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(variable);
            let user =
                env::home_dir().into_iter().flat_map(|it| [it.join(".mujoco"), it.join(".local")]);
            let loader = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
            let loader = env::split_paths(&loader).filter(|it| it.is_absolute());
            let system = ["/usr/local", "/usr"].map(PathBuf::from);
            let roots = [home.join("mujoco")].into_iter().chain(active).chain(user);
            roots.chain(loader).chain(system).find_map(|root| find_under(&root))
        }
    };
    std::path::absolute(found?).ok()
}

fn find_under(root: &Path) -> Option<PathBuf> {
    let root = glob::Pattern::escape(root.to_str()?);
    let patterns = FOLDERS.iter().flat_map(|it| NAMES.map(|name| format!("{root}/{it}/{name}")));
    patterns.filter_map(|it| glob::glob(&it).ok()).flatten().flatten().find(|it| it.is_file())
}
