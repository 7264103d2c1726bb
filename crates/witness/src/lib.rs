//! Keeps other sites' checkpoints, and holds each site to its own.

mod files;
mod watch;

pub use files::Files;
pub use watch::watch;
