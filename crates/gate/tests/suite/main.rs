//! The gate through its public surface, with time as a plain number.

mod admission;
mod approach;
mod approvals;
mod bench;
mod declared;
mod durability;
mod firewall;
mod halts;
mod laser;
mod permits;
mod retries;
mod settings;
mod verdicts;
mod zones;
