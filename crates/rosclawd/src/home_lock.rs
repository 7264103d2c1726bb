//! One daemon to a home.

use anyhow::{Context, Result, bail};
use contracts::Home;
use std::fs::{self, File, TryLockError};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

/// Makes the daemon's folders, and holds the home until the file is dropped or the process ends.
pub fn acquire(home: &Home) -> Result<File> {
    let unusable = || format!("cannot use the home {}", home.root().display());
    service::private_dir(&home.daemon()).with_context(unusable)?;
    service::private_dir(&home.sessions()).with_context(unusable)?;
    fs::create_dir_all(home.run()).with_context(unusable)?;
    let lock = service::open_private(&home.daemon().join("lock")).with_context(unusable)?;
    // A daemon that is shutting down has removed its socket, and is worth waiting for.
    let patience = Instant::now() + crate::SHUTDOWN_WITHIN + Duration::from_secs(2);
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(lock),
            Err(TryLockError::Error(error)) => return Err(error).with_context(unusable),
            Err(_) if Instant::now() < patience && UnixStream::connect(home.socket()).is_err() => {
                std::thread::sleep(Duration::from_millis(20));
            }
            Err(_) => bail!("another rosclawd is already using {}", home.root().display()),
        }
    }
}
