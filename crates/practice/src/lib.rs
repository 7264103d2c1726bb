//! Episodes: what was observed during each action, as MCAP.

mod episode;

pub use episode::{Episode, EpisodeWriter, Error};
