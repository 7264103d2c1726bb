//! The topics between a site and the witness of its ledger.

/// The site's latest checkpoint, retained.
pub const CHECKPOINT: &str = "checkpoint";
/// A witness's challenge.
pub const CHALLENGE: &str = "challenge";
/// The site's signed answer to it.
pub const ATTESTATION: &str = "attestation";
/// A witness's alarm, retained.
pub const ALARM: &str = "alarm";

const PREFIX: &str = "rosclaw/v1/ledger/";

pub fn topic(site: &str, kind: &str) -> String {
    format!("{PREFIX}{site}/{kind}")
}

/// The inverse of [`topic`].
pub fn site_and_kind(topic: &str) -> Option<(&str, &str)> {
    topic.strip_prefix(PREFIX)?.split_once('/')
}
