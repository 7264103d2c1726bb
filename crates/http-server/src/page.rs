//! A web page's own files, and under `/shared/` those that both pages use.

use crate::HttpError;
use axum::http::{Uri, header};
use axum::response::{IntoResponse, Response};
use contracts::code;
use include_dir::{Dir, include_dir};

static SHARED: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../web/shared");

/// The files hold no secret, and need no token.
pub fn page_file(own: &'static Dir, uri: &Uri) -> Result<Response, HttpError> {
    let (folder, name) = match uri.path() {
        "/" => (own, "index.html"),
        path => path
            .strip_prefix("/shared/")
            .map_or((own, path.trim_start_matches('/')), |name| (&SHARED, name)),
    };
    let kind = match name.rsplit('.').next() {
        Some("html") => Some("text/html; charset=utf-8"),
        Some("js") => Some("text/javascript; charset=utf-8"),
        Some("css") => Some("text/css; charset=utf-8"),
        Some("svg") => Some("image/svg+xml"),
        _ => None,
    };
    let found = kind.zip(folder.get_file(name));
    let (kind, file) = found.ok_or_else(|| code::NOT_FOUND.because("There is no such page."))?;
    Ok(([(header::CONTENT_TYPE, kind)], file.contents()).into_response())
}
