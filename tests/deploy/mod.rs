//! Starting, checking, monitoring and packaging the product.

mod containers;
mod doctor;
mod monitoring;
pub mod network;
mod released;
mod repository;
pub mod sites;
mod up;
