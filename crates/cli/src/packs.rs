//! `rosclaw pack new|keygen|sign|verify|install`

use crate::context::Context;
use anyhow::{Context as _, Result};
use contracts::Home;
use pack::{Files, Manifest, PublicKey, SecretKey, Trust, TrustedKey, VerifiedPack};
use serde_json::json;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start a pack with one capability, ready to edit and sign
    New {
        /// A folder that does not exist yet; the pack takes its name
        folder: PathBuf,
    },
    /// Make a signing key, and print its public half
    Keygen {
        /// Where to keep the private key; never inside a pack
        #[arg(default_value = "pack-signing.key")]
        file: PathBuf,
    },
    /// Write a pack's checksums and signature
    Sign {
        folder: PathBuf,
        /// A file from `rosclaw pack keygen`
        #[arg(long, value_name = "FILE", default_value = "pack-signing.key")]
        key: PathBuf,
    },
    /// Check a pack's files, signature and signer
    Verify {
        /// A folder, or the name of an installed or bundled pack
        pack: PathBuf,
        /// Trust this public key for this check
        #[arg(long, value_name = "KEY")]
        trust: Option<PublicKey>,
    },
    /// Verify a pack, and copy it into the home
    Install {
        folder: PathBuf,
        /// Add this public key to the home's trust list, for this pack's name alone
        #[arg(long, value_name = "KEY")]
        trust: Option<PublicKey>,
        /// Let the key's pack move a simulated body with no approval
        #[arg(long, requires = "trust")]
        first_party: bool,
    },
}

pub fn run(command: Command, context: &Context) -> Result<bool> {
    let home = &context.home;
    match command {
        Command::New { folder } => {
            let name = folder.file_name().unwrap_or_default().to_string_lossy();
            let files = pack::scaffold(&name)
                .map_err(|error| anyhow::anyhow!("{name:?}: {}", error.cause))?;
            (fs::create_dir(&folder).and_then(|()| files.write(&folder)))
                .with_context(|| format!("cannot make {}", folder.display()))?;
            let names: Vec<_> =
                files.0.keys().map(|it| folder.join(it).display().to_string()).collect();
            context.print(&json!({"name": name, "files": names}), || names.join("\n"))?;
            eprintln!("Edit these, then follow docs/new-capability.md to sign and install them.");
        }
        Command::Keygen { file } => {
            let key = SecretKey::generate();
            (File::options().write(true).create_new(true).mode(0o600).open(&file))
                .and_then(|mut new| new.write_all(key.to_file_text().as_bytes()))
                .with_context(|| format!("cannot make {}", file.display()))?;
            eprintln!("The private key is in {}. Its public key:", file.display());
            context.print(&json!({"public_key": key.public(), "file": file}), || {
                key.public().to_string()
            })?;
        }
        Command::Sign { folder, key } => {
            let (manifest, key) = sign(&folder, &key)?;
            let report = json!({"name": manifest.name, "public_key": key});
            context.print(&report, || format!("Signed {} with the key {key}.", manifest.name))?;
        }
        Command::Verify { pack, trust } => {
            let verified = match pack.to_str().filter(|it| !pack.exists() && Manifest::is_name(it))
            {
                Some(name) => rosclawd::load_pack(home, name, &Trust::load(&home.trust())?),
                None => verify(&Files::read(&pack)?, home, trust, false).map(|(it, _)| it),
            };
            let faults = verified.as_ref().err().and_then(|it| it.downcast_ref::<pack::Error>());
            if let Some(faults) = faults.filter(|_| context.json) {
                context
                    .print(&json!({"problems": faults.all().collect::<Vec<_>>()}), String::new)?;
            }
            report(context, "Verified", &verified?)?;
        }
        Command::Install { folder, trust, first_party } => {
            let files = Files::read(&folder)?;
            let (verified, newly_trusted) = verify(&files, home, trust, first_party)?;
            install(&files, &verified.manifest().name, home)?;
            if let Some(key) = newly_trusted {
                let text = Trust::file_text_with(&home.trust(), key)?;
                service::write_whole(&home.trust(), text.as_bytes(), 0o644)?;
            }
            report(context, "Installed", &verified)?;
            eprintln!("Name it in a body's `packs` in rosclaw.toml, then restart rosclawd.");
        }
    }
    Ok(true)
}

fn sign(folder: &Path, key_file: &Path) -> Result<(Manifest, PublicKey)> {
    let name = key_file.display().to_string();
    let key =
        SecretKey::from_file_text(&name, &fs::read_to_string(key_file).context(name.clone())?)?;
    let mut files = Files::read(folder)?;
    let manifest = pack::sign(&mut files, &key)?;
    files.write(folder).with_context(|| format!("cannot write to {}", folder.display()))?;
    Ok((manifest, key.public()))
}

/// Also returns the entry that `extra_key` would add to the trust list.
fn verify(
    files: &Files,
    home: &Home,
    extra_key: Option<PublicKey>,
    first_party: bool,
) -> Result<(VerifiedPack, Option<TrustedKey>)> {
    let mut trust = Trust::load(&home.trust())?;
    // A manifest that cannot be read is reported below, with every other fault.
    let packs = Manifest::read(files).map(|it| vec![it.name]).unwrap_or_default();
    let entry = extra_key.map(|public_key| TrustedKey { public_key, packs, first_party });
    let added = entry.filter(|key| trust.add(key.clone()));
    Ok((pack::review(files, &trust)?, added))
}

/// Writes the bytes that were verified beside the old pack, which goes only once they are whole.
fn install(files: &Files, name: &str, home: &Home) -> Result<()> {
    fs::create_dir_all(home.packs())?;
    let staging = tempfile::tempdir_in(home.packs())?;
    let (new, target) = (staging.path().join("new"), rosclawd::installed_pack(home, name)?);
    files.write(&new)?;
    if target.exists() {
        fs::rename(&target, staging.path().join("old"))?;
    }
    Ok(fs::rename(new, target)?)
}

fn report(context: &Context, done: &str, pack: &VerifiedPack) -> Result<()> {
    let Manifest { name, version, modes, .. } = pack.manifest();
    let capabilities: Vec<_> = pack.capabilities().iter().map(|it| it.id.as_str()).collect();
    let report = json!({
        "name": name, "version": version, "modes": modes, "capabilities": capabilities,
        "digest": pack.digest(), "first_party": pack.is_first_party(),
    });
    context.print(&report, || format!("{done} {name} {version}: {}.", capabilities.join(", ")))
}
