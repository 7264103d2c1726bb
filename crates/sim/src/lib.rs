//! A simulated Nav2 robot behind a rosbridge socket.
//!
//! [`Simulator`] is the whole of it, with no socket and no clock: frames and the time go in, frames come out.
//! [`run`] serves one over WebSocket.

mod actions;
mod body;
mod bridge;
mod config;
mod control;
mod deadman;
mod faults;
mod follower;
mod msgs;
mod nav2;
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
pub use server::{run, serve};
pub use simulator::Simulator;
