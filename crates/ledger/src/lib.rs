//! The chained record of what rosclawd did, its signed checkpoints and their verification.
//!
//! `docs/ledger.md` gives the format, and what it does and does not prove.

mod attestation;
mod bundle;
mod chain;
mod checkpoint;
mod database;
mod diagnosis;
mod error;
mod files;
mod indexes;
mod keys;
mod live;
mod notary;
mod reader;
mod row;
#[cfg(test)]
mod tests;
mod upkeep;
mod verify;
mod writer;

pub use attestation::Attestation;
pub use bundle::{export_bundle, verify_bundle};
pub use checkpoint::{Checkpoint, PublicKey};
pub use error::{Damage, DamageKind, Error};
pub use reader::{Filter, Reader, Row};
pub use upkeep::{backup, set_aside};
pub use verify::{Verified, checkpoint, verify};
pub use writer::Ledger;

/// A row's place in the ledger, counted from 1.
pub type Seq = i64;

type Hash = [u8; 32];
type Result<T, E = Error> = std::result::Result<T, E>;

/// The version of the database, key file, checkpoint and bundle.
const FORMAT: u32 = 1;
