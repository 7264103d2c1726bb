//! The rows that a restart needs: the latest posture, and the actions that have no receipt.
//!
//! The last row of each block lists them under its HMAC. So start-up reads one block whatever the
//! history, and there is no side table from which a latch or an orphan could be made to vanish.

use crate::Seq;
use crate::row::{self, Tags};
use std::collections::BTreeMap;

#[derive(Clone, Default)]
pub struct Live {
    pub posture: Option<Seq>,
    /// By action id: its SUBMITTED row, and its STARTED row if it has one.
    pub open: BTreeMap<Vec<u8>, (Seq, Option<Seq>)>,
}

impl Live {
    pub fn note(&mut self, seq: Seq, tags: Tags<'_>) {
        let action_id = row::bytes(tags.action_id);
        match tags.kind.as_str() {
            Ok(row::POSTURE) => self.posture = Some(seq),
            Ok(row::SUBMITTED) => drop(self.open.insert(action_id.into(), (seq, None))),
            Ok(row::FINISHED) => drop(self.open.remove(action_id)),
            Ok(row::STARTED) => {
                if let Some((_, started)) = self.open.get_mut(action_id) {
                    *started = Some(seq);
                }
            }
            _ => {}
        }
    }

    /// Noting these rows, in this order, makes an equal `Live`.
    pub fn to_carry(&self) -> Vec<u8> {
        let open = self.open.values().flat_map(|&(submitted, started)| [Some(submitted), started]);
        open.chain([self.posture]).flatten().flat_map(Seq::to_be_bytes).collect()
    }

    pub fn rows_in(carry: &[u8]) -> Vec<Seq> {
        carry.as_chunks().0.iter().copied().map(Seq::from_be_bytes).collect()
    }
}
