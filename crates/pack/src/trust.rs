//! Which keys may sign which packs.

use crate::{Error, FORMAT, PublicKey, check_format, files::BUNDLED, signature::SIGNATURE};
use serde::{Deserialize, Serialize};
use std::{fs, io, path::Path};

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trust {
    format: u32,
    #[serde(default)]
    keys: Vec<TrustedKey>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TrustedKey {
    pub public_key: PublicKey,
    /// The names of the packs that this key may sign.
    pub packs: Vec<String>,
    /// Lets the packs move a simulated body with no operator's approval.
    #[serde(default)]
    pub first_party: bool,
}

impl Trust {
    pub fn of(keys: Vec<TrustedKey>) -> Self {
        Self { format: FORMAT, keys }
    }

    /// The key of the bundled packs.
    pub fn built_in() -> Self {
        let text = BUNDLED.get_file("trust.toml").and_then(|file| file.contents_utf8());
        toml::from_str(text.unwrap_or_default()).expect("`cargo xtask sign-packs` wrote it")
    }

    /// The built-in list, and the operator's own if that file exists.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let own: Self =
            toml::from_str(&read_own(path)?).map_err(|e| Error::new(path.display(), e))?;
        check_format(&path.display().to_string(), own.format)?;
        Ok(Self::of([Self::built_in().keys, own.keys].concat()))
    }

    /// False if the list held it already.
    pub fn add(&mut self, key: TrustedKey) -> bool {
        let is_new = !self.keys.contains(&key);
        self.keys.extend(is_new.then_some(key));
        is_new
    }

    /// The operator's file with one more key, and its comments as they were.
    pub fn file_text_with(path: &Path, key: TrustedKey) -> Result<String, Error> {
        let entry = toml::to_string(&key).expect("a flat table");
        let text = format!("{}\n\n[[keys]]\n{entry}", read_own(path)?.trim_end());
        toml::from_str::<Self>(&text).map_err(|error| Error::new(path.display(), error))?;
        Ok(text)
    }

    pub fn to_file_text(&self) -> String {
        toml::to_string(self).expect("a list of flat tables")
    }

    pub(crate) fn key_for(&self, key: &PublicKey, pack: &str) -> Result<&TrustedKey, Error> {
        let covers = |it: &&TrustedKey| it.public_key == *key && it.packs.iter().any(|p| p == pack);
        self.keys.iter().filter(covers).max_by_key(|it| it.first_party).ok_or_else(|| {
            let cause = format!(
                "the key {key} is not trusted to sign {pack}. If its maker gave you the same key, \
                 pass it with --trust"
            );
            Error::new(SIGNATURE, cause)
        })
    }
}

fn read_own(path: &Path) -> Result<String, Error> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(format!("format = {FORMAT}")),
        text => text.map_err(|error| Error::new(path.display(), error)),
    }
}
