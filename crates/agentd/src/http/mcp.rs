//! `/mcp`, with the places that chat uses.

use crate::agent::Agent;
use std::sync::Arc;

pub fn endpoint(agent: &Arc<Agent>) -> mcp::Endpoint {
    let source = agent.clone();
    let places: mcp::PlaceSource = Arc::new(move || Box::pin(places(source.clone())));
    mcp::Endpoint::new(&agent.home, &agent.client, places, agent.closing.subscribe())
}

async fn places(agent: Arc<Agent>) -> Result<Arc<[places::Place]>, String> {
    crate::places::refresh(&agent).await;
    let loaded = agent.places.current();
    loaded.problem.map_or(Ok(loaded.site.places.clone()), Err)
}
