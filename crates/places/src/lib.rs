//! `semantic-places.toml`: reading, teaching, renaming, importing, and which map a place is for.

mod document;
mod edit;
mod file;
pub mod first_seen;
pub mod import;
mod list;
mod names;
mod precision;

pub use edit::{Edit, Edited, Standpoint, edit};
pub use list::{ANY_MAP, Place, Places, spoken};
pub use precision::Precision;
