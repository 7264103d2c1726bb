//! Black-box tests of the real binaries, over their real sockets and files.

mod support;

mod actions;
mod base;
mod boundary;
mod chat;
mod damage;
mod full_disk;
mod links;
mod missions;
mod models;
mod modes;
mod packs;
mod real;
mod recovery;
mod refusals;
mod relay;
mod settings;
mod sites;
mod conformance;
mod containers;
mod doctor;
mod monitoring;
mod spine;
mod stopping;
mod up;
mod verdicts;
