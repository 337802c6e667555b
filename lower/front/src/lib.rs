//! The Rust front end of the isowave compiler (internal).
