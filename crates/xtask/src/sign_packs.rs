//! Signs the bundled packs. The private key never leaves memory.

use anyhow::{Context, Result};
use pack::{Files, SecretKey, Trust, TrustedKey};
use std::{fs, path::Path};

pub fn run(packs_dir: &Path) -> Result<()> {
    let key = SecretKey::generate();
    let mut signed = Vec::new();
    for entry in fs::read_dir(packs_dir)? {
        let folder = entry?.path();
        if folder.is_dir() {
            let mut files = Files::read(&folder)?;
            let manifest = pack::sign(&mut files, &key).context(folder.display().to_string())?;
            signed.push((manifest.name, folder, files));
        }
    }
    signed.sort_by(|a, b| a.0.cmp(&b.0));
    signed.iter().try_for_each(|(_, folder, files)| files.write(folder))?;
    let packs = signed.into_iter().map(|(name, ..)| name).collect();
    // The keys of released packs stay, since people have installed copies of those.
    let mut trust = Trust::built_in();
    trust.add(TrustedKey { public_key: key.public(), packs, first_party: true });
    Ok(fs::write(packs_dir.join("trust.toml"), trust.to_file_text())?)
}
