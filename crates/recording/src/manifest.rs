//! `manifest.json`: an episode at a glance. All of it follows from the MCAP file.

use crate::{Error, MANIFEST_FILE};
use contracts::{Code, EvidenceDomain, FinalState, Mode, Receipt, Timestamp};
use serde::{Deserialize, Serialize};
use std::path::Path;

const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub format: u32,
    pub action_id: String,
    pub body_id: String,
    pub capability_id: String,
    pub execution_mode: Mode,
    pub evidence_domain: EvidenceDomain,
    pub final_state: FinalState,
    pub error_code: Option<Code>,
    pub map: Option<String>,
    pub finished_at: Timestamp,
    pub samples: usize,
    /// rosclawd ended during the recording. The track is what a later start found on the disk.
    pub salvaged: bool,
    /// Of the MCAP file, as the ledger has it.
    pub sha256: String,
}

impl Manifest {
    pub(crate) fn new(receipt: &Receipt, samples: usize, salvaged: bool, sha256: String) -> Self {
        Self {
            format: FORMAT,
            action_id: receipt.action_id.clone(),
            body_id: receipt.body_id.clone(),
            capability_id: receipt.capability_id.clone(),
            execution_mode: receipt.execution_mode,
            evidence_domain: receipt.evidence_domain,
            final_state: receipt.final_state,
            error_code: receipt.error_code.clone(),
            map: receipt.map.clone(),
            finished_at: receipt.finished_at,
            samples,
            salvaged,
            sha256,
        }
    }

    /// What the folder claims to hold. `None` while its episode is being recorded.
    pub fn claimed_by(folder: &Path) -> Result<Option<Self>, Error> {
        match std::fs::read(folder.join(MANIFEST_FILE)) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
            bytes => serde_json::from_slice(&bytes?).map_err(|_| Error::ManifestAltered),
        }
    }
}
