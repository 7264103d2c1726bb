//! Keeps the episodes within their share of the disk. It knows nothing of the ledger.

use crate::{EPISODE_FILE, MANIFEST_FILE, folder_of};
use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

pub struct Retention {
    sessions: PathBuf,
    max_bytes: u64,
    /// Unknown until the folder is first looked through.
    used_bytes: Option<u64>,
}

impl Retention {
    pub fn new(sessions: PathBuf, max_bytes: u64) -> Self {
        Self { sessions, max_bytes, used_bytes: None }
    }

    /// Past the limit, removes the oldest episodes until a tenth is free, so that few calls have
    /// to look through them all. The one just `closed` and those still `open` stay.
    pub fn make_room<'a>(
        &mut self,
        closed: &str,
        open: impl Iterator<Item = &'a String>,
    ) -> io::Result<()> {
        let closed = folder_of(&self.sessions, closed);
        self.used_bytes = self.used_bytes.map(|used| used + measure(&closed).1);
        if self.used_bytes.is_some_and(|used| used <= self.max_bytes) {
            return Ok(());
        }
        let open: HashSet<_> = open.map(|id| folder_of(&self.sessions, id)).collect();
        let mut episodes = Vec::new();
        for entry in fs::read_dir(&self.sessions)? {
            let folder = entry?.path();
            if !open.contains(&folder) {
                episodes.push((measure(&folder), folder));
            }
        }
        episodes.sort();
        let mut used: u64 = episodes.iter().map(|((_, bytes), _)| bytes).sum();
        let goal = if used > self.max_bytes { self.max_bytes / 10 * 9 } else { used };
        for ((_, bytes), folder) in episodes.iter().filter(|(_, folder)| *folder != closed) {
            if used > goal && *bytes > 0 {
                remove(folder)?;
                used -= bytes;
            }
        }
        self.used_bytes = Some(used);
        Ok(())
    }
}

/// When the episode was last written, and the disk that it takes: none for what is no episode.
fn measure(folder: &Path) -> (Option<SystemTime>, u64) {
    let is_ours = folder.file_name().is_some_and(|name| {
        name.len() == 32 && name.as_encoded_bytes().iter().all(u8::is_ascii_hexdigit)
    });
    let Some(episode) = folder.join(EPISODE_FILE).metadata().ok().filter(|_| is_ours) else {
        return (None, 0);
    };
    let rest = [folder.metadata(), folder.join(MANIFEST_FILE).metadata()].into_iter().flatten();
    let on_disk = |it: fs::Metadata| it.len().max(it.blocks() * 512);
    (episode.modified().ok(), rest.chain([episode]).map(on_disk).sum())
}

/// Whatever else someone keeps in the folder stays, and the folder with it.
fn remove(folder: &Path) -> io::Result<()> {
    fs::remove_file(folder.join(EPISODE_FILE))?;
    let _ = fs::remove_file(folder.join(MANIFEST_FILE));
    let _ = fs::remove_dir(folder);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_go_and_open_episodes_and_other_files_stay() {
        let sessions = tempfile::tempdir().unwrap();
        let folder = |id: &str| folder_of(sessions.path(), id);
        let put = |folder: PathBuf, age: u64| {
            fs::create_dir(&folder).unwrap();
            fs::write(folder.join(EPISODE_FILE), [1; 100_000]).unwrap();
            let file = fs::File::open(folder.join(EPISODE_FILE)).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(age))
                .unwrap();
        };
        let (open, copy) = ("open".to_owned(), sessions.path().join("my copy"));
        put(folder(&open), 0);
        put(copy.clone(), 0);
        let mut retention = Retention::new(sessions.path().into(), 500_000);
        for n in 1..=20 {
            put(folder(&n.to_string()), n);
            fs::write(folder("1").join("notes.txt"), "mine").unwrap();
            retention.make_room(&n.to_string(), [&open].into_iter()).unwrap();
        }
        let is_kept = |id: &String| folder(id).join(EPISODE_FILE).exists();
        let kept: Vec<_> = (1..=20).map(|n| n.to_string()).filter(is_kept).collect();
        assert_eq!(kept, ["17", "18", "19", "20"]);
        assert!(is_kept(&open) && copy.join(EPISODE_FILE).exists());
        assert!(folder("1").join("notes.txt").exists() && !folder("2").exists());
    }
}
