//! Black-box tests of the real binaries, over their real sockets and files.

mod support;

mod actions;
mod audit_view;
mod base;
mod boundary;
mod browser;
mod chat;
mod conformance;
mod containers;
mod damage;
mod doctor;
mod full_disk;
mod links;
mod mcp;
mod missions;
mod models;
mod modes;
mod monitoring;
mod network;
mod packs;
mod places;
mod real;
mod recorded;
mod recovery;
mod refusals;
mod relay;
mod repository;
mod settings;
mod sites;
mod spine;
mod stopping;
mod up;
mod verdicts;
mod voice;
mod zones;
