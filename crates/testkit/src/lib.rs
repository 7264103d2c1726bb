//! The real gate, driver and ledger in virtual time, against seeded faults and recorded robots.
//! Test code: nothing in the product depends on it.

pub mod bridge;
mod invariants;
mod model;
pub mod playback;
pub mod rig;
mod scenario;
pub mod serve;
mod weather;
mod witnessed;

pub use scenario::run_seed;

const fn millis(ms: u64) -> std::time::Duration {
    std::time::Duration::from_millis(ms)
}
