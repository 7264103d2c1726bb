//! The release daemon: sockets, timers and the operator console around the gate.
