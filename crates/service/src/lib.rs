//! What the daemons share: logs, signals, private files and HTTP guards.

pub mod database;
mod files;
mod http;
pub mod metrics;
mod network;
pub mod openapi;
mod page;
mod process;
mod settings;
mod token;

pub use files::{open_private, private_dir, write_private, write_whole};
pub use http::{HttpError, guard, json_body};
pub use network::{Network, NetworkSettings, Pairing};
pub use page::page_file;
pub use process::{SUPERVISED, init_logging, shutdown_signal};
pub use settings::parse_toml;
pub use token::Token;
