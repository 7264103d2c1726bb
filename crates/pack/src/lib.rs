//! Robot Packs: manifest, schemas, policies and signatures.
//!
//! A [`VerifiedPack`] comes only from [`VerifiedPack::verify`], which checks every file against
//! the signed checksums before it reads any as a rule.

mod capability;
mod files;
mod manifest;
mod policy;
mod signature;
mod trust;

pub use capability::{Acceptance, Capability, Executor, Span};
pub use files::Files;
pub use manifest::Manifest;
pub use signature::{PublicKey, SecretKey};
pub use trust::{Trust, TrustedKey};

use std::{fmt, sync::Arc};

const FORMAT: u32 = 1;

/// A fault, and the file it is in.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{file}: {cause}")]
pub struct Error {
    pub file: String,
    pub cause: String,
}

impl Error {
    fn new(file: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Self { file: file.to_string(), cause: cause.to_string().trim_end().into() }
    }
}

fn check_format(file: &str, format: u32) -> Result<(), Error> {
    if format != FORMAT {
        return Err(Error::new(file, format!("format {format} is not known; expected {FORMAT}")));
    }
    Ok(())
}

pub struct VerifiedPack {
    manifest: Manifest,
    capabilities: Vec<Arc<Capability>>,
    digest: String,
    first_party: bool,
}

impl VerifiedPack {
    pub fn verify(files: &Files, trust: &Trust) -> Result<Self, Error> {
        let signed = signature::check(files)?;
        let manifest = Manifest::read(files)?;
        let first_party = trust.key_for(&signed.by, &manifest.name)?.first_party;
        let capabilities = Capability::read_all(files, &manifest)?;
        Ok(Self { manifest, capabilities, digest: signed.digest, first_party })
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    pub fn capabilities(&self) -> &[Arc<Capability>] {
        &self.capabilities
    }

    /// Covers every file.
    pub fn digest(&self) -> &str {
        &self.digest
    }

    /// A mark on the signing key in the trust list; nothing in a pack can claim it.
    pub fn is_first_party(&self) -> bool {
        self.first_party
    }
}

/// Adds checksums and a signature to `files`, unless their content would not load.
pub fn sign(files: &mut Files, key: &SecretKey) -> Result<Manifest, Error> {
    let manifest = Manifest::read(files)?;
    Capability::read_all(files, &manifest)?;
    let is_key = |name: &&String| {
        files.text(name).is_ok_and(|it| SecretKey::from_file_text(name, it).is_ok())
    };
    if let Some(name) = files.0.keys().find(is_key) {
        return Err(Error::new(name, "this is a private key, and would be shipped with the pack"));
    }
    signature::add(files, key);
    Ok(manifest)
}
