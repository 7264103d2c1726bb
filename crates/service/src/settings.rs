//! Settings files.

use serde::de::DeserializeOwned;

/// An error names the line and does not quote it, since it could hold a key or a URL with one.
pub fn parse_toml<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    toml::from_str(text).map_err(|error| {
        let line = error.span().map_or(0, |span| text[..span.start].matches('\n').count());
        format!("line {}: {}", line + 1, error.message())
    })
}
