//! The release decision and an action's life, as a state machine.
