//! Names the kind of damage, once a row is known to be bad. Nothing here can make a ledger pass.

use crate::DamageKind::{Deleted, Forged, Forked, Reordered};
use crate::row::{self, Stored, Tip};
use crate::{Error, Result, keys::RowKey};
use rusqlite::Connection;

/// What is wrong with `bad`, which came after the good rows up to `tip`.
pub fn explain(db: &Connection, key: &RowKey, tip: Tip, bad: Stored<'_>) -> Result<Error> {
    let seq = tip.length + 1;
    if bad.seq < seq {
        return Ok(Forged.at(bad.seq, "rows are counted from 1"));
    }
    // Where the row that belongs here went, or its body; and whether `bad` repeats another row.
    let (mut rightful, mut rightful_body, mut repeats) = (None, None, false);
    row::select(db, "SELECT * FROM events WHERE seq != ?", [bad.seq], |other| {
        if other.prev == tip.head && (Stored { seq, ..other }).check(Some(key)).is_ok() {
            rightful = Some(other.seq);
        }
        if row::link(&tip.head, other.body) == bad.hash && !other.fits_its_hash() {
            rightful_body = Some(other.seq);
        }
        repeats |= other.hash == bad.hash;
        Ok(())
    })?;
    let renumbered = (Stored { seq, ..bad }).check(Some(key)).is_ok().then_some(bad.seq);
    let from_later = bad.fits_its_hash() && bad.prev != tip.head && !repeats;
    let moved = |to| Reordered.at(seq, format!("what belongs here is now in row {to}"));
    Ok(match (rightful, bad.check(Some(key))) {
        (_, Ok(())) if bad.seq == seq => Forked.at(seq, "it is from another copy of this ledger"),
        (Some(to), _) if bad.seq > seq || from_later => moved(to),
        (None, _) if bad.seq > seq => {
            renumbered.map_or_else(|| Deleted.at(seq, "it is missing"), moved)
        }
        (None, _) if from_later => Deleted.at(seq, "a later row has taken its number"),
        (None, Err(damage)) if !repeats && !bad.mac.is_empty() => {
            rightful_body.map_or(damage, moved)
        }
        _ => Forged.at(seq, "the ledger's writer did not put it there"),
    })
}
