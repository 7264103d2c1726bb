//! A pack's files, read once into memory, so that what is verified is what is used.

use crate::Error;
use include_dir::{Dir, DirEntry, include_dir};
use std::{collections::BTreeMap, fs, io, path::Path};

const MAX_ENTRIES: usize = 1000;
const MAX_BYTES: u64 = 64 << 20;

pub(crate) static BUNDLED: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../robot-packs");

/// Content by path within the pack, with `/` between folders.
#[derive(Debug, Clone, Default)]
pub struct Files(pub BTreeMap<String, Vec<u8>>);

impl Files {
    pub fn read(root: &Path) -> Result<Self, Error> {
        let mut files = Self::default();
        let (mut entries, mut bytes) = (0, 0);
        let mut folders = vec![root.to_path_buf()];
        while let Some(folder) = folders.pop() {
            let unreadable = |error: io::Error| Error::new(folder.display(), error);
            for entry in fs::read_dir(&folder).map_err(unreadable)? {
                let entry = entry.map_err(unreadable)?;
                let (path, metadata) = (entry.path(), entry.metadata().map_err(unreadable)?);
                let within = path.strip_prefix(root).unwrap_or(&path);
                let name = within.to_str().filter(|name| !name.contains(char::is_control));
                let name = name.ok_or_else(|| Error::new(within.display(), "unusable name"))?;
                entries += 1;
                bytes += metadata.len();
                if entries > MAX_ENTRIES || bytes > MAX_BYTES {
                    let limit = format!("{MAX_ENTRIES} files and {} MiB", MAX_BYTES >> 20);
                    return Err(Error::new(name, format!("a pack may hold {limit} at most")));
                } else if metadata.is_dir() {
                    folders.push(path);
                } else if metadata.is_file() {
                    let content = fs::read(&path).map_err(|error| Error::new(name, error))?;
                    files.0.insert(name.into(), content);
                } else {
                    return Err(Error::new(name, "a pack holds only plain files, and no links"));
                }
            }
        }
        Ok(files)
    }

    pub fn bundled(name: &str) -> Option<Self> {
        let mut files = Self::default();
        let mut folders = vec![BUNDLED.get_dir(name)?];
        while let Some(folder) = folders.pop() {
            for entry in folder.entries() {
                match entry {
                    DirEntry::Dir(inner) => folders.push(inner),
                    DirEntry::File(file) => {
                        let within = file.path().strip_prefix(name).ok()?.to_str()?;
                        files.0.insert(within.into(), file.contents().into());
                    }
                }
            }
        }
        Some(files)
    }

    pub fn bundled_names() -> impl Iterator<Item = &'static str> {
        BUNDLED.dirs().filter_map(|folder| folder.path().to_str())
    }

    /// Writes the files that differ from what is under `root`.
    pub fn write(&self, root: &Path) -> io::Result<()> {
        for (name, content) in &self.0 {
            let path = root.join(name);
            if fs::read(&path).ok().as_ref() != Some(content) {
                fs::create_dir_all(path.parent().unwrap_or(root))?;
                fs::write(path, content)?;
            }
        }
        Ok(())
    }

    pub(crate) fn text(&self, name: &str) -> Result<&str, Error> {
        let bytes = self.0.get(name).ok_or_else(|| Error::new(name, "the file is missing"))?;
        let text = str::from_utf8(bytes).map_err(|error| Error::new(name, error))?;
        Ok(text.trim_start_matches('\u{feff}'))
    }
}
