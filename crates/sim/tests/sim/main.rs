mod base;
mod bridge;
mod captures;
mod deadman;
mod faults;
mod navigation;
mod rig;
mod socket;
