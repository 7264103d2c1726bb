//! A simulated Nav2 robot behind a rosbridge socket.
//!
//! [`Simulator`] is the whole of it, with no socket and no clock: frames and the time go in, frames come out.
//! [`run`] serves one over WebSocket.

mod actions;
mod battery;
mod body;
mod bridge;
mod config;
mod control;
mod deadman;
mod docking;
mod faults;
mod follower;
pub mod lidar;
mod localiser;
mod msgs;
mod nav2;
mod objects;
mod planner;
mod server;
mod services;
mod simulator;
mod streams;
mod topics;

pub use bridge::{ConnectionId, Output};
pub use config::{Args, BridgeProfile, Config, Distro, parse_speed};
pub use control::State;
pub use faults::Fault;
pub use localiser::Localiser;
pub use objects::Object;
pub use server::{run, serve};
pub use simulator::Simulator;
