//! What a witness keeps: a folder for each site, under `witness/` in its home.

use anyhow::{Context, Result};
use contracts::{Home, Timestamp};
use ledger::Checkpoint;
use serde_json::Value;
use std::path::PathBuf;
use std::{fs, io::Write, time::SystemTime};

/// A site's name may be `..`, so its folder's name has this before it.
const WATCHED: &str = "site-";

pub struct Files(PathBuf);

impl Files {
    pub fn of(home: &Home) -> Self {
        Self(home.root().join("witness"))
    }

    /// Held for as long as a witness runs here.
    pub fn lock(&self) -> Result<fs::File> {
        let lock = service::private_dir(&self.0)
            .and_then(|()| service::open_private(&self.0.join("lock")))
            .with_context(|| self.0.display().to_string())?;
        lock.try_lock().context("a witness runs in this home already")?;
        Ok(lock)
    }

    fn folder(&self, site: &str) -> PathBuf {
        self.0.join(format!("{WATCHED}{site}"))
    }

    pub fn sites(&self) -> Result<Vec<String>> {
        let mut sites = Vec::new();
        for entry in self.0.exists().then(|| self.0.read_dir()).transpose()?.into_iter().flatten() {
            let name = entry?.file_name();
            sites.extend(name.to_string_lossy().strip_prefix(WATCHED).map(String::from));
        }
        sites.sort();
        Ok(sites)
    }

    /// The last checkpoint that continued all before it.
    pub fn held(&self, site: &str) -> Result<Option<Checkpoint>> {
        let path = self.folder(site).join("checkpoint.json");
        Ok(path.try_exists()?.then(|| Checkpoint::read(&path)).transpose()?)
    }

    pub fn hold(&self, site: &str, checkpoint: &Checkpoint) -> Result<()> {
        let (folder, line) = (self.folder(site), serde_json::to_string(checkpoint)? + "\n");
        let write = || {
            service::private_dir(&folder)?;
            let mut history = fs::File::options();
            let mut history =
                history.create(true).append(true).open(folder.join("history.jsonl"))?;
            history.write_all(line.as_bytes())?;
            history.sync_all()?;
            service::write_private(&folder.join("checkpoint.json"), line.as_bytes())
        };
        write().with_context(|| folder.display().to_string())
    }

    pub fn alarm(&self, site: &str) -> Result<Option<Value>> {
        let path = self.folder(site).join("alarm.json");
        let bytes = path.try_exists()?.then(|| fs::read(&path)).transpose()?;
        let alarm = bytes.map(|bytes| serde_json::from_slice(&bytes)).transpose();
        alarm.with_context(|| path.display().to_string())
    }

    pub fn raise(&self, site: &str, alarm: &Value) -> Result<()> {
        let folder = self.folder(site);
        service::write_private(&folder.join("alarm.json"), alarm.to_string().as_bytes())
            .with_context(|| folder.display().to_string())
    }

    /// Deletes nothing, and returns where the site's files are now.
    pub fn set_aside(&self, site: &str) -> Result<PathBuf> {
        let aside = self.0.join(format!("set-aside-{}-{site}", Timestamp::from(SystemTime::now())));
        fs::rename(self.folder(site), &aside)
            .with_context(|| format!("no site {site} is known"))?;
        Ok(aside)
    }
}
