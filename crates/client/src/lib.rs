//! The typed client of rosclawd's API.
