//! The IR of the isowave compiler (internal).
