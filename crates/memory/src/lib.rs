//! Facts distilled from verified receipts. They inform callers, and rosclawd never reads them.
//!
//! A receipt becomes an experience, which is filed under topics. A fact is worked out from its
//! topic's newest experiences each time that it is asked for, so the ledger alone decides it.

mod experience;
mod fact;
mod filing;
mod questions;
mod recall;
mod store;
mod text;
mod topic;

pub use experience::Scope;
pub use fact::{Fact, Finding};
pub use questions::{Failures, Tally};
pub use recall::{Estimate, Recall};
pub use store::Memory;
pub use text::{Described, place_at};
