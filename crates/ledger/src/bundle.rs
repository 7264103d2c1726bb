//! An export that anyone can verify with the public key: a signed checkpoint, then its rows.

use crate::chain::Chain;
use crate::row::Tip;
use crate::{Checkpoint, DamageKind, Error, Hash, PublicKey, Result, Seq, Verified};
use crate::{database, files, keys::Keys};
use serde::Deserialize;
use serde_json::value::RawValue;
use std::io::{BufRead, Read, Write};
use std::path::Path;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Line<'a> {
    seq: Seq,
    #[serde(with = "hex")]
    hash: Hash,
    #[serde(borrow)]
    body: &'a RawValue,
}

/// Writes the ledger as it is now, checking each row on the way.
pub fn export_bundle(dir: &Path, mut out: impl Write) -> Result<Checkpoint> {
    let signed = [crate::checkpoint(dir)?];
    let (keys, db) = (Keys::read(dir)?, database::read_only(dir)?);
    let (key, length) = (keys.for_rows(), signed[0].length);
    let mut chain = Chain { tip: Tip::empty(&keys.ledger_id), checkpoints: &signed };
    writeln!(out, "{}", contracts::canonical_json(&signed[0]))?;
    let mut lines = Vec::new();
    while chain.advance(&db, &key, |row| {
        if row.seq <= length {
            write!(lines, r#"{{"seq":{},"hash":"{}","body":"#, row.seq, hex::encode(row.hash))?;
            lines.extend_from_slice(row.body);
            lines.extend_from_slice(b"}\n");
        }
        Ok(())
    })? {
        out.write_all(&lines)?;
        lines.clear();
        if chain.tip.length >= length {
            break;
        }
    }
    chain.end()?;
    out.flush()?;
    let [signed] = signed;
    Ok(signed)
}

/// With neither `key` nor an `outside` checkpoint, this shows only that the bundle agrees with
/// itself, which a forger's would too.
pub fn verify_bundle(
    path: &Path,
    key: Option<PublicKey>,
    outside: Option<&Path>,
) -> Result<Verified> {
    let mut text = files::open_text(path)?;
    let mut line = Vec::new();
    let mut next = |line: &mut Vec<u8>| next_line(&mut text, line).map_err(Error::file(path));
    next(&mut line)?;
    let own: Checkpoint = serde_json::from_slice(&line).map_err(|cause| {
        Error::unreadable(format_args!("the checkpoint that starts {}", path.display()), cause)
    })?;
    own.verify()?;
    let (ledger_id, length) = (own.ledger_id.clone(), own.length);
    let key = key.unwrap_or(own.public_key);
    let checkpoints = [Some(own), outside.map(Checkpoint::read).transpose()?].into_iter().flatten();
    let checkpoints: Vec<_> =
        checkpoints.map(|signed| signed.made_by(&ledger_id, key)).collect::<Result<_>>()?;

    let mut chain = Chain { tip: Tip::empty(&ledger_id), checkpoints: &checkpoints };
    while next(&mut line)? {
        let seq = chain.tip.length + 1;
        let row: Line<'_> = serde_json::from_slice(&line)
            .map_err(|cause| DamageKind::Corrupt.at(seq, format!("it is no row: {cause}")))?;
        if seq > length || row.seq < seq {
            return Err(DamageKind::Forged.at(seq, "the signature does not cover it"));
        }
        if row.seq != seq {
            while next(&mut line)? {
                if serde_json::from_slice::<Line<'_>>(&line).is_ok_and(|later| later.seq == seq) {
                    return Err(DamageKind::Reordered.at(seq, "it comes after later rows"));
                }
            }
            return Err(DamageKind::Deleted.at(seq, "it is missing"));
        }
        let tip = chain.tip.followed_by(row.body.get().as_bytes());
        if tip.head != row.hash {
            return Err(DamageKind::Edited.at(seq, "its content does not match its hash"));
        }
        chain.reach(tip)?;
    }
    Ok(Verified::new(&ledger_id, chain.end()?, checkpoints))
}

/// Reads the next line that is not blank, and says whether there was one.
fn next_line(text: &mut impl BufRead, line: &mut Vec<u8>) -> std::io::Result<bool> {
    loop {
        line.clear();
        let ended = text.take(files::MAX_RECORD_BYTES).read_until(b'\n', line)? == 0;
        if ended || !line.trim_ascii().is_empty() {
            return Ok(!ended);
        }
    }
}
