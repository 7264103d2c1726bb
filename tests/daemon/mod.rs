//! rosclawd: what it releases, refuses, measures and records.

mod actions;
mod bad_links;
mod base;
mod bodies;
mod boundary;
mod conformance;
mod crashes;
mod damage;
mod episodes;
mod full_disk;
mod kidnaps;
mod laser;
mod last_stretch;
mod links;
mod locate;
mod modes;
mod packs;
mod real;
mod recorded;
mod refusals;
mod robots;
mod settings;
mod stopping;
mod verdicts;
mod zones;
