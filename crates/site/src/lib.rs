//! Maps, places and clearance.
