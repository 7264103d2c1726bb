//! Bearer tokens.

use http::{HeaderMap, header};
use std::{fs, io, path::Path};
use subtle::ConstantTimeEq;

/// Has no `Debug` or `Display`, so that it cannot slip into a log.
#[derive(Clone)]
pub struct Token(String);

impl Token {
    pub fn random() -> Self {
        let mut bytes = [0; 24];
        getrandom::fill(&mut bytes).expect("the system has a source of randomness");
        Self(hex::encode(bytes))
    }

    /// The token in this private file, which is made if it is missing or empty.
    pub fn kept_in(path: &Path) -> io::Result<Self> {
        match fs::read_to_string(path) {
            Ok(text) if !text.trim().is_empty() => Ok(Self(text.trim().into())),
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => {
                let token = Self::random();
                crate::write_private(path, token.0.as_bytes())?;
                Ok(token)
            }
        }
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    pub fn is_in(&self, headers: &HeaderMap) -> bool {
        let offered = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
        offered.and_then(|value| value.split_once(' ')).is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case("bearer")
                && bool::from(token.trim().as_bytes().ct_eq(self.0.as_bytes()))
        })
    }
}
