//! What the daemons share: logs, signals, private files and HTTP guards.

mod files;
mod http;
mod process;
mod token;

pub use files::{private_dir, write_private};
pub use http::{HttpError, guard, json_body};
pub use process::{init_logging, shutdown_signal};
pub use token::Token;
