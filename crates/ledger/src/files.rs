//! The files of a ledger's folder. All are private, and the small ones are replaced whole.

use crate::{DamageKind, Error, Result};
use serde::{Serialize, de::DeserializeOwned};
use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

pub const DATABASE: &str = "ledger.sqlite3";
pub const WAL: &str = "ledger.sqlite3-wal";
pub const SHM: &str = "ledger.sqlite3-shm";
pub const KEYS: &str = "ledger.key";
pub const CHECKPOINT: &str = "ledger.checkpoint";
/// A copy of the latest posture, for the day the database is lost.
pub const POSTURE: &str = "ledger.posture";
const WRITER: &str = "ledger.writer";

/// The most that is read of a JSON file, or of one line of a bundle.
pub const MAX_RECORD_BYTES: u64 = 16 << 20;

pub fn make_folder(dir: &Path) -> Result<()> {
    if !dir.is_dir() {
        DirBuilder::new().recursive(true).mode(0o700).create(dir).map_err(Error::file(dir))?;
        sync(&dir.join(".."))?;
    }
    Ok(())
}

/// Makes an empty private file, in place of any that is there.
pub fn create(path: &Path) -> Result<File> {
    let mut options = File::options();
    options.write(true).create(true).truncate(true).mode(0o600);
    options.open(path).map_err(Error::file(path))
}

/// Held by whoever may change the folder.
pub fn lock(dir: &Path) -> Result<File> {
    let path = dir.join(WRITER);
    let file = create(&path)?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(Error::InUse(dir.into())),
        Err(TryLockError::Error(cause)) => Err(Error::File { path, cause }),
    }
}

pub fn exists(path: &Path) -> Result<bool> {
    path.try_exists().map_err(Error::file(path))
}

/// The file's absence is damage, unless the folder never held a ledger.
pub fn require(dir: &Path, name: &str) -> Result<()> {
    let path = dir.join(name);
    if exists(&path)? && fs::metadata(&path).map_err(Error::file(&path))?.len() > 0 {
        Ok(())
    } else if [DATABASE, KEYS, CHECKPOINT, POSTURE].iter().any(|name| dir.join(name).exists()) {
        Err(DamageKind::FileMissing.because(format!("{} was removed or emptied", path.display())))
    } else {
        Err(Error::NoLedger(dir.into()))
    }
}

/// Never for the database or its `-shm`: closing either would drop this process's SQLite locks.
pub fn sync(path: &Path) -> Result<()> {
    File::open(path).and_then(|file| file.sync_all()).map_err(Error::file(path))
}

/// After a power loss the file is the old one or the new one.
pub fn write_json(dir: &Path, name: &str, value: &impl Serialize) -> Result<()> {
    let draft = dir.join(format!("{name}.new"));
    let mut file = create(&draft)?;
    file.write_all((contracts::canonical_json(value) + "\n").as_bytes())
        .and_then(|()| file.sync_all())
        .and_then(|()| fs::rename(&draft, dir.join(name)))
        .map_err(Error::file(&draft))?;
    sync(dir)
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_reader(open_text(path)?.take(MAX_RECORD_BYTES))
        .map_err(|cause| Error::unreadable(path.display(), cause))
}

/// Opens a file that an editor may have saved with a byte order mark.
pub fn open_text(path: &Path) -> Result<BufReader<File>> {
    const BOM: &[u8] = "\u{feff}".as_bytes();
    let mut text = BufReader::new(File::open(path).map_err(Error::file(path))?);
    if text.fill_buf().map_err(Error::file(path))?.starts_with(BOM) {
        text.consume(BOM.len());
    }
    Ok(text)
}
