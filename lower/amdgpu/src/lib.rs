//! The AMD back end of the isowave compiler (internal).
