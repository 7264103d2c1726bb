//! Places from other programs' files: read them, show what would change, and add them.

mod entry;
mod merge;
mod table;
mod yaml;

pub use merge::{Outcome, Report, Row, merge};

use contracts::{Pose, Problem, code};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const MAX_FILE_BYTES: usize = 8 << 20;
pub const MAX_PLACES: usize = 50_000;

/// The query of `POST /v1/places/import`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, clap::Args, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// Import without asking
    #[arg(long = "yes", short = 'y')]
    pub apply: bool,
    /// Move a known place to the pose that the file gives it
    #[arg(long)]
    pub replace: bool,
    /// Import the other places when some are refused
    #[arg(long)]
    pub skip_refused: bool,
    /// The unit of headings for which the file gives none [default: radians]
    #[arg(long, value_enum, value_name = "UNIT")]
    pub angles: Option<Angles>,
    /// The file's encoding, such as gbk, big5 or windows-1252 [default: UTF-8, or by its BOM]
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// The robot whose map the places are for [default: the first]
    #[arg(long = "body", value_name = "ID")]
    pub body_id: Option<String>,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Angles {
    #[value(alias = "deg")]
    Degrees,
    #[value(alias = "rad")]
    Radians,
}

/// What a file holds.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Found {
    pub format: String,
    /// What was assumed or left out.
    pub notes: Vec<String>,
    pub places: Vec<Candidate>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Candidate {
    /// Its line or key in the file.
    pub at: String,
    pub names: Vec<String>,
    pub pose: Pose,
}

/// Reads a table if some line is a header with an x and a y column, and YAML otherwise.
pub fn read(bytes: &[u8], options: &Options) -> Result<Found, Problem> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(
            code::TOO_LARGE.because(format!("a file may have {MAX_FILE_BYTES} bytes at most"))
        );
    }
    let found = decode(bytes, options).and_then(|text| {
        let (format, entries, notes) = table::read(&text).unwrap_or_else(|| yaml::read(&text))?;
        entry::resolve(format, &entries, notes, options.angles)
    });
    found.map_err(|why| code::BAD_REQUEST.because(why))
}

fn decode(bytes: &[u8], options: &Options) -> Result<String, String> {
    let label = options.encoding.as_deref().unwrap_or("utf-8");
    let encoding = encoding_rs::Encoding::for_label(label.as_bytes())
        .ok_or_else(|| format!("the encoding {label:?} is not known"))?;
    let (text, encoding, damaged) = encoding.decode(bytes);
    if damaged || text.contains('\0') {
        return Err(format!(
            "this is not {} text; save it as \"CSV UTF-8\", or name its encoding, as in \
             --encoding gbk",
            encoding.name()
        ));
    }
    Ok(text.into_owned())
}
