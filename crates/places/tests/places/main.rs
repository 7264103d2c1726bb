mod bundled;
mod edits;
mod formats;
mod merging;
mod reading;

use std::fs;
use std::path::PathBuf;

/// A places file in a folder of its own.
struct File {
    path: PathBuf,
    _folder: tempfile::TempDir,
}

impl File {
    fn with(text: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("semantic-places.toml");
        fs::write(&path, text).unwrap();
        Self { path, _folder: folder }
    }

    fn text(&self) -> String {
        fs::read_to_string(&self.path).unwrap()
    }
}
