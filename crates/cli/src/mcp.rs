//! `rosclaw mcp`

use crate::context::Context;
use contracts::Home;
use futures_util::FutureExt;
use std::sync::Arc;

pub fn run(context: &Context) -> anyhow::Result<bool> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (home, places) = (&context.home, places_in(context.home.clone()));
    let serve = async { mcp::serve_stdio(home, places, service::shutdown_signal()?).await };
    let outcome = runtime.block_on(serve);
    // After a signal, a thread still waits on standard input.
    runtime.shutdown_background();
    outcome.map(|()| true)
}

fn places_in(home: Home) -> mcp::PlaceSource {
    Arc::new(move || {
        let home = home.clone();
        let read = move || places::first_seen::look(&home).map_err(|error| error.to_string());
        let reading = tokio::task::spawn_blocking(read);
        reading.map(|read| Ok(read.map_err(|error| error.to_string())??.into())).boxed()
    })
}
