//! What a witness is shown of the ledger: signed lengths and hashes, and no row.

use super::{Answer, MaybeQuery, Shared, aside, read_query};
use crate::writer::unreadable;
use axum::Json;
use contracts::{api::Challenge, code};
use ledger::{Attestation, Checkpoint};

const MAX_NONCE_BYTES: usize = 128;

pub async fn checkpoint(api: Shared) -> Answer<Json<Checkpoint>> {
    let dir = api.home.daemon();
    Ok(Json(aside(move || Checkpoint::latest(&dir)).await?.map_err(unreadable)?))
}

pub async fn attestation(api: Shared, query: MaybeQuery<Challenge>) -> Answer<Json<Attestation>> {
    let (dir, challenge) = (api.home.daemon(), read_query(query)?);
    if challenge.nonce.len() > MAX_NONCE_BYTES || challenge.length < 0 {
        let message = format!("A nonce has {MAX_NONCE_BYTES} bytes at most, and a length no sign.");
        return Err(code::BAD_REQUEST.because(message).into());
    }
    Ok(Json(aside(move || Attestation::make(&dir, challenge)).await?.map_err(unreadable)?))
}
