//! Which site a home is on, and the places and zones that come with it.

use anyhow::{Context, Result, ensure};
use contracts::{Home, canonical_hash};
use serde::{Deserialize, Serialize};
use site::{Bundled, DEFAULT_PLACES, Map, Zones};
use std::path::{Path, PathBuf};
use std::{fs, io};

const FORMAT: u32 = 1;
const RECORD: &str = "site.toml";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Site {
    Bundled(Bundled),
    Map(PathBuf),
}

/// `site.toml`
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Remembered {
    format: u32,
    /// Hashes of the files as they were written here. A file that differs is the user's.
    places: Option<String>,
    zones: Option<String>,
    site: Site,
}

/// Moves the home to the site that is asked for, or else keeps it where it was.
pub fn settle(home: &Home, asked: Option<Site>, body_id: &str) -> Result<Site> {
    let record = home.root().join(RECORD);
    let mut known = recall(&record).with_context(|| record.display().to_string())?;
    let site = asked.unwrap_or_else(|| known.site.clone());
    let moves = site != known.site;
    if !moves && home.places().try_exists()? {
        return Ok(site);
    }
    // A map that does not load leaves the home as it was.
    let (zones, map) = match &site {
        Site::Bundled(bundled) => (bundled.zones(), None),
        Site::Map(file) => (None, Some(Map::load(file)?)),
    };
    if moves {
        replace_if_unedited(&home.zones(), zones, &mut known.zones)?;
    }
    let places = match (&site, map) {
        (Site::Bundled(bundled), _) => bundled.places().into(),
        (_, map) => {
            let zones = Zones::load(&home.zones(), body_id)?;
            let survey = map.and_then(|map| map.with_keep_out(&zones).survey());
            survey.context("the map has no room for the robot")?.places()
        }
    };
    replace_if_unedited(&home.places(), Some(&places), &mut known.places)?;
    known.site = site;
    let text = "# Written by `rosclaw up`. Change it with --site or --map.\n".to_owned();
    service::write_whole(&record, (text + &toml::to_string(&known)?).as_bytes(), 0o644)?;
    Ok(known.site)
}

/// The map that the simulator of `rosclaw up` would run on.
pub fn remembered_map(home: &Home) -> Result<Map> {
    let record = home.root().join(RECORD);
    Ok(match recall(&record).with_context(|| record.display().to_string())?.site {
        Site::Bundled(bundled) => bundled.map(),
        Site::Map(file) => Map::load(&file)?,
    })
}

fn recall(record: &Path) -> Result<Remembered> {
    let Some(bytes) = read_if_there(record)? else {
        let (places, site) = (Some(canonical_hash(&DEFAULT_PLACES)), Site::Bundled(Bundled::Arena));
        return Ok(Remembered { format: FORMAT, places, zones: None, site });
    };
    let known: Remembered = toml::from_slice(&bytes)?;
    ensure!(known.format == FORMAT, "format {} is not known; expected {FORMAT}", known.format);
    Ok(known)
}

fn read_if_there(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        bytes => bytes.map(Some),
    }
}

fn replace_if_unedited(
    path: &Path,
    text: Option<&str>,
    written: &mut Option<String>,
) -> Result<()> {
    let name = || path.display().to_string();
    let found = read_if_there(path).with_context(name)?;
    let found = found.map(|bytes| canonical_hash(&String::from_utf8_lossy(&bytes)));
    let wanted = text.map(|text| canonical_hash(&text));
    if found != wanted {
        if path.is_symlink() || found.is_some() && found != *written {
            tracing::warn!(
                "{} is your own, so it is kept. For what comes with this site, use another --home.",
                name()
            );
            return Ok(());
        }
        match text {
            Some(text) => service::write_whole(path, text.as_bytes(), 0o644),
            None => fs::remove_file(path),
        }
        .with_context(name)?;
    }
    *written = wanted;
    Ok(())
}
