//! Replaces the places file whole or not at all, without losing anyone else's edit.

use crate::Places;
use crate::document::Document;
use contracts::{Problem, code};
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

const NEW_FILE: &str = "format = 1\n";
const TRIES: usize = 5;

/// Saves what `change` makes of the file. It runs again if a text editor saved meanwhile.
pub fn update<T>(
    path: &Path,
    mut change: impl FnMut(&Places, &mut Document) -> Result<T, Problem>,
) -> Result<T, Problem> {
    let unusable = |why: &dyn ToString| {
        code::PLACES_FILE_UNUSABLE.because(format!("{}: {}", path.display(), why.to_string()))
    };
    let failed = |error: io::Error| unusable(&error);
    let file = if path.is_symlink() { path.canonicalize().map_err(failed)? } else { path.into() };
    // The folder is locked, since the file is replaced.
    let folder = File::open(folder_of(&file)).map_err(failed)?;
    folder.lock().map_err(failed)?;
    for _ in 0..TRIES {
        let before = read(&file).map_err(|error| unusable(&error))?;
        let text = before.as_deref().unwrap_or(NEW_FILE);
        let places = Places::parse(text).map_err(|error| unusable(&error))?;
        let mut document = Document::parse(text).map_err(|error| unusable(&error))?;
        let outcome = change(&places, &mut document)?;
        let Some(after) = document.changed_text() else { return Ok(outcome) };
        Places::parse(&after).map_err(|error| unusable(&format!("with this change, {error}")))?;
        let unchanged = || read(&file).is_ok_and(|now| now == before);
        if replace_if(&file, after.as_bytes(), unchanged).map_err(failed)? {
            return folder.sync_all().map(|()| outcome).map_err(failed);
        }
    }
    Err(unusable(&"another program keeps changing it"))
}

fn read(file: &Path) -> Result<Option<String>, site::SiteError> {
    file.exists().then(|| Places::read_text(file)).transpose()
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Keeps the file's permissions. `still_wanted` is asked at the last moment.
pub fn replace_if(
    file: &Path,
    content: &[u8],
    still_wanted: impl Fn() -> bool,
) -> io::Result<bool> {
    let permissions =
        fs::metadata(file).map_or(Permissions::from_mode(0o644), |it| it.permissions());
    if permissions.readonly() {
        return Err(io::Error::other("the file is read-only"));
    }
    let mut draft = tempfile::NamedTempFile::new_in(folder_of(file))?;
    draft.write_all(content)?;
    draft.as_file().set_permissions(permissions)?;
    draft.as_file().sync_all()?;
    let wanted = still_wanted();
    if wanted {
        draft.persist(file)?;
    }
    Ok(wanted)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_an_editor_saves_during_an_edit_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("places.toml");
        fs::write(&path, site::DEFAULT_PLACES).unwrap();
        let mut saved = Some(format!("# saved meanwhile\n{}", site::DEFAULT_PLACES));
        let add_name = |_: &Places, document: &mut Document| {
            document.add_name("charger", "plug");
            if let Some(text) = saved.take() {
                fs::write(&path, text).unwrap();
            }
            Ok(())
        };
        update(&path, add_name).unwrap();
        let text = fs::read_to_string(&path).unwrap();
        assert!(text.starts_with("# saved meanwhile") && text.contains("plug"), "{text}");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}
