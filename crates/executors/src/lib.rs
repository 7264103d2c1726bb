//! Dispatch to a robot and observe what it does.
