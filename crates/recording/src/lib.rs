//! Episodes: what was observed during each action, as an MCAP file and a manifest.

mod channels;
mod episode;
mod manifest;
mod retention;
mod writer;

pub use episode::Episode;
pub use manifest::Manifest;
pub use retention::Retention;
pub use writer::EpisodeWriter;

use contracts::{Receipt, sha256_hex};
use std::path::{Path, PathBuf};

pub const EPISODE_FILE: &str = "episode.mcap";
const MANIFEST_FILE: &str = "manifest.json";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Mcap(#[from] mcap::McapError),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("the episode's hash is not the one in the ledger")]
    Altered,
    #[error("the manifest does not say what the episode does")]
    ManifestAltered,
    #[error("the episode is no longer on the disk")]
    Removed,
    #[error("the episode lacks its receipt")]
    Incomplete,
}

/// Named by a hash, since an action id is any text.
pub fn folder_of(sessions: &Path, action_id: &str) -> PathBuf {
    sessions.join(&sha256_hex(action_id.as_bytes())[..32])
}

/// Whether the action was released to a body, and so has an episode.
pub fn is_due(receipt: &Receipt) -> bool {
    receipt.execution_mode.touches_body() && receipt.release.is_some()
}
