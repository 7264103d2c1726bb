//! What every process shares: logs, signals, private files, settings and tokens.

mod files;
mod process;
mod settings;
mod token;

pub use files::{open_private, private_dir, write_private, write_whole};
pub use process::{SUPERVISED, init_logging, shutdown_signal};
pub use settings::parse_toml;
pub use token::Token;
