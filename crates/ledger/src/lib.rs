//! The chained record, its checkpoints and their verification.
