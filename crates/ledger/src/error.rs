//! What can go wrong, with damage told apart from a failure to read or write.

use crate::{FORMAT, Seq};
use rusqlite::ErrorCode;
use serde::Serialize;
use std::{fmt, io, path::Path, path::PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Damaged(#[from] Damage),
    #[error("there is no ledger in {0}: rosclawd makes one when it first starts")]
    NoLedger(PathBuf),
    #[error("the ledger in {0} is open for writing: stop rosclawd first")]
    InUse(PathBuf),
    #[error("the ledger already has a {kind} event for action {action_id:?}")]
    Duplicate { kind: &'static str, action_id: String },
    #[error("the ledger has no receipt for action {0:?} to continue from")]
    UnknownCursor(String),
    #[error("{what} has format {found}, and this version reads format {FORMAT}")]
    Format { what: &'static str, found: u32 },
    #[error("{what} cannot be read: {cause}")]
    Unreadable { what: String, cause: String },
    #[error("{path}: {cause}")]
    File { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Stream(#[from] io::Error),
    #[error("the ledger's database failed: {0}")]
    Database(rusqlite::Error),
}

/// Evidence that the record is not what was written.
#[derive(Debug, Clone, PartialEq, Serialize, thiserror::Error)]
pub struct Damage {
    pub kind: DamageKind,
    /// The first bad row, where the damage is to rows.
    pub seq: Option<Seq>,
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DamageKind {
    Edited,
    Deleted,
    Reordered,
    /// Inserted or rewritten by someone without the key.
    Forged,
    /// Shorter than a checkpoint: cut off, or rolled back.
    CutOff,
    /// Not the history that a checkpoint signed: rolled back, then written on.
    Forked,
    OtherLedger,
    BadSignature,
    /// An index, a side table or the schema disagrees with the rows.
    IndexAltered,
    FileMissing,
    Corrupt,
}

impl DamageKind {
    pub(crate) fn at(self, seq: Seq, detail: impl Into<String>) -> Error {
        Damage { kind: self, seq: Some(seq), detail: detail.into() }.into()
    }

    pub(crate) fn because(self, detail: impl Into<String>) -> Error {
        Damage { kind: self, seq: None, detail: detail.into() }.into()
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            DamageKind::Edited => "edited",
            DamageKind::Deleted => "deleted",
            DamageKind::Reordered => "reordered",
            DamageKind::Forged => "inserted or forged",
            DamageKind::CutOff => "cut off or rolled back",
            DamageKind::Forked => "forked",
            DamageKind::OtherLedger => "another ledger's checkpoint",
            DamageKind::BadSignature => "bad signature",
            DamageKind::IndexAltered => "index altered",
            DamageKind::FileMissing => "file missing",
            DamageKind::Corrupt => "corrupt",
        };
        let place = self.seq.map(|seq| format!(" at row {seq}")).unwrap_or_default();
        write!(f, "the ledger fails verification{place} ({kind}): {}", self.detail)
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                DamageKind::Corrupt.because(error.to_string())
            }
            _ => Self::Database(error),
        }
    }
}

impl Error {
    pub(crate) fn file(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| Self::File { path: path.into(), cause }
    }

    pub(crate) fn unreadable(what: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Self::Unreadable { what: what.to_string(), cause: cause.to_string() }
    }

    pub(crate) fn unless_current(what: &'static str, found: u32) -> Result<(), Self> {
        if found == FORMAT { Ok(()) } else { Err(Self::Format { what, found }) }
    }
}
