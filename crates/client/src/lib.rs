//! The typed client of rosclawd's API.

mod agent;
mod lines;
mod operator;
mod socket;

pub use agent::Client;
pub use lines::Lines;
pub use operator::OperatorClient;
pub use socket::{Error, http_builder};
