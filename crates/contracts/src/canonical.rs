//! Canonical JSON (RFC 8785), so that equal content has one spelling and one hash.

use serde::Serialize;
use sha2::{Digest, Sha256};

pub fn canonical_json(value: &impl Serialize) -> String {
    serde_json_canonicalizer::to_string(value).expect("contract types have string keys")
}

pub fn canonical_hash(value: &impl Serialize) -> String {
    sha256_hex(canonical_json(value).as_bytes())
}

pub fn sha256_hex(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}
