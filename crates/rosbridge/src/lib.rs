//! A rosbridge protocol client.
