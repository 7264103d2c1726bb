//! Checksums of every file, and an Ed25519 signature over the checksums.

use crate::{Error, FORMAT, Files, check_format};
use contracts::sha256_hex;
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, fmt, str::FromStr};

const CHECKSUMS: &str = "checksums.sha256";
pub(crate) const SIGNATURE: &str = "signature.toml";
/// Keeps a signature made for anything else from passing as a pack's.
const PURPOSE: &str = "rosclaw robot pack 1\n";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct PublicKey(#[serde(with = "hex")] [u8; 32]);

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl FromStr for PublicKey {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let bytes = hex::FromHex::from_hex(text.trim());
        bytes.map(Self).map_err(|error| format!("a public key is 64 hex digits: {error}"))
    }
}

pub struct SecretKey(SigningKey);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct KeyFile {
    format: u32,
    public_key: PublicKey,
    #[serde(with = "hex")]
    secret_key: [u8; 32],
}

impl SecretKey {
    pub fn generate() -> Self {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).expect("the system has a source of randomness");
        Self(SigningKey::from_bytes(&seed))
    }

    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.verifying_key().to_bytes())
    }

    pub fn to_file_text(&self) -> String {
        let (public_key, secret_key) = (self.public(), self.0.to_bytes());
        toml::to_string(&KeyFile { format: FORMAT, public_key, secret_key }).expect("a flat table")
    }

    pub fn from_file_text(file: &str, text: &str) -> Result<Self, Error> {
        // The parser's own message would quote the secret.
        let unusable = |_| Error::new(file, "not a key file from `rosclaw pack keygen`");
        let key: KeyFile = toml::from_str(text).map_err(unusable)?;
        check_format(file, key.format)?;
        Ok(Self(SigningKey::from_bytes(&key.secret_key)))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SignatureFile {
    format: u32,
    public_key: PublicKey,
    #[serde(with = "hex")]
    signature: [u8; 64],
}

pub(crate) struct Signed {
    pub by: PublicKey,
    pub digest: String,
}

fn checksums(files: &Files) -> impl Iterator<Item = (&str, String)> {
    let covered = files.0.iter().filter(|(name, _)| *name != CHECKSUMS && *name != SIGNATURE);
    covered.map(|(name, content)| (name.as_str(), sha256_hex(content)))
}

pub(crate) fn add(files: &mut Files, key: &SecretKey) {
    let listing: String = checksums(files).map(|(name, sum)| format!("{sum}  {name}\n")).collect();
    let signature = key.0.sign(format!("{PURPOSE}{listing}").as_bytes()).to_bytes();
    let file = SignatureFile { format: FORMAT, public_key: key.public(), signature };
    files.0.insert(CHECKSUMS.into(), listing.into());
    files.0.insert(SIGNATURE.into(), toml::to_string(&file).expect("a flat table").into());
}

pub(crate) fn check(files: &Files) -> Result<Signed, Error> {
    if !files.0.contains_key(SIGNATURE) {
        return Err(Error::new(SIGNATURE, "the file is missing; `rosclaw pack sign` writes it"));
    }
    let file: SignatureFile =
        Error::gather(|errors| crate::document::read(files, SIGNATURE, errors, |_, _| {}))?;
    check_format(SIGNATURE, file.format)?;
    let listing = files.text(CHECKSUMS)?;
    let message = format!("{PURPOSE}{listing}");
    VerifyingKey::from_bytes(&file.public_key.0)
        .and_then(|key| key.verify_strict(message.as_bytes(), &Signature::from(file.signature)))
        .map_err(|_| Error::new(CHECKSUMS, format!("does not match its {SIGNATURE}")))?;

    let lines = listing.lines().filter_map(|line| line.split_once("  "));
    let mut listed: BTreeMap<_, _> = lines.map(|(sum, name)| (name, sum)).collect();
    Error::gather(|errors| {
        for (name, sum) in checksums(files) {
            match listed.remove(name) {
                Some(signed) if signed == sum => {}
                Some(_) => errors.push(Error::new(name, "the file was changed after signing")),
                None => errors.push(Error::new(name, "the file was added after signing")),
            }
        }
        errors.extend(listed.keys().map(|it| Error::new(it, "the file was removed after signing")));
        Some(Signed { by: file.public_key, digest: sha256_hex(listing.as_bytes()) })
    })
}
