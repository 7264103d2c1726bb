//! A site's signed answer to a witness: where its ledger ends now, and what it holds at the length
//! that the witness last saw. Two checkpoints alone cannot show that one continues the other.

use crate::{Checkpoint, DamageKind, FORMAT, Result, chain, database, keys::Keys, row};
use contracts::api::Challenge;
use ed25519_dalek::{Signature, Signer, VerifyingKey};
use serde::{Deserialize, Serialize};
use std::path::Path;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Attestation {
    pub challenge: Challenge,
    /// The hash of the row that was asked for, in hex. `None` if the ledger is shorter.
    pub head_then: Option<String>,
    pub checkpoint: Checkpoint,
    #[serde(with = "hex")]
    pub signature: [u8; 64],
}

impl Attestation {
    pub fn make(dir: &Path, challenge: Challenge) -> Result<Self> {
        let (keys, checkpoint) = (Keys::read(dir)?, crate::checkpoint(dir)?);
        let tip_then = match challenge.length {
            length if length > checkpoint.length => None,
            ..=0 => Some(row::Tip::empty(&keys.ledger_id)),
            length => {
                let db = database::read_only(dir)?;
                Some(row::fetch(&db, &keys.for_rows(), length, |row| Ok(chain::tip_at(row)))?)
            }
        };
        let head_then = tip_then.map(|tip| hex::encode(tip.head));
        let mut answer = Self { challenge, head_then, checkpoint, signature: [0; 64] };
        answer.signature = keys.for_checkpoints().sign(answer.statement().as_bytes()).to_bytes();
        Ok(answer)
    }

    fn statement(&self) -> String {
        let signed = (&self.challenge, &self.head_then, &self.checkpoint);
        format!("rosclaw attestation {FORMAT} {}", contracts::canonical_json(&signed))
    }

    /// Shows that the checkpoint's key signed all of this. Whose key that is, the caller must know.
    pub fn verify(&self) -> Result<()> {
        self.checkpoint.verify()?;
        let signature = Signature::from_bytes(&self.signature);
        VerifyingKey::from_bytes(&self.checkpoint.public_key.0)
            .and_then(|key| key.verify_strict(self.statement().as_bytes(), &signature))
            .map_err(|_| DamageKind::BadSignature.because("an attestation was altered"))
    }

    /// Whether the ledger still holds all that `held`, whose length was asked for, once signed.
    pub fn continues(&self, held: &Checkpoint) -> Result<()> {
        let now = self.checkpoint.clone().made_by(&held.ledger_id, held.public_key)?;
        if now.length < held.length {
            return Err(chain::cut_off(now.length, held.length));
        }
        if self.head_then != Some(hex::encode(held.head)) {
            let detail = "its rows up to here are not those that it signed earlier";
            return Err(DamageKind::Forked.at(held.length, detail));
        }
        Ok(())
    }
}
