//! The robot as MCP tools, on standard input and output and over HTTP.
//! It is one more client of the agents' socket, so no tool can approve, arm or clear.

mod act;
mod catalog;
mod fixed;
mod http;
mod look;
mod picture;
mod places;
mod recall;
mod repair;
mod reply;
mod server;
mod stdio;

pub use http::Endpoint;
pub use places::PlaceSource;
pub use stdio::serve_stdio;
