//! Other programs that drive the product or serve it: fleet managers, MCP hosts and models.

pub mod fleet;
pub mod mcp;
pub mod models;
pub mod voice;
