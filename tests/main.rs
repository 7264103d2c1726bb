//! Black-box tests of the real binaries, over their real sockets and files.

mod support;

mod chat;
mod daemon;
mod deploy;
mod integrations;
