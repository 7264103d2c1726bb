//! A rosbridge protocol client: frames in and out, ROS message shapes, and a connection that
//! keeps itself open.

mod connection;
mod fragments;
mod incoming;
pub mod msg;
mod non_finite;
pub mod op;

pub use connection::{Endpoint, Event, Sender, keep_connected};
pub use incoming::{ActionResult, Incoming, Payload};
