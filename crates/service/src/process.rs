//! Logs and signals.

use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::signal::unix::{SignalKind, signal};
use tracing::subscriber::set_global_default;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::layer::SubscriberExt;

/// Logs to standard error. `ROSCLAW_LOG` sets the level, and `ROSCLAW_LOG_FORMAT=json` the format.
pub fn init_logging() {
    let level = std::env::var("ROSCLAW_LOG").ok().and_then(|level| level.parse().ok());
    let level = level.unwrap_or(LevelFilter::INFO);
    // rmcp logs each request and session id, and an ordinary cancellation as an error.
    let of_rmcp = if level >= LevelFilter::DEBUG { level } else { LevelFilter::OFF };
    let targets = Targets::new().with_default(level).with_target("rmcp", of_rmcp);
    let logs = tracing_subscriber::fmt()
        .with_max_level(level)
        .with_writer(io::stderr)
        .with_ansi(io::stderr().is_terminal())
        // Otherwise a closed standard error makes every log line a panic.
        .log_internal_errors(false);
    // Not `init`, which also takes in the `log` crate: the WebSocket library writes URLs there.
    let installed = match std::env::var("ROSCLAW_LOG_FORMAT").as_deref() {
        Ok("json") => set_global_default(logs.json().finish().with(targets)),
        _ => set_global_default(logs.finish().with(targets)),
    };
    installed.expect("logging starts once");
}

/// Set for the children of `rosclaw up`, whose standard input is then a pipe that only it holds.
/// The pipe closes however it dies, on any system.
pub const SUPERVISED: &str = "ROSCLAW_SUPERVISED";

/// Takes over SIGINT, SIGTERM and SIGHUP at once; the future ends on the first of them, or on
/// the death of `rosclaw up`.
pub fn shutdown_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    let open_pipe = |_| pipe::Receiver::from_owned_fd(io::stdin().as_fd().try_clone_to_owned()?);
    let supervisor = std::env::var_os(SUPERVISED).map(open_pipe).transpose()?;
    Ok(async move {
        tokio::select! {
            Some(_) = async { Some(supervisor?.read_u8().await) } => {}
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
        }
    })
}
