//! An endless answer of JSON Lines.

use crate::socket::Error;
use reqwest::Response;
use serde::de::DeserializeOwned;
use std::marker::PhantomData;

pub struct Lines<T> {
    response: Response,
    unread: Vec<u8>,
    of: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned> Lines<T> {
    pub fn new(response: Response) -> Self {
        Self { response, unread: Vec::new(), of: PhantomData }
    }

    /// `None` once the stream has been closed. Safe to cancel.
    pub async fn next(&mut self) -> Result<Option<T>, Error> {
        loop {
            if let Some(end) = self.unread.iter().position(|&byte| byte == b'\n') {
                let line: Vec<u8> = self.unread.drain(..=end).collect();
                return Ok(Some(serde_json::from_slice(&line)?));
            }
            match self.response.chunk().await? {
                Some(chunk) => self.unread.extend_from_slice(&chunk),
                None => return Ok(None),
            }
        }
    }
}
