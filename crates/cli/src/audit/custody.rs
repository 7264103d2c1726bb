//! The commands that treat the ledger as a whole: verify, checkpoint, backup and set-aside.

use crate::context::Context;
use anyhow::{Result, bail};
use ledger::{Error, PublicKey, Verified};
use serde_json::json;
use std::{path::PathBuf, time::SystemTime};

#[derive(clap::Args)]
pub struct VerifyArgs {
    /// Also hold the ledger or bundle to a checkpoint that was kept elsewhere
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Verify an exported bundle in place of this home's ledger
    #[arg(long, value_name = "FILE")]
    bundle: Option<PathBuf>,
    /// The key that must have signed the bundle, as `ledger checkpoint` prints it
    #[arg(long, value_name = "KEY", requires = "bundle")]
    public_key: Option<PublicKey>,
}

#[derive(clap::Args)]
pub struct BackupArgs {
    /// A new or empty folder
    dir: PathBuf,
}

#[derive(clap::Args)]
pub struct SetAsideArgs {
    /// Go on from this backup, not from an empty ledger
    #[arg(long, value_name = "DIR")]
    restore: Option<PathBuf>,
    /// The outside checkpoint that the ledger fails against
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
}

pub fn verify(args: VerifyArgs, context: &Context) -> Result<bool> {
    let outside = args.checkpoint.as_deref();
    let outcome = match &args.bundle {
        Some(bundle) => ledger::verify_bundle(bundle, args.public_key, outside),
        None => ledger::verify(&context.home.daemon(), outside),
    };
    let verified = match outcome {
        Err(Error::Damaged(damage)) => {
            let mut report = json!(damage);
            report["verified"] = false.into();
            context.print(&report, || match args.bundle {
                Some(_) => format!("FAILED: {damage}."),
                None => format!(
                    "FAILED: {damage}.\nChange no file. Stop rosclawd; `rosclaw ledger set-aside` \
                     then keeps this ledger as evidence and starts another."
                ),
            })?;
            return Ok(false);
        }
        outcome => outcome?,
    };
    let key_from_bundle = args.bundle.is_some() && args.public_key.is_none() && outside.is_none();
    let mut report = json!(verified);
    report["verified"] = true.into();
    if args.bundle.is_some() {
        report["key_from_bundle"] = key_from_bundle.into();
    }
    context.print(&report, || {
        let mut lines = vec![format!("OK: {}.", summary(&verified))];
        for (whose, signed) in ["Its own", "The outside"].iter().zip(&verified.checkpoints) {
            let (length, key) = (signed.length, signed.public_key);
            lines.push(format!("{whose} checkpoint covers {length} rows, signed by {key}."));
        }
        if key_from_bundle {
            lines.push(
                "That key came only from the bundle, so this does not show who made it: a forger's \
                 bundle would pass too. Give --public-key with a key that you got from the site."
                    .into(),
            );
        }
        lines.join("\n")
    })?;
    Ok(true)
}

fn summary(verified: &Verified) -> String {
    format!("{} rows of ledger {} are as they were written", verified.length, verified.ledger_id)
}

/// JSON with or without `--json`: it is what `verify --checkpoint` reads.
pub fn checkpoint(context: &Context) -> Result<bool> {
    super::json_line(&mut std::io::stdout(), &ledger::checkpoint(&context.home.daemon())?)?;
    Ok(true)
}

pub fn backup(BackupArgs { dir }: BackupArgs, context: &Context) -> Result<bool> {
    let verified = ledger::backup(&context.home.daemon(), &dir)?;
    context.print(&verified, || {
        let (dir, summary) = (dir.display(), summary(&verified));
        format!("Copied to {dir}: {summary}.\nThe copy holds the secret keys, so keep it private.")
    })?;
    Ok(true)
}

pub fn set_aside(args: SetAsideArgs, context: &Context) -> Result<bool> {
    let dir = context.home.daemon();
    // A mistyped checkpoint must not pass for a damaged ledger.
    args.checkpoint.as_deref().map(ledger::Checkpoint::read).transpose()?;
    let cause = match ledger::verify(&dir, args.checkpoint.as_deref()) {
        Ok(_) => bail!("the ledger verifies, so it stays in use"),
        Err(Error::NoLedger(_)) if let Some(backup) = &args.restore => {
            bail!(
                "this home has no ledger: copy the files of {} into {}",
                backup.display(),
                dir.display()
            )
        }
        Err(cause @ (Error::Damaged(_) | Error::Unreadable { .. } | Error::Format { .. })) => cause,
        Err(error) => return Err(error.into()),
    };
    let (aside, posture) =
        ledger::set_aside(&dir, args.restore.as_deref(), SystemTime::now().into())?;
    let report = json!({"set_aside": aside, "cause": cause.to_string(), "posture": posture});
    context.print(&report, || {
        let mut lines = vec![format!("Kept unchanged in {}, because {cause}.", aside.display())];
        for (ids, what) in [
            (&posture.latched, "E-stop latched until `rosclaw estop clear`"),
            (&posture.ran_real, "Still known to have run as REAL"),
            (&posture.unreviewed, "To review with `rosclaw recover`"),
        ] {
            if !ids.is_empty() {
                let ids: Vec<_> = ids.iter().map(|id| contracts::printable(id)).collect();
                lines.push(format!("{what}: {}.", ids.join(", ")));
            }
        }
        lines.join("\n")
    })?;
    Ok(true)
}
