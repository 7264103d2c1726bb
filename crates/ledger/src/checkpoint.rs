//! A signed statement of how long a ledger was, and what it held. A chain alone cannot show that.

use crate::{DamageKind, Error, FORMAT, Hash, Result, Seq, files, keys::Keys, row::Tip};
use ed25519_dalek::{Signature, Signer, VerifyingKey};
use serde::{Deserialize, Serialize};
use std::{fmt, path::Path, str::FromStr};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a checkpoint, as `rosclaw ledger checkpoint` prints")]
pub struct Checkpoint {
    pub format: u32,
    pub ledger_id: String,
    pub length: Seq,
    /// The hash of row `length`.
    #[serde(with = "hex")]
    pub head: Hash,
    pub public_key: PublicKey,
    #[serde(with = "hex")]
    pub signature: [u8; 64],
}

/// An Ed25519 public key, written in hex.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct PublicKey(#[serde(with = "hex")] pub [u8; 32]);

impl Checkpoint {
    /// Reads a checkpoint file and checks its signature.
    pub fn read(path: &Path) -> Result<Self> {
        let checkpoint: Self = files::read_json(path)?;
        checkpoint.verify()?;
        Ok(checkpoint)
    }

    /// The one that the writer signed last. Unlike [`crate::checkpoint()`], this reads no row.
    pub fn latest(dir: &Path) -> Result<Self> {
        files::read_json(&dir.join(files::CHECKPOINT))
    }

    /// Shows that `public_key` signed this. Whose key that is, the caller must know.
    pub fn verify(&self) -> Result<()> {
        Error::unless_current("the checkpoint", self.format)?;
        let signed = statement(&self.ledger_id, Tip { length: self.length, head: self.head });
        let signature = Signature::from_bytes(&self.signature);
        VerifyingKey::from_bytes(&self.public_key.0)
            .and_then(|key| key.verify_strict(signed.as_bytes(), &signature))
            .map_err(|_| DamageKind::BadSignature.because("a checkpoint was altered"))
    }

    pub(crate) fn sign(keys: &Keys, tip: Tip) -> Self {
        let key = keys.for_checkpoints();
        Self {
            format: FORMAT,
            ledger_id: keys.ledger_id.clone(),
            length: tip.length,
            head: tip.head,
            public_key: PublicKey(key.verifying_key().to_bytes()),
            signature: key.sign(statement(&keys.ledger_id, tip).as_bytes()).to_bytes(),
        }
    }

    /// The checkpoint that the writer keeps beside the database.
    pub(crate) fn read_local(dir: &Path, keys: &Keys) -> Result<Self> {
        files::require(dir, files::CHECKPOINT)?;
        Self::read(&dir.join(files::CHECKPOINT))?.made_with(keys)
    }

    pub(crate) fn made_with(self, keys: &Keys) -> Result<Self> {
        self.made_by(&keys.ledger_id, PublicKey(keys.for_checkpoints().verifying_key().to_bytes()))
    }

    pub(crate) fn made_by(self, ledger_id: &str, key: PublicKey) -> Result<Self> {
        if self.ledger_id != ledger_id {
            let detail = format!("it is of ledger {}, and this is {ledger_id}", self.ledger_id);
            return Err(DamageKind::OtherLedger.because(detail));
        }
        if self.public_key != key {
            let detail = format!("a checkpoint is signed by {}, not by {key}", self.public_key);
            return Err(DamageKind::BadSignature.because(detail));
        }
        Ok(self)
    }
}

fn statement(ledger_id: &str, Tip { length, head }: Tip) -> String {
    format!("rosclaw checkpoint {FORMAT} {ledger_id} {length} {}", hex::encode(head))
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&hex::encode(self.0))
    }
}

impl FromStr for PublicKey {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let key = hex::FromHex::from_hex(text.trim());
        key.map(Self).map_err(|error| format!("a public key is 64 hex digits: {error}"))
    }
}
