//! What both daemons' HTTP servers share: guards, TLS, pages, metrics and OpenAPI.

mod guard;
pub mod metrics;
mod network;
pub mod openapi;
mod page;

pub use guard::{HttpError, guard, json_body};
pub use network::{Network, NetworkSettings, Pairing};
pub use page::page_file;
