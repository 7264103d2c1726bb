//! Repository chores: `cargo xtask VERB`.

mod dist;
mod sign_packs;

use clap::Parser;
use std::path::Path;

#[derive(Parser)]
enum Verb {
    /// Sign the bundled packs with a fresh key, trust its public half, and discard it
    SignPacks,
    /// Build the release archive and, on Debian and Ubuntu, the .deb
    Dist(dist::Args),
}

fn main() -> anyhow::Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    match Verb::parse() {
        Verb::Dist(args) => dist::run(&root, args),
        Verb::SignPacks => sign_packs::run(&root.join("robot-packs")),
    }
}
