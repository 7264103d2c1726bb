//! Robot Packs: manifest, schemas, policies and signatures.
//!
//! A [`VerifiedPack`] comes only from [`VerifiedPack::verify`], which checks every file against
//! the signed checksums before it reads any as a rule.

mod call;
mod capability;
mod document;
mod error;
mod files;
mod manifest;
mod policy;
mod reading;
mod signature;
mod soundness;
mod trust;

pub use call::{Call, CallKind, fill};
pub use capability::{Acceptance, Capability, Executor, Span};
pub use error::Error;
pub use files::Files;
pub use manifest::{Arm, Builtin, Joint, Manifest, Worker};
pub use reading::{Check, Reduction, Source};
pub use signature::{PublicKey, SecretKey};
pub use trust::{Trust, TrustedKey};

use std::sync::Arc;

const FORMAT: u32 = 1;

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
    worker_files: Files,
}

impl VerifiedPack {
    pub fn verify(files: &Files, trust: &Trust) -> Result<Self, Error> {
        let signed = signature::check(files)?;
        let manifest = Manifest::read(files)?;
        let first_party = trust.key_for(&signed.by, &manifest.name)?.first_party;
        let (manifest, capabilities) = Error::gather(|errors| read_content(files, errors))?;
        let worker_files = manifest.worker.as_ref().map(|_| files.clone()).unwrap_or_default();
        Ok(Self { manifest, capabilities, digest: signed.digest, first_party, worker_files })
    }

    /// The bytes that were verified, if the pack has a worker to run among them.
    pub fn worker_files(&self) -> &Files {
        &self.worker_files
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

fn read_content(
    files: &Files,
    errors: &mut Vec<Error>,
) -> Option<(Manifest, Vec<Arc<Capability>>)> {
    let manifest = Manifest::read_into(files, errors);
    let capabilities = Capability::read_all(files, manifest.as_ref(), errors);
    Some((manifest?, capabilities))
}

/// As [`VerifiedPack::verify`], for a pack's author: the content is checked even when the
/// signature fails, so that every problem shows at once.
pub fn review(files: &Files, trust: &Trust) -> Result<VerifiedPack, Error> {
    VerifiedPack::verify(files, trust).or_else(|error| {
        Error::gather(|errors| {
            errors.push(error);
            read_content(files, errors);
            None
        })
    })
}

/// The files of a new pack with one capability, for its author to edit.
pub fn scaffold(name: &str) -> Result<Files, Error> {
    macro_rules! files {
        ($($file:literal),*) => { [$(($file, include_str!(concat!("../scaffold/", $file)))),*] };
    }
    let texts = files!("pack.toml", "capabilities/lamp.set.toml", "schemas/lamp.set.v1.json");
    let named = texts.map(|(file, text)| (file.into(), text.replace("NAME", name).into()));
    let files = Files(named.into());
    Manifest::read(&files).map(|_| files)
}

/// Adds checksums and a signature to `files`, unless their content would not load.
pub fn sign(files: &mut Files, key: &SecretKey) -> Result<Manifest, Error> {
    let (manifest, _) = Error::gather(|errors| read_content(files, errors))?;
    let is_key = |name: &&String| {
        files.text(name).is_ok_and(|it| SecretKey::from_file_text(name, it).is_ok())
    };
    if let Some(name) = files.0.keys().find(is_key) {
        return Err(Error::new(name, "this is a private key, and would be shipped with the pack"));
    }
    signature::add(files, key);
    Ok(manifest)
}
