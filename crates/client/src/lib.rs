//! The typed client of rosclawd's API.

mod agent;
mod operator;
mod socket;

pub use agent::{Client, Updates};
pub use operator::OperatorClient;
pub use socket::{Error, http_builder};
