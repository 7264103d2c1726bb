//! A ledger's identity and its two secrets.

use crate::{Checkpoint, Error, FORMAT, Hash, Result, database, files};
use ed25519_dalek::SigningKey;
use hmac::{Hmac, KeyInit};
use serde::{Deserialize, Serialize};
use sha2::Sha256;
use std::{io, path::Path};

/// Keyed once, then cloned for each row.
pub type RowKey = Hmac<Sha256>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Keys {
    format: u32,
    pub ledger_id: String,
    #[serde(with = "hex")]
    hmac_key: Hash,
    #[serde(with = "hex")]
    signing_key: Hash,
}

impl Keys {
    pub fn generate() -> Result<Self> {
        let mut random = [Hash::default(); 3];
        getrandom::fill(random.as_flattened_mut()).map_err(|e| io::Error::other(e.to_string()))?;
        let [id, hmac_key, signing_key] = random;
        Ok(Self { format: FORMAT, ledger_id: hex::encode(&id[..16]), hmac_key, signing_key })
    }

    pub fn read(dir: &Path) -> Result<Self> {
        if !files::exists(&dir.join(files::KEYS))? && is_unused(dir)? {
            return Err(Error::NoLedger(dir.into()));
        }
        files::require(dir, files::KEYS)?;
        let keys: Self = files::read_json(&dir.join(files::KEYS))?;
        Error::unless_current("the ledger's key file", keys.format)?;
        Ok(keys)
    }

    pub fn for_rows(&self) -> RowKey {
        RowKey::new_from_slice(&self.hmac_key).expect("HMAC takes a key of any length")
    }

    pub fn for_checkpoints(&self) -> SigningKey {
        SigningKey::from_bytes(&self.signing_key)
    }
}

/// Whether a folder without keys holds, at most, what a crash during the first start leaves.
fn is_unused(dir: &Path) -> Result<bool> {
    if files::exists(&dir.join(files::POSTURE))? {
        return Ok(false);
    }
    let checkpoint = dir.join(files::CHECKPOINT);
    if files::exists(&checkpoint)? && Checkpoint::read(&checkpoint)?.length != 0 {
        return Ok(false);
    }
    if !files::exists(&dir.join(files::DATABASE))? {
        return Ok(true);
    }
    Ok(!database::read_only(dir)?.prepare("SELECT 1 FROM events")?.exists([])?)
}
