//! agentd and its page: from words to receipts.

pub mod api;
mod arrival;
mod audit_view;
mod browser;
pub mod docking;
mod memory;
mod missions;
mod places;
mod relay;
mod retries;
mod review;
pub mod seeing;
mod several_bodies;
mod spine;
