//! The objects that cross process boundaries: envelope, receipt, ledger events and API types.

mod pose;

pub use pose::{Pose, wrap_angle};
