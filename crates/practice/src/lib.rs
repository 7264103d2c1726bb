//! Episodes: what was observed during each action, as MCAP.
