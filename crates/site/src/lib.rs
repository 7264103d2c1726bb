//! Maps, zones and clearance.

mod arena;
mod bundled;
mod clearance;
mod detour;
pub mod laser;
mod lineage;
mod map;
mod map_file;
mod office;
pub mod route;
mod scan_match;
mod survey;
mod zones;

pub use bundled::{Bundled, DEFAULT_PLACES};
pub use clearance::Fit;
pub use detour::Detour;
pub use lineage::Lineage;
pub use map::{Grid, MAX_CELLS, Map};
pub use scan_match::match_scans;
pub use survey::Survey;
pub use zones::Zones;

use std::io::Read;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum SiteError {
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: std::io::Error },
    #[error("{}: {problem}", path.display())]
    File { path: PathBuf, problem: String },
    #[error("the map {0}")]
    Grid(String),
    #[error("{0}")]
    Places(String),
    #[error("place {id:?}: {problem}")]
    Place { id: String, problem: String },
}

impl SiteError {
    pub fn in_file(path: &Path, problem: impl ToString) -> Self {
        Self::File { path: path.to_owned(), problem: problem.to_string() }
    }
}

/// The version of the places and zones files.
const FORMAT: i64 = 1;

/// Refuses a format that this version does not know.
pub fn check_format(found: Option<i64>) -> Result<(), String> {
    match found {
        None | Some(FORMAT) => Ok(()),
        Some(other) => Err(format!("format is {other}; this version reads format {FORMAT}")),
    }
}

/// Names a character that looks right and is not, since the parser only points at it.
pub fn parse_toml<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, String> {
    toml::from_str(text).map_err(|error| {
        let before = &text[..text.floor_char_boundary(error.span().map_or(0, |span| span.start))];
        let line = text[before.rfind('\n').map_or(0, |end| end + 1)..].lines().next();
        let odd =
            |c: &char| !c.is_ascii() && (c.is_whitespace() || "“”‘’，＝［］【】−".contains(*c));
        let hint = line.and_then(|line| line.chars().find(odd)).map(|c| {
            format!(
                "; the line holds \"{c}\" (U+{:04X}) where TOML needs plain ASCII",
                u32::from(c)
            )
        });
        error.to_string().trim_end().to_owned() + &hint.unwrap_or_default()
    })
}

/// Reads a UTF-8 file of no more than this size.
pub fn read_text(path: &Path, limit_bytes: u64) -> Result<String, SiteError> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(limit_bytes + 1).read_to_end(&mut bytes))
        .map_err(|cause| SiteError::Read { path: path.to_owned(), cause })?;
    if bytes.len() as u64 > limit_bytes {
        return Err(SiteError::in_file(path, format!("is over the limit of {limit_bytes} bytes")));
    }
    String::from_utf8(bytes)
        .map_err(|_| SiteError::in_file(path, "is not UTF-8 text; save it as UTF-8"))
}
