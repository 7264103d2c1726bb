//! Reads an episode, and only one that the ledger vouches for.

use crate::channels::{OBSERVATION, RECEIPT, SALVAGED, TRACK};
use crate::{EPISODE_FILE, Error, Manifest, folder_of};
use contracts::{Observation, Receipt, Sample, sha256_hex};
use std::path::Path;

pub struct Episode {
    pub manifest: Manifest,
    pub track: Vec<Sample>,
    /// `None` if the executor never reported, or the episode was salvaged.
    pub observation: Option<Observation>,
    pub receipt: Receipt,
}

impl Episode {
    /// `sha256` is the hash that the ledger holds for this action's episode.
    pub fn read(sessions: &Path, action_id: &str, sha256: &str) -> Result<Self, Error> {
        let folder = folder_of(sessions, action_id);
        let bytes = match std::fs::read(folder.join(EPISODE_FILE)) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Err(Error::Removed)?,
            bytes => bytes?,
        };
        if sha256_hex(&bytes) != sha256 {
            return Err(Error::Altered);
        }
        let (mut track, mut observation, mut receipt, mut salvaged) =
            (Vec::new(), None, None, false);
        for message in mcap::MessageStream::new(&bytes)? {
            let message = message?;
            match message.channel.topic.as_str() {
                TRACK => track.push(serde_json::from_slice(&message.data)?),
                OBSERVATION => observation = Some(serde_json::from_slice(&message.data)?),
                RECEIPT => receipt = Some(serde_json::from_slice(&message.data)?),
                SALVAGED => salvaged = true,
                _ => {}
            }
        }
        let receipt = receipt.ok_or(Error::Incomplete)?;
        let manifest = Manifest::new(&receipt, track.len(), salvaged, sha256.into());
        if Manifest::claimed_by(&folder)?.as_ref() != Some(&manifest) {
            return Err(Error::ManifestAltered);
        }
        Ok(Self { manifest, track, observation, receipt })
    }
}
