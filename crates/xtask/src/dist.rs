//! The release archive and the `.deb`. Both hold one tree, laid out as `/usr` is.

use anyhow::{Context, Result, ensure};
use std::env::consts::{ARCH, OS};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// From the checkout, to a folder of the tree.
const COPIED: [(&str, &str); 3] = [
    ("LICENSE", "share/doc/rosclaw"),
    ("docs", "share/doc/rosclaw"),
    ("docker/deadman/rosclaw_deadman.py", "share/rosclaw"),
];
const COPIED_FOR_SYSTEMD: [(&str, &str); 5] = [
    ("packaging/systemd/rosclawd.service", "lib/systemd/system"),
    ("packaging/systemd/rosclaw-agentd.service", "lib/systemd/system"),
    ("packaging/systemd/rosclaw-learner.service", "lib/systemd/system"),
    ("packaging/setup", "share/rosclaw"),
    ("semantic-places.toml", "share/rosclaw"),
];
/// The arguments with which the binary prints a file of the tree.
const PRINTED: [([&str; 2], &str); 5] = [
    (["completions", "bash"], "share/bash-completion/completions/rosclaw"),
    (["completions", "zsh"], "share/zsh/site-functions/_rosclaw"),
    (["completions", "fish"], "share/fish/vendor_completions.d/rosclaw.fish"),
    (["openapi", "rosclawd"], "share/rosclaw/rosclawd.openapi.json"),
    (["openapi", "agentd"], "share/rosclaw/agentd.openapi.json"),
];

#[derive(clap::Args)]
pub struct Args {
    /// Pack this rosclaw binary, in place of a new release build
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// Where the files go [default: target/dist]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(root: &Path, args: Args) -> Result<()> {
    let root = &root.canonicalize()?;
    let binary = args.binary.map_or_else(|| build(root), Ok)?;
    let out = args.out.unwrap_or_else(|| root.join("target/dist"));
    fs::create_dir_all(&out)?;
    let (name, stage) = (format!("rosclaw-{VERSION}-{ARCH}-{OS}"), tempfile::tempdir()?);
    let tree = stage.path().join(&name);
    lay_out(root, &binary, &tree)?;

    let archive = out.join(format!("{name}.tar.gz"));
    let mut tar = Command::new("tar");
    tar.args(["--owner=0", "--group=0", "--numeric-owner", "-czf"]).arg(&archive);
    output(tar.arg("-C").arg(stage.path()).arg(&name))?;
    println!("{}", archive.display());

    match output(Command::new("dpkg").arg("--print-architecture")) {
        Ok(architecture) if OS == "linux" => {
            let architecture = String::from_utf8(architecture)?;
            println!("{}", debian_package(root, &tree, architecture.trim(), &out)?.display());
        }
        _ => eprintln!("This is no Debian system, so there is no .deb."),
    }
    Ok(())
}

fn build(root: &Path) -> Result<PathBuf> {
    let target = std::env::var_os("CARGO_TARGET_DIR").map_or(root.join("target"), PathBuf::from);
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--locked", "--package", "rosclaw", "--manifest-path"]);
    output(cargo.arg(root.join("Cargo.toml")).arg("--target-dir").arg(&target))?;
    Ok(target.join("release/rosclaw"))
}

fn lay_out(root: &Path, binary: &Path, tree: &Path) -> Result<()> {
    let installed = tree.join("bin/rosclaw");
    let program = fs::read(binary).with_context(|| binary.display().to_string())?;
    write(&installed, &program)?;
    fs::set_permissions(&installed, Permissions::from_mode(0o755))?;
    for (arguments, path) in PRINTED {
        write(&tree.join(path), &output(Command::new(&installed).args(arguments))?)?;
    }
    let for_systemd = COPIED_FOR_SYSTEMD.into_iter().filter(|_| OS == "linux");
    for (source, folder) in COPIED.into_iter().chain(for_systemd) {
        copy_into(&root.join(source), &tree.join(folder))?;
    }
    open_to_all(tree)
}

fn debian_package(root: &Path, tree: &Path, architecture: &str, out: &Path) -> Result<PathBuf> {
    let package = tree.with_file_name("deb");
    let (usr, control) = (package.join("usr"), package.join("DEBIAN"));
    copy_into(&root.join("packaging/debian/postinst"), &control)?;
    copy_into(&root.join("packaging/debian/prerm"), &control)?;
    fs::rename(tree, &usr)?;
    fs::rename(usr.join("share/zsh/site-functions"), usr.join("share/zsh/vendor-completions"))?;
    let glibc = newest_glibc_symbol(&fs::read(usr.join("bin/rosclaw"))?);
    let libraries = glibc.map(|minor| format!("libc6 (>= 2.{minor}), libgcc-s1, "));
    let fields = format!(
        "Package: rosclaw\nVersion: {VERSION}\nArchitecture: {architecture}\n\
         Maintainer: The rosclaw-rs project\nSection: science\nPriority: optional\n\
         Depends: {}passwd\nRecommends: ca-certificates\n\
         Description: Say where a ROS 2 robot should go, and get proof of what it did\n",
        libraries.unwrap_or_default()
    );
    write(&control.join("control"), fields.as_bytes())?;
    open_to_all(&package)?;
    let deb = out.join(format!("rosclaw_{VERSION}_{architecture}.deb"));
    let options = ["--root-owner-group", "-Zgzip", "--build"];
    output(Command::new("dpkg-deb").args(options).arg(&package).arg(&deb))?;
    Ok(deb)
}

/// The N of the newest `GLIBC_2.N` that the program is linked against.
fn newest_glibc_symbol(program: &[u8]) -> Option<u32> {
    let versions = program.split(|byte| *byte == 0).filter_map(|it| it.strip_prefix(b"GLIBC_2."));
    versions.filter_map(|rest| str::from_utf8(rest).ok()?.split('.').next()?.parse().ok()).max()
}

fn write(path: &Path, content: &[u8]) -> Result<()> {
    fs::create_dir_all(path.parent().context("a file in the tree has a folder")?)?;
    Ok(fs::write(path, content)?)
}

fn copy_into(source: &Path, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    output(Command::new("cp").arg("-R").arg(source).arg(folder)).map(drop)
}

/// Whatever the builder's umask was.
fn open_to_all(folder: &Path) -> Result<()> {
    output(Command::new("chmod").args(["-R", "u=rwX,go=rX"]).arg(folder)).map(drop)
}

fn output(command: &mut Command) -> Result<Vec<u8>> {
    let ran = command.stderr(Stdio::inherit()).output().with_context(|| format!("{command:?}"))?;
    ensure!(ran.status.success(), "{command:?} ended with {}", ran.status);
    Ok(ran.stdout)
}
