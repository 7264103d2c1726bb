//! Changes to `semantic-places.toml`: teaching, renaming, importing, and which map a place is for.

mod document;
mod edit;
mod file;
pub mod first_seen;
pub mod import;
mod names;

pub use edit::{Edit, Edited, Standpoint, edit};
